package model

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// A Var is a parameter, a result or the element of a [Loop].
type Var struct {
	Name   string // empty if the source has none
	Type   types.Type
	Result bool // known only after the call
}

// An Expr is a checked expression.
type Expr struct {
	Source string
	Pos    token.Pos
	Type   types.Type // a *types.Tuple for a call with several results
	// Parts spell the expression, in order.
	Parts []Part
	// Loops are its each() calls, every one after those that it depends on.
	Loops []*Loop
	// Declares lists the names that its function literals declare.
	Declares []string
	// Syntax is the parsed expression without its outer parentheses. Its each() calls are plain names.
	Syntax ast.Expr
	// Constant is its value, if that is known at compile time.
	Constant constant.Value
}

// A Part is a piece of an expression. One field is set.
type Part struct {
	Text   string
	Var    *Var
	Object types.Object // declared at package level
	Type   types.Type   // the argument of a type parameter
}

// LoopKind says how each() gets its elements.
type LoopKind int

// The kinds of loop.
const (
	Collection LoopKind = iota // a slice, an array or a map's values
	Sequence                   // iter.Seq[T]
	Fallible                   // iter.Seq2[T, error]
	Callback                   // func(T) error
)

// A Loop is one each(Over). Calls with the same operand share one.
type Loop struct {
	Kind    LoopKind
	Over    *Expr
	Element *Var
}

// Of returns the expression that is just v.
func Of(v *Var) *Expr { return &Expr{Source: v.Name, Type: v.Type, Parts: []Part{{Var: v}}} }

// Substitute returns e with value, converted to v's type, in the place of v.
func (e *Expr) Substitute(v *Var, value *Expr) *Expr {
	result := *e
	result.Parts, result.Loops = nil, AddLoops(slices.Clone(e.Loops), value.Loops...)
	for _, part := range e.Parts {
		if part.Var != v {
			result.Parts = append(result.Parts, part)
			continue
		}
		result.Parts = slices.Concat(result.Parts, []Part{{Text: "("}, {Type: v.Type}, {Text: ")("}}, value.Parts,
			[]Part{{Text: ")"}})
	}
	return &result
}

// Bare returns the variable that is the whole expression, or nil.
func (e *Expr) Bare() *Var {
	if len(e.Parts) == 1 {
		return e.Parts[0].Var
	}
	return nil
}

// Vars returns the variables that e reads, directly or through its loops.
func (e *Expr) Vars() (vars []*Var) {
	for _, part := range e.Parts {
		if part.Var != nil {
			vars = append(vars, part.Var)
		}
	}
	for _, loop := range e.Loops {
		vars = append(vars, loop.Over.Vars()...)
	}
	return vars
}

// Uses reports whether e reads v.
func (e *Expr) Uses(v *Var) bool { return slices.Contains(e.Vars(), v) }

// UsesResults reports whether e can only be evaluated after the call.
func (e *Expr) UsesResults() bool {
	return slices.ContainsFunc(e.Vars(), func(v *Var) bool { return v.Result })
}

// IsCall reports whether e is a call.
func (e *Expr) IsCall() bool {
	_, ok := e.Syntax.(*ast.CallExpr)
	return ok
}

// AssignableTo reports whether e can be assigned to a t. A constant must fit.
func (e *Expr) AssignableTo(t types.Type) bool {
	if e.Constant == nil {
		return types.AssignableTo(e.Type, t)
	}
	// go/types exports no test for whether a constant fits, so it checks a call.
	pkg := types.NewPackage("", "")
	take := types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewParam(token.NoPos, pkg, "", t)), nil, false)
	pkg.Scope().Insert(types.NewVar(token.NoPos, pkg, "take", take))
	pkg.Scope().Insert(types.NewConst(token.NoPos, pkg, "value", e.Type, e.Constant))
	_, err := types.Eval(token.NewFileSet(), pkg, token.NoPos, "take(value)")
	return err == nil
}

// Fallible returns T if e's results are (T, error), and otherwise nil.
func (e *Expr) Fallible() types.Type {
	if results, ok := e.Type.(*types.Tuple); ok && results.Len() == 2 && IsError(results.At(1).Type()) {
		return results.At(0).Type()
	}
	return nil
}

// Canonical spells e without spacing and with full package paths, for comparing.
func (e *Expr) Canonical() string { return e.spell(func(v *Var) string { return v.Name }) }

// ByPosition is like [Expr.Canonical] for an expression of m, with numbers for the names of its variables.
func (e *Expr) ByPosition(m *Method) string {
	return e.spell(func(v *Var) string {
		if i := slices.IndexFunc(e.Loops, func(loop *Loop) bool { return loop.Element == v }); i >= 0 {
			return "each(" + e.Loops[i].Over.ByPosition(m) + ")"
		}
		return "$" + strconv.Itoa(slices.Index(slices.Concat(m.Params, m.Results), v))
	})
}

func (e *Expr) spell(name func(*Var) string) string {
	var b strings.Builder
	for _, part := range e.Parts {
		switch {
		case part.Var != nil:
			b.WriteString(name(part.Var))
		case part.Object != nil:
			b.WriteString(part.Object.Pkg().Path() + "." + part.Object.Name())
		case part.Type != nil:
			b.WriteString(part.Type.String())
		case strings.ContainsAny(part.Text, "\"'`"):
			b.WriteString(part.Text)
		default:
			b.WriteString(strings.Join(strings.Fields(part.Text), ""))
		}
	}
	return b.String()
}

// LoopsOf returns the loops that several expressions need, each once.
func LoopsOf(exprs ...*Expr) (loops []*Loop) {
	for _, e := range exprs {
		loops = AddLoops(loops, e.Loops...)
	}
	return loops
}

// AddLoops appends those of more that loops lacks.
func AddLoops(loops []*Loop, more ...*Loop) []*Loop {
	for _, loop := range more {
		if !slices.Contains(loops, loop) {
			loops = append(loops, loop)
		}
	}
	return loops
}

// ErrorType is the predeclared error.
var ErrorType = types.Universe.Lookup("error").Type()

// IsError reports whether t is error itself.
func IsError(t types.Type) bool { return types.Identical(t, ErrorType) }

// Element returns what each() yields from a value of type t, or nil.
func Element(t types.Type) types.Type {
	t, _ = LoopOver(t)
	return t
}

// LoopOver is like [Element], and also says how the elements come.
func LoopOver(t types.Type) (types.Type, LoopKind) {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return t.Elem(), Collection
	case *types.Array:
		return t.Elem(), Collection
	case *types.Map:
		return t.Elem(), Collection
	case *types.Signature:
		if t.Params().Len() != 1 || t.Variadic() {
			break
		}
		if t.Results().Len() == 1 && IsError(t.Results().At(0).Type()) {
			return t.Params().At(0).Type(), Callback
		}
		switch yields := Yields(t); {
		case yields.Len() == 1:
			return yields.At(0).Type(), Sequence
		case yields.Len() == 2 && IsError(yields.At(1).Type()):
			return yields.At(0).Type(), Fallible
		}
	}
	return nil, Collection
}
