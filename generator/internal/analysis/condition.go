package analysis

import (
	"maps"
	"reflect"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// Past these, conditions are forgotten, which only widens.
const (
	maxAlternatives = 16
	maxConditions   = 64
	// Constants seldom rule a write out, so they get fewer alternatives.
	maxConstantAlternatives = 4
)

// An equality says that two terms are equal, and so that neither is NULL.
type equality [2]term

// A condition holds only if all the equalities of one of its alternatives do. Nil says nothing.
type condition [][]equality

// fixes holds the values of the columns of one table.
type fixes = map[string]summary.Fix

// equal returns what a = b says.
func equal(a, b term) condition {
	if a.cell.of == nil {
		a, b = b, a
	}
	untyped := b.cell.of == nil && b.kind == summary.Inexact
	isKnown := b.cell.of != nil || b.values != nil || b.row != nil
	if a.cell.of == nil || a.kind == summary.Inexact || !isKnown || b.kind != a.kind && !untyped {
		return nil
	}
	return condition{{{a, b}}}
}

// all returns the alternatives under which every condition holds.
func all(conditions []condition) condition {
	product := condition{nil}
	for _, ofConstants := range []bool{false, true} {
		for _, c := range conditions[:min(len(conditions), maxConditions)] {
			size := len(product) * len(c)
			isTooLarge := size > maxAlternatives || ofConstants && len(c) > 1 && size > maxConstantAlternatives
			if c != nil && c.hasOnlyConstants() == ofConstants && !isTooLarge {
				product = product.and(c)
			}
		}
	}
	return product
}

func (c condition) and(other condition) (both condition) {
	for _, before := range c {
		for _, alternative := range other {
			both = append(both, slices.Concat(before, alternative))
		}
	}
	return both
}

func (c condition) hasOnlyConstants() bool {
	isOther := func(v summary.Value) bool { return v.Source != summary.Constant }
	return !slices.ContainsFunc(slices.Concat(c...), func(e equality) bool {
		return e[1].cell.of != nil || e[1].row != nil || slices.ContainsFunc(e[1].values, isOther)
	})
}

func either(sides []condition) (c condition) {
	for _, side := range sides {
		if side == nil {
			side = condition{nil}
		}
		c = append(c, side...)
	}
	hasOpenSide := slices.ContainsFunc(c, func(alternative []equality) bool { return len(alternative) == 0 })
	if len(c) > maxAlternatives || hasOpenSide && c.hasOnlyConstants() {
		return nil
	}
	return c
}

func constrain(occurrences []*occurrence, conditions []condition) {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c condition) bool { return c == nil })
	for _, o := range occurrences {
		o.conditions = append(o.conditions, conditions[:min(len(conditions), maxConditions-len(o.conditions))]...)
	}
}

// conditions reads a predicate, and returns what holds wherever it is true.
func (a *analysis) conditions(node *ast.Node, s *scope) (found []condition) {
	switch logic, test := node.GetBoolExpr(), node.GetAExpr(); {
	case logic.GetBoolop() == ast.BoolExprType_AND_EXPR:
		for _, part := range logic.Args {
			found = append(found, a.conditions(part, s)...)
		}
	case logic.GetBoolop() == ast.BoolExprType_OR_EXPR:
		var sides []condition
		for _, side := range logic.Args {
			sides = append(sides, all(a.conditions(side, s)))
		}
		found = append(found, either(sides))
	case test != nil:
		found = a.comparison(test, s)
	default:
		found = append(found, a.test(node, s))
	}
	return slices.DeleteFunc(found, func(c condition) bool { return c == nil })
}

// test reads a predicate that has no operator.
func (a *analysis) test(node *ast.Node, s *scope) condition {
	operand, truth := syntax.Truth(node)
	link := node.GetSubLink()
	isIn := link.GetSubLinkType() == ast.SubLinkType_ANY_SUBLINK &&
		(link.OperName == nil || qualified(link.OperName) == "=")
	switch null := syntax.RequiredNull(node); {
	case null.GetColumnRef() != nil:
		column := a.expression(null, s)
		column.takesAnyType()
		if column.cell.of != nil && !column.cell.of.mayBeNull && !column.cell.column.ZeroIsNull {
			return condition{{{column, term{isNull: true}}}}
		}
	case operand.GetColumnRef() != nil && (truth.Text == "false" || !a.catalog.NumericBooleans): // 2 is true too
		return equal(a.expression(operand, s), literal(truth))
	case isIn:
		return equal(a.expression(link.Testexpr, s), a.subquery(link, s))
	default:
		a.expression(node, s)
	}
	return nil
}

