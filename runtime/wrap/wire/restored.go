package wire

import (
	"reflect"
	"slices"
	"strings"
)

// A restoration compares a value with what a codec made of it. A codec exists to rebuild what is not data,
// so functions, channels, hidden interfaces and the hidden state beside a lock do not count.
type restoration struct{ skipped []string }

// lost reports whether two addressable values differ, and in which field.
func (r restoration) lost(a, b reflect.Value, depth int) (path string, _ bool) {
	if depth++; depth > MaxDepth {
		return "", true
	}
	a, b = exposed(a), exposed(b)
	if equal, known := sameMeaning(a, b); known {
		return "", !equal
	}
	switch a.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return "", false
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() || a.Kind() == reflect.Pointer && a.Pointer() == b.Pointer() {
			return "", a.IsNil() != b.IsNil()
		}
		return r.lostHeld(a.Elem(), b.Elem(), depth)
	case reflect.Struct:
		return r.lostField(a, b, depth)
	case reflect.Map:
		for key, elem := range a.Seq2() {
			if path, lost := r.lostHeld(elem, b.MapIndex(key), depth); lost {
				return path, true
			}
		}
		return "", a.Len() != b.Len()
	case reflect.Slice, reflect.Array:
		for i := range min(a.Len(), b.Len()) {
			if path, lost := r.lost(a.Index(i), b.Index(i), depth); lost {
				return path, true
			}
		}
		return "", a.Len() != b.Len()
	default:
		return "", !same(a, b, depth)
	}
}

func (r restoration) lostHeld(a, b reflect.Value, depth int) (string, bool) {
	if !b.IsValid() || a.Type() != b.Type() {
		return "", true
	}
	return r.lost(addressable(a), addressable(b), depth)
}

func (r restoration) lostField(a, b reflect.Value, depth int) (string, bool) {
	owner, _, _ := strings.Cut(a.Type().Name(), "[")
	locked := false
	for field := range a.Type().Fields() {
		locked = locked || strings.HasPrefix(field.Type.PkgPath()+"/", "sync/")
	}
	for i := range a.NumField() {
		field := a.Type().Field(i)
		isHandle := locked || field.Type.Kind() == reflect.Interface && field.Type.NumMethod() > 0
		if isHandle && !field.IsExported() || slices.Contains(r.skipped, owner+"."+field.Name) {
			continue
		}
		if path, lost := r.lost(a.Field(i), b.Field(i), depth); lost {
			return "." + field.Name + path, true
		}
	}
	return "", false
}

// addressable returns v, or a copy if it is held by an interface or a map.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
