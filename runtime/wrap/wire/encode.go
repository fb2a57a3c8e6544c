package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

type signed interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64
}

type unsigned interface {
	~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Encoder is the state of one call to Marshal. What every field calls is not inlined, which keeps generated code small.
type Encoder struct {
	depth
	buf          []byte
	start, limit int
	clients      []client
	regions      []region
	hiding       int // how many unexported fields it is inside
}

// need fails unless n more bytes fit. Everything of variable size calls it, which stops a huge or
// exponentially shared value soon after the limit.
func (e *Encoder) need(n int) {
	if n > e.limit-(len(e.buf)-e.start) {
		fail(ErrTooLarge)
	}
}

//go:noinline
func (e *Encoder) uvarint(x uint64) { e.buf = binary.AppendUvarint(e.buf, x) }

// Length writes and returns the size n of a slice or map, keeping nil apart from empty.
// The caller then writes the elements.
//
//go:noinline
func (e *Encoder) Length(n int, isNil bool) int {
	e.need(n)
	if isNil {
		e.uvarint(0)
	} else {
		e.uvarint(uint64(n) + 1)
	}
	return n
}

// Present writes and returns whether a value follows.
func (e *Encoder) Present(present bool) bool {
	e.need(1)
	PutBool(e, present)
	return present
}

// Case writes which of the types that //cache:holds lists an interface holds.
func (e *Encoder) Case(number uint64) { e.uvarint(number) }

// PutBool writes a bool.
func PutBool[T ~bool](e *Encoder, v T) {
	var b byte
	if v {
		b = 1
	}
	e.buf = append(e.buf, b)
}

// PutInt writes a signed integer.
func PutInt[T signed](e *Encoder, v T) { e.uvarint(uint64(v)<<1 ^ uint64(int64(v)>>63)) }

// PutUint writes an unsigned integer.
func PutUint[T unsigned](e *Encoder, v T) { e.uvarint(uint64(v)) }

// PutFloat32 writes every bit of a float32.
func PutFloat32[T ~float32](e *Encoder, v T) {
	e.buf = binary.LittleEndian.AppendUint32(e.buf, math.Float32bits(float32(v)))
}

// PutFloat64 writes every bit of a float64.
func PutFloat64[T ~float64](e *Encoder, v T) {
	e.buf = binary.LittleEndian.AppendUint64(e.buf, math.Float64bits(float64(v)))
}

// PutComplex64 writes a complex64.
func PutComplex64[T ~complex64](e *Encoder, v T) {
	PutFloat32(e, real(complex64(v)))
	PutFloat32(e, imag(complex64(v)))
}

// PutComplex128 writes a complex128.
func PutComplex128[T ~complex128](e *Encoder, v T) {
	PutFloat64(e, real(complex128(v)))
	PutFloat64(e, imag(complex128(v)))
}

// PutString writes a string.
func PutString[T ~string](e *Encoder, v T) { e.text(string(v)) }

//go:noinline
func (e *Encoder) text(s string) {
	e.need(len(s))
	e.buf = append(binary.AppendUvarint(e.buf, uint64(len(s))), s...)
}

// PutBytes writes a byte slice.
func PutBytes(e *Encoder, v []byte) {
	e.Length(len(v), v == nil)
	e.buf = append(e.buf, v...)
}

// PutRaw writes the contents of a byte array.
func PutRaw(e *Encoder, v []byte) {
	e.need(len(v))
	e.buf = append(e.buf, v...)
}

// PutMap writes the size of m. The caller then writes each key and element, marking them in the result.
func PutMap[M ~map[K]V, K comparable, V any](e *Encoder, m M) Entries {
	e.Length(len(m), m == nil)
	return newEntries(&e.buf, len(m))
}

// Entries puts a map's encoded entries in order, which makes the output deterministic for any key type.
type Entries struct {
	buf   *[]byte
	start int
	spans []span
}

type span struct{ from, to int }

func newEntries(buf *[]byte, n int) Entries {
	return Entries{buf: buf, start: len(*buf), spans: make([]span, 0, n)}
}

// Mark ends one entry.
func (m *Entries) Mark() {
	from := m.start
	if len(m.spans) > 0 {
		from = m.spans[len(m.spans)-1].to
	}
	m.spans = append(m.spans, span{from, len(*m.buf)})
}

// Sort reorders the marked entries by their bytes.
func (m *Entries) Sort() {
	if len(m.spans) < 2 {
		return
	}
	buf := *m.buf
	slices.SortFunc(m.spans, func(a, b span) int { return bytes.Compare(buf[a.from:a.to], buf[b.from:b.to]) })
	sorted := make([]byte, 0, len(buf)-m.start)
	for _, s := range m.spans {
		sorted = append(sorted, buf[s.from:s.to]...)
	}
	copy(buf[m.start:], sorted)
}
