package derive

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

var uuidBytes = types.NewArray(types.Typ[types.Byte], 16)

// kindOf returns the kind of column whose equal values are equal in a t. A string is no UUID: it has several spellings.
func kindOf(t types.Type) summary.Kind {
	t = model.Pointee(t)
	if value := nullable(t); value != nil {
		t = value.Type()
	}
	switch {
	case model.IsBasic(t, types.IsInteger):
		return summary.Integer
	case model.IsBasic(t, types.IsBoolean):
		return summary.Boolean
	case model.IsBasic(t, types.IsString):
		return summary.Text
	case types.Identical(t.Underlying(), uuidBytes):
		return summary.UUID
	}
	return summary.Inexact
}

// nullable returns the value's field, for a struct of just a value and Valid.
func nullable(t types.Type) *types.Var {
	if fields, ok := t.Underlying().(*types.Struct); !ok || fields.NumFields() != 2 {
		return nil
	}
	return model.Nullable(t)
}

// convert turns e into a want of the same kind, as when a foreign key is nullable and its target is not.
// It returns nil if the wrapper cannot name a type on the way.
//
// A NULL becomes zero or an unknown key. Either only drops more, since NULL equals no argument.
func (m *Method) convert(e *model.Expr, want types.Type) *model.Expr {
	_, isPointer := types.Unalias(e.Type).(*types.Pointer)
	switch inside, wanted := nullable(model.Pointee(e.Type)), nullable(want); {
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

var cutFunc = types.NewVar(token.NoPos, types.NewPackage(wrapPath, "wrap"), "Cut", nil)

// cut returns what a varchar(limit) keeps of a text. A limit of 0 keeps all.
func (m *Method) cut(e *model.Expr, limit int) *model.Expr {
	if limit == 0 {
		return e
	}
	text := m.convert(e, types.Typ[types.String])
	call := m.spell(text.Type, "(", text, fmt.Sprintf(", %d)", limit))
	call.Parts, call.Source = slices.Insert(call.Parts, 0, model.Part{Object: cutFunc}), text.Source
	return call
}
