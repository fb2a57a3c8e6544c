// Package diff names the field in which two values differ. It runs only once a
// mismatch is certain, so it uses reflection and spares every wrapper a generated comparison.
package diff

import (
	"encoding"
	"math"
	"reflect"
)

// maxDepth stops the walk in the insides of a type that points to itself.
const maxDepth = 200

// Path returns the first difference, such as "[].Address.City". It holds no
// index, map key or value. It is empty if the values differ as wholes.
func Path(a, b any) string {
	path, _ := walk(reflect.ValueOf(a), reflect.ValueOf(b), 0)
	return path
}

var textMarshaler = reflect.TypeFor[encoding.TextMarshaler]()

func walk(a, b reflect.Value, depth int) (path string, differ bool) {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return "", a.IsValid() || b.IsValid()
	}
	if depth++; depth > maxDepth {
		return "", false
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if a.Kind() == reflect.Pointer && a.Pointer() == b.Pointer() {
			return "", false
		}
		return walk(a.Elem(), b.Elem(), depth)
	case reflect.Struct:
		return walkStruct(a, b, depth)
	case reflect.Slice, reflect.Array, reflect.Map:
		return walkElements(a, b, depth)
	case reflect.Float32, reflect.Float64:
		return "", math.Float64bits(a.Float()) != math.Float64bits(b.Float())
	case reflect.Func:
		return "", false
	default:
		return "", !a.Equal(b)
	}
}

func walkStruct(a, b reflect.Value, depth int) (path string, differ bool) {
	for i := range a.NumField() {
		if path, differ := walk(a.Field(i), b.Field(i), depth); differ {
			field := a.Type().Field(i)
			if !field.IsExported() && reflect.PointerTo(a.Type()).Implements(textMarshaler) {
				return "", true // a time or a decimal is one value to its user
			}
			return "." + field.Name + path, true
		}
	}
	return "", false
}

func walkElements(a, b reflect.Value, depth int) (path string, differ bool) {
	if a.Len() != b.Len() || a.Kind() != reflect.Array && a.IsNil() != b.IsNil() {
		return "", true
	}
	for key, element := range a.Seq2() {
		var other reflect.Value
		if a.Kind() == reflect.Map {
			other = b.MapIndex(key)
		} else {
			other = b.Index(int(key.Int()))
		}
		if path, differ := walk(element, other, depth); differ {
			return "[]" + path, true
		}
	}
	return "", false
}
