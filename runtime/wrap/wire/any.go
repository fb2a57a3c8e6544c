package wire

import (
	"encoding/json"
	"time"
)

// dynamic carries one of the types that an `any` may hold.
type dynamic struct {
	holds func(v any) bool
	put   func(e *Encoder, v any)
	read  func(d *Decoder) any
	copy  func(v any) any
	key   func(k *Key, v any)
}

// dynamics lists those types, the most common first. A type's tag is its index and 1; nil's is 0.
// New ones go last.
var dynamics []dynamic

func init() { // not an initializer, since the list refers to itself
	text := typed[string]{PutString[string], String[string], nil, (*Key).Text}
	float := typed[float64]{PutFloat64[float64], Float64[float64], nil, (*Key).Float}
	value := typed[any]{PutAny[any], Any[any], CopyAny[any], (*Key).Any}
	object := mapOf(value)
	single := typed[float32]{PutFloat32[float32], Float32[float32], nil, func(k *Key, v float32) {
		k.Float(float64(v))
	}}
	number := typed[json.Number]{PutString[json.Number], String[json.Number], nil, func(k *Key, v json.Number) {
		k.exact(string(v))
	}}
	dynamics = []dynamic{
		text.boxed(), float.boxed(), object.boxed(), sliceOf(value).boxed(),
		typed[bool]{PutBool[bool], Bool[bool], nil, (*Key).Bool}.boxed(),
		integer[int]().boxed(), integer[int64]().boxed(), integer[int32]().boxed(),
		integer[int16]().boxed(), integer[int8]().boxed(),
		natural[uint]().boxed(), natural[uint64]().boxed(), natural[uint32]().boxed(),
		natural[uint16]().boxed(), natural[uint8]().boxed(),
		single.boxed(), number.boxed(), typed[time.Time]{PutTime, Time, nil, (*Key).Time}.boxed(),
		integer[time.Duration]().boxed(), binaryOf[[]byte]().boxed(), binaryOf[json.RawMessage]().boxed(),
		sliceOf(text).boxed(), sliceOf(float).boxed(),
		sliceOf(integer[int]()).boxed(), sliceOf(integer[int64]()).boxed(), sliceOf(object).boxed(),
		mapOf(text).boxed(), mapOf(float).boxed(), mapOf(integer[int]()).boxed(), mapOf(sliceOf(text)).boxed(),
	}
}

// tagOf returns the tag of v's type, or 0 if there is none.
func tagOf(v any) uint64 {
	for i := range dynamics {
		if dynamics[i].holds(v) {
			return uint64(i + 1)
		}
	}
	return 0
}

func unlisted(v any) error {
	return unsupported("an interface holds a %T: list that type in //cache:holds", v)
}

// PutAny writes JSON-like data. Here and below, T is an interface.
func PutAny[T any](e *Encoder, value T) {
	v := any(value)
	if v == nil {
		e.uvarint(0)
		return
	}
	tag := tagOf(v)
	if tag == 0 {
		fail(unlisted(v))
	}
	e.Enter()
	e.uvarint(tag)
	dynamics[tag-1].put(e, v)
	e.Leave()
}

// Any reads JSON-like data.
func Any[T any](d *Decoder, v *T) {
	var read any
	if tag := d.uvarint(); tag != 0 {
		check(tag <= uint64(len(dynamics)))
		d.Enter()
		read = dynamics[tag-1].read(d)
		d.Leave()
	}
	*v, _ = read.(T)
}

// CopyAny replaces *v with a deep copy.
func CopyAny[T any](v *T) {
	if held := any(*v); held != nil {
		*v = dynamics[tagOf(held)-1].copy(held).(T)
	}
}

// Any appends JSON-like data with its type's tag, and fails the key for anything else.
func (k *Key) Any(v any) {
	if !k.Present(v != nil) {
		return
	}
	tag := tagOf(v)
	if tag == 0 {
		k.Check(unlisted(v))
	}
	if k.Open() {
		k.Uint(tag)
		dynamics[tag-1].key(k, v)
		k.Close()
	}
}

// typed is what generated code would be for T. A nil copy means that there is nothing to copy.
type typed[T any] struct {
	put  func(*Encoder, T)
	read func(*Decoder, *T)
	copy func(*T)
	key  func(*Key, T)
}

func (t typed[T]) boxed() dynamic {
	return dynamic{
		holds: func(v any) bool { _, ok := v.(T); return ok },
		put:   func(e *Encoder, v any) { t.put(e, v.(T)) },
		key:   func(k *Key, v any) { t.key(k, v.(T)) },
		read: func(d *Decoder) any {
			var v T
			t.read(d, &v)
			return Boxed(d, v)
		},
		copy: func(held any) any {
			if t.copy == nil {
				return held
			}
			v := held.(T)
			t.copy(&v)
			return v
		},
	}
}

func integer[T signed]() typed[T] {
	return typed[T]{PutInt[T], Int[T], nil, func(k *Key, v T) { k.Int(int64(v)) }}
}

func natural[T unsigned]() typed[T] {
	return typed[T]{PutUint[T], Uint[T], nil, func(k *Key, v T) { k.Uint(uint64(v)) }}
}

func binaryOf[S ~[]byte]() typed[S] {
	return typed[S]{
		put:  func(e *Encoder, v S) { PutBytes(e, v) },
		read: Bytes[S],
		copy: func(v *S) { CopySlice(v) },
		key:  func(k *Key, v S) { k.Binary(v) },
	}
}

func sliceOf[E any](elem typed[E]) typed[[]E] {
	return typed[[]E]{
		put: func(e *Encoder, s []E) {
			for i := range e.Length(len(s), s == nil) {
				elem.put(e, s[i])
			}
		},
		read: func(d *Decoder, s *[]E) {
			for i := range Slice(d, s, 1) {
				elem.read(d, &(*s)[i])
			}
		},
		copy: func(s *[]E) {
			if copied := CopySlice(s); elem.copy != nil {
				for i := range copied {
					elem.copy(&copied[i])
				}
			}
		},
		key: func(k *Key, s []E) {
			if KeySlice(k, s) {
				for _, v := range s {
					elem.key(k, v)
				}
				k.Close()
			}
		},
	}
}

func mapOf[E any](elem typed[E]) typed[map[string]E] {
	return typed[map[string]E]{
		put: func(e *Encoder, m map[string]E) {
			entries := PutMap(e, m)
			for name, v := range m {
				e.text(name)
				elem.put(e, v)
				entries.Mark()
			}
			entries.Sort()
		},
		read: func(d *Decoder, m *map[string]E) {
			var v E // it escapes, so one serves every entry
			for range Map(d, m, 2) {
				name := d.text()
				elem.read(d, &v)
				Insert(*m, name, v)
			}
		},
		copy: func(m *map[string]E) {
			if elem.copy == nil {
				CopyMap(m)
				return
			}
			var name string
			var v E
			for name, v = range RenewMap(m) {
				elem.copy(&v)
				(*m)[name] = v
			}
		},
		key: func(k *Key, m map[string]E) {
			entries, ok := KeyMap(k, m)
			if !ok {
				return
			}
			for name, v := range m {
				if k.Open() {
					k.Text(name)
					elem.key(k, v)
					k.Close()
					entries.Mark()
				}
			}
			entries.Sort()
			k.Close()
		},
	}
}
