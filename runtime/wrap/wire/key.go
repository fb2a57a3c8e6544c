package wire

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"reflect"
	"strconv"
)

// MaxKeyBytes is the length past which a Key fails.
const MaxKeyBytes = 1 << 20

// Key builds a cache key, part by part. The zero Key is ready to use.
//
// A part is ':' and then text with no raw ':', '{', '}', space or control byte. Each method that takes
// a value appends one part or, between Open and Close, one item of a composite part:
//
//	:42:acme:(1,"",~(a,b))
//
// Two values of one type give the same text only if they are equal. Nil is '~'.
type Key struct {
	buf   []byte
	depth int
	fold  func(string) string
	err   error
}

// Bytes returns the key so far. They are valid until the next change.
func (k *Key) Bytes() []byte { return k.buf }

// Failed reports whether a part could not be encoded, in which case the bytes mean nothing.
func (k *Key) Failed() bool { return k.err != nil || len(k.buf) > MaxKeyBytes }

// Err says why the key failed, or is nil. Its text holds nothing of the key.
func (k *Key) Err() error {
	if k.err == nil && k.Failed() {
		return ErrTooLarge
	}
	return k.err
}

// Check fails the key if err is not nil.
func (k *Key) Check(err error) {
	if err != nil && k.err == nil {
		k.err = unquoted(ErrUnsupported, err)
	}
}

// Truncate keeps the first n bytes, which must be whole parts, and clears Failed.
func (k *Key) Truncate(n int) { k.buf, k.depth, k.fold, k.err = k.buf[:n], 0, nil, nil }

// Fold has every later string pass through fold, until it is called with nil.
func (k *Key) Fold(fold func(string) string) { k.fold = fold }

// next returns the key with the separator for one more value.
func (k *Key) next() []byte {
	if k.depth == 0 {
		return append(k.buf, ':')
	}
	if last := k.buf[len(k.buf)-1]; last == '(' || last == ')' {
		return k.buf
	}
	return append(k.buf, ',')
}

// fits reports whether n more bytes do, and fails the key if not.
func (k *Key) fits(n int) bool {
	if n > MaxKeyBytes-len(k.buf) && k.err == nil {
		k.err = ErrTooLarge
	}
	return k.err == nil
}

// Bool appends a bool.
func (k *Key) Bool(v bool) { k.buf = strconv.AppendBool(k.next(), v) }

// Int appends a signed integer.
func (k *Key) Int(v int64) {
	if v < 0 {
		k.buf = appendDecimal(append(k.next(), '-'), -uint64(v))
	} else {
		k.buf = appendDecimal(k.next(), uint64(v))
	}
}

// Uint appends an unsigned integer.
func (k *Key) Uint(v uint64) { k.buf = appendDecimal(k.next(), v) }

// Float appends a float. Zero and negative zero differ, as do NaNs with different bits.
func (k *Key) Float(v float64) {
	k.buf = strconv.AppendFloat(k.next(), v, 'g', -1, 64)
	if math.IsNaN(v) {
		k.buf = strconv.AppendUint(k.buf, math.Float64bits(v), 16)
	}
}

// Complex appends a complex number.
func (k *Key) Complex(v complex128) {
	if k.Open() {
		k.Float(real(v))
		k.Float(imag(v))
		k.Close()
	}
}

// Text appends a string, folded, with each reserved byte as %XX.
func (k *Key) Text(v string) {
	if k.fold != nil {
		v = k.fold(v)
	}
	k.exact(v)
}

func (k *Key) exact(v string) {
	if k.start(len(v)) {
		k.buf = appendEscaped(k.buf, v)
	}
}

// Raw appends the contents of a byte array, in hexadecimal.
func (k *Key) Raw(v []byte) {
	if k.start(2 * len(v)) {
		k.buf = hex.AppendEncode(k.buf, v)
	}
}

// Binary appends a byte slice, in hexadecimal.
func (k *Key) Binary(v []byte) {
	if k.Present(v != nil) {
		k.Raw(v)
	}
}

