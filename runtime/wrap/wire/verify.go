package wire

import (
	"bytes"
	"encoding"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"
)

// A Format is a pair of marshalling methods.
type Format struct {
	method    string
	marshal   func(v any) ([]byte, error)
	unmarshal func(v any, data []byte) error
}

type gobValue interface {
	GobEncode() ([]byte, error)
	GobDecode([]byte) error
}

// The formats.
var (
	BinaryFormat = &Format{"MarshalBinary",
		func(v any) ([]byte, error) { return v.(encoding.BinaryMarshaler).MarshalBinary() },
		func(v any, data []byte) error { return v.(encoding.BinaryUnmarshaler).UnmarshalBinary(data) }}
	GobFormat = &Format{"GobEncode",
		func(v any) ([]byte, error) { return v.(gobValue).GobEncode() },
		func(v any, data []byte) error { return v.(gobValue).GobDecode(data) }}
	TextFormat = &Format{"MarshalText",
		func(v any) ([]byte, error) { return v.(encoding.TextMarshaler).MarshalText() },
		func(v any, data []byte) error { return v.(encoding.TextUnmarshaler).UnmarshalText(data) }}
)

// Verified marshals the struct that v points to, and fails unless unmarshalling restores the named fields
// exactly. A marshaller may forget a field, redact it or round it, and then two values would become one.
func (f *Format) Verified(v any, fields ...string) (data []byte, err error) {
	before := reflect.ValueOf(v).Elem()
	defer func() {
		if recover() != nil {
			err = unsupported("the marshalling of %s panicked", before.Type())
		}
	}()
	after := reflect.New(before.Type())
	if data, err = f.marshal(v); err == nil {
		err = f.unmarshal(after.Interface(), bytes.Clone(data))
	}
	if err != nil {
		return nil, &unfit{fmt.Sprintf("the marshalling of %s returned an error", before.Type()), []error{ErrUnsupported, err}}
	}
	for _, name := range fields {
		if !same(before.FieldByName(name), after.Elem().FieldByName(name), 0) {
			return nil, unsupported("%s of %s changes or loses the field %s: carry the type with //cache:codec ENCODE, DECODE",
				f.method, before.Type(), name)
		}
	}
	return data, nil
}

// VerifiedPair encodes v with a user's codec, and fails unless decoding restores its data.
// skipped lists the fields that may be lost, as "Type.field".
func VerifiedPair[T any](v T, encode func(T) ([]byte, error), decode func([]byte) (T, error), skipped ...string) ([]byte, error) {
	data, err := encode(v)
	if err != nil {
		return nil, err
	}
	after, err := decode(bytes.Clone(data))
	if err != nil {
		return nil, err
	}
	if path, lost := (restoration{skipped}).lost(reflect.ValueOf(&v).Elem(), reflect.ValueOf(&after).Elem(), 0); lost {
		return nil, unsupported("the codec of %s changes or loses its value%s: have ENCODE and DECODE keep it, or leave a field out with //cache:skip",
			reflect.TypeFor[T](), path)
	}
	return data, nil
}

// same compares two addressable values of one type in full, unexported fields included.
func same(a, b reflect.Value, depth int) bool {
	if depth++; depth > MaxDepth {
		return false
	}
	a, b = exposed(a), exposed(b)
	if equal, known := sameMeaning(a, b); known {
		return equal
	}
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Func:
		return a.Pointer() == b.Pointer()
	case reflect.Pointer:
		return a.Pointer() == b.Pointer() || !a.IsNil() && !b.IsNil() && same(a.Elem(), b.Elem(), depth)
	case reflect.Interface:
		return a.IsNil() == b.IsNil() && (a.IsNil() || sameHeld(a.Elem(), b.Elem(), depth))
	case reflect.Struct:
		for i := range a.NumField() {
			if !same(a.Field(i), b.Field(i), depth) {
				return false
			}
		}
		return true
	case reflect.Slice, reflect.Map:
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && sameElements(a, b, depth)
	case reflect.Array:
		return sameElements(a, b, depth)
	default:
		return a.Equal(b)
	}
}

func sameElements(a, b reflect.Value, depth int) bool {
	switch {
	case a.Kind() == reflect.Map:
		for key, elem := range a.Seq2() {
			if other := b.MapIndex(key); !other.IsValid() || !sameHeld(elem, other, depth) {
				return false
			}
		}
	case a.Type().Elem().Kind() == reflect.Uint8:
		return bytes.Equal(a.Bytes(), b.Bytes())
	default:
		for i := range a.Len() {
			if !same(a.Index(i), b.Index(i), depth) {
				return false
			}
		}
	}
	return true
}

// sameHeld compares what an interface or a map holds, which has no address until it is copied.
func sameHeld(a, b reflect.Value, depth int) bool {
	return a.Type() == b.Type() && same(addressable(a), addressable(b), depth)
}

// sameMeaning compares the types whose fields hold more than their value: a clock reading, spare digits, a lock's state.
func sameMeaning(a, b reflect.Value) (equal, known bool) {
	if a.Kind() != reflect.Struct {
		return false, false
	}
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
