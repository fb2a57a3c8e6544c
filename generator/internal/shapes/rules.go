// Package shapes works out the shape of a Go type, or says why it cannot be cached or made into a key.
package shapes

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// Rules holds one interface's codec, skip and holds directives, and makes shapes that follow them.
type Rules struct {
	pkg    *types.Package
	pairs  []shape.Pair
	skips  []skip
	held   []types.Type
	source Source
	uses   map[string]*uses // by import path
}

// Source gives the code behind types, as a [load.Program] does.
type Source interface {
	Methods(*types.TypeName) []*ast.FuncDecl
	ModuleFiles(path string) []string
	Bodies(path string) *load.Bodies
	Import(path string) (*types.Package, error)
}

// NewRules returns empty rules for code that is generated into pkg.
func NewRules(pkg *types.Package, source Source) *Rules {
	return &Rules{pkg: pkg, source: source, uses: map[string]*uses{}}
}

// Value describes a result, or arguments to be copied.
// The error has a line for each part of t that cannot be carried, with its path and the way out.
func (r *Rules) Value(t types.Type) (*shape.Shape, error) {
	return (&builder{Rules: r}).root(t, nil)
}

// Key describes one part of a key, leaving out the fields at the paths in omit, none of which is empty.
// Skips do not apply, or different arguments would share an entry.
func (r *Rules) Key(t types.Type, omit ...[]string) (*shape.Shape, error) {
	// A pair hides strings from fold, so it is used only where it is needed.
	if s, err := (&builder{Rules: r, key: true}).root(t, omit); err == nil {
		return s, nil
	}
	return (&builder{Rules: r, key: true, lastResort: true}).root(t, omit)
}

// Pair has the type T carried by encode, a func(T) ([]byte, error), and decode, a func([]byte) (T, error).
func (r *Rules) Pair(encode, decode types.Object) error {
	for _, fn := range []types.Object{encode, decode} {
		if !names.Reachable(r.pkg, fn) {
			return fmt.Errorf("%s cannot be called from package %s", fn.Name(), r.pkg.Name())
		}
	}
	sig, ok := encode.Type().Underlying().(*types.Signature)
	if !ok || sig.Params().Len() != 1 ||
		!isFunc(encode, []types.Type{sig.Params().At(0).Type()}, byteSlice, errorType) {
		return fmt.Errorf("%s must be a func(T) ([]byte, error), but it is %s",
			encode.Name(), typeName(r.pkg, encode.Type()))
	}
	t := sig.Params().At(0).Type()
	if !isFunc(decode, []types.Type{byteSlice}, t, errorType) {
		return fmt.Errorf("%s must be a func([]byte) (%s, error), but it is %s",
			decode.Name(), typeName(r.pkg, t), typeName(r.pkg, decode.Type()))
	}
	if readOnce(t) {
		return fmt.Errorf("%s can be read only once, so encoding it would leave the caller nothing; "+
			"use a slice of what it yields, or mark the method //cache:pass", typeName(r.pkg, t))
	}
	if other, ok := findPair(r.pairs, t); ok {
		return fmt.Errorf("%s already has the codec %s, %s; remove one",
			typeName(r.pkg, t), other.Encode.Name(), other.Decode.Name())
	}
	r.pairs = append(r.pairs, shape.Pair{Type: t, Encode: encode, Decode: decode})
	return nil
}

// Holds lets an interface in a value or a key hold a t.
func (r *Rules) Holds(t types.Type) error {
	named, _ := types.Unalias(t).(*types.Named)
	switch {
	case types.IsInterface(t) || named != nil && named.TypeParams().Len() > named.TypeArgs().Len():
		return fmt.Errorf("%s is not a concrete type; list those that are held, "+
			"as in //cache:holds Signup, *Refund, Page[Order]", typeName(r.pkg, t))
	case !names.Nameable(r.pkg, t):
		return fmt.Errorf("package %s cannot name %s; declare an exported alias of it",
			r.pkg.Name(), typeName(r.pkg, t))
	}
	r.held = append(r.held, t)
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
	return types.Identical(obj.Type().Underlying(),
		types.NewSignatureType(nil, nil, nil, tuple(params), tuple(results), false))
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
