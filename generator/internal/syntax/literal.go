package syntax

import (
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/internal/rows"
)

// A Literal is a constant of an exact kind. The zero Literal is none.
type Literal struct {
	Kind rows.Kind
	Text string
}

// LiteralOf returns the constant that a node is.
func LiteralOf(node *ast.Node) Literal {
	switch c := node.GetAConst(); {
	case c.GetIval() != nil:
		return Literal{rows.Integer, strconv.Itoa(int(c.GetIval().Ival))}
	case c.GetBoolval() != nil:
		return Literal{rows.Boolean, strconv.FormatBool(c.GetBoolval().Boolval)}
	case c.GetSval() != nil && !HasPlaceholder(c.GetSval().Sval):
		return Literal{rows.Text, c.GetSval().Sval}
	}
	return Literal{}
}

// Conjuncts returns the parts of a predicate that AND joins.
func Conjuncts(predicate *ast.Node) (parts []*ast.Node) {
	if predicate.GetBoolExpr().GetBoolop() != ast.BoolExprType_AND_EXPR {
		return []*ast.Node{predicate}
	}
	for _, part := range predicate.GetBoolExpr().Args {
		parts = append(parts, Conjuncts(part)...)
	}
	return parts
}

// Equated returns the sides of a plain "=", or nils.
func Equated(predicate *ast.Node) (left, right *ast.Node) {
	test := predicate.GetAExpr()
	if test.GetKind() != ast.A_Expr_Kind_AEXPR_OP || len(test.Name) != 1 || Bare(test.Name) != "=" {
		return nil, nil
	}
	return test.Lexpr, test.Rexpr
}

// Truth returns what a predicate requires to be true or false, as "NOT deleted" and "deleted IS FALSE" do.
func Truth(predicate *ast.Node) (operand *ast.Node, value Literal) {
	holds := true
	switch logic, test := predicate.GetBoolExpr(), predicate.GetBooleanTest(); {
	case logic.GetBoolop() == ast.BoolExprType_NOT_EXPR:
		predicate, holds = logic.Args[0], false
	case test.GetBooltesttype() == ast.BoolTestType_IS_TRUE, test.GetBooltesttype() == ast.BoolTestType_IS_FALSE:
		predicate, holds = test.Arg, test.Booltesttype == ast.BoolTestType_IS_TRUE
	}
	return predicate, Literal{rows.Boolean, strconv.FormatBool(holds)}
}

// RequiredNull returns the x of "x IS NULL", or nil.
func RequiredNull(predicate *ast.Node) *ast.Node {
	if test := predicate.GetNullTest(); test.GetNulltesttype() == ast.NullTestType_IS_NULL {
		return test.Arg
	}
	return nil
}

// Required returns what a predicate requires to equal a constant, or with the zero Literal to be NULL.
// It looks through the casts that a dump adds.
func Required(predicate *ast.Node) (operand *ast.Node, value Literal) {
	if left, right := Equated(predicate); left != nil {
		if conversion := right.GetTypeCast(); conversion != nil && len(conversion.TypeName.Typmods) == 0 {
			right = conversion.Arg
		}
		if LiteralOf(right) == (Literal{}) {
			return nil, Literal{}
		}
		return AsText(left), LiteralOf(right)
	} else if operand := RequiredNull(predicate); operand != nil {
		return operand, Literal{}
	}
	return Truth(predicate)
}

// AsText returns the x of x::text, and any other node as it is.
func AsText(node *ast.Node) *ast.Node {
	if to := node.GetTypeCast().GetTypeName(); Bare(to.GetNames()) == "text" && len(to.ArrayBounds) == 0 {
		return node.GetTypeCast().Arg
	}
	return node
}

// Lowered returns the x of lower(x) or lower(x::text), or nil.
func Lowered(node *ast.Node) *ast.Node {
	if call := node.GetFuncCall(); len(call.GetFuncname()) == 1 && Bare(call.Funcname) == "lower" &&
		len(call.Args) == 1 {
		return AsText(call.Args[0])
	}
	return nil
}
