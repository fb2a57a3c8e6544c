package schema

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

const useDump = "give cache:schema the output of pg_dump --schema-only instead"

// replay builds a schema.
type replay struct {
	*Schema
	place
	problems diag.List
	// waiting holds the steps that need a table which a later file may define.
	waiting       []func()
	lastChance    bool
	eventTriggers []*ast.FuncCall
}

// place is what a command depends on, besides the schema so far.
type place struct {
	pos  token.Position
	path []string
	// maybe says that the command may not have run. It then removes nothing that widens a drop, and adds nothing that narrows one.
	maybe bool
	// blocks counts the DO blocks around it.
	blocks int
}

// A File is a migration or a dump.
type File struct{ Path, Text string }

// Replay runs files in order. The schema is valid only if there are no problems.
func Replay(files []File) (*Schema, diag.List) {
	r := &replay{Schema: &Schema{
		tables: map[string][]*Table{}, functions: map[string][]*Function{}, types: map[string]*Type{}, collations: map[string]bool{},
		boundTables: map[*ast.RangeVar]Binding{}, boundCalls: map[*ast.FuncCall][]*Function{},
	}}
	var unreadable diag.List
	for _, file := range files {
		text := strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n")
		lines := token.NewFileSet().AddFile(file.Path, -1, len(text))
		lines.SetLinesForContent([]byte(text))
		commands, problems := syntax.Script(text)
		for _, problem := range problems {
			unreadable.Add(lines.Position(lines.Pos(problem.Offset)), "%s: correct it, or %s", problem, useDump)
		}
		r.path = []string{public}
		for _, command := range commands {
			r.pos = lines.Position(lines.Pos(command.Offset))
			r.command(command.Node, &source{lines, command.Offset})
		}
	}
	r.lastChance = true
	for _, step := range r.waiting {
		step()
	}
	if len(unreadable) > 0 {
		return nil, unreadable // the other problems may only follow from these
	}
	return r.Schema, r.problems
}

// A source places the parts of a command in its file. A command inside a block has none.
type source struct {
	lines *token.File
	start int
}

// where names the line of a part of the current command, as in "0002_tokens.sql:4".
func (r *replay) where(in *source, offset int32) string {
	line := r.pos.Line
	if in != nil {
		line = in.lines.Line(in.lines.Pos(in.start + int(offset)))
	}
	return fmt.Sprintf("%s:%d", filepath.Base(r.pos.Filename), line)
}

func (r *replay) errorf(format string, args ...any) { r.problems.Add(r.pos, format, args...) }

func (r *replay) refuse(what string) {
	r.errorf("%s, so the schema after it is not known: %s", what, useDump)
}

func (r *replay) table(name *ast.RangeVar) *Table {
	return r.find(name.GetSchemaname(), name.GetRelname(), r.path)
}

// with calls step with the named table, now or once all files are read. If no file defines it,
// step cannot matter: a statement that names an unknown table touches everything.
func (r *replay) with(name *ast.RangeVar, step func(*Table)) {
	if t := r.table(name); t != nil {
		step(t)
	} else if !r.lastChance {
		r.later(func() { r.with(name, step) })
	}
}

func (r *replay) later(step func()) {
	at := r.place
	r.waiting = append(r.waiting, func() {
		r.place = at
		step()
	})
}

// bind records what the names in stored expressions mean now.
func (r *replay) bind(nodes ...*ast.Node) {
	for _, root := range nodes {
		syntax.Walk(root, func(node *ast.Node) {
			if name := cmp.Or(node.GetRangeVar(), syntax.Target(node)); name != nil && r.table(name) != nil {
				r.boundTables[name] = bindingOf(r.table(name))
			}
			if call := node.GetFuncCall(); call != nil {
				r.bindCall(call)
			}
		})
	}
}

func (r *replay) bindCall(call *ast.FuncCall) *ast.FuncCall {
	r.boundCalls[call] = slices.Clone(r.Functions(syntax.Bare(call.Funcname)))
	return call
}

