package shapes

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model/shape"
)

// describeNull notes how a key of shape s can be SQL's NULL, which a database finds the same however Go holds it.
func (b *builder) describeNull(s *shape.Shape) {
	if s.Kind == shape.Pointer {
		// An origin may take nil for "any" and a pointer to NULL for "none", or both for NULL.
		s.Spellings = s.Spellings || canBeNull(s.Elem)
		return
	}
	fields, _ := s.Type.Underlying().(*types.Struct)
	valid := slices.IndexFunc(s.Fields, func(f shape.Field) bool {
		return f.Var.Name() == "Valid" && f.Shape.Kind == shape.Bool && !f.Hidden
	})
	hasValid := s.Kind == shape.Struct && valid >= 0 &&
		types.Identical(s.Fields[valid].Var.Type(), types.Typ[types.Bool])
	switch {
	case hasValid && followsValid(s.Fields[valid].Var.Pkg()):
		s.Null = shape.NullUnlessValid
	case !b.isValuer(s.Type):
	case hasValid && fields.NumFields() == 2:
		s.Null = shape.NullIfInvalidAndValuerAgrees
	case s.Kind != shape.ByteArray && !s.Ambiguous(): // a UUID has no second NULL, and no write names an ambiguous key
		s.Null = shape.NullOnlyIfZero
	}
}

// followsValid reports whether every struct of pkg with a field Valid is NULL when that is false.
func followsValid(pkg *types.Package) bool {
	return pkg.Path() == "database/sql" ||
		strings.HasPrefix(pkg.Path(), "github.com/jackc/pgx/") && pkg.Name() == "pgtype"
}

func canBeNull(s *shape.Shape) bool {
	return s.Null != shape.NeverNull || s.Kind == shape.Pointer || s.Kind == shape.Bytes ||
		s.Kind == shape.Struct && len(s.Fields) == 1 && s.Fields[0].Var.Embedded() && canBeNull(s.Fields[0].Shape)
}

// isValuer reports whether t is a driver.Valuer, unless it only wraps one, whose own key then deals with NULL.
func (b *builder) isValuer(t types.Type) bool {
	obj, index, indirect := types.LookupFieldOrMethod(t, true, b.pkg, "Value")
	method, ok := obj.(*types.Func)
	if !ok || types.IsInterface(t) || len(index) > 1 && (indirect || t.Underlying().(*types.Struct).NumFields() == 1) {
		return false
	}
	results := method.Signature().Results()
	return results.Len() == 2 && fullName(results.At(0).Type()) == "database/sql/driver.Value" &&
		isFunc(method, nil, results.At(0).Type(), errorType)
}
