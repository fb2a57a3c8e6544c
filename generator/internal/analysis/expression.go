package analysis

import (
	"regexp"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// relativeTime matches the strings that PostgreSQL reads as a time that depends on the clock.
// The word may follow a time of day, or be a part of a range or an array.
var relativeTime = regexp.MustCompile(`(?i)(?:^|,|:\d\d\s*[a-z]*\s)[^a-z_]*(now|today|tomorrow|yesterday)\b`)

// constant looks at a string that may be read as a time.
func (a *analysis) constant(text string) {
	if match := relativeTime.FindStringSubmatch(text); match != nil && !a.catalog.LiteralTimes {
		a.hazard(summary.Time, "uses the time '"+match[1]+"'")
	}
}

func (a *analysis) expressions(s *scope, nodes ...*ast.Node) {
	for _, node := range nodes {
		a.expression(node, s)
	}
}

// expression records all that node uses, and returns what is known of its value.
func (a *analysis) expression(node *ast.Node, s *scope) term {
	if node.GetNode() == nil || !a.spend() {
		return term{}
	}
	t := a.evaluate(node, s)
	if setting := a.setting(node, 0); setting.values != nil {
		return setting
	}
	return t
}

func (a *analysis) evaluate(node *ast.Node, s *scope) term {
	switch n := node.Node.(type) {
	case *ast.Node_ColumnRef:
		return a.reference(n.ColumnRef, s)
	case *ast.Node_ParamRef:
		return a.parameter(n.ParamRef)
	case *ast.Node_NullTest:
		a.expression(n.NullTest.Arg, s).takesAnyType()
		return term{}
	case *ast.Node_TypeCast:
		a.elements(node) // for the type that it gives to an array
		return cast(a.expression(n.TypeCast.Arg, s), a.catalog.Type(n.TypeCast.TypeName))
	case *ast.Node_FuncCall:
		return a.call(n.FuncCall, s)
	case *ast.Node_AExpr:
		a.comparison(n.AExpr, s)
		return term{}
	case *ast.Node_SelectStmt:
		a.query(n.SelectStmt, s, false).tested()
		return term{}
	case *ast.Node_AConst:
		a.constant(n.AConst.GetSval().GetSval())
		return literal(syntax.LiteralOf(node))
	case *ast.Node_SqlvalueFunction:
		if op := n.SqlvalueFunction.Op; op <= ast.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP_N {
			a.hazard(summary.Time, "uses "+strings.TrimPrefix(op.String(), "SVFOP_"))
		} else {
			a.hazard(summary.Setting, "uses "+strings.TrimPrefix(op.String(), "SVFOP_"))
		}
	case *ast.Node_AIndirection:
		for _, name := range syntax.Names(n.AIndirection.Indirection) {
			a.callNamed("", name) // (x).f may mean f(x)
		}
	case *ast.Node_SubLink:
		if n.SubLink.SubLinkType == ast.SubLinkType_EXPR_SUBLINK {
			return a.subquery(n.SubLink, s)
		}
		a.operator(n.SubLink.OperName)
	case *ast.Node_SortBy:
		a.operator(n.SortBy.UseOp)
	case *ast.Node_JsonArrayAgg, *ast.Node_JsonObjectAgg:
		a.windows++ // it may have OVER
	}
	syntax.Children(node, func(child *ast.Node) { a.expression(child, s) })
	return term{}
}

func literal(l syntax.Literal) term {
	if l.Kind == summary.Inexact {
		return term{}
	}
	return term{values: []summary.Value{{Source: summary.Constant, Name: l.Text}}, kind: l.Kind}
}

// asKind returns a constant as a value of another kind, on a server whose booleans are numbers.
func asKind(server *catalog.Server, t term, kind summary.Kind) term {
	if !server.NumericBooleans || len(t.values) != 1 || t.values[0].Source != summary.Constant {
		return t
	}
	if same, ok := twins[syntax.Literal{Kind: t.kind, Text: t.values[0].Name}]; ok && same.Kind == kind {
		return literal(same)
	}
	return t
}

var twins = map[syntax.Literal]syntax.Literal{
	{Kind: summary.Integer, Text: "0"}:     {Kind: summary.Boolean, Text: "false"},
	{Kind: summary.Integer, Text: "1"}:     {Kind: summary.Boolean, Text: "true"},
	{Kind: summary.Boolean, Text: "false"}: {Kind: summary.Integer, Text: "0"},
	{Kind: summary.Boolean, Text: "true"}:  {Kind: summary.Integer, Text: "1"},
}

func (a *analysis) parameter(ref *ast.ParamRef) term {
	if a.routine != nil {
		return a.routine.numbered[int(ref.Number)]
	}
	return a.argument(ref, summary.Argument)
}

// elements returns the term for any element of an array, if that is an argument of the statement.
func (a *analysis) elements(array *ast.Node) term {
	if conversion := array.GetTypeCast(); conversion != nil && len(conversion.TypeName.ArrayBounds) > 0 {
		return cast(a.elements(conversion.Arg), a.catalog.Element(conversion.TypeName))
	}
	if array.GetParamRef() == nil || a.routine != nil {
		return term{}
	}
	return a.argument(array.GetParamRef(), summary.Element)
}
