package runtime

import (
	"context"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
)

// Batch is a method that returns many keys of a [Read], and shares its entries.
type Batch[A, V any] struct {
	read  *Read[A, V]
	meter *meter.Method
	load  func(ctx context.Context, missing []A, found func(A, V)) error
}

// NewBatch adds a batch method to a read's repository. The function load calls
// the origin once, and reports each row with the arguments that would get it.
func NewBatch[A, V any](r *Read[A, V], name string, load func(ctx context.Context, missing []A, found func(A, V)) error) *Batch[A, V] {
	b := &Batch[A, V]{r, r.repo.meter(name), load}
	r.repo.readOf[name] = r.read
	if r.batch == nil {
		r.batch = b
	}
	return b
}

// Get passes each row that exists to emit, in the order of first mention.
// Only the missing keys go to the origin. On an error it emits nothing.
func (b *Batch[A, V]) Get(ctx context.Context, args []A, emit func(A, V)) error {
	m := b.newMany(ctx, args)
	return m.get(m.currentMode() != WritesOnly && !m.asked.direct(), emit)
}

// Bypass is Get without the cache.
func (b *Batch[A, V]) Bypass(ctx context.Context, args []A, emit func(A, V)) error {
	return b.newMany(ctx, args).get(false, emit)
}

// many is a call for several keys, with its arguments and the origin's rows.
type many[A, V any] struct {
	call
	batch  *Batch[A, V]
	args   []A
	rows   []V           // by the index of their arguments
	strays []keyed[A, V] // rows that answer no key exactly
}

type keyed[A, V any] struct {
	args A
	row  V
}

func (b *Batch[A, V]) newMany(ctx context.Context, args []A) *many[A, V] {
	m := &many[A, V]{batch: b, args: args}
	m.call = b.read.newCall(ctx, b.meter, m, clock.Now())
	m.sampled = m.cache.sample()
	return m
}

func (m *many[A, V]) get(cacheable bool, emit func(A, V)) error {
	wants, keyed := m.batch.read.distinct(m.ctx, m.args)
	if len(wants) == 0 {
		return nil
	}
	if err := m.run(wants, cacheable && keyed); err != nil {
		return err
	}
	for _, w := range wants {
		switch {
		case w.loaded && !w.absent:
			emit(m.args[w.index], m.rows[w.index])
		case !w.loaded && w.entry.Kind == local.Row:
			emit(m.args[w.index], m.batch.read.rowIn(w.entry, w.private || m.Shared))
		}
	}
	for _, stray := range m.strays {
		emit(stray.args, stray.row)
	}
	return nil
}

// distinct returns a want for each key's first mention, and whether all have a key and a tenant.
func (r *Read[A, V]) distinct(ctx context.Context, keys []A) (wants []*want, keyed bool) {
	k := newKeyBuffer()
	defer k.free()
	keyed = r.Tenant == nil || k.startWith(ctx, r.Tenant)
	all, seen := make([]want, len(keys)), make(map[string]struct{}, len(keys))
	wants = make([]*want, 0, len(keys))
	for i, args := range keys {
		w := &all[i]
		w.index = i
		if k.Truncate(k.tenant); !r.appendKey(k, args) {
			keyed, wants = false, append(wants, w)
			continue
		}
		r.describe(w, k)
		if _, again := seen[w.key]; !again {
			seen[w.key], wants = struct{}{}, append(wants, w)
		}
	}
	return wants, keyed
}

func (m *many[A, V]) load(ctx context.Context, wants []*want) error {
	r, k := m.batch.read, newKeyBuffer()
	defer k.free()
	if r.Tenant != nil {
		k.startWith(ctx, r.Tenant)
	}
	if m.rows == nil {
		m.rows = make([]V, len(m.args))
	}
	missing, byKey := make([]A, len(wants)), make(map[string]*want, len(wants))
	for i, w := range wants {
		missing[i], byKey[w.key], w.absent = m.args[w.index], w, true
	}

	var strays []keyed[A, V]
	err := m.batch.load(ctx, missing, func(args A, row V) {
		var w *want
		if k.Truncate(k.tenant); r.appendKey(k, args) {
			w = byKey[string(shorten(k.Bytes()))]
		}
		if w == nil || !w.absent {
			strays = append(strays, keyed[A, V]{args, row})
			return
		}
		m.rows[w.index], w.absent = row, false
		w.unsure = r.spec.Absent != nil && r.spec.Absent(args, row, nil)
	})
	if err != nil {
		return err
	}
	doubt(wants, len(strays) > 0)
	m.strays = slices.Concat(m.strays, strays)
	return nil
}

// doubt marks the answers that cannot be pinned to their keys, because the origin may match
// keys more loosely than the cache does. A stray row shows that it does, or that they are not
// unique. And one row answers both "bar" and "BAR" in a column that ignores case.
func doubt(wants []*want, strays bool) {
	found := map[string]bool{}
	if slices.ContainsFunc(wants, func(w *want) bool { return w.absent }) {
		for _, w := range wants {
			if !w.absent {
				found[strings.ToLower(w.key)] = true
			}
		}
	}
	for _, w := range wants {
		w.unsure = w.unsure || strays || w.absent && found[strings.ToLower(w.key)]
	}
}

func (m *many[A, V]) encode(w *want, dst []byte) ([]byte, clock.Time, error) {
	return m.batch.read.encode(dst, m.args[w.index], m.rows[w.index])
}

func (m *many[A, V]) detach(wants []*want) source {
	args := make([]A, len(m.args))
	for _, w := range wants {
		var ok bool
		if args[w.index], ok = m.batch.read.detach(m.args[w.index]); !ok {
			return nil
		}
	}
	return &many[A, V]{batch: m.batch, args: args}
}
