package wire

import (
	"fmt"
	"reflect"
	"strings"
)

// A Layout is how a type looked to the generator. Code that copies a struct field by field still compiles
// once the struct has gained one, and would lose it.
type Layout struct {
	// Type is a nil pointer to the type.
	Type any
	// Text spells the type with no names but its fields', as in "*{ID int64; Tags []string; Made _}".
	// An underscore stands for any type.
	Text string
	// Mirrors has a nil pointer for each "=" in Text, to the type as which [HiddenAs] reads the field that follows.
	// The compiler does not check that type, and an underscore would let any pass.
	Mirrors []any
	// Differs tests what Text cannot show: the number of cases in a message's oneofs. It may be nil.
	Differs func() bool
}

// Unchanged returns an error if a type differs from its layout.
func Unchanged(layouts []Layout) error {
	for _, layout := range layouts {
		t := reflect.TypeOf(layout.Type).Elem()
		m := matcher{rest: layout.Text, mirrors: layout.Mirrors, inside: t}
		if !m.match(t) || layout.Differs != nil && layout.Differs() {
			return fmt.Errorf("%s has changed since this wrapper was generated, or differs in this build: "+
				"run go generate, and give an interface whose types depend on build tags a file for each build",
				m.inside)
		}
	}
	return nil
}

type matcher struct {
	rest    string
	mirrors []any
	inside  reflect.Type // the named type nearest to a mismatch
}

func (m *matcher) skip(prefix string) (ok bool) {
	m.rest, ok = strings.CutPrefix(m.rest, prefix)
	return ok
}

func (m *matcher) match(t reflect.Type) bool {
	if m.skip("=") {
		mirror := reflect.TypeOf(m.mirrors[0]).Elem()
		if m.mirrors = m.mirrors[1:]; !mirrors(mirror, t) {
			return false
		}
	}
	if m.skip("_") {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer:
		return m.skip("*") && m.match(t.Elem())
	case reflect.Slice:
		return m.skip("[]") && m.match(t.Elem())
	case reflect.Array:
		return m.skip(fmt.Sprintf("[%d]", t.Len())) && m.match(t.Elem())
	case reflect.Map:
		return m.skip("map[") && m.match(t.Key()) && m.skip("]") && m.match(t.Elem())
	case reflect.Struct:
		return m.skip("{") && m.fields(t)
	default:
		return m.skip(t.Kind().String()) && (m.rest == "" || strings.ContainsAny(m.rest[:1], ";}]"))
	}
}

// mirrors reports whether a t can be read and written as a mirror.
func mirrors(mirror, t reflect.Type) bool {
	switch kind := t.Kind(); {
	case mirror == t:
		return true
	case mirror.Kind() != kind || mirror.Size() != t.Size():
		return false
	case mirror.PkgPath() != "": // only a struct is mirrored by another name: the one that it is defined as
		return kind == reflect.Struct && t.ConvertibleTo(mirror)
	case kind == reflect.Struct:
		same := mirror.NumField() == t.NumField()
		for i := 0; same && i < t.NumField(); i++ {
			same = mirror.Field(i).Offset == t.Field(i).Offset && mirrors(mirror.Field(i).Type, t.Field(i).Type)
		}
		return same
	case kind == reflect.Map:
		return mirrors(mirror.Key(), t.Key()) && mirrors(mirror.Elem(), t.Elem())
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array:
		return mirrors(mirror.Elem(), t.Elem())
	default:
		return kind != reflect.Interface || mirror.NumMethod()+t.NumMethod() == 0
	}
}

func (m *matcher) fields(t reflect.Type) bool {
	outer := m.inside
	if t.Name() != "" {
		m.inside = t
	}
	for i := range t.NumField() {
		if field := t.Field(i); i > 0 && !m.skip("; ") || !m.skip(field.Name+" ") || !m.match(field.Type) {
			return false
		}
	}
	if !m.skip("}") {
		return false
	}
	m.inside = outer
	return true
}