func (r *replay) command(node *ast.Node, in *source) {
	switch n := node.GetNode().(type) {
	case *ast.Node_CreateStmt:
		r.createTable(n.CreateStmt, in)
	case *ast.Node_CreateForeignTableStmt:
		r.createTable(n.CreateForeignTableStmt.BaseStmt, in)
	case *ast.Node_CreateTableAsStmt:
		r.define(n.CreateTableAsStmt.Into.Rel, &Table{Open: true, Filled: n.CreateTableAsStmt.Query})
	case *ast.Node_ViewStmt:
		r.createView(n.ViewStmt)
	case *ast.Node_AlterTableStmt:
		r.alterTable(n.AlterTableStmt, in)
	case *ast.Node_IndexStmt:
		r.with(n.IndexStmt.Relation, func(t *Table) { r.createIndex(t, n.IndexStmt) })
	case *ast.Node_CreateTrigStmt:
		r.with(n.CreateTrigStmt.Relation, func(t *Table) { r.createTrigger(t, n.CreateTrigStmt) })
	case *ast.Node_RuleStmt:
		r.with(n.RuleStmt.Relation, func(t *Table) { r.createRule(t, n.RuleStmt) })
	case *ast.Node_CreatePolicyStmt:
		r.with(n.CreatePolicyStmt.Table, func(t *Table) { r.createPolicy(t, n.CreatePolicyStmt) })
	case *ast.Node_AlterPolicyStmt:
		r.with(n.AlterPolicyStmt.Table, func(t *Table) { r.alterPolicy(t, n.AlterPolicyStmt) })
	case *ast.Node_CreateFunctionStmt:
		r.createFunction(n.CreateFunctionStmt)
	case *ast.Node_AlterFunctionStmt:
		for _, f := range r.overloads(n.AlterFunctionStmt.Func) {
			r.configure(f, n.AlterFunctionStmt.Actions)
		}
	case *ast.Node_DefineStmt:
		r.defineObject(n.DefineStmt)
	case *ast.Node_CreateCastStmt:
		r.Casts = append(r.Casts, r.Functions(syntax.Bare(n.CreateCastStmt.Func.GetObjname()))...)
	case *ast.Node_CreateDomainStmt:
		r.createDomain(n.CreateDomainStmt)
	case *ast.Node_AlterDomainStmt:
		r.alterDomain(n.AlterDomainStmt)
	case *ast.Node_CreateEnumStmt:
		r.defineType(syntax.Bare(n.CreateEnumStmt.TypeName), &Type{Kind: summary.Text})
	case *ast.Node_CompositeTypeStmt:
		r.defineType(n.CompositeTypeStmt.Typevar.Relname, &Type{})
	case *ast.Node_CreateRangeStmt:
		r.defineType(syntax.Bare(n.CreateRangeStmt.TypeName), &Type{})
	case *ast.Node_CreateEventTrigStmt:
		r.eventTriggers = append(r.eventTriggers, r.bindCall(&ast.FuncCall{Funcname: n.CreateEventTrigStmt.Funcname}))
	case *ast.Node_DropStmt:
		r.drop(n.DropStmt)
	case *ast.Node_RenameStmt:
		r.rename(n.RenameStmt)
	case *ast.Node_AlterObjectSchemaStmt:
		r.move(n.AlterObjectSchemaStmt)
	default:
		r.other(node, in)
	}
}

// other runs the commands that define nothing themselves.
func (r *replay) other(node *ast.Node, in *source) {
	switch n := node.GetNode().(type) {
	case *ast.Node_CreateSchemaStmt:
		outer := r.path
		r.path = append([]string{n.CreateSchemaStmt.Schemaname}, outer...)
		for _, element := range n.CreateSchemaStmt.SchemaElts {
			r.command(element, in)
		}
		r.path = outer
	case *ast.Node_VariableSetStmt:
		if n.VariableSetStmt.Name == "search_path" {
			r.setPath(n.VariableSetStmt.Args)
		}
	case *ast.Node_DoStmt:
		r.block(Block(n.DoStmt))
	case *ast.Node_SelectStmt, *ast.Node_CallStmt:
		r.run(node)
	case *ast.Node_DropOwnedStmt:
		r.refuse("DROP OWNED removes objects that it does not name")
	case *ast.Node_ExecuteStmt:
		r.refuse("EXECUTE runs a prepared statement")
	case *ast.Node_TransactionStmt:
		if kind := n.TransactionStmt.Kind; kind == ast.TransactionStmtKind_TRANS_STMT_ROLLBACK || kind == ast.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO {
			r.refuse("ROLLBACK undoes earlier statements")
		}
	}
	// The rest of the grammar is rows, rights, comments, storage and replication.
}

func (r *replay) setPath(values []*ast.Node) {
	r.path = nil
	for _, value := range values {
		if name := value.GetAConst().GetSval().GetSval(); name != "" && name != "$user" && name != "pg_catalog" {
			r.path = append(r.path, name)
		}
	}
	r.path = append(r.path, public)
}
