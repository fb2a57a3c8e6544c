package shapes

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

func (b *builder) fillStruct(s *shape.Shape, at place) {
	s.Kind, at.omit = shape.Struct, b.spellOut(s.Type, at.omit)
	hidden := b.addFields(s, s.Type, at)
	if len(hidden) == 0 {
		return
	}
	if format, ok := b.ownFormat(s.Type); ok && len(at.omit) == 0 {
		s.Kind, s.Format = shape.Marshalled, format
		describeOpaque(s)
		if mayAlter(s.Type) {
			s.Checked, s.Sole = hidden, b.key && wrapsScalar(s.Type)
		}
		return
	}
	// Otherwise the whole type is private, like a mutex: skip the field that holds it.
	if len(s.Fields) > 0 || at.skips == nil {
		at.skips = nil
		for _, name := range hidden {
			at.skips = append(at.skips, skip{s.Type, name})
		}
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
			next.skips = []skip{{owner, field.Name()}}
		}
		selected, _, _ := types.LookupFieldOrMethod(s.Type, true, b.pkg, field.Name())
		fieldsBefore, leftOutBefore := len(s.Fields), len(s.LeftOut)
		add := func(of *shape.Shape) {
			s.Fields = append(s.Fields, shape.Field{
				Var: field, Tag: fields.Tag(i), Shape: of, Hidden: !b.reaches(field), Index: i,
			})
		}
		switch {
		case i == 0 && owner == s.Type && !b.key && isEntConfig(field):
			add(&shape.Shape{Kind: shape.Client, Type: field.Type()})
		case omitted || b.isSkipped(owner, field):
			s.LeftOut = append(s.LeftOut, field)
		case field.Name() == "_" || holdsNothing(field.Type()):
		case selected == types.Object(field):
			add(b.build(field.Type(), next))
		case owner == s.Type && !b.reaches(field) && b.opens(owner, field):
			add(b.build(field.Type(), next))
			s.Spellings = true
		case b.addPromoted(s, field, place{at.path, at.skips, next.omit, at.private}):
		case owner == s.Type && b.mayBePlain(owner, field):
			// An embedded struct that is only partly promoted is carried whole.
			s.Fields, s.LeftOut = s.Fields[:fieldsBefore], s.LeftOut[:leftOutBefore]
			add(b.plainField(owner, field, next))
			s.Fields[fieldsBefore].Plain = true
		default:
			hidden = append(hidden, field.Name())
		}
	}
	return hidden
}

// addPromoted adds the fields of an embedded struct, and reports whether all of them are promoted and within reach.
func (b *builder) addPromoted(s *shape.Shape, field *types.Var, at place) bool {
	isStruct := model.Is[*types.Struct](field.Type())
	return field.Embedded() && isStruct && len(b.addFields(s, field.Type(), at)) == 0
}

func (b *builder) isSkipped(owner types.Type, field *types.Var) bool {
	names := func(k skip) bool { return k.matches(owner, field.Name()) }
	return !b.key && !holdsNothing(field.Type()) && slices.ContainsFunc(b.skips, names)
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