// comparison reads any use of an operator.
func (a *analysis) comparison(test *ast.A_Expr, s *scope) (found []condition) {
	operator, isEqual := syntax.Bare(test.Name), isEquals(test)
	a.operator(test.Name)
	isPlain := isEqual && test.Kind == ast.A_Expr_Kind_AEXPR_OP
	if other, setting := a.againstSetting(test); isPlain && setting.values != nil && other.GetColumnRef() != nil {
		a.expressions(s, test.Lexpr, test.Rexpr)
		column := a.expression(other, s)
		return []condition{equal(column, convertSetting(setting, &catalog.Type{Kind: column.kind}))}
	}
	lefts, rights := test.Lexpr.GetRowExpr().GetArgs(), test.Rexpr.GetRowExpr().GetArgs()
	pairsUp := len(lefts) > 0 && len(lefts) == len(rights)
	if isPlain && pairsUp && !slices.ContainsFunc(slices.Concat(lefts, rights), isStar) {
		for i := range lefts {
			left, right := a.expression(lefts[i], s), a.expression(rights[i], s)
			left.meets(right.kind)
			right.meets(left.kind)
			found = append(found, equal(left, right))
		}
		return found
	}

	left, operands := a.expression(test.Lexpr, s), []*ast.Node{test.Rexpr}
	if list := test.Rexpr.GetList(); list != nil {
		operands = list.Items
	}
	var sides []condition
	for _, operand := range operands {
		right := literal(syntax.LiteralOf(operand))
		if left.kind != summary.Text || operand.GetAConst() == nil { // beside text, 'today' is only a word
			right = a.expression(operand, s)
		}
		if test.Kind == ast.A_Expr_Kind_AEXPR_OP_ANY {
			right = a.elements(operand)
		}
		noteOperand(left, operator, right, operand)
		noteOperand(right, operator, left, test.Lexpr)
		a.noteComparison(left, right, operator)
		a.noteComparison(right, left, operator)
		sides = append(sides, equal(left, asKind(&a.catalog.Server, right, left.kind)))
	}
	if isPlain || isEqual && (test.Kind == ast.A_Expr_Kind_AEXPR_IN || test.Kind == ast.A_Expr_Kind_AEXPR_OP_ANY) {
		return []condition{either(sides)}
	}
	return nil
}

// isEquals reports whether a test uses PostgreSQL's own "=".
func isEquals(test *ast.A_Expr) bool {
	qualifier, operator := syntax.Name(test.Name)
	return operator == "=" && (qualifier == "" || qualifier == "pg_catalog")
}

var rangeOperators = []string{"<", "<=", ">", ">=", "<>", "BETWEEN"}

func (a *analysis) noteComparison(column, value term, operator string) {
	c := column.cell.column
	if c != nil && operator == "=" && a.catalog.ConvertsText && c.Kind() != summary.Integer &&
		c.Kind() != summary.Boolean {
		a.out.AsText = union(a.out.AsText, value.values...)
	}
	isCaseless := c != nil && operator == "=" && c.Caseless
	if c == nil || !isCaseless && !slices.Contains(rangeOperators, operator) {
		return
	}
	for _, v := range value.values {
		if v.Source != summary.Constant {
			a.out.Comparisons = append(a.out.Comparisons, summary.Comparison{
				Value: v, Column: c.Name, Caseless: isCaseless, Collated: isCaseless && !c.Type.Caseless,
			})
		}
	}
}

// solve returns what each alternative of o's conditions fixes.
func (o *occurrence) solve() []fixes { return o.solveBy(o.fixed) }

func (o *occurrence) solveBy(fixedBy func([]equality) fixes) (alternatives []fixes) {
	for _, equalities := range all(o.conditions) {
		fixed := fixedBy(equalities)
		if !slices.ContainsFunc(alternatives, func(other fixes) bool { return reflect.DeepEqual(other, fixed) }) {
			alternatives = append(alternatives, fixed)
		}
	}
	return alternatives
}

// fixed returns what some equalities fix in o.
func (o *occurrence) fixed(equalities []equality) fixes {
	fixed := fixes{}
	for _, e := range equalities {
		for _, t := range e {
			if t.cell.of != o {
				continue
			}
			if values := valuesOf(t.cell, equalities); values != nil {
				fixed[t.cell.column.Name] = summary.Fix{Kind: t.kind, Values: values}
			}
		}
	}
	return fixed
}

// nulls returns the columns of o that they require to be NULL.
func (o *occurrence) nulls(equalities []equality) (columns []string) {
	for _, e := range equalities {
		if e[0].cell.of == o && e[1].isNull {
			columns = union(columns, e[0].cell.column.Name)
		}
	}
	return columns
}

// equalCells returns a cell, and all that some equalities make equal to it.
func equalCells(start cell, equalities []equality) []cell {
	cells := []cell{start}
	for i := 0; i < len(cells); i++ {
		for _, e := range equalities {
			for side, t := range e {
				if other := e[1-side].cell; t.cell == cells[i] && other.of != nil {
					cells = union(cells, other)
				}
			}
		}
	}
	return cells
}

// valuesOf follows equalities from a cell, through other cells, to values.
func valuesOf(start cell, equalities []equality) (values []summary.Value) {
	for _, c := range equalCells(start, equalities) {
		for _, e := range equalities {
			for side, t := range e {
				if t.cell == c {
					values = union(values, e[1-side].values...)
				}
			}
		}
	}
	return values
}

func union[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

// except returns fixed without some columns.
func except(fixed fixes, columns summary.Columns) fixes {
	rest := fixes{}
	maps.Copy(rest, fixed)
	maps.DeleteFunc(rest, func(name string, _ summary.Fix) bool { return columns.Has(name) })
	return rest
}
