package mysql

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/marino/ast"
	protocol "github.com/sqlc-dev/marino/mysql"
	"github.com/sqlc-dev/marino/opcode"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// maxDepth bounds the nesting of operators, which need no brackets.
const maxDepth = 500

// blur returns an expression that uses these, and of whose value nothing is known.
func blur(texts ...string) string {
	if len(texts) == 0 {
		return "coalesce(NULL)"
	}
	return "coalesce(" + commas(texts) + ")"
}

func (r *restater) opaque(nodes ...ast.ExprNode) string { return blur(r.expressions(nodes...)...) }

// expressions leaves out those that are nil.
func (r *restater) expressions(nodes ...ast.ExprNode) (texts []string) {
	for _, node := range nodes {
		if node != nil {
			texts = append(texts, r.expression(node))
		}
	}
	return texts
}

// expression returns a text that needs no brackets around it.
func (r *restater) expression(node ast.ExprNode) string {
	if r.depth == maxDepth || r.problem != "" {
		return r.refuse("has an expression that is nested too deeply")
	}
	r.depth++
	text := r.value(bare(node))
	r.depth--
	if len(text) > 4*syntax.MaxLength { // each use of an alias repeats its expression
		return r.refuse("has an expression that is too long")
	}
	return text
}

// bare returns an expression without what the server's own parser drops: brackets and a plus sign.
func bare(node ast.ExprNode) ast.ExprNode {
	for {
		if inner, ok := node.(*ast.ParenthesesExpr); ok {
			node = inner.Expr
		} else if sign, ok := node.(*ast.UnaryOperationExpr); ok && sign.Op == opcode.Plus {
			node = sign.V
		} else {
			return node
		}
	}
}

func (r *restater) value(node ast.ExprNode) string {
	switch n := node.(type) {
	case *ast.ParamMarkerExprBase:
		if r.arguments[n.Offset] == 0 {
			return r.refuse("has an argument with no number")
		}
		return fmt.Sprint("$", r.arguments[n.Offset])
	case *ast.ValueExprBase:
		return constant(n)
	case *ast.ColumnNameExpr:
		return r.column(n.Name)
	case *ast.PositionExpr:
		if n.P != nil {
			return r.refuse(byArgument)
		}
		return fmt.Sprint(n.N)
	case *ast.RowExpr:
		return "ROW(" + commas(r.expressions(n.Values...)) + ")"
	case *ast.SubqueryExpr:
		return "(" + r.query(n.Query) + ")"
	case *ast.VariableExpr:
		if n.IsSystem {
			return r.variable("@@"+n.Name, nil)
		}
		return r.variable("@"+n.Name, n.Value)
	case *ast.FuncCallExpr:
		return r.call(n)
	case *ast.AggregateFuncExpr:
		r.noteAggregate(n)
		return r.opaque(slices.Concat(n.Args, sortKeys(n.Order))...)
	case *ast.WindowFuncExpr:
		return "count(" + r.opaque(n.Args...) + ") OVER (" + r.window(n.Spec) + ")"
	case *ast.MatchAgainst:
		return r.match(n)
	}
	return r.predicate(node)
}

func (r *restater) predicate(node ast.ExprNode) string {
	switch n := node.(type) {
	case *ast.BinaryOperationExpr:
		return r.binary(n)
	case *ast.UnaryOperationExpr:
		return r.unary(n)
	case *ast.IsNullExpr:
		return "(" + r.expression(n.Expr) + " IS " + not(n.Not) + "NULL)"
	case *ast.IsTruthExpr:
		return fmt.Sprintf("(%s IS %s%v)", r.expression(n.Expr), not(n.Not), n.True != 0)
	case *ast.BetweenExpr:
		return fmt.Sprintf("(%s %sBETWEEN %s AND %s)",
			r.expression(n.Expr), not(n.Not), r.expression(n.Left), r.expression(n.Right))
	case *ast.PatternInExpr:
		if n.Sel != nil {
			return "(" + r.expression(n.Expr) + " " + not(n.Not) + "IN " + r.expression(n.Sel) + ")"
		}
		return "(" + r.expression(n.Expr) + " " + not(n.Not) + "IN (" + commas(r.expressions(n.List...)) + "))"
	case *ast.ExistsSubqueryExpr:
		return "(" + not(n.Not) + "EXISTS " + r.expression(n.Sel) + ")"
	case *ast.CompareSubqueryExpr:
		if n.Op == opcode.EQ && !n.All {
			return "(" + r.expression(n.L) + " IN " + r.expression(n.R) + ")"
		}
		return "(" + r.expression(n.L) + " <> ALL " + r.expression(n.R) + ")"
	}
	if operands, ok := operandsOf(node); ok {
		return r.opaque(operands...)
	}
	return r.refuseNode(node)
}

