package wire

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"

	"github.com/cachewright/cachewright/runtime/internal/diff"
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
	data, err = f.marshal(v)
	if err == nil {
		err = f.unmarshal(after.Interface(), bytes.Clone(data))
	}
	if err != nil {
		text := fmt.Sprintf("the marshalling of %s returned an error", before.Type())
		return nil, &unfit{text, []error{ErrUnsupported, err}}
	}
	for _, name := range fields {
		if _, lost := (diff.Rules{}).Compare(before.FieldByName(name), after.Elem().FieldByName(name)); lost {
			return nil, unsupported("%s of %s changes or loses the field %s: "+
				"carry the type with //cache:codec ENCODE, DECODE", f.method, before.Type(), name)
		}
	}
	return data, nil
}

// VerifiedPair encodes v with a user's codec, and fails unless decoding restores its data.
// skipped lists the fields that may be lost, as "Type.field".
func VerifiedPair[T any](
	v T, encode func(T) ([]byte, error), decode func([]byte) (T, error), skipped ...string,
) ([]byte, error) {
	data, err := encode(v)
	if err != nil {
		return nil, err
	}
	after, err := decode(bytes.Clone(data))
	if err != nil {
		return nil, err
	}
	rules := diff.Rules{DataOnly: true, Skipped: skipped}
	if path, lost := rules.Compare(reflect.ValueOf(&v).Elem(), reflect.ValueOf(&after).Elem()); lost {
		return nil, unsupported("the codec of %s changes or loses its value%s: "+
			"have ENCODE and DECODE keep it, or leave a field out with //cache:skip", reflect.TypeFor[T](), path)
	}
	return data, nil
}
