package summary

import (
	"go/types"

	"github.com/cachewright/cachewright/generator/model"
)

// UUIDBytes is the type of a UUID.
var UUIDBytes = types.NewArray(types.Typ[types.Byte], 16)

// KindOf returns the kind of column whose equal values are equal in a t. A string is no UUID: it has several spellings.
func KindOf(t types.Type) Kind {
	t = model.Pointee(t)
	if value := Nullable(t); value != nil {
		t = value.Type()
	}
	switch {
	case model.IsBasic(t, types.IsInteger):
		return Integer
	case model.IsBasic(t, types.IsBoolean):
		return Boolean
	case model.IsBasic(t, types.IsString):
		return Text
	case types.Identical(t.Underlying(), UUIDBytes):
		return UUID
	}
	return Inexact
}

// Nullable returns the value's field, for a struct of just a value and Valid.
func Nullable(t types.Type) *types.Var {
	if fields, ok := t.Underlying().(*types.Struct); !ok || fields.NumFields() != 2 {
		return nil
	}
	return model.Nullable(t)
}
