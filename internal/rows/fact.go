package rows

import (
	"encoding/binary"
	"slices"
)

// A Write is what all the facts of one method have in common.
type Write struct {
	Repository, Name string
	Shape            uint64
	// Tenant digests how its tenant is spelt in keys. It is empty if there is none.
	Tenant  string
	Changes []Change
	// Digests holds that of each change's table.
	Digests []string
}

// Stage says how much is known of a call.
type Stage uint8

// The stages. Their values are stored in Redis.
const (
	// Pending has the arguments of a call that has changed no row, or none yet. Drops that wait are left out.
	Pending Stage = iota
	// Done has the results too.
	Done
	// Unsure has only the arguments of a call that may have changed rows, and Blind not even those.
	Unsure
	Blind
	// Stages is how many there are.
	Stages
)

// At returns the changes without what is not known at a stage.
func At(stage Stage, changes []Change) []Change {
	if stage < Unsure {
		return changes
	}
	changes = slices.Clone(changes)
	for i, c := range changes {
		isLost := func(k Known) bool { return k.Late || stage == Blind && k.Slot != 0 }
		changes[i].Known, changes[i].Lone = slices.DeleteFunc(slices.Clone(c.Known), isLost), false
	}
	return changes
}

// A Fact is one call of a [Write].
type Fact struct {
	Stage Stage
	// Tenant is the hash of the caller's, or 0 if that is not known.
	Tenant uint64
	Values
}

// version starts an encoded Write. A release that cannot read one goes by the tags.
const version = 1

// Encode returns the write as the log has it.
func (w *Write) Encode() string {
	c := &coder{data: []byte{version}}
	w.code(c)
	return string(c.data)
}

// DecodeWrite reports false for a text that Encode has not made.
func DecodeWrite(text string) (w *Write, ok bool) {
	if text == "" || text[0] != version {
		return nil, false
	}
	w, c := new(Write), &coder{data: []byte(text[1:]), reads: true}
	w.code(c)
	return w, c.isWhole() && len(w.Digests) == len(w.Changes)
}

func (w *Write) code(c *coder) {
	c.text(&w.Repository)
	c.text(&w.Name)
	c.hash(&w.Shape)
	c.text(&w.Tenant)
	list(c, &w.Digests, c.text)
	list(c, &w.Changes, func(change *Change) {
		c.text(&change.Table.Name)
		c.text(&change.Table.Schema)
		number(c, &change.Table.Scope)
		number(c, &change.Op)
		tenancy := &change.Tenancy
		c.flags(&change.Columns.All, &change.New, &change.Lone, &tenancy.Claimed, &tenancy.Ignores, &tenancy.Insists,
			&change.Rekeys)
		list(c, &change.Columns.Names, c.text)
		list(c, &change.Filled, c.text)
		list(c, &change.Null, c.text)
		list(c, &tenancy.Places, c.text)
		list(c, &change.Known, func(k *Known) {
			c.text(&k.Column)
			c.text((*string)(&k.Constant))
			number(c, &k.Kind)
			number(c, &k.Slot)
			number(c, &k.When)
			number(c, &k.List)
			c.flags(&k.Late)
		})
	})
}

// Encode returns the fact as the log has it, with only the hashes of its values.
func (f *Fact) Encode() string {
	c := &coder{data: make([]byte, 0, 64)}
	f.code(c)
	return string(c.data)
}

// DecodeFact reports false for a text that Encode has not made.
func DecodeFact(text string) (f *Fact, ok bool) {
	f, c := new(Fact), &coder{data: []byte(text), reads: true}
	f.code(c)
	return f, c.isWhole() && f.Stage < Stages
}

func (f *Fact) code(c *coder) {
	number(c, &f.Stage)
	c.hash(&f.Tenant)
	list(c, &f.slots, func(s *slot) { list(c, &s.hashes, c.hash) })
}

// A coder writes values or reads them, so that a layout is spelt once for both.
type coder struct {
	data          []byte
	reads, failed bool
}

func (c *coder) isWhole() bool { return !c.failed && len(c.data) == 0 }

func (c *coder) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.failed, c.data = true, nil
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func number[N ~int | ~uint8](c *coder, n *N) {
	if !c.reads {
		c.data = binary.AppendUvarint(c.data, uint64(*n))
		return
	}
	value, length := binary.Uvarint(c.data)
	c.failed = c.failed || length <= 0 || value > 1<<30 || uint64(N(value)) != value
	if !c.failed {
		*n, c.data = N(value), c.data[length:]
	}
}

func (c *coder) hash(h *uint64) {
	if !c.reads {
		c.data = binary.BigEndian.AppendUint64(c.data, *h)
	} else if taken := c.take(8); taken != nil {
		*h = binary.BigEndian.Uint64(taken)
	}
}

func (c *coder) text(s *string) {
	n := len(*s)
	number(c, &n)
	if c.reads {
		*s = string(c.take(n))
	} else {
		c.data = append(c.data, *s...)
	}
}

func (c *coder) flags(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	for i, flag := range flags {
		if c.reads {
			*flag = bits>>i&1 != 0
		}
	}
}

func list[T any](c *coder, items *[]T, each func(*T)) {
	n := len(*items)
	number(c, &n)
	if c.reads && n > 0 {
		// An item takes at least a byte, so a false length allocates nothing.
		c.failed = c.failed || n > len(c.data)
		*items = make([]T, min(n, len(c.data)))
	}
	for i := range *items {
		each(&(*items)[i])
	}
}
