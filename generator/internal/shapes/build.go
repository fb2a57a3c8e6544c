package shapes

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// builder makes the shape of one type.
type builder struct {
	*Rules
	key bool
	// lastResort lets a key use pairs and hidden fields, which make it less exact.
	lastResort bool

	named     typeutil.Map   // the shapes of named types that pkg can spell
	open      []*shape.Shape // named types being built, outermost first
	addressed []placed       // the pointers and the maps
	refusals  []error
}

type placed struct {
	shape *shape.Shape
	at    place
}

// place is where in the root type the builder is.
type place struct {
	path  string     // as in Order.Lines[].Price
	skips []skip     // the nearest fields that a skip directive could name
	omit  [][]string // field paths below here to leave out
	// private is the struct whose unexported field this is in. Only a codec for all of it is a way out.
	private types.Type
}

func (p place) inside(step string) place {
	return place{path: p.path + step, skips: p.skips, private: p.private}
}

func (b *builder) root(t types.Type, omit [][]string) (*shape.Shape, error) {
	at := place{path: strings.TrimLeft(b.name(t), "*"), omit: omit}
	switch types.Unalias(t).(type) {
	case *types.Slice, *types.Array, *types.Map:
		at.path = "(" + at.path + ")"
	case *types.Struct:
		at.path = "(struct)"
	}
	s := b.build(t, at)
	if len(b.refusals) == 0 {
		b.checkAddresses()
	}
	if len(b.refusals) > 0 {
		return nil, errors.Join(b.refusals...)
	}
	return s, nil
}

func (b *builder) name(t types.Type) string { return typeName(b.pkg, t) }

func (b *builder) build(t types.Type, at place) *shape.Shape {
	s := &shape.Shape{Type: t}
	if _, isNamed := types.Unalias(t).(*types.Named); !isNamed && !b.isUnion(t) || len(at.omit) > 0 {
		b.fill(s, at)
		return s
	}
	if known, ok := b.named.At(t).(*shape.Shape); ok {
		if slices.Contains(b.open, known) {
			known.Declared, known.Recursive = true, true
		}
		return known
	}
	nameable := names.Nameable(b.pkg, t)
	if nameable {
		b.named.Set(t, s)
	} else if b.loops(t) {
		b.refuseRecursive(at, t)
		return s
	}
	b.open = append(b.open, s)
	b.fill(s, at)
	b.open = b.open[:len(b.open)-1]
	s.Declared = s.Declared || nameable && (s.Kind == shape.Struct || s.Kind == shape.Union)
	return s
}

// loops reports whether t contains itself with no type in between that could have a function of its own.
func (b *builder) loops(t types.Type) bool {
	for _, outer := range slices.Backward(b.open) {
		if names.Nameable(b.pkg, outer.Type) {
			return false
		}
		if types.Identical(outer.Type, t) {
			return true
		}
	}
	return false
}

func (b *builder) fill(s *shape.Shape, at place) {
	if b.key && len(at.omit) == 0 {
		defer b.describeNull(s)
	}
	if len(at.omit) == 0 && b.fillSpecial(s, at) {
		return
	}
	switch t := s.Type.Underlying().(type) {
	case *types.Basic:
		var ok bool
		if s.Kind, ok = basicKind(t); !ok {
			b.refuse(at, s.Type, b.name(t)+" is not data")
		}
	case *types.Pointer:
		s.Kind, s.Elem = shape.Pointer, b.build(t.Elem(), at)
		b.addressed = append(b.addressed, placed{s, at})
	case *types.Slice:
		if s.Kind = shape.Bytes; !isByte(t.Elem()) {
			s.Kind, s.Elem = shape.Slice, b.build(t.Elem(), at.inside("[]"))
		}
	case *types.Array:
		if s.Kind, s.Len = shape.ByteArray, t.Len(); !isByte(t.Elem()) {
			s.Kind, s.Elem = shape.Array, b.build(t.Elem(), at.inside("[]"))
		}
	case *types.Map:
		if b.comparesByAddress(t.Key()) {
			b.refuseKeys(at, s.Type, t.Key())
			return
		}
		s.Kind, s.Key, s.Elem = shape.Map, b.build(t.Key(), at.inside("[key]")), b.build(t.Elem(), at.inside("[]"))
		b.addressed = append(b.addressed, placed{s, at})
	case *types.Struct:
		b.fillStruct(s, at)
	case *types.Interface:
		b.fillInterface(s, t, at)
	default:
		b.refuse(at, s.Type, b.name(s.Type)+" is not data")
	}
	if len(at.omit) > 0 && s.Kind != shape.Struct && s.Kind != shape.Pointer {
		b.refusals = append(b.refusals, fmt.Errorf("cannot leave part of %s out of the key; leave out all of it",
			at.path))
	}
}

func (b *builder) fillInterface(s *shape.Shape, t *types.Interface, at place) {
	if s.Kind = shape.Any; b.isUnion(s.Type) {
		b.fillUnion(s, t, at)
	} else if !t.Empty() {
		b.refuse(at, s.Type, b.name(s.Type)+" is an interface, so its concrete type is unknown")
	}
}

// isUnion reports whether t is an interface that can hold a type that //cache:holds lists.
func (b *builder) isUnion(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && names.Nameable(b.pkg, t) &&
		slices.ContainsFunc(b.held, func(held types.Type) bool { return types.Implements(held, methods) })
}

// documents are the containers that package wire knows in an `any`. Their elements may be of listed types too.
var documents = func() []types.Type {
	element := types.NewInterfaceType(nil, nil).Complete()
	object := types.NewMap(types.Typ[types.String], element)
	return []types.Type{object, types.NewSlice(element), types.NewSlice(object)}
}()

func (b *builder) fillUnion(s *shape.Shape, methods *types.Interface, at place) {
	s.Kind = shape.Union
	for _, held := range slices.Concat(b.held, documents) {
		listed := slices.ContainsFunc(s.Cases, func(c *shape.Shape) bool { return types.Identical(c.Type, held) })
		if !listed && types.Implements(held, methods) {
			s.Cases = append(s.Cases, b.build(held, at.inside(".("+b.name(held)+")")))
		}
	}
}

func basicKind(t *types.Basic) (shape.Kind, bool) {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return shape.Bool, true
	case info&types.IsUnsigned != 0:
		return shape.Uint, true
	case info&types.IsInteger != 0:
		return shape.Int, true
	case info&types.IsString != 0:
		return shape.String, true
	}
	kind, ok := map[types.BasicKind]shape.Kind{
		types.Float32: shape.Float32, types.Float64: shape.Float64, types.UntypedFloat: shape.Float64,
		types.Complex64: shape.Complex64, types.Complex128: shape.Complex128,
	}[t.Kind()]
	return kind, ok
}

func isByte(t types.Type) bool { return types.Identical(t, types.Typ[types.Byte]) }

func (b *builder) reaches(field *types.Var) bool { return field.Exported() || field.Pkg() == b.pkg }

func (b *builder) comparesByAddress(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Interface:
		return true
	case *types.Array:
		return b.comparesByAddress(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if b.reaches(field) && b.comparesByAddress(field.Type()) {
				return true
			}
		}
	}
	return false
}
