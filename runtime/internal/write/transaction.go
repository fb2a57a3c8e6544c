package write

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// transaction collects what its writes touched, to invalidate that again when it ends.
type transaction struct {
	operation intent.Operation
	// repo has the method whose callback this is. It is nil for one that the user marks, which stands for any database's.
	repo   *read.Repository
	before context.Context
	// unseen is set if the callback only joined a transaction that commits later, out of sight.
	unseen bool

	mu       sync.Mutex
	inside   context.Context // the latest that the transaction has entered
	handed   []any           // the transactions that the callback was given
	writes   map[*fleet.Fleet]*pending
	named    []*naming
	watchers []read.Watcher
}

// Mark begins a transaction that the user ends.
func Mark(ctx context.Context) (_ context.Context, end func()) {
	t := newTransaction(ctx, nil)
	return t.enter(ctx), t.end
}

func newTransaction(ctx context.Context, repo *read.Repository) *transaction {
	t := &transaction{repo: repo, before: ctx}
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
	if !t.operation.Open() {
		return false
	}
	if t.writes == nil {
		t.writes = map[*fleet.Fleet]*pending{}
	}
	if t.writes[f] == nil {
		t.writes[f] = newPending(f, nil)
	}
	if t.writes[f].add(items); named != nil && len(named.lists) > 0 {
		t.named = append(t.named, named)
	}
	return true
}

func (t *transaction) end() {
	defer t.tellWatchers()
	// Reads with its context stay direct until the invalidation is over.
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.operation.End()
	for _, named := range t.named {
		t.writes[named.repo.Fleet].add(named.after()) // an ID may have been assigned at the commit
	}
	for _, open := range t.writes {
		open.finish()
	}
	t.writes, t.named = nil, nil
}

// ends reports whether this transaction's end is also that of one which a call of repo has seen.
func (t *transaction) ends(seen sighting, repo *read.Repository) bool {
	t.mu.Lock()
	inside, handed := t.inside, t.handed
	t.mu.Unlock()
	switch {
	case t.unseen:
		return false
	case t.repo == nil:
		return true
	case seen.view != nil:
		return seen.view == t
	case seen.test == nil:
		return len(seen.held) > 0 && t.repo == repo || slices.ContainsFunc(seen.held, func(tx any) bool {
			return tx != nil && reflect.ValueOf(tx).Comparable() && slices.Contains(handed, tx)
		})
	}
	// A framework's context is changed in place, so it cannot say what it held before.
	return t.repo == repo || inside != nil && seen.test(inside) && (intent.Carried(t.before) != nil || !seen.test(t.before))
}
