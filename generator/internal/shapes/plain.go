package shapes

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// mayBePlain reports whether an unexported field of another package's struct t is carried if it proves to be data.
// A key has no use for it: a field that its author hid need not say which rows are meant.
func (b *builder) mayBePlain(t types.Type, field *types.Var) bool {
	_, marshals := b.ownFormat(t)
	return !b.key && !marshals && !isStandard(field.Pkg())
}

// isStandard covers all of Go's library, whose private fields change between releases.
func isStandard(pkg *types.Package) bool {
	return shape.IsStandard(pkg) || slices.Contains(load.Standard(pkg.Name()), pkg.Path())
}

// plainField makes the shape of a field that mayBePlain, which is that of its type's mirror.
func (b *builder) plainField(owner types.Type, field *types.Var, at place) *shape.Shape {
	if at.private == nil || names.Nameable(b.pkg, owner) {
		at.private = owner
	}
	s, before := &shape.Shape{Type: field.Type()}, len(b.refusals)
	if b.vetField(owner, field, at, nil); len(b.refusals) > before {
		return s
	}
	mirror := b.mirror(field.Type())
	if s = b.build(mirror, at); len(b.refusals) == before && !names.Nameable(b.pkg, mirror) {
		b.refuse(at, owner, fmt.Sprintf("package %s cannot name %s", b.pkg.Name(), b.name(field.Type())))
	}
	return s
}

// vetField refuses what looks like data and is not, which build cannot tell from a mirror.
func (b *builder) vetField(owner types.Type, field *types.Var, at place, outer []types.Type) {
	if reason := b.notData(owner, field); reason != "" {
		b.refuse(at, owner, reason)
		return
	}
	b.vet(field.Type(), field.Pkg(), at, outer)
}

// vet follows a type in one of home's fields as far as the structs that have a name here, which answer for themselves.
func (b *builder) vet(t types.Type, home *types.Package, at place, outer []types.Type) {
	nameable := names.Nameable(b.pkg, t)
	if _, paired := findPair(b.pairs, t); nameable && paired || builtinPairs[fullName(t)] != "" || b.base(t) != nil {
		return
	}
	if slices.ContainsFunc(outer, func(o types.Type) bool { return types.Identical(o, t) }) {
		if !nameable {
			b.refuseRecursive(at, t)
		}
		return
	}
	outer = append(outer, t)
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() == types.Uintptr {
			b.refuse(at, t, "a uintptr may be an address or a handle")
		}
	case *types.Pointer:
		if reason := b.hiddenIdentity(u, home); reason != "" {
			b.refuse(at, t, reason)
			return
		}
		b.vet(u.Elem(), home, at, outer)
	case *types.Map:
		b.vet(u.Key(), home, at.inside("[key]"), outer)
		b.vet(u.Elem(), home, at.inside("[]"), outer)
	case *types.Struct:
		for field := range u.Fields() {
			if !nameable && !holdsNothing(field.Type()) {
				b.vetField(t, field, at.inside("."+field.Name()), outer)
			}
		}
	case interface{ Elem() types.Type }:
		b.vet(u.Elem(), home, at.inside("[]"), outer)
	}
}

// notData says why a field means something only in the process that set it, whatever its type, or returns "".
func (b *builder) notData(owner types.Type, field *types.Var) string {
	fields := slices.Collect(owner.Underlying().(*types.Struct).Fields())
	forbidsCopies := func(f *types.Var) bool { return holdsNothing(f.Type()) && methodOf(f.Type(), "Lock") != nil }
	// What a generic struct wraps is its user's, as in Optional[T].
	isOnly := types.Identical(field.Origin().Type(), field.Type()) &&
		!slices.ContainsFunc(fields, func(f *types.Var) bool { return f != field && !holdsNothing(f.Type()) })
	isPointer := model.Is[*types.Pointer](field.Type())
	switch uses := b.usesIn(field.Pkg()); {
	case b.reaches(field):
		return ""
	case isStandard(field.Pkg()):
		return b.name(owner) + " is private to Go's library"
	case slices.ContainsFunc(fields, forbidsCopies):
		return b.name(owner) + " must not be copied"
	case handleMethod(owner) != "":
		return fmt.Sprintf("the field is unexported, and %s may be a handle, since it has the method %s",
			b.name(owner), handleMethod(owner))
	case isOnly && isPointer && !field.Embedded() && !isStandardValue(field.Type()):
		return b.name(owner) + " is only a pointer, so a copy would not equal it"
	case isOnly && isInteger(field.Type()) && (!uses.read || uses.stateful):
		return b.name(owner) + " is only a number, which may be a handle to something that its package keeps"
	default:
		return uses.fields[fieldID(field)]
	}
}

// handleMethod returns a method by which a t acts on something outside itself, or "".
func handleMethod(t types.Type) string {
	for _, name := range []string{"Close", "Commit", "Exec", "Flush", "Wait"} {
		if method := methodOf(t, name); method != nil {
			results := method.Signature().Results()
			if results.Len() > 0 && types.Identical(results.At(results.Len()-1).Type(), errorType) {
				return name
			}
		}
	}
	if readOnce(t) {
		return "Next"
	}
	return ""
}

func methodOf(t types.Type, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := obj.(*types.Func)
	return method
}

// mirror returns a type that lies in memory as t does, and that generated code can name: t with each name that is out
// of reach replaced by what it stands for. It leaves alone what is not data. vet has ruled out recursion.
func (b *builder) mirror(t types.Type) types.Type {
	if names.Nameable(b.pkg, t) {
		return t
	} else if base := b.base(t); base != nil {
		return base
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u
	case *types.Pointer:
		return types.NewPointer(b.mirror(u.Elem()))
	case *types.Slice:
		return types.NewSlice(b.mirror(u.Elem()))
	case *types.Array:
		if u.Len() > 0 { // vet does not look into an empty one
			return types.NewArray(b.mirror(u.Elem()), u.Len())
		}
	case *types.Map:
		return types.NewMap(b.mirror(u.Key()), b.mirror(u.Elem()))
	case *types.Struct:
		var fields []*types.Var
		for field := range u.Fields() {
			fields = append(fields, types.NewField(field.Pos(), b.pkg, field.Name(), b.mirror(field.Type()), false))
		}
		return types.NewStruct(fields, nil)
	case *types.Interface:
		if u.Empty() {
			return u
		}
	}
	return t
}

// checkAddresses refuses the pointers and the maps in which a struct with plain fields is known by an address.
// It runs last, since a recursive struct has no fields yet where it first points to itself.
func (b *builder) checkAddresses() {
	for _, held := range b.addressed {
		switch s := held.shape; {
		case s.Kind == shape.Map && holdsPlain(s.Key) && s.Key.Shares():
			b.refuseKeys(held.at, s.Type, s.Key.Type)
		case s.Kind == shape.Pointer && holdsPlain(s.Elem):
			if reason := b.identity(s.Elem.Type); reason != "" {
				b.refuse(held.at, s.Type, reason)
			}
		}
	}
}

// holdsPlain reports whether a plain field is part of the value itself, and not behind a reference.
func holdsPlain(s *shape.Shape) bool {
	return s.Kind == shape.Array && holdsPlain(s.Elem) ||
		slices.ContainsFunc(s.Fields, func(f shape.Field) bool { return f.Plain || holdsPlain(f.Shape) })
}
