// Package wire is what generated codecs, copies and keys call. Programs have no need to use it directly.
//
// The encoding holds no names or type tags, so it can be read only by a codec with the same fingerprint.
// Helpers take a pointer to the place that they fill and infer its type, which lets generated code carry
// types that it cannot name.
package wire

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

// MaxDepth is how many levels of recursive types and `any` a value may nest, and how many levels a key may.
const MaxDepth = 1000

// detachLimit bounds the encoded size of the arguments that Detach copies.
const detachLimit = 4 << 20

// Reasons that Marshal and Unmarshal fail, for errors.Is.
var (
	ErrTooLarge    = errors.New("value is too large")
	ErrTooDeep     = errors.New("value is nested too deeply or has a cycle")
	ErrUnsupported = errors.New("value cannot be carried whole")
	ErrCorrupt     = errors.New("encoded value is corrupt")
)

// Codec encodes, decodes and copies one type. It has no methods, and the functions that take it are thin,
// since Go compiles generic code again for each type, in the package that uses it and in its importers.
type Codec[V any] struct {
	// Fingerprint changes whenever the encoding or the meaning of V's fields does.
	Fingerprint string
	// Encode and Decode are called only by Marshal and Unmarshal.
	Encode func(e *Encoder, v V)
	Decode func(d *Decoder) V
	// Copy deeply copies a value that Unmarshal made. It is nil when assignment shares nothing mutable.
	Copy func(V) V
}

var (
	encoders = sync.Pool{New: func() any { return new(Encoder) }}
	decoders = sync.Pool{New: func() any { return new(Decoder) }}
)

// Marshal appends v to dst. Equal values give equal bytes. It fails early if v has a cycle, is too deep,
// needs more than limit bytes, or holds something that cannot be encoded; it then returns dst as it was.
func Marshal[V any](c *Codec[V], dst []byte, v V, limit int) ([]byte, error) {
	return marshal(dst, limit, func(e *Encoder) { c.Encode(e, v) })
}

func marshal(dst []byte, limit int, encode func(*Encoder)) (out []byte, err error) {
	e := encoders.Get().(*Encoder)
	e.buf, e.start, e.limit, e.depth = dst, len(dst), limit, 0
	defer func() {
		if cause := recover(); cause != nil {
			out, err = dst, asError(cause)
		}
		e.buf = nil
		encoders.Put(e)
	}()
	encode(e)
	e.need(0)
	return e.buf, nil
}

// Unmarshal decodes what Marshal wrote. Strings in v share data's memory; heap estimates the other bytes
// allocated for v. Whatever data holds, Unmarshal does not panic and allocates in proportion to its length.
func Unmarshal[V any](c *Codec[V], data string) (v V, heap int, err error) {
	heap, err = unmarshal(data, func(d *Decoder) { v = c.Decode(d) })
	return v, heap, err
}

func unmarshal(data string, decode func(*Decoder)) (heap int, err error) {
	d := decoders.Get().(*Decoder)
	*d = Decoder{data: data, credit: len(data)}
	defer func() {
		if cause := recover(); cause != nil {
			err = asError(cause)
		}
		d.data = ""
		decoders.Put(d)
	}()
	decode(d)
	check(d.pos == len(data))
	return d.heap, nil
}

// Detach returns a function that copies a value so that it shares no memory, not even a string's bytes.
// That reports false if the value cannot be encoded.
func Detach[V any](c *Codec[V]) func(V) (V, bool) {
	return func(v V) (V, bool) {
		ok := recode(func(e *Encoder) { c.Encode(e, v) }, func(d *Decoder) { v = c.Decode(d) })
		return v, ok
	}
}

func recode(encode func(*Encoder), decode func(*Decoder)) bool {
	data, err := marshal(make([]byte, 0, 64), detachLimit, encode)
	if err == nil {
		_, err = unmarshal(unsafe.String(unsafe.SliceData(data), len(data)), decode) // nothing else holds data
	}
	return err == nil
}

// Same is what Detach returns, for a type that points to nothing.
func Same[V any](v V) (V, bool) { return v, true }

// failure unwinds generated code to Marshal or Unmarshal, so that it needs no error checks.
type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

func check(valid bool) {
	if !valid {
		panic(failure{ErrCorrupt})
	}
}

func asError(cause any) error {
	if f, ok := cause.(failure); ok {
		return f.err
	}
	return fmt.Errorf("%w: a marshaller panicked: %v", ErrUnsupported, cause)
}

// depth counts levels of recursion.
type depth int

// Enter starts one level of a recursive type.
func (d *depth) Enter() {
	if *d++; *d > MaxDepth {
		fail(ErrTooDeep)
	}
}

// Leave ends the level that Enter started.
func (d *depth) Leave() { *d-- }
