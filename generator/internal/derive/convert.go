package derive

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// fits reports whether a t can stand for a value of a kind.
func fits(t types.Type, kind summary.Kind) bool {
	if kind == summary.NotNull {
		return model.IsNamed(t, "time", "Time")
	}
	return kind == summary.Inexact || summary.KindOf(t) == kind
}

// The type in which the runtime takes each kind, and the method by which it gives one that is no text.
var (
	plainTypes = map[summary.Kind]types.Type{
		summary.Integer: types.Typ[types.Int64], summary.Boolean: types.Typ[types.Bool],
		summary.UUID: summary.UUIDBytes, summary.Text: types.Typ[types.String],
	}
	valueMethods = map[summary.Kind]string{summary.Integer: "Int", summary.Boolean: "Bool", summary.UUID: "UUID"}
)

// plain turns a value of a kind into the type that the runtime takes. A NULL becomes zero.
func (m *Method) plain(e *model.Expr, kind summary.Kind) *model.Expr {
	source := e.Source
	if pointee := model.Pointee(e.Type); pointee != e.Type {
		e = m.call("OrZero", pointee, e)
	}
	if inside := summary.Nullable(e.Type); inside != nil {
		e = m.spell(inside.Type(), e, "."+inside.Name())
	}
	want := plainTypes[kind]
	if model.IsBasic(e.Type, types.IsUnsigned) {
		want = types.Typ[types.Uint64]
	}
	if !types.AssignableTo(e.Type, want) {
		e = m.spell(want, want, "(", e, ")")
	}
	plain := *e
	plain.Source, plain.Type = source, want
	return &plain
}

// convert turns e into a want of the same kind, as when a foreign key is nullable and its target is not.
// It returns nil if the wrapper cannot name a type on the way.
//
// A NULL becomes zero or an unknown key. Either only drops more, since NULL equals no argument.
func (m *Method) convert(e *model.Expr, want types.Type) *model.Expr {
	_, isPointer := types.Unalias(e.Type).(*types.Pointer)
	switch inside, wanted := summary.Nullable(model.Pointee(e.Type)), summary.Nullable(want); {
	case types.Identical(e.Type, want):
		return e
	case !names.Nameable(m.Package, want):
		return nil
	case inside != nil:
		return m.convert(m.field(e, inside.Name()), want)
	case isPointer:
		return m.convert(m.spell(model.Pointee(e.Type), "*", e), want)
	case model.Pointee(want) != want:
		if e = m.convert(e, model.Pointee(want)); e == nil {
			return nil
		}
		return m.spell(want, "new(", e, ")")
	case wanted != nil:
		if e = m.convert(e, wanted.Type()); e == nil {
			return nil
		}
		return m.spell(want, want, "{"+wanted.Name()+": ", e, ", Valid: true}")
	}
	return m.spell(want, want, "(", e, ")")
}

const wrapPath = "github.com/cachewright/cachewright/runtime/wrap"

// call spells a call of a function of package wrap, which gives a t. Its source is that of its first argument.
func (m *Method) call(name string, t types.Type, first *model.Expr, more ...string) *model.Expr {
	function := types.NewVar(token.NoPos, types.NewPackage(wrapPath, "wrap"), name, nil)
	call := m.spell(t, "(", first, strings.Join(append([]string{""}, more...), ", ")+")")
	call.Parts, call.Source = slices.Insert(call.Parts, 0, model.Part{Object: function}), first.Source
	return call
}

// cut returns what a varchar(limit) keeps of a text. A limit of 0 keeps all.
func (m *Method) cut(e *model.Expr, limit int) *model.Expr {
	if limit == 0 {
		return e
	}
	text := m.convert(e, types.Typ[types.String])
	return m.call("Cut", text.Type, text, strconv.Itoa(limit))
}
