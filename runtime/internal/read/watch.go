package read

import (
	"context"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/diff"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// Watcher checks a cache's entries against the origin after each write. Only a test's cache has one.
type Watcher interface {
	// Remember is told of an answer that the cache may give again.
	Remember(context.Context, *Memo)
	// Writing is told of a write that is open and has yet to call the origin.
	Writing(Claims)
	// Written is told that a write or a transaction has ended.
	Written(context.Context)
}

// Claims are what a write says of itself.
type Claims struct {
	Repository *Repository
	Name, Verb string
	Changes    []rows.Change
	Claimed    bool
	// Names holds the reads whose keys a directive names, and Drops those that it drops whole, or for one tenant.
	Names, Keeps, Drops []*Method
}

// Memo is a key that has been read, with all that it takes to load it again.
type Memo struct {
	*Method
	identity
	loader   Loader
	rejected bool // by the filter
}

// watch is the one place where a read meets the watcher. It tells of the answers that
// the cache may give again, and leaves the caller no more of them than a hit would have.
func watch(c *call, keys []*key) {
	if c.env.Watcher == nil || c.direct {
		return
	}
	for _, k := range those(keys, func(k *key) bool { return k.stage == loaded }) {
		if !k.hit() && k.entry != nil {
			memo := &Memo{c.Method, k.identity, c.loader, k.route == audited}
			memo.args = c.ownCopy(k.args)
			c.env.Watcher.Remember(c.ctx, memo)
		}
		if k.absent() {
			if k.route == audited || c.storesAbsences() {
				k.stage, k.entry = cached, rejection
			}
		} else if payload, err := c.typed.Encode(nil, k.row, c.env.MaxValueBytes); err == nil {
			if row, _, err := c.typed.Decode(string(payload), true); err == nil {
				k.row = row
			}
		}
	}
}

// ID is the same for all the memos of a key.
func (m *Memo) ID() string { return m.prefix + m.text }

// Of returns the read's repository.
func (m *Method) Of() *Repository { return m.repo }

// GoesWith reports whether a write that drops the other read whole drops this one too.
func (m *Method) GoesWith(other *Method) bool { return m.class == other.class }

// Entry returns what a read of the key would now find in memory, or nil.
func (m *Memo) Entry() *local.Entry {
	now, absent := clock.Now(), make([]bool, 1)
	if e := m.env.Tier.Get(m.hash, m.text, now); e != nil && now < e.Expires {
		return e
	}
	bloom := m.Bloom()
	if m.rejected && bloom.Rejecting() && bloom.Absent([]filter.Item{m.item}, absent) == nil && absent[0] {
		return rejection
	}
	return nil
}

// Forget removes the key's entry.
func (m *Memo) Forget() { m.env.Tier.Remove(m.hash) }

// AskTenant calls the read's tenant functions.
func (m *Memo) AskTenant(ctx context.Context) {
	if m.Tenant != nil {
		m.Tenant.Append(ctx, new(wire.Key))
	}
}

// Fits reports whether the context and the arguments, which their owner may have changed, still make the key.
func (m *Memo) Fits(ctx context.Context) bool {
	k := m.StartKey(ctx)
	defer k.free()
	return k.rebuild(m.typed.Key, m.args) && k.usable() && string(shorten(k.Bytes())) == m.text
}

// Compare loads the key, uncounted, and returns the first field in which a hit on the entry would differ, or "".
func (m *Memo) Compare(ctx context.Context, e *local.Entry) (field string, err error) {
	operation := &intent.Operation{Kind: intent.Load, Owner: m.Method}
	defer operation.End()
	ctx = operation.Enter(intent.With(ctx, func(i *intent.Intent) { *i = intent.Intent{Fresh: true} }))
	k := &key{identity: m.identity}
	err = Guard(func() error {
		_, err := m.origin.query(ctx, m.loader, []*key{k})
		switch {
		case err != nil || hasEnded(ctx):
		case e.Kind == local.Pointer:
			field, err = m.via.difference(ctx, k, e)
		default:
			field = m.codec.difference(k, e)
		}
		return err
	})
	return field, err
}

// difference is that of a pointer. One whose row has changed is never followed, and so does no harm.
func (v *Via) difference(ctx context.Context, k *key, e *local.Entry) (field string, err error) {
	if !k.absent() {
		if payload, err := v.encode(nil, k); err != nil || string(payload) == e.Payload {
			return "", err
		}
	}
	args, err := v.arguments(e, k.args)
	if err != nil {
		return "", err
	}
	row := &key{identity: identity{args: args}}
	if _, err := v.Target.origin.query(ctx, nil, []*key{row}); err != nil || !v.leadsTo(e, row) {
		return "", err
	}
	if k.absent() {
		return wholeResult, nil
	}
	return wholeResult + diff.Path(row.row, k.row), nil
}
