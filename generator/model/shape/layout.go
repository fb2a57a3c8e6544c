package shape

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// Layouts spells shapes as package wire's Layout does. It spells each declared type once, and "_" after that.
// Keys and values follow different rules, so each needs a Layouts of its own.
type Layouts struct {
	// Unions collects the unions that were met, whose cases need layouts of their own.
	Unions []*Shape
	// Oneofs collects the messages that have a oneof, and the cases of those.
	Oneofs []Oneof
	// Mirrors collects the types as which plain fields are read, one for each "=" that was spelled.
	Mirrors []types.Type

	declared, opaque typeutil.Map
}

// A Oneof is a message or a case that a field of an interface type hides from the layout around it.
type Oneof struct {
	Type types.Type
	Text string
	// Fields counts those of a message's schema, in which each case is one. It is 0 for a case.
	Fields int
}

// Of returns the layout of s.
func (l *Layouts) Of(s *Shape) string {
	// An empty one has no function that would check its type.
	if s.Declared && s.MinSize() > 0 && l.declared.Set(s.Type, true) != nil {
		return "_"
	}
	switch s.Kind {
	case Time, BigInt, Paired, Client:
		return "_"
	case Union:
		l.Unions = append(l.Unions, s)
		return "interface"
	case Converted:
		return l.Of(s.Elem)
	case Message:
		return l.ofOpaque(s.Type, true)
	case Struct, Marshalled:
		if s.Kind == Marshalled && IsStandard(packageOf(s.Type)) {
			return "_"
		}
		return l.fields(s, s.Type)
	}
	return spell(s.Type, func(t types.Type) string {
		if s.Key != nil && types.Identical(t, s.Key.Type) {
			return l.Of(s.Key)
		} else if s.Elem != nil {
			return l.Of(s.Elem)
		}
		return "uint8"
	})
}

// fields spells owner, which is the type of s or is embedded in it.
func (l *Layouts) fields(s *Shape, owner types.Type) string {
	return spellFields(owner, func(field *types.Var, _ int) string {
		if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Var == field }); i >= 0 {
			if s.Fields[i].Plain {
				l.Mirrors = append(l.Mirrors, s.Fields[i].Shape.Type)
				return "=" + l.Of(s.Fields[i].Shape)
			}
			return l.Of(s.Fields[i].Shape)
		}
		if slices.Contains(s.LeftOut, field) {
			return "_"
		}
		if _, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() && s.Kind == Struct {
			return l.fields(s, field.Type())
		}
		return l.ofOpaque(field.Type(), false)
	})
}

// ofOpaque spells a type that generated code does not look into, though its fingerprint and its copy depend
// on it. The private parts of Go's library and of protobuf's change between their releases, and do not count.
func (l *Layouts) ofOpaque(t types.Type, message bool) string {
	if pkg := packageOf(t); pkg != nil &&
		(IsStandard(pkg) || strings.HasPrefix(pkg.Path(), "google.golang.org/protobuf/") ||
			l.opaque.Set(t, true) != nil) {
		return "_"
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		if message {
			l.addOneofs(t, fields)
		}
		return spellFields(t, func(field *types.Var, i int) string {
			if message && !InSchema(fields, i) {
				return "_"
			}
			return l.ofOpaque(field.Type(), message)
		})
	}
	return spell(t, func(inner types.Type) string { return l.ofOpaque(inner, message) })
}

func (l *Layouts) addOneofs(message types.Type, fields *types.Struct) {
	var cases []types.Type
	plain := 0
	for i := range fields.NumFields() {
		tag := reflect.StructTag(fields.Tag(i))
		cases = append(cases, casesOf(fields.Field(i).Type(), tag.Get("protobuf_oneof") != "")...)
		if tag.Get("protobuf") != "" {
			plain++
		}
	}
	if cases != nil {
		l.Oneofs = append(l.Oneofs, Oneof{message, "_", plain + len(cases)})
	}
	for _, held := range cases {
		text := l.ofOpaque(held, true)
		l.Oneofs = append(l.Oneofs, Oneof{Type: held, Text: text})
	}
}

func spellFields(t types.Type, each func(*types.Var, int) string) string {
	var list []string
	for field := range t.Underlying().(*types.Struct).Fields() {
		list = append(list, field.Name()+" "+each(field, len(list)))
	}
	return "{" + strings.Join(list, "; ") + "}"
}

// spell spells any type but a struct, leaving the types inside it to inner.
func spell(t types.Type, inner func(types.Type) string) string {
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return "*" + inner(t.Elem())
	case *types.Slice:
		return "[]" + inner(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), inner(t.Elem()))
	case *types.Map:
		return "map[" + inner(t.Key()) + "]" + inner(t.Elem())
	case *types.Interface:
		return "interface"
	case *types.Basic:
		if t.Info()&(types.IsBoolean|types.IsNumeric|types.IsString) != 0 {
			return types.Typ[types.Default(t).Underlying().(*types.Basic).Kind()].Name()
		}
	}
	return "_"
}

func packageOf(t types.Type) *types.Package {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Pkg()
	}
	return nil
}
