package analysis

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A use is one mention of an argument. An argument has one type, which any of its uses may decide. If that is
// uuid or char(n), then its other uses do not get the string that was sent.
type use struct {
	n int
	// kind is that of the type which the use would give it. It is Inexact if that is not known.
	kind summary.Kind
	// isNeutral says that the use takes any type.
	isNeutral bool
}

// argument returns the term of an argument, or of its elements.
func (a *analysis) argument(ref *ast.ParamRef, source summary.Source) term {
	if a.uses[ref] == nil {
		a.uses[ref] = &use{n: int(ref.Number)}
	}
	return term{values: []summary.Value{{Source: source, N: int(ref.Number)}}, use: a.uses[ref]}
}

// meets records the kind of what t is compared with, or is converted to.
func (t term) meets(kind summary.Kind) {
	if t.use != nil && kind != summary.Inexact {
		t.use.kind = kind
	}
}

func (t term) takesAnyType() {
	if t.use != nil {
		t.use.isNeutral = true
	}
}

// keepsValue reports whether the argument n reaches a column of this kind as it was sent.
func (a *analysis) keepsValue(n int, kind summary.Kind) bool {
	if kind != summary.Text && kind != summary.Integer {
		return true // a boolean or a UUID is the same in any type that can hold it
	}
	count, isSafe := 0, true
	for _, u := range a.uses {
		if u.n == n && !u.isNeutral {
			count++
			isSafe = isSafe && (u.kind == kind || kind == summary.Integer && u.kind == summary.Text)
		}
	}
	return count <= 1 || isSafe
}

// hasSharedArgument reports whether some argument has several uses.
func (a *analysis) hasSharedArgument() bool {
	seen := map[int]bool{}
	for _, u := range a.uses {
		seen[u.n] = true
	}
	return len(seen) < len(a.uses)
}

// sameTypeOperators give an argument the type of their other operand.
var sameTypeOperators = []string{"=", "<>", "<", "<=", ">", ">=", "+", "-", "~~", "~~*", "!~~", "!~~*", "BETWEEN"}

// noteOperand records the type that an operator gives to t. other and node are its other operand.
func noteOperand(t term, operator string, other term, node *ast.Node) {
	kind, constant := other.kind, node.GetAConst()
	switch {
	case constant.GetSval() != nil, isCaselessText(other.cell.column):
		kind = summary.Text
	case constant.GetIval() != nil:
		kind = summary.Integer
	}
	if slices.Contains(sameTypeOperators, operator) || operator == "||" && kind == summary.Text {
		t.meets(kind)
	}
}

// isCaselessText reports whether a column is citext, or text under a collation. Either keeps a string as it is.
func isCaselessText(c *catalog.Column) bool {
	return c != nil && c.Caseless && (c.Type.Kind == summary.Text || c.Type.Caseless && !c.Type.IsDomain())
}

// argumentKinds holds the kind that some common functions give to an argument.
var argumentKinds = map[string]summary.Kind{
	"lower": summary.Text, "upper": summary.Text, "btrim": summary.Text, "length": summary.Text, "md5": summary.Text,
	"hashtext": summary.Text, "set_config": summary.Text, "pg_notify": summary.Text,
	"pg_advisory_lock": summary.Integer, "pg_advisory_xact_lock": summary.Integer,
	"pg_try_advisory_lock": summary.Integer, "pg_try_advisory_xact_lock": summary.Integer,
}

// These take an array of any type, so some other use must decide it.
var arrayFunctions = []string{"array_length", "array_position", "cardinality"}

// noteArguments records the types that a call of one of PostgreSQL's functions gives to its arguments.
func noteArguments(call *ast.FuncCall, arguments []term) {
	name := syntax.Bare(call.Funcname)
	for _, argument := range arguments {
		argument.meets(argumentKinds[name])
	}
	if slices.Contains(arrayFunctions, name) && len(arguments) > 0 {
		arguments[0].takesAnyType()
	}
}

// cast keeps what is known of a value only if the type cannot change it, except by cutting it to a length.
func cast(t term, to *catalog.Type) term {
	if to.Limit == 0 || !to.IsDomain() {
		t.meets(to.Kind)
	}
	untyped := t.cell.of == nil && t.kind == summary.Inexact
	if to.Kind == summary.Inexact || t.kind != to.Kind && !untyped {
		return term{kind: to.Kind}
	}
	if to.Limit == 0 {
		return term{cell: t.cell, values: t.values, kind: to.Kind, row: t.row}
	}
	cut := term{values: slices.Clone(t.values), kind: to.Kind}
	for i, value := range cut.values {
		if value.Limit == 0 || value.Limit > to.Limit {
			cut.values[i].Limit = to.Limit
		}
	}
	return cut
}
