package wire

import (
	"bytes"
	"math/big"
	"math/bits"
	"net/url"
	"strings"
)

// IsZero reports whether *v is its type's zero value.
func IsZero[T comparable](v *T) bool {
	var zero T
	return *v == zero
}

// ZeroOf returns the zero value of the type that its argument points to.
func ZeroOf[T any](*T) (zero T) { return zero }

// Marshalled writes what a marshaller returned.
func (e *Encoder) Marshalled(data []byte, err error) {
	if err != nil {
		fail(unquoted(ErrUnsupported, err))
	}
	e.uvarint(uint64(len(data)))
	PutRaw(e, data)
}

// Marshalled returns bytes that an unmarshaller may keep.
// What it makes of them is weighed as their size and overhead more.
func (d *Decoder) Marshalled(overhead int) []byte {
	data := d.text()
	d.heap += overhead + allocated(len(data))
	return []byte(data)
}

// Check fails if an unmarshaller did.
func (d *Decoder) Check(err error) {
	if err != nil {
		fail(unquoted(ErrCorrupt, err))
	}
}

// Paired reads a value with a user's decode function.
func Paired[T any](d *Decoder, v *T, decode func([]byte) (T, error), overhead int) {
	var err error
	*v, err = decode(d.Marshalled(overhead))
	d.Check(err)
}

// Marshalled appends what a marshaller returned, in hexadecimal.
func (k *Key) Marshalled(data []byte, err error) {
	k.Check(err)
	k.Raw(data)
}

// MarshalledText appends what a text marshaller returned.
func (k *Key) MarshalledText(text []byte, err error) {
	k.Check(err)
	k.exact(string(text))
}

// FoldedText is MarshalledText for a text that fold applies to.
func (k *Key) FoldedText(text []byte, err error) {
	k.Check(err)
	k.Text(string(text))
}

// CopyPaired replaces *v with a copy made by encoding and decoding it, and returns the original.
// These functions have already carried this value once. Should they fail now, *v stays as it is:
// still the right value, though not a private one.
func CopyPaired[T any](v *T, encode func(T) ([]byte, error), decode func([]byte) (T, error)) (original T) {
	original = *v
	defer func() { _ = recover() }()
	if data, err := encode(original); err == nil {
		// The bytes may be the original's own, and decode may keep them.
		if copied, err := decode(bytes.Clone(data)); err == nil {
			*v = copied
		}
	}
	return original
}

// CopyMarshalled is CopyPaired for a type that marshals itself.
func CopyMarshalled[T any](v *T, f *Format) (original T) {
	return CopyPaired(v,
		func(T) ([]byte, error) { return f.marshal(v) },
		func(data []byte) (T, error) {
			copied := new(T)
			err := f.unmarshal(copied, data)
			return *copied, err
		})
}

// PutBigInt writes a big.Int.
func PutBigInt(e *Encoder, v *big.Int) {
	n := (v.BitLen() + 7) / 8
	e.need(n)
	PutInt(e, n*v.Sign())
	e.buf = append(e.buf, make([]byte, n)...)
	v.FillBytes(e.buf[len(e.buf)-n:])
}

// BigInt reads a big.Int.
func BigInt(d *Decoder, v *big.Int) {
	n := d.varint()
	*v = big.Int{}
	v.SetBytes([]byte(d.take(uint64(max(n, -n)))))
	if n < 0 {
		v.Neg(v)
	}
	d.heap += allocated(cap(v.Bits()) * bits.UintSize / 8)
}

// CopyBigInt gives *v digits of its own.
func CopyBigInt(v *big.Int) { *v = *new(big.Int).Set(v) }

// BigInt appends a big.Int: in decimal if it fits an int64, else in hexadecimal, which takes linear time.
func (k *Key) BigInt(v *big.Int) {
	if v.IsInt64() {
		k.Int(v.Int64())
	} else if k.fits(v.BitLen() / 4) {
		k.buf = v.Append(append(k.next(), 'x'), 16)
	}
}

// EncodeUserinfo encodes the user of a URL, which is not nil.
func EncodeUserinfo(user *url.Userinfo) ([]byte, error) { return []byte(user.String()), nil }

// DecodeUserinfo is the inverse of EncodeUserinfo.
func DecodeUserinfo(data []byte) (*url.Userinfo, error) {
	name, password, hasPassword := strings.Cut(string(data), ":")
	name, err := url.PathUnescape(name)
	if err != nil || !hasPassword {
		return url.User(name), err
	}
	password, err = url.PathUnescape(password)
	return url.UserPassword(name, password), err
}
