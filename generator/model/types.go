package model

import (
	"go/types"
	"slices"
)

// IsNamed reports whether t is the type that the package at path declares under name.
func IsNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// Nillable reports whether a t can be nil.
func Nillable(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface, *types.Signature, *types.Chan:
		return true
	}
	return false
}

// Is reports whether t has an underlying type of that kind. t may be nil.
func Is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

// IsBasic reports whether t is a basic type of the given kind, such as types.IsBoolean.
func IsBasic(t types.Type, kind types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

// Pointee returns what t points to, or t if it is no pointer.
func Pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// Fields returns those of a struct, and nil for any other type.
func Fields(t types.Type) []*types.Var {
	if structure, ok := t.Underlying().(*types.Struct); ok {
		return slices.Collect(structure.Fields())
	}
	return nil
}

// EndsInError reports whether the last result of a function is an error.
func EndsInError(f *types.Signature) bool {
	results := f.Results()
	return results.Len() > 0 && IsError(results.At(results.Len()-1).Type())
}

// TypeName prints t as code in pkg would.
func TypeName(pkg *types.Package, t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	})
}

// Nullable returns the field that holds the value of a type such as sql.NullTime, or nil for other types.
func Nullable(t types.Type) *types.Var {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || fields.NumFields() == 0 {
		return nil
	}
	if fields.NumFields() == 1 && fields.Field(0).Embedded() {
		return Nullable(fields.Field(0).Type())
	}
	last := fields.Field(fields.NumFields() - 1)
	if fields.NumFields() > 3 || last.Name() != "Valid" || !IsBasic(last.Type(), types.IsBoolean) ||
		!fields.Field(0).Exported() {
		return nil
	}
	return fields.Field(0)
}

// Yields returns what an iterator gives to its loop, or nil if t is no iterator.
func Yields(t types.Type) *types.Tuple {
	iterator, ok := t.Underlying().(*types.Signature)
	if !ok || iterator.Params().Len() != 1 || iterator.Results().Len() != 0 {
		return nil
	}
	yield, ok := iterator.Params().At(0).Type().Underlying().(*types.Signature)
	if !ok || yield.Results().Len() != 1 || !IsBasic(yield.Results().At(0).Type(), types.IsBoolean) {
		return nil
	}
	return yield.Params()
}
