package write

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// transaction collects what its writes touched, to invalidate that again when it ends.
type transaction struct {
	operation intent.Operation
	// repo has the method that began it. It is nil for one that the user marks, which stands for any database's.
	repo   *read.Repository
	before context.Context
	outer  []*transaction
	// unseen is set if it only joined a transaction that commits later, out of sight.
	unseen bool
	// returned is set if it outlives its method. A later call then ends it, and may yet be followed by the true commit.
	returned bool

	mu       sync.Mutex
	inside   context.Context // the latest that the transaction has entered
	writes   []adopted
	pending  map[*fleet.Fleet]*pending
	watchers []read.Watcher
}

type adopted struct {
	fleet *fleet.Fleet
	items []fleet.Item
	named *naming // nil once its keys are final
}

// Mark begins a transaction that the user ends.
func Mark(ctx context.Context) (_ context.Context, end func()) {
	t := newTransaction(ctx, nil)
	return t.enter(ctx), t.end
}

func newTransaction(ctx context.Context, repo *read.Repository) *transaction {
	t := &transaction{repo: repo, before: ctx, pending: map[*fleet.Fleet]*pending{}}
	t.operation.Kind, t.operation.Owner = intent.Transaction, t
	return t
}

func (t *transaction) enter(ctx context.Context) context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inside = t.operation.Enter(ctx)
	return t.inside
}

// adopt reports false if the transaction has ended.
func (t *transaction) adopt(f *fleet.Fleet, items []fleet.Item, named *naming) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.operation.Open() {
		t.writes = append(t.writes, adopted{f, items, named})
		t.add(f, items)
	} else if t.returned {
		t.writes = append(t.writes, adopted{f, items, nil})
	}
	return t.operation.Open()
}

func (t *transaction) add(f *fleet.Fleet, items []fleet.Item) {
	if t.pending[f] == nil {
		t.pending[f] = newPending(f, nil)
	}
	t.pending[f].add(items)
}

func (t *transaction) end() {
	defer t.tellWatchers()
	// Reads with its context stay direct until the invalidation is over.
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.operation.End()
	for i, w := range t.writes {
		if w.named != nil { // an ID may have been assigned at the commit
			t.writes[i] = adopted{w.fleet, slices.Concat(w.items, w.named.after()), nil}
		}
		t.add(w.fleet, t.writes[i].items)
	}
	for _, open := range t.pending {
		open.finish()
	}
	clear(t.pending)
	if !t.returned {
		t.writes = nil
	}
}

// link has the transaction found by a handle: until it ends, or if it is returned, until the handle is collected.
// That is also the only sign of a tx.Rollback or a tx.Commit that goes around the store.
func (t *transaction) link(h handle) {
	link := &t.operation
	if address, ok := h.(*byte); ok && t.returned {
		if intent.Registered(weakly(h)) != nil {
			return // it is a savepoint, whose writes its transaction takes
		}
		link = &intent.Operation{Owner: t}
		runtime.AddCleanup(address, t.abandon, link)
	}
	link.Register(weakly(h))
}

func (t *transaction) abandon(link *intent.Operation) {
	link.End()
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pending) == 0 {
		return
	}
	go t.end()
	if !slices.ContainsFunc(t.outer, func(outer *transaction) bool { return outer.repo == nil }) {
		t.repo.Logger.Warn("cachewright: a transaction that wrote was not ended through the store that began it; "+
			"if it was committed, reads may have been stale for as long as Settle", "repository", t.repo.Name)
	}
}

// ends reports whether this transaction's end is also that of one which a call of repo has seen, and has found in own.
func (t *transaction) ends(seen sighting, own []*transaction, repo *read.Repository) bool {
	t.mu.Lock()
	inside := t.inside
	t.mu.Unlock()
	switch {
	case t.unseen:
		return false
	case t.repo == nil || slices.Contains(own, t):
		return true
	case own != nil || t.returned && inside == nil:
		return false
	case seen.test == nil:
		return seen.handle != nil && t.repo == repo // the caller may have taken the handle out of the context
	}
	// A framework's context is changed in place, so it cannot say what it held before.
	wasBefore := func() bool { return intent.Carried(t.before) == nil && seen.test(t.before) }
	return t.repo == repo || inside != nil && seen.test(inside) && !wasBefore()
}
