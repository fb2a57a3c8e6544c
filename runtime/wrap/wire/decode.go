package wire

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// Decoder is the state of one call to Unmarshal.
type Decoder struct {
	depth
	data string
	pos  int
	heap int
	// credit is the input that no allocation has claimed yet. Each element claims the fewest bytes that
	// could encode it, so nested lengths cannot all be justified by the same bytes.
	credit  int
	borrow  bool
	clients []client
}

func (d *Decoder) take(n uint64) string {
	rest := d.data[d.pos:]
	check(n <= uint64(len(rest)))
	d.pos += int(n)
	return rest[:n]
}

func (d *Decoder) uvarint() uint64 {
	var x uint64
	for i, shift := d.pos, uint(0); i < len(d.data) && shift < 64; i, shift = i+1, shift+7 {
		b := d.data[i]
		x |= uint64(b&0x7f) << shift
		if b < 0x80 {
			d.pos = i + 1
			return x
		}
	}
	panic(failure{ErrCorrupt})
}

func (d *Decoder) varint() int64 {
	x := d.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

func (d *Decoder) text() string { return d.take(d.uvarint()) }

// claim charges n elements of at least size encoded bytes each.
func (d *Decoder) claim(n uint64, size int) {
	check(n <= uint64(d.credit) && n*uint64(size) <= uint64(d.credit))
	d.credit -= int(n) * size
}

// length reads and claims the size of a slice or map. It reports false for nil.
func (d *Decoder) length(size int) (int, bool) {
	n := d.uvarint()
	if n == 0 {
		return 0, false
	}
	d.claim(n-1, size)
	return int(n - 1), true
}

// Present reads whether a value follows.
func (d *Decoder) Present() bool {
	b := d.take(1)[0]
	check(b <= 1)
	return b == 1
}

// Case reads what [Encoder.Case] wrote, which is at most last.
func (d *Decoder) Case(last uint64) uint64 {
	number := d.uvarint()
	check(number <= last)
	return number
}

// Boxed returns v, and counts the memory that an interface needs to hold it.
func Boxed[T any](d *Decoder, v T) T {
	if size := int(unsafe.Sizeof(v)); size > 1 {
		d.heap += allocated(size)
	}
	return v
}

// Bool reads a bool.
func Bool[T ~bool](d *Decoder, v *T) { *v = T(d.Present()) }

// Int reads a signed integer.
func Int[T signed](d *Decoder, v *T) {
	x := d.varint()
	*v = T(x)
	check(int64(*v) == x)
}

// Uint reads an unsigned integer.
func Uint[T unsigned](d *Decoder, v *T) {
	x := d.uvarint()
	*v = T(x)
	check(uint64(*v) == x)
}

// Float32 reads a float32.
func Float32[T ~float32](d *Decoder, v *T) {
	*v = T(math.Float32frombits(binary.LittleEndian.Uint32([]byte(d.take(4)))))
}

// Float64 reads a float64.
func Float64[T ~float64](d *Decoder, v *T) {
	*v = T(math.Float64frombits(binary.LittleEndian.Uint64([]byte(d.take(8)))))
}

// Complex64 reads a complex64.
func Complex64[T ~complex64](d *Decoder, v *T) {
	var re, im float32
	Float32(d, &re)
	Float32(d, &im)
	*v = T(complex(re, im))
}

// Complex128 reads a complex128.
func Complex128[T ~complex128](d *Decoder, v *T) {
	var re, im float64
	Float64(d, &re)
	Float64(d, &im)
	*v = T(complex(re, im))
}

// String reads a string, which shares the input's memory.
func String[T ~string](d *Decoder, v *T) { *v = T(d.text()) }

// Bytes reads a byte slice.
func Bytes[S ~[]byte](d *Decoder, v *S) { *v = d.bytes() }

func (d *Decoder) bytes() []byte {
	n, ok := d.length(1)
	if !ok {
		return nil
	}
	data := d.take(uint64(n))
	if d.borrow && n > 0 {
		return unsafe.Slice(unsafe.StringData(data), n)
	}
	d.heap += allocated(n)
	made := make([]byte, n)
	copy(made, data)
	return made
}

// Raw fills a byte array.
func Raw(d *Decoder, v []byte) { copy(v, d.take(uint64(len(v)))) }

// Pointer reads whether the caller is to make a value, which takes so many bytes of memory, and read into it.
// Here and below, size is the fewest bytes that encode one element.
func (d *Decoder) Pointer(size, bytes int) bool {
	if !d.Present() {
		return false
	}
	d.claim(1, size)
	d.heap += allocated(bytes)
	return true
}

// Slice reads the length of a slice that the caller is to make and read into. It reports false for nil.
func (d *Decoder) Slice(size, elemBytes int) (int, bool) {
	n, ok := d.length(size)
	d.heap += allocated(n * elemBytes)
	return n, ok
}

// Pointer is [Decoder.Pointer] that also sets *p, to nil or to a new zero value.
func Pointer[P ~*T, T any](d *Decoder, p *P, size int) bool {
	*p = nil
	if d.Pointer(size, int(unsafe.Sizeof(**p))) {
		*p = new(T)
	}
	return *p != nil
}

// Slice is [Decoder.Slice] that also makes and returns *s.
func Slice[S ~[]E, E any](d *Decoder, s *S, size int) S {
	var made S
	if n, ok := d.Slice(size, int(unsafe.Sizeof(made[0]))); ok {
		made = make(S, n)
	}
	*s = made
	return made
}

// Map makes *m and returns how many entries the caller is to read.
func Map[M ~map[K]V, K comparable, V any](d *Decoder, m *M, size int) int {
	n, ok := d.length(size)
	if !ok {
		*m = nil
		return 0
	}
	*m = make(M, n)
	k, v := Entry(*m)
	d.heap += mapAllocated(n, int(unsafe.Sizeof(k)), int(unsafe.Sizeof(v)))
	return n
}

// Entry returns a zero key and element of a map, to read into.
func Entry[M ~map[K]V, K comparable, V any](M) (k K, v V) { return k, v }

// Insert adds an entry that was read. It fails rather than overwrite one.
func Insert[M ~map[K]V, K comparable, V any](m M, k K, v V) {
	before := len(m)
	m[k] = v
	check(len(m) > before)
}
