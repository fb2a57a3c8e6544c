package read

import (
	"context"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
)

// Loader calls a batch's origin once, and reports each row with the arguments that would get it.
type Loader func(ctx context.Context, missing []any, found func(args, row any)) error

// Batch is a method that returns many keys of a read, and shares its entries.
type Batch struct {
	read  *Method
	meter *meter.Method
	load  Loader
}

// AddBatch adds a batch method to the read.
func (m *Method) AddBatch(load Loader, counters *meter.Method) *Batch {
	b := &Batch{m, counters, load}
	if m.batch == nil {
		m.batch = b
	}
	return b
}

// Get passes each row that exists to emit, in the order of first mention. Only the missing keys go to the
// origin, unless direct is set. A loader that is not nil replaces the batch's own, inside a transaction.
// On an error it emits nothing.
func (b *Batch) Get(ctx context.Context, args []any, direct bool, inTransaction Loader, emit func(any, Answer)) error {
	c := b.read.newCall(ctx, b)
	c.direct, c.sampled = c.direct || direct, c.env.verifier.sample()
	if inTransaction != nil {
		c.direct, c.loader, c.purpose = true, inTransaction, forTransaction
	}
	list := listKeys(&c, args)
	if len(list.keys) > 0 {
		err := c.run(list.keys)
		count(&c, list.keys, err)
		if err != nil {
			return err // the list is not reused: Redis's reply may still be on its way into it
		}
		watch(&c, list.keys)
	}
	for _, m := range list.mentions {
		switch {
		case m.key == nil:
			c.countHit(c.meter, c.stripe, c.asked, m.entry, c.began)
			if m.entry.Kind == local.Row {
				emit(m.args, answerIn(m.entry, Common))
			}
		case !m.key.absent():
			emit(m.args, m.key.answer())
		}
	}
	for _, s := range c.strays {
		emit(s.args, Answer{Row: s.row})
	}
	list.free()
	return nil
}

// keyList holds a batch's keys, each once.
type keyList struct {
	mentions []mention
	keys     []*key // those that did not take the short way
	storage  []key
	seen     map[string]struct{}
}

// mention is a key's first place among a batch's arguments. It has a local hit's entry, or else a key.
type mention struct {
	args  any
	entry *local.Entry
	key   *key
}

const maxReusedKeys = 1024

// Keys are large, and making them anew would be much of a batch's garbage.
var keyLists = sync.Pool{New: func() any { return &keyList{seen: map[string]struct{}{}} }}

// listKeys takes the short way for each key that has one. Arguments that make no key send the rest to the origin.
func listKeys(c *call, all []any) *keyList {
	list, buffer := keyLists.Get().(*keyList), c.StartKey(c.ctx)
	defer buffer.free()
	if len(all) > maxReusedKeys {
		list.seen = make(map[string]struct{}, len(all))
	}
	c.stripe, list.mentions = buffer.stripe, slices.Grow(list.mentions, len(all))
	short, anyHit := !c.direct && !c.sampled, false
	for i, args := range all {
		built := buffer.rebuild(c.typed.Key, args)
		if short && c.mayHit(buffer, c.began) {
			if e := c.fresh(buffer, c.began); e != nil {
				list.add(e.Key, mention{args: args, entry: e})
				anyHit = true
				continue
			}
		}
		k := list.newKey(len(all) - i)
		k.args, c.direct = args, c.direct || !c.keyed(buffer)
		if !built {
			list.mentions, list.keys = append(list.mentions, mention{args: args, key: k}), append(list.keys, k)
			continue
		}
		c.describe(k, buffer)
		if list.add(k.text, mention{args: args, key: k}) {
			list.keys = append(list.keys, k)
		}
	}
	if anyHit {
		c.env.Relied()
	}
	return list
}

// add reports whether this is the key's first mention.
func (l *keyList) add(text string, m mention) bool {
	before := len(l.seen)
	l.seen[text] = struct{}{}
	if len(l.seen) == before {
		return false
	}
	l.mentions = append(l.mentions, m)
	return true
}

// newKey returns a blank key. At most so many are still needed.
func (l *keyList) newKey(most int) *key {
	if len(l.storage) == cap(l.storage) {
		// The last block of a list that is reused should come to hold all its keys.
		l.storage = make([]key, 0, min(max(2*len(l.keys), 16), most+min(len(l.keys), maxReusedKeys)))
	}
	l.storage = l.storage[:len(l.storage)+1]
	return &l.storage[len(l.storage)-1]
}

func (l *keyList) free() {
	if len(l.mentions) > maxReusedKeys {
		return
	}
	clear(l.mentions)
	clear(l.keys)
	clear(l.storage)
	clear(l.seen)
	l.mentions, l.keys, l.storage = l.mentions[:0], l.keys[:0], l.storage[:0]
	keyLists.Put(l)
}