// operandsOf lists the expressions that depend on nothing but their operands, and of which no more is known.
func operandsOf(node ast.ExprNode) (operands []ast.ExprNode, ok bool) {
	switch n := node.(type) {
	case *ast.CaseExpr:
		for _, when := range n.WhenClauses {
			operands = append(operands, when.Expr, when.Result)
		}
		return append(operands, n.Value, n.ElseClause), true
	case *ast.PatternLikeOrIlikeExpr:
		return []ast.ExprNode{n.Expr, n.Pattern}, true
	case *ast.PatternRegexpExpr:
		return []ast.ExprNode{n.Expr, n.Pattern}, true
	case *ast.FuncCastExpr:
		return []ast.ExprNode{n.Expr}, true
	case *ast.SetCollationExpr:
		return []ast.ExprNode{n.Expr}, true
	case *ast.JSONValueExpr:
		return append(responses(n.OnEmpty, n.OnError), n.Doc, n.Path), true
	case *ast.DefaultExpr:
		return nil, n.Name == nil // a column's default may be the time
	case *ast.ValuesExpr, *ast.TimeUnitExpr, *ast.TrimDirectionExpr, *ast.GetFormatSelectorExpr, *ast.TableNameExpr:
		return nil, true
	}
	return nil, false
}

func responses(all ...*ast.JSONOnResponse) (values []ast.ExprNode) {
	for _, response := range all {
		if response != nil {
			values = append(values, response.Value)
		}
	}
	return values
}

func not(isNegated bool) string {
	if isNegated {
		return "NOT "
	}
	return ""
}

func constant(n *ast.ValueExprBase) string {
	switch v := n.GetValue().(type) {
	case nil:
		return "NULL"
	case int64:
		if protocol.HasIsBooleanFlag(n.Type.GetFlag()) {
			return fmt.Sprint(v != 0)
		}
		return fmt.Sprint(v)
	case string:
		isConverted := n.Type.GetFlag()&protocol.UnderScoreCharsetFlag != 0
		if !isConverted && utf8.ValidString(v) && !strings.ContainsAny(v, "\x00\n") {
			return "'" + strings.ReplaceAll(v, "'", "''") + "'"
		}
	}
	return blur()
}

var (
	connectives = map[opcode.Op]string{opcode.LogicAnd: " AND ", opcode.LogicOr: " OR "}
	comparisons = map[opcode.Op]string{
		opcode.EQ: " = ", opcode.NE: " <> ", opcode.LT: " < ", opcode.LE: " <= ", opcode.GT: " > ", opcode.GE: " >= ",
	}
	quantifiers = map[opcode.Op]string{opcode.EQ: " = ANY(", opcode.NE: " <> ALL("}
)

func (r *restater) binary(n *ast.BinaryOperationExpr) string {
	if list, ok := n.R.(*ast.FuncCallExpr); ok && list.FnName.L == listFunction && quantifiers[n.Op] != "" {
		return "(" + r.expression(n.L) + quantifiers[n.Op] + commas(r.expressions(list.Args...)) + "))"
	}
	if operator := comparisons[n.Op]; operator != "" {
		return "(" + r.expression(n.L) + operator + r.expression(n.R) + ")"
	}
	// A chain of one operator is as deep as it is long.
	var operands []ast.ExprNode
	for link, ok := n, true; ok && link.Op == n.Op; link, ok = link.L.(*ast.BinaryOperationExpr) {
		operands = append(operands[:max(0, len(operands)-1)], link.R, link.L)
	}
	slices.Reverse(operands)
	if connective := connectives[n.Op]; connective != "" {
		return "(" + strings.Join(r.expressions(operands...), connective) + ")"
	}
	return r.opaque(operands...)
}

func (r *restater) unary(n *ast.UnaryOperationExpr) string {
	operand := r.expression(n.V)
	switch {
	case n.Op == opcode.Not, n.Op == opcode.Not2:
		return "(NOT " + operand + ")"
	case n.Op == opcode.Minus && strings.Trim(operand, "0123456789") == "":
		return "(-" + operand + ")"
	}
	return blur(operand)
}

func (r *restater) call(n *ast.FuncCallExpr) string {
	name, arguments := n.FnName.L, r.expressions(n.Args...)
	class := catalog.ClassIn(words(), name)
	r.passOut(n) // in a body, a CALL is parsed as a SELECT
	isStored := n.Schema.L != "" || len(r.catalog.Functions("", name)) > 0
	r.mayMoveInsertID = r.mayMoveInsertID || isStored || name == "last_insert_id"
	switch {
	case isStored && class == catalog.Volatile: // the server's own function comes first, if it has one
		arguments = append(arguments, r.variable("@"+name, nil))
	case isStored:
	case class == catalog.Pure, name == "unix_timestamp" && len(arguments) > 0:
		return blur(arguments...)
	case class == catalog.Time:
		arguments = nil // that is its precision
	}
	return r.function(n) + "(" + commas(arguments) + ")"
}

func (r *restater) function(n *ast.FuncCallExpr) string {
	return r.qualifier(n.Schema) + r.name(n.FnName.L)
}

// match restates a full-text search. Its score depends on every row of the table, whatever the conditions are.
func (r *restater) match(n *ast.MatchAgainst) string {
	uses := append(each(n.ColumnNames, r.column), r.expression(n.Against))
	for at := r.level; at != nil; at = at.outer {
		for _, s := range at.sources {
			if s.table == nil {
				return r.refuse("has a full-text search beside rows that are not a table's")
			}
			uses = append(uses, "(SELECT ROW(t.*) FROM "+s.name+" t)")
		}
	}
	return blur(uses...)
}
