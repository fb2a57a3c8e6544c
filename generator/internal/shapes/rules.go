// Package shapes works out the shape of a Go type, or says why it cannot be cached or made into a key.
package shapes

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// Rules holds one interface's codec and skip directives, and makes shapes that follow them.
type Rules struct {
	pkg   *types.Package
	pairs []shape.Pair
	skips []skip
}

type skip struct {
	owner types.Type
	field string
}

// NewRules returns empty rules for code that is generated into pkg.
func NewRules(pkg *types.Package) *Rules { return &Rules{pkg: pkg} }

// Value describes a result, or arguments to be copied.
// The error has a line for each part of t that cannot be carried, with its path and the way out.
func (r *Rules) Value(t types.Type) (*shape.Shape, error) {
	return (&builder{pkg: r.pkg, pairs: r.pairs, skips: r.skips}).root(t, nil)
}

// Key describes one part of a key, leaving out the fields at the paths in omit, none of which is empty.
// Skips do not apply, or different arguments would share an entry.
func (r *Rules) Key(t types.Type, omit ...[]string) (*shape.Shape, error) {
	// A pair hides strings from fold, so it is used only where it is needed.
	if s, err := (&builder{pkg: r.pkg, key: true}).root(t, omit); err == nil {
		return s, nil
	}
	return (&builder{pkg: r.pkg, pairs: r.pairs, key: true}).root(t, omit)
}

// Pair has the type T carried by encode, a func(T) ([]byte, error), and decode, a func([]byte) (T, error).
func (r *Rules) Pair(encode, decode types.Object) error {
	for _, fn := range []types.Object{encode, decode} {
		if !names.Reachable(r.pkg, fn) {
			return fmt.Errorf("%s cannot be called from package %s", fn.Name(), r.pkg.Name())
		}
	}
	sig, ok := encode.Type().Underlying().(*types.Signature)
	if !ok || sig.Params().Len() != 1 || !isFunc(encode, []types.Type{sig.Params().At(0).Type()}, byteSlice, errorType) {
		return fmt.Errorf("%s must be a func(T) ([]byte, error), but it is %s", encode.Name(), typeName(r.pkg, encode.Type()))
	}
	t := sig.Params().At(0).Type()
	if !isFunc(decode, []types.Type{byteSlice}, t, errorType) {
		return fmt.Errorf("%s must be a func([]byte) (%s, error), but it is %s",
			decode.Name(), typeName(r.pkg, t), typeName(r.pkg, decode.Type()))
	}
	if other, ok := findPair(r.pairs, t); ok {
		return fmt.Errorf("%s already has the codec %s, %s; remove one", typeName(r.pkg, t), other.Encode.Name(), other.Decode.Name())
	}
	r.pairs = append(r.pairs, shape.Pair{Type: t, Encode: encode, Decode: decode})
	return nil
}

// Skip leaves a field of the struct type owner out of cached values, in which it is then zero.
func (r *Rules) Skip(owner types.Type, field string) error {
	fields, ok := owner.Underlying().(*types.Struct)
	if !ok {
		return fmt.Errorf("%s is not a struct; write //cache:skip TYPE.FIELD", typeName(r.pkg, owner))
	}
	var declared []string
	for f := range fields.Fields() {
		declared = append(declared, f.Name())
	}
	if !slices.Contains(declared, field) {
		return fmt.Errorf("%s declares no field %s, only %v; name an embedded struct's field by that struct's type",
			typeName(r.pkg, owner), field, declared)
	}
	r.skips = append(r.skips, skip{owner, field})
	return nil
}

func findPair(pairs []shape.Pair, t types.Type) (shape.Pair, bool) {
	for _, p := range pairs {
		if types.Identical(p.Type, t) {
			return p, true
		}
	}
	return shape.Pair{}, false
}

func (s skip) matches(owner types.Type, field string) bool {
	named, ok := types.Unalias(owner).(*types.Named)
	return s.field == field && (types.Identical(s.owner, owner) || ok && s.owner == types.Type(named.Origin()))
}

var (
	byteSlice types.Type = types.NewSlice(types.Typ[types.Byte])
	errorType            = types.Universe.Lookup("error").Type()
)

// isFunc reports whether obj is a function, method or variable with exactly these parameters and results.
func isFunc(obj types.Object, params []types.Type, results ...types.Type) bool {
	if _, isType := obj.(*types.TypeName); isType {
		return false
	}
	tuple := func(list []types.Type) *types.Tuple {
		vars := make([]*types.Var, len(list))
		for i, t := range list {
			vars[i] = types.NewParam(0, nil, "", t)
		}
		return types.NewTuple(vars...)
	}
	return types.Identical(obj.Type().Underlying(), types.NewSignatureType(nil, nil, nil, tuple(params), tuple(results), false))
}

// typeName spells t as a person in pkg would.
func typeName(pkg *types.Package, t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	})
}
