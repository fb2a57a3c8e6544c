package runtime

import (
	"context"
	"sync"
	"sync/atomic"
)

// Scope says which transaction a generated wrapper, or a view of it, runs in.
// The zero Scope is outside any.
type Scope struct {
	tx     *transaction // one whose end the cache will see
	inside bool
}

// Inside reports whether reads must go straight to the origin.
func (s Scope) Inside() bool { return s.inside }

// Or adds a transaction that is known to be open, but whose end cannot be seen.
func (s Scope) Or(inside bool) Scope { return Scope{s.tx, s.inside || inside} }

// Begin returns the scope of a new transaction, nested in s's and the context's.
func (s Scope) Begin(ctx context.Context) Scope {
	outer := s.around(ctx)
	if s.inside && !outer.open() {
		return Scope{nil, true} // its end is not the commit, which stays out of sight
	}
	return Scope{&transaction{outer: outer}, true}
}

// Context returns a context that carries the transaction that Begin made.
func (s Scope) Context(ctx context.Context) context.Context {
	if s.tx == nil {
		return ctx
	}
	return withIntent(ctx, func(i *intent) { i.tx = s.tx })
}

// End ends the transaction that Begin made.
func (s Scope) End() {
	t := s.tx
	if t == nil {
		return
	}
	t.mu.Lock()
	writes := t.writes
	t.writes = nil
	t.ended.Store(true)
	t.mu.Unlock()
	for _, p := range writes {
		t.outer.adopt(p.cache, p.snapshot())
		p.finish()
	}
}

func (s Scope) around(ctx context.Context) surrounding { return surrounding{s.tx, intentOf(ctx).tx} }

// surrounding holds the transactions of a view and of a context. Either may be nil.
type surrounding [2]*transaction

func (s surrounding) open() bool { return s[0].open() || s[1].open() }

// adopt hands items to the nearest open transactions, and reports whether there was one.
func (s surrounding) adopt(c *Cache, items []item) bool {
	first := s[0].adopt(c, items)
	return s[1] != s[0] && s[1].adopt(c, items) || first
}

// transaction collects what its writes touched, for each cache.
type transaction struct {
	outer surrounding
	ended atomic.Bool

	mu     sync.Mutex
	writes map[*Cache]*pending
}

func (t *transaction) open() bool { return t != nil && (!t.ended.Load() || t.outer.open()) }

func (t *transaction) adopt(c *Cache, items []item) bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended.Load() {
		return t.outer.adopt(c, items)
	}
	if t.writes == nil {
		t.writes = map[*Cache]*pending{}
	}
	if t.writes[c] == nil {
		t.writes[c] = c.newPending(nil)
	}
	t.writes[c].add(items)
	return true
}
