package shapes

import (
	"go/types"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// opens reports whether an unexported field of another package's struct t is known to be plain data,
// so that it may be carried by reflection. In general it may be a lock, a handle or a pointer whose identity counts.
func (b *builder) opens(t types.Type, field *types.Var) bool {
	if !names.Nameable(b.pkg, field.Type()) || shape.IsStandard(field.Pkg()) {
		return false
	}
	if _, marshals := b.ownFormat(t); marshals {
		return false
	}
	if b.key && !b.lastResort {
		return false
	}
	// ent keeps an entity's foreign keys, and which of its edges were loaded.
	if config, ok := field.Pkg().Scope().Lookup("config").(*types.TypeName); ok && holdsEntDriver(config.Type()) {
		return true
	}
	// A type that goes to JSON and back is data, though its JSON may leave some out.
	return b.ownMethod(t, "MarshalJSON") != nil && b.ownMethod(t, "UnmarshalJSON") != nil
}

// isEntConfig reports whether field is the one by which an entity of ent reaches its database.
func isEntConfig(field *types.Var) bool {
	return field.Embedded() && field.Name() == "config" && holdsEntDriver(field.Type())
}

func holdsEntDriver(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	return ok && fields.NumFields() > 0 && fullName(fields.Field(0).Type()) == "entgo.io/ent/dialect.Driver"
}

// wrapsScalar reports whether t is a struct whose only field is a number, a bool, a string or bytes,
// or is another such struct.
func wrapsScalar(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return t.NumFields() == 1 && wrapsScalar(t.Field(0).Type())
	case *types.Basic:
		return t.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat|types.IsString) != 0
	case *types.Array:
		return isByte(t.Elem())
	case *types.Slice:
		return isByte(t.Elem())
	}
	return false
}
