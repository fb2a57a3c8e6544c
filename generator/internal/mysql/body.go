package mysql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A routine collects what the body of a trigger, a function, a procedure or an event may do.
type routine struct {
	syntax.Body
	// table is that of a trigger.
	table *catalog.Table
	// variables lists its parameters and its own variables, in lower case.
	variables []string
}

// body restates all the statements of a body, whatever conditions and loops they are in.
func (r *restater) body(node ast.StmtNode, of *routine) *syntax.Body {
	r.routine = of
	for _, command := range r.step(node) {
		nodes, problem := syntax.Parse(command)
		if problem != nil {
			r.refuse(unreadable(problem))
		}
		of.Commands = append(of.Commands, nodes...)
	}
	if r.problem != "" {
		return &syntax.Body{Problem: r.problem}
	}
	return &of.Body
}

func steps[T ast.Node](r *restater, nodes []T, tests ...ast.ExprNode) (commands []string) {
	if texts := r.expressions(tests...); texts != nil {
		commands = append(commands, "SELECT "+blur(texts...))
	}
	for _, node := range nodes {
		commands = append(commands, r.step(node)...)
	}
	return commands
}

// step restates a statement that may hold others.
func (r *restater) step(node ast.Node) []string {
	switch n := node.(type) {
	case nil:
		return nil
	case *ast.ProcedureBlock:
		outer := r.routine.variables
		defer func() { r.routine.variables = outer }()
		return append(steps(r, n.ProcedureVars), steps(r, n.ProcedureProcStmts)...)
	case *ast.ProcedureLabelBlock:
		return r.step(n.Block)
	case *ast.ProcedureLabelLoop:
		return r.step(n.Block)
	case *ast.ProcedureIfInfo:
		return r.step(n.IfBody)
	case *ast.ProcedureIfBlock:
		return append(steps(r, n.ProcedureIfStmts, n.IfExpr), r.step(n.ProcedureElseStmt)...)
	case *ast.ProcedureElseIfBlock:
		return r.step(n.ProcedureIfStmt)
	case *ast.ProcedureElseBlock:
		return steps(r, n.ProcedureIfStmts)
	case *ast.SimpleCaseStmt:
		return append(steps(r, n.WhenCases, n.Condition), steps(r, n.ElseCases)...)
	case *ast.SimpleWhenThenStmt:
		return steps(r, n.ProcedureStmts, n.Expr)
	case *ast.SearchCaseStmt:
		return append(steps(r, n.WhenCases), steps(r, n.ElseCases)...)
	case *ast.SearchWhenThenStmt:
		return steps(r, n.ProcedureStmts, n.Expr)
	case *ast.ProcedureRepeatStmt:
		return steps(r, n.Body, n.Condition)
	case *ast.ProcedureWhileStmt:
		return steps(r, n.Body, n.Condition)
	case *ast.ProcedureLoopStmt:
		return steps(r, n.Body)
	}
	return r.simpleStep(node)
}

func (r *restater) simpleStep(node ast.Node) []string {
	var values []ast.ExprNode
	switch n := node.(type) {
	case *ast.ProcedureDecl:
		names := each(n.DeclNames, strings.ToLower)
		r.routine.variables = slices.Concat(r.routine.variables, names)
		r.routine.Declared, values = append(r.routine.Declared, names...), []ast.ExprNode{n.DeclDefault}
	case *ast.ProcedureCursor:
		return r.step(n.Selectstring)
	case *ast.ProcedureErrorControl:
		return r.step(n.Operate)
	case *ast.ProcedureFetchInto:
		for _, name := range n.Variables {
			r.routine.assign(strings.ToLower(name))
		}
	case *ast.GetDiagnosticsStmt:
		for _, item := range n.Items {
			r.routine.assignTo(item.Target)
		}
		return []string{"SELECT row_count()"}
	case *ast.ReturnStmt:
		values = []ast.ExprNode{n.Expr}
	case *ast.SignalStmt:
		values = each(n.SetItems, signalled)
	case *ast.ResignalStmt:
		values = each(n.SetItems, signalled)
	case *ast.ProcedureConditionDecl, *ast.ProcedureOpenCur, *ast.ProcedureCloseCur, *ast.ProcedureJump:
	default:
		return r.statement(node)
	}
	return steps[ast.Node](r, nil, values...)
}

func signalled(item *ast.SignalSetItem) ast.ExprNode { return item.Value }

// passOut notes the variables that a procedure may set through its parameters.
func (r *restater) passOut(call *ast.FuncCallExpr) {
	for _, f := range r.catalog.Functions("", call.FnName.L) {
		for i, argument := range call.Args {
			if i >= len(f.Parameters) || !f.Parameters[i].Input {
				r.routine.assignTo(bare(argument))
			}
		}
	}
}

// spell returns the name of a column or a variable as the analysis knows it.
func (r *routine) spell(qualifier, name string) string {
	if r.table != nil && qualifier != "" {
		if column := columnOf(r.table, name); column != nil {
			return column.Name
		}
	}
	return strings.ToLower(name)
}

// assign notes that a variable or a column of NEW is set, and reports whether the name is one of those.
func (r *routine) assign(name string) bool {
	switch column, isNew := strings.CutPrefix(name, "new."); {
	case r == nil:
		return false
	case isNew && r.table != nil:
		r.Assigned = append(r.Assigned, syntax.Variable{Name: "new", Field: r.spell("new", column)})
	case slices.Contains(r.variables, name):
		r.Declared = append(r.Declared, name) // so that it no longer has its argument's value
	default:
		return false
	}
	return true
}

func (r *routine) assignTo(target ast.ExprNode) bool {
	column, ok := target.(*ast.ColumnNameExpr)
	return ok && r.assign(strings.TrimPrefix(column.Name.Table.L+"."+column.Name.Name.L, "."))
}
