package read

import (
	"context"
	"slices"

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

type stray struct{ args, row any }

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
func (b *Batch) Get(ctx context.Context, args []any, direct bool, inTransaction Loader, emit func(args any, a Answer)) error {
	c := b.read.newCall(ctx, b)
	c.direct, c.sampled = c.direct || direct, c.env.sample()
	if inTransaction != nil {
		c.direct, c.loader, c.purpose = true, inTransaction, forTransaction
	}
	mentions, keys := c.distinct(args)
	if len(keys) > 0 {
		err := c.run(keys)
		if c.count(keys, err); err != nil {
			return err
		}
		c.answerAsHits(keys)
	}
	for _, m := range mentions {
		if m.key == nil {
			if c.countHit(c.meter, c.stripe, c.asked, m.entry, c.began); m.entry.Kind == local.Row {
				emit(m.args, answerIn(m.entry, Common))
			}
		} else if !m.key.absent() {
			emit(m.args, m.key.answer())
		}
	}
	for _, s := range c.strays {
		emit(s.args, Answer{Row: s.row})
	}
	return nil
}

// mention is a key's first place among a batch's arguments. It has a local hit's entry, or else a key.
type mention struct {
	args  any
	entry *local.Entry
	key   *key
}

// distinct takes the short way for each key that has one. Arguments that make no key send the rest to the origin.
func (c *call) distinct(all []any) (mentions []mention, keys []*key) {
	buffer := c.StartKey(c.ctx)
	defer buffer.free()
	c.stripe, mentions = buffer.stripe, make([]mention, 0, len(all))
	seen, unused := make(map[string]struct{}, len(all)), []key(nil)
	short, hits := !c.direct && !c.sampled, false
	for i, args := range all {
		m, text := mention{args: args}, ""
		built := buffer.rebuild(c.typed.Key, args)
		if short {
			m.entry = c.fresh(buffer, c.began)
		}
		if m.entry != nil {
			text, hits = m.entry.Key, true
		} else {
			if len(unused) == 0 {
				unused = make([]key, min(len(all)-i, max(len(keys), 16)))
			}
			m.key, unused = &unused[0], unused[1:]
			if m.key.args, c.direct = args, c.direct || !c.keyed(buffer); built {
				c.describe(m.key, buffer)
				text = m.key.text
			}
		}
		if _, again := seen[text]; again && built {
			continue
		}
		if seen[text], mentions = struct{}{}, append(mentions, m); m.key != nil {
			keys = append(keys, m.key)
		}
	}
	if hits {
		c.env.Relied(c.began)
	}
	return mentions, keys
}

func (c *call) loadMany(ctx context.Context, keys []*key) error {
	buffer := c.StartKey(ctx)
	defer buffer.free()
	missing, unanswered := make([]any, len(keys)), make(map[string]*key, len(keys))
	for i, k := range keys {
		missing[i], unanswered[k.text] = k.args, k
	}
	rows := make(map[*key]any, len(keys))
	var strays []stray
	err := c.loader(ctx, missing, func(args, row any) {
		var k *key
		if buffer.rebuild(c.typed.Key, args) {
			k = unanswered[string(shorten(buffer.Bytes()))]
		}
		if k == nil {
			strays = append(strays, stray{args, row})
			return
		}
		delete(unanswered, k.text)
		rows[k] = row
	})
	if err != nil {
		return err
	}

	for _, k := range keys {
		row, found := rows[k]
		if k.row, k.stage = row, loaded; !found {
			k.stage = loadedAbsent
		}
		// A stray row shows that the origin matches keys more loosely than the cache does, or that they are
		// not unique. And where it may, one row could be the answer to both "bar" and "BAR ".
		if len(strays) > 0 || !found && c.Loose && len(rows) > 0 || found && c.typed.Absent != nil && c.typed.Absent(k.args, row, nil) {
			k.doubt()
		}
	}
	c.strays = slices.Concat(c.strays, strays)
	return nil
}
