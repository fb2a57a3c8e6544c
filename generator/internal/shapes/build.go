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
	pkg   *types.Package
	pairs []shape.Pair
	skips []skip
	key   bool

	named    typeutil.Map   // the shapes of named types that pkg can spell
	open     []*shape.Shape // named types being built, outermost first
	refusals []error
}

// place is where in the root type the builder is.
type place struct {
	path string     // as in Order.Lines[].Price
	skip string     // the nearest field that a skip directive could name
	omit [][]string // field paths below here to leave out
}

func (p place) inside(step string) place { return place{path: p.path + step, skip: p.skip} }

func (b *builder) root(t types.Type, omit [][]string) (*shape.Shape, error) {
	at := place{path: strings.TrimLeft(b.name(t), "*"), omit: omit}
	switch types.Unalias(t).(type) {
	case *types.Slice, *types.Array, *types.Map:
		at.path = "(" + at.path + ")"
	case *types.Struct:
		at.path = "(struct)"
	}
	s := b.build(t, at)
	if len(b.refusals) > 0 {
		return nil, errors.Join(b.refusals...)
	}
	return s, nil
}

func (b *builder) name(t types.Type) string { return typeName(b.pkg, t) }

func (b *builder) refuse(at place, t types.Type, reason string) {
	action, other := "cache", ""
	if b.key {
		action, other = "make a key of", ", or leave it out with //cache:key -EXPR"
	} else if at.skip != "" {
		other = ", or leave it out with //cache:skip " + at.skip
	}
	b.refusals = append(b.refusals, fmt.Errorf("cannot %s %s: %s; carry %s with //cache:codec ENCODE, DECODE on the interface%s",
		action, at.path, reason, b.name(t), other))
}

func (b *builder) build(t types.Type, at place) *shape.Shape {
	s := &shape.Shape{Type: t}
	if _, isNamed := types.Unalias(t).(*types.Named); !isNamed || len(at.omit) > 0 {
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
		b.refuse(at, t, fmt.Sprintf("%s is recursive, and package %s cannot name it", b.name(t), b.pkg.Name()))
		return s
	}
	b.open = append(b.open, s)
	b.fill(s, at)
	b.open = b.open[:len(b.open)-1]
	s.Declared = s.Declared || nameable && s.Kind == shape.Struct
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
			b.refuse(at, s.Type, fmt.Sprintf("its keys, of type %s, can hold pointers, which would not match once copied", b.name(t.Key())))
			return
		}
		s.Kind, s.Key, s.Elem = shape.Map, b.build(t.Key(), at.inside("[key]")), b.build(t.Elem(), at.inside("[]"))
	case *types.Struct:
		b.fillStruct(s, at)
	case *types.Interface:
		if s.Kind = shape.Any; !t.Empty() {
			b.refuse(at, s.Type, b.name(s.Type)+" is an interface, so its concrete type is unknown")
		}
	default:
		b.refuse(at, s.Type, b.name(s.Type)+" is not data")
	}
	if len(at.omit) > 0 && s.Kind != shape.Struct && s.Kind != shape.Pointer {
		b.refusals = append(b.refusals, fmt.Errorf("cannot leave part of %s out of the key; leave out all of it", at.path))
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

func (b *builder) fillStruct(s *shape.Shape, at place) {
	s.Kind, at.omit = shape.Struct, b.spellOut(s.Type, at.omit)
	hidden := b.addFields(s, s.Type, at)
	if len(hidden) == 0 {
		return
	}
	if format, ok := b.ownFormat(s.Type); ok && len(at.omit) == 0 {
		s.Kind, s.Format = shape.Marshalled, format
		describeOpaque(s)
		if mayForget(s.Type) {
			s.Checked = hidden
		}
		return
	}
	if len(s.Fields) > 0 || at.skip == "" { // otherwise the whole type is private, like a mutex: skip the field that holds it
		at.skip = b.name(s.Type) + "." + strings.Join(hidden, ", "+b.name(s.Type)+".")
	}
	b.refuse(at.inside("."+hidden[0]), s.Type, fmt.Sprintf(
		"the field is unexported, and %s has no binary, gob or text marshalling of its own", b.name(s.Type)))
}

// spellOut puts the embedded structs back in paths that start with a promoted field of t.
func (b *builder) spellOut(t types.Type, paths [][]string) (full [][]string) {
	for _, path := range paths {
		var embedded []string
		_, index, _ := types.LookupFieldOrMethod(t, true, b.pkg, path[0])
		for owner := t; len(index) > 1; index = index[1:] {
			if pointer, ok := owner.Underlying().(*types.Pointer); ok {
				owner = pointer.Elem()
			}
			field := owner.Underlying().(*types.Struct).Field(index[0])
			embedded, owner = append(embedded, field.Name()), field.Type()
		}
		full = append(full, append(embedded, path...))
	}
	return full
}

// addFields adds the fields of owner, which is s.Type or embedded in it, and returns those out of reach.
func (b *builder) addFields(s *shape.Shape, owner types.Type, at place) (hidden []string) {
	fields := owner.Underlying().(*types.Struct)
	for i := range fields.NumFields() {
		field := fields.Field(i)
		next, omitted := at.field(field.Name())
		if names.Nameable(b.pkg, owner) && !isLiteral(owner) {
			next.skip = b.name(owner) + "." + field.Name()
		}
		selected, _, _ := types.LookupFieldOrMethod(s.Type, true, b.pkg, field.Name())
		_, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case omitted || field.Name() == "_" || holdsNothing(field.Type()):
		case slices.ContainsFunc(b.skips, func(k skip) bool { return k.matches(owner, field.Name()) }):
			s.Skips = true
		case selected == types.Object(field):
			s.Fields = append(s.Fields, shape.Field{Name: field.Name(), Tag: fields.Tag(i), Shape: b.build(field.Type(), next)})
		case field.Embedded() && isStruct && len(b.addFields(s, field.Type(), place{at.path, at.skip, next.omit})) == 0: // all of it is promoted
		default:
			hidden = append(hidden, field.Name())
		}
	}
	return hidden
}

// field steps into a field, and reports whether it is to be left out.
func (p place) field(name string) (next place, omitted bool) {
	next = p.inside("." + name)
	for _, path := range p.omit {
		if path[0] == name {
			omitted = omitted || len(path) == 1
			next.omit = append(next.omit, path[1:])
		}
	}
	return next, omitted
}

func isLiteral(t types.Type) bool {
	_, ok := t.(*types.Struct)
	return ok
}

// holdsNothing reports whether t has only one value, like the markers that forbid copying or comparing.
func holdsNothing(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return t.Len() == 0 || holdsNothing(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !holdsNothing(field.Type()) {
				return false
			}
		}
		return true
	}
	return false
}
