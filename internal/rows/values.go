package rows

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// Kind is a type whose equal values are the same value, so that they have one encoding.
type Kind uint8

// The kinds. No value of an Inexact type is ever known. Their values are stored in Redis.
const (
	Inexact Kind = iota
	Integer
	Boolean
	UUID
	Text
)

// A Value is a column's value, whatever its Go type: an integer in decimal, "true" or "false",
// the 16 bytes of a UUID, or a text. NULL is the zero value of the kind.
type Value string

// Hash is what the log and the local tier know of a value.
func (v Value) Hash() uint64 { return xxhash.Sum64String(string(v)) }

// Int returns the bits of an Integer, signed or not.
func (v Value) Int() int64 {
	if n, err := strconv.ParseUint(string(v), 10, 64); err == nil {
		return int64(n)
	}
	n, _ := strconv.ParseInt(string(v), 10, 64)
	return n
}

// Bool returns a Boolean.
func (v Value) Bool() bool { return v == "true" }

// UUID returns a UUID.
func (v Value) UUID() (id [16]byte) {
	copy(id[:], v)
	return id
}

// Values receives the values of one call, by slot. A slot may get any number.
type Values struct {
	// OfResult asks for the values in the call's results. Otherwise those in its arguments are asked for.
	OfResult bool
	// Unmatched is set by a write whose results show that it has matched no row.
	Unmatched bool
	// KeepsText has it keep the values themselves, and not only their hashes.
	KeepsText bool

	slots []slot
}

type slot struct {
	hashes []uint64
	texts  []Value
}

// Int adds a signed Integer.
func (v *Values) Int(slot int, n int64) { v.bytes(slot, strconv.AppendInt(make([]byte, 0, 20), n, 10)) }

// Uint adds an unsigned Integer.
func (v *Values) Uint(slot int, n uint64) {
	v.bytes(slot, strconv.AppendUint(make([]byte, 0, 20), n, 10))
}

// Bool adds a Boolean.
func (v *Values) Bool(slot int, b bool) { v.Text(slot, strconv.FormatBool(b)) }

// UUID adds a UUID.
func (v *Values) UUID(slot int, id [16]byte) { v.bytes(slot, id[:]) }

// Text adds a Text.
func (v *Values) Text(slot int, text string) {
	s := v.slot(slot)
	s.hashes = append(s.hashes, Value(text).Hash())
	if v.KeepsText {
		s.texts = append(s.texts, Value(text))
	}
}

func (v *Values) bytes(slot int, text []byte) {
	s := v.slot(slot)
	s.hashes = append(s.hashes, xxhash.Sum64(text))
	if v.KeepsText {
		s.texts = append(s.texts, Value(text))
	}
}

func (v *Values) slot(n int) *slot {
	if n > len(v.slots) {
		v.slots = append(v.slots, make([]slot, n-len(v.slots))...)
	}
	return &v.slots[n-1]
}

// Reset empties every slot, and keeps its memory.
func (v *Values) Reset() {
	for i := range v.slots {
		v.slots[i] = slot{hashes: v.slots[i].hashes[:0]}
	}
}

// Clone returns values that can be added to, in slots that are empty here.
func (v *Values) Clone() Values {
	clone := *v
	clone.slots = slices.Clone(v.slots)
	return clone
}

// Hashes returns those of the values in a slot.
func (v *Values) Hashes(slot int) []uint64 {
	if slot < 1 || slot > len(v.slots) {
		return nil
	}
	return v.slots[slot-1].hashes
}

// HasZero reports whether a value is zero, as an ID is that the database has yet to assign. It needs KeepsText.
func (v *Values) HasZero() bool {
	for _, s := range v.slots {
		for _, text := range s.texts {
			if text == "" || text == "0" || text == Value(make([]byte, 16)) {
				return true
			}
		}
	}
	return false
}

// Hash returns that of a change's value in one of the rows that [Drop.Each] gives.
func (v *Values) Hash(k Known, row int) uint64 {
	if k.Slot == 0 {
		return k.Constant.Hash()
	}
	return v.slots[k.Slot-1].hashes[k.place(row)]
}

// Value is like Hash for the value itself. It needs KeepsText.
func (v *Values) Value(k Known, row int) Value {
	if k.Slot == 0 {
		return k.Constant
	}
	return v.slots[k.Slot-1].texts[k.place(row)]
}

func (k Known) place(row int) int {
	if k.List == 0 {
		return 0
	}
	return row
}
