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
	// Differs tests what Text cannot show: the number of cases in a message's oneofs. It may be nil.
	Differs func() bool
}

// Unchanged returns an error if a type differs from its layout.
func Unchanged(layouts []Layout) error {
	for _, layout := range layouts {
		t := reflect.TypeOf(layout.Type).Elem()
		m := matcher{rest: layout.Text, inside: t}
		if !m.match(t) || layout.Differs != nil && layout.Differs() {
			return fmt.Errorf("%s has changed since this wrapper was generated, or differs in this build: "+
				"run go generate, and give an interface whose types depend on build tags a file for each build",
				m.inside)
		}
	}
	return nil
}

type matcher struct {
	rest   string
	inside reflect.Type // the named type nearest to a mismatch
}

func (m *matcher) skip(prefix string) (ok bool) {
	m.rest, ok = strings.CutPrefix(m.rest, prefix)
	return ok
}

func (m *matcher) match(t reflect.Type) bool {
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
