// Package diff compares two values by reflection, unexported fields included, and names the field in which they differ.
// It checks what users' marshallers restore, and explains a mismatch once that is certain.
package diff

import (
	"bytes"
	"encoding"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// maxDepth ends the walk in a value that points to itself, which counts as different.
const maxDepth = 1000

// Rules say which differences count. The zero Rules count all.
type Rules struct {
	// DataOnly suits a codec, which exists to rebuild what is not data. Functions, channels, hidden interfaces
	// and the hidden state beside a lock do not count, and nil is the same as empty.
	DataOnly bool
	// Skipped lists further fields that do not count, as "Type.field".
	Skipped []string
}

// Path returns the first difference, such as "[].Address.City". It holds no
// index, map key or value. It is empty if the values differ as wholes.
func Path(a, b any) string {
	path, _ := Rules{}.Compare(reflect.ValueOf(a), reflect.ValueOf(b))
	return path
}

// Compare reports whether two values differ, and returns the [Path].
func (r Rules) Compare(a, b reflect.Value) (path string, differ bool) {
	if a.CanAddr() && b.CanAddr() {
		a, b = Exposed(a), Exposed(b)
	}
	return r.values(a, b, 1)
}

func (r Rules) values(a, b reflect.Value, depth int) (path string, differ bool) {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() || depth > maxDepth {
		return "", a.IsValid() || b.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if a.Kind() == reflect.Pointer && a.Pointer() == b.Pointer() {
			return "", false
		}
		return r.values(a.Elem(), b.Elem(), depth+1)
	case reflect.Struct:
		return r.structs(addressable(a), addressable(b), depth+1)
	case reflect.Slice, reflect.Array, reflect.Map:
		return r.elements(a, b, depth+1)
	case reflect.Float32, reflect.Float64:
		return "", math.Float64bits(a.Float()) != math.Float64bits(b.Float())
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return "", !r.DataOnly && a.Pointer() != b.Pointer()
	default:
		return "", !a.Equal(b)
	}
}

func (r Rules) structs(a, b reflect.Value, depth int) (path string, differ bool) {
	if same, known := sameMeaning(a, b); known {
		return "", !same
	}
	for i := range a.NumField() {
		if r.DataOnly && r.ignores(a.Type(), i) {
			continue
		}
		path, differ := r.values(Exposed(a.Field(i)), Exposed(b.Field(i)), depth)
		if !differ {
			continue
		}
		field := a.Type().Field(i)
		if _, hasText := a.Addr().Interface().(encoding.TextMarshaler); hasText && !field.IsExported() && !r.DataOnly {
			return "", true // a decimal or an address is one value to its user
		}
		return "." + field.Name + path, true
	}
	return "", false
}

// ignores reports whether a struct's field is skipped, or is a handle and not data.
func (r Rules) ignores(owner reflect.Type, index int) bool {
	field := owner.Field(index)
	name, _, _ := strings.Cut(owner.Name(), "[")
	if slices.Contains(r.Skipped, name+"."+field.Name) {
		return true
	}
	if field.IsExported() {
		return false
	}
	for neighbour := range owner.Fields() {
		if strings.HasPrefix(neighbour.Type.PkgPath()+"/", "sync/") {
			return true
		}
	}
	return field.Type.Kind() == reflect.Interface && field.Type.NumMethod() > 0
}

func (r Rules) elements(a, b reflect.Value, depth int) (path string, differ bool) {
	switch {
	case a.Len() != b.Len(), !r.DataOnly && a.Kind() != reflect.Array && a.IsNil() != b.IsNil():
		return "", true
	case a.Kind() == reflect.Slice && a.Type().Elem().Kind() == reflect.Uint8:
		return "", !bytes.Equal(a.Bytes(), b.Bytes())
	case a.Kind() == reflect.Map:
		for key, element := range a.Seq2() {
			if path, differ := r.values(element, b.MapIndex(key), depth); differ {
				return "[]" + path, true
			}
		}
	default:
		for i := range a.Len() {
			if path, differ := r.values(a.Index(i), b.Index(i), depth); differ {
				return "[]" + path, true
			}
		}
	}
	return "", false
}

// sameMeaning compares the structs whose fields hold more than their value: a clock reading, spare digits, a lock.
func sameMeaning(a, b reflect.Value) (same, known bool) {
	switch x, y := a.Addr().Interface(), b.Addr().Interface(); x := x.(type) {
	case *time.Time:
		_, xOffset := x.Zone()
		_, yOffset := y.(*time.Time).Zone()
		return x.Equal(*y.(*time.Time)) && xOffset == yOffset, true
	case *big.Int:
		return x.Cmp(y.(*big.Int)) == 0, true
	case *big.Rat:
		return x.Cmp(y.(*big.Rat)) == 0, true
	case *big.Float:
		return x.Cmp(y.(*big.Float)) == 0, true
	case fmt.Stringer:
		if a.Type().PkgPath() == "github.com/shopspring/decimal" {
			return x.String() == y.(fmt.Stringer).String(), true
		}
	}
	return true, a.Type().PkgPath() == "sync"
}

// Exposed lifts the restrictions on an addressable unexported field.
func Exposed(v reflect.Value) reflect.Value {
	if v.CanInterface() {
		return v
	}
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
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