// start begins a text of n bytes. An empty item is written out, or (,) and () could be confused.
func (k *Key) start(n int) bool {
	if !k.fits(n) {
		return false
	}
	k.buf = k.next()
	if n == 0 && k.depth > 0 {
		k.buf = append(k.buf, `""`...)
	}
	return true
}

// Present appends nil if present is false, and returns present.
func (k *Key) Present(present bool) bool {
	if !present {
		k.buf = append(k.next(), '~')
	}
	return present
}

// IsNull reports whether what a driver.Valuer returned is SQL's NULL.
func IsNull(value any, err error) bool { return value == nil && err == nil }

// IsBlank is [IsZero] for a type that is not comparable.
func IsBlank(v any) bool { return reflect.ValueOf(v).Elem().IsZero() }

var errStrayNull = unsupported("a driver.Valuer in the key is NULL but not its type's zero value: " +
	"pass the zero value for NULL")

// StrayNull fails the key for a NULL that is not the zero value. The database takes the two for one, and the
// origin may not. With no key, a read goes to the origin, and a write drops every entry that it might name.
func (k *Key) StrayNull() { k.Check(errStrayNull) }

// Open starts a composite. If it reports true, the caller appends the items and calls Close.
// It reports false once the key has failed, which ends any recursion.
func (k *Key) Open() bool {
	if k.depth >= MaxDepth && k.err == nil {
		k.err = ErrTooDeep
	}
	if !k.fits(2) {
		return false
	}
	if k.depth == 0 {
		k.buf = append(k.buf, ':')
	}
	k.buf = append(k.buf, '(')
	k.depth++
	return true
}

// Close ends the composite that Open started.
func (k *Key) Close() {
	k.buf = append(k.buf, ')')
	k.depth--
}

// KeySlice appends nil, or opens a composite for the elements of s. It reports whether it opened one.
func KeySlice[S ~[]E, E any](k *Key, s S) bool {
	return k.Present(s != nil) && k.fits(len(s)) && k.Open()
}

// KeyMap is KeySlice for a map. The caller appends each entry as a composite, marking it in the result.
func KeyMap[M ~map[K]V, K comparable, V any](k *Key, m M) (Entries, bool) {
	if k.Present(m != nil) && k.fits(len(m)) && k.Open() {
		return newEntries(&k.buf, len(m)), true
	}
	return Entries{}, false
}

// appendDecimal is strconv.AppendUint without its scratch buffer: nearly every cache hit builds such a key.
func appendDecimal(dst []byte, v uint64) []byte {
	if v >= 1e8 {
		return appendDigits(appendDecimal(dst, v/1e8), v%1e8, false)
	}
	return appendDigits(dst, v, true)
}

// appendDigits appends the eight digits of v, which it finds by splitting one word into halves, pairs and digits.
func appendDigits(dst []byte, v uint64, trimZeros bool) []byte {
	halves := v/10000 | v%10000<<32
	hundreds := halves * 10486 >> 20 & 0x7f_0000007f // each half / 100
	pairs := hundreds | (halves-100*hundreds)<<16
	tens := pairs * 103 >> 10 & 0x000f_000f_000f_000f // each pair / 10
	digits := tens | (pairs-10*tens)<<8
	zeros := 0
	if trimZeros {
		zeros = bits.TrailingZeros64(digits|1<<56) / 8
	}
	dst = binary.LittleEndian.AppendUint64(dst, (digits|0x3030_3030_3030_3030)>>(8*zeros))
	return dst[:len(dst)-zeros]
}

var reserved = func() (set [256]bool) {
	for b := range byte(' ' + 1) {
		set[b] = true
	}
	for _, b := range []byte(":{}(),~\"%\x7f") {
		set[b] = true
	}
	return set
}()

func appendEscaped(dst []byte, s string) []byte {
	const digits = "0123456789ABCDEF"
	plain := 0
	for i := range len(s) {
		if b := s[i]; reserved[b] {
			dst = append(append(dst, s[plain:i]...), '%', digits[b>>4], digits[b&15])
			plain = i + 1
		}
	}
	return append(dst, s[plain:]...)
}
