// Package wire is what generated codecs, copies and keys call. Programs have no need to use it directly.
//
// The encoding holds no names or type tags, so it can be read only by a codec with the same fingerprint.
// Helpers take a pointer to the place that they fill and infer its type, which lets generated code carry
// types that it cannot name.
package wire

import (
	"errors"
	"fmt"
	"runtime"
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

	clients []client
}

var (
	encoders = sync.Pool{New: func() any { return new(Encoder) }}
	decoders = sync.Pool{New: func() any { return new(Decoder) }}
)

// Marshal appends v to dst. Equal values give equal bytes. It fails early if v has a cycle, is too deep,
// needs more than limit bytes, or holds something that cannot be encoded; it then returns dst as it was.
// The error's text names the cause, and holds nothing of v.
func Marshal[V any](c *Codec[V], dst []byte, v V, limit int) ([]byte, error) {
	return marshal(dst, limit, c.clients, func(e *Encoder) { c.Encode(e, v) })
}

func marshal(dst []byte, limit int, clients []client, encode func(*Encoder)) (out []byte, err error) {
	e := encoders.Get().(*Encoder)
	e.buf, e.start, e.limit, e.depth, e.clients = dst, len(dst), limit, 0, clients
	e.regions, e.hiding = e.regions[:0], 0
	defer func() {
		if cause := recover(); cause != nil {
			out, err = dst, asError(cause)
		}
		e.buf, e.clients = nil, nil
		encoders.Put(e)
	}()
	encode(e)
	e.need(0)
	return e.buf, nil
}

// Unmarshal decodes what Marshal wrote. Strings in v share data's memory; heap estimates the other bytes
// allocated for v. Whatever data holds, Unmarshal does not panic and allocates in proportion to its length.
func Unmarshal[V any](c *Codec[V], data string) (v V, heap int, err error) {
	heap, err = unmarshal(data, false, c.clients, func(d *Decoder) { v = c.Decode(d) })
	return v, heap, err
}

func unmarshal(data string, borrow bool, clients []client, decode func(*Decoder)) (heap int, err error) {
	d := decoders.Get().(*Decoder)
	*d = Decoder{data: data, credit: len(data), borrow: borrow, clients: clients}
	defer func() {
		if cause := recover(); cause != nil {
			err = asError(cause)
		}
		d.data, d.clients = "", nil
		decoders.Put(d)
	}()
	decode(d)
	check(d.pos == len(data))
	return d.heap, nil
}

// Erased is a Codec without its type, for code that is compiled once.
type Erased struct {
	Fingerprint string
	// Copy is the codec's, a func(V) V, or nil. Copying through an any would allocate.
	Copy any

	encode  func(*Encoder, any)
	decode  func(*Decoder) any
	size    int
	clients []client
}

// Erase returns c without its type.
//
//go:noinline
func Erase[V any](c *Codec[V]) *Erased {
	encode, decode := c.Encode, c.Decode
	erased := &Erased{
		Fingerprint: c.Fingerprint,
		encode: func(e *Encoder, held any) {
			v, _ := held.(V) // a nil interface is its own zero value
			encode(e, v)
		},
		decode:  func(d *Decoder) any { return decode(d) },
		size:    int(unsafe.Sizeof(*new(V))),
		clients: c.clients,
	}
	if c.Copy != nil {
		erased.Copy = c.Copy
	}
	return erased
}

// Marshal is the function [Marshal].
func (c *Erased) Marshal(dst []byte, v any, limit int) ([]byte, error) {
	return marshal(dst, limit, c.clients, func(e *Encoder) { c.encode(e, v) })
}

// Unmarshal is the function [Unmarshal], with v itself counted in heap. A value is owned if one caller gets it, and
// may change it. Otherwise callers get copies, so its byte slices share data's memory too, and are held once.
func (c *Erased) Unmarshal(data string, owned bool) (v any, heap int, err error) {
	heap, err = unmarshal(data, !owned, c.clients, func(d *Decoder) { v = c.decode(d) })
	return v, heap + c.size, err
}

// Detach returns a function that copies a value so that it shares no memory, not even a string's bytes.
// That reports false if the value cannot be encoded.
//
//go:noinline
func Detach[V any](c *Codec[V]) func(V) (V, bool) {
	erased := Erase(c)
	return func(v V) (V, bool) {
		held, ok := erased.detach(v)
		v, _ = held.(V)
		return v, ok
	}
}

func (c *Erased) detach(v any) (any, bool) {
	data, err := c.Marshal(make([]byte, 0, 64), v, detachLimit)
	if err != nil {
		return v, false
	}
	copied, _, err := c.Unmarshal(unsafe.String(unsafe.SliceData(data), len(data)), true) // nothing else holds data
	if err != nil {
		return v, false
	}
	return copied, true
}

// Same stands in for Detach with a type that points to nothing.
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
	if crash, ok := cause.(runtime.Error); ok {
		return unsupported("a marshaller or a codec function panicked: %v", crash)
	}
	return unsupported("a marshaller or a codec function panicked with a %T", cause)
}

// unfit is an error whose text is safe to log.
// What a user's marshaller says may quote the value, so it is only wrapped.
type unfit struct {
	text   string
	causes []error
}

func (u *unfit) Error() string   { return u.causes[0].Error() + ": " + u.text }
func (u *unfit) Unwrap() []error { return u.causes }

func unsupported(format string, args ...any) error {
	return &unfit{fmt.Sprintf(format, args...), []error{ErrUnsupported}}
}

// unquoted wraps an error from a user's code as one of kind.
func unquoted(kind, err error) error {
	if own, ok := err.(*unfit); ok { //nolint:errorlint // a wrapper's text is the user's
		return own
	}
	return &unfit{fmt.Sprintf("a marshaller or a codec function returned a %T", err), []error{kind, err}}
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
