package shape

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/types"
	"io"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// encodingVersion changes with the bytes that package wire writes.
const encodingVersion = 1

// Fingerprint is 16 hex digits that change with the encoding, or with any type's or field's name, tag or
// order. They do not depend on aliases, the machine or the Go release.
func (s *Shape) Fingerprint() string {
	hash := sha256.New()
	d := describer{out: hash, shapes: map[*Shape]int{}}
	d.print(encodingVersion)
	d.shape(s)
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

type describer struct {
	out    io.Writer
	shapes map[*Shape]int
	types  typeutil.Map
}

func (d *describer) print(words ...any) { _, _ = fmt.Fprintln(d.out, words...) } // a hash never fails

func (d *describer) shape(s *Shape) {
	if index, ok := d.shapes[s]; ok {
		d.print("again", index)
		return
	}
	d.shapes[s] = len(d.shapes)
	d.print(s.Kind, ownName(s.Type), s.Len, len(s.Fields), s.Format.Name)
	for i, f := range s.Fields {
		if f.Plain { // its mirror lacks names and tags
			d.hidden(f.Var.Type(), false)
		}
		if !s.Bundled {
			d.print(f.Var.Name(), len(f.Tag), f.Tag)
			continue
		}
		// Swapping two of one type shows only in their names.
		for _, earlier := range s.Fields[:i] {
			if types.Identical(f.Var.Type(), earlier.Var.Type()) {
				d.print("order", f.Var.Name() < earlier.Var.Name())
			}
		}
	}
	if len(s.Checked)+len(s.Cases) > 0 || s.Null != NeverNull {
		d.print("checked", len(s.Checked), "cases", len(s.Cases), "null", s.Null, s.Sole)
	}
	if s.Kind == Paired {
		d.print(s.Pair.Encode.Pkg().Path(), s.Pair.Encode.Name(), s.Pair.Decode.Name(), "verified but for", s.Excused)
	}
	if s.Kind == Marshalled || s.Kind == Paired || s.Kind == Message {
		d.print(s.Empty)
		d.hidden(s.Type, s.Kind == Message)
	}
	for _, child := range s.children() {
		d.shape(child)
	}
}

// hidden describes the insides of a type that carries itself: a release that adds a field to it must not
// read the values of one that has not. Of a message, only the schema counts.
func (d *describer) hidden(t types.Type, message bool) {
	d.print(ownName(t))
	named, isNamed := types.Unalias(t).(*types.Named)
	if isNamed && (IsStandard(named.Obj().Pkg()) || d.types.Set(t, true) != nil) {
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i := range u.NumFields() {
			field := u.Field(i)
			if !message || InSchema(u, i) {
				d.print(field.Name(), u.Tag(i))
				d.hidden(field.Type(), message)
			}
		}
	case *types.Interface:
		for _, held := range casesOf(t, message) {
			d.hidden(held, true)
		}
	case *types.Map:
		d.hidden(u.Key(), message)
		d.hidden(u.Elem(), message)
	case interface{ Elem() types.Type }:
		d.hidden(u.Elem(), message)
	case *types.Basic:
		d.print(u.Kind())
	}
	d.print("end")
}

// casesOf returns the types that protoc-gen-go declares for the cases of a oneof, if t is one in a message.
func casesOf(t types.Type, inMessage bool) (cases []types.Type) {
	choice, ok := t.Underlying().(*types.Interface)
	if !ok || !inMessage || packageOf(t) == nil {
		return nil
	}
	scope := packageOf(t).Scope()
	for _, name := range scope.Names() {
		if held, ok := scope.Lookup(name).(*types.TypeName); ok &&
			types.Implements(types.NewPointer(held.Type()), choice) {
			cases = append(cases, held.Type())
		}
	}
	return cases
}

// ownName names t without the types inside it.
func ownName(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return t.Obj().Name()
		}
		return t.Obj().Pkg().Path() + "." + t.Obj().Name()
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	default:
		return fmt.Sprintf("%T", t)
	}
}

// IsStandard reports whether pkg is one of those in the standard library whose types entities hold.
// Their private fields change between Go releases, while their encodings do not.
func IsStandard(pkg *types.Package) bool {
	if pkg == nil {
		return true
	}
	root, _, _ := strings.Cut(pkg.Path(), "/")
	return strings.Contains(" bytes container context crypto database encoding hash internal io log math net os "+
		"reflect regexp strings sync text time unique ", " "+root+" ")
}

// InSchema tells the fields of a generated message from protobuf's own state.
func InSchema(fields *types.Struct, i int) bool {
	return fields.Field(i).Exported() || strings.Contains(fields.Tag(i), "protobuf")
}
