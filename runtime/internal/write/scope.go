package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// ErrOpenTransaction is the error of a write inside a transaction whose end the cache cannot see.
var ErrOpenTransaction = errors.New("cachewright: write in a transaction whose end the cache cannot see")

func refuseUnseen(what string) error {
	return fmt.Errorf("%w: %s. Add these two lines before the transaction begins, and pass it that ctx:\n"+
		"\tctx, end := runtime.Transaction(ctx)\n\tdefer end()", ErrOpenTransaction, what)
}

// Scope lists the transactions that a call, or a view of a wrapper, is seen to be in. The zero Scope is outside any.
type Scope struct {
	sightings []sighting
	// begun holds the transactions that were open when a view's began, and last that one.
	begun []*transaction
}

// sighting is one sign of a transaction: a view that a callback got, a test of the context, or else arguments.
type sighting struct {
	view *transaction
	test func(context.Context) bool
	held []any
}

// Inside reports whether reads must go straight to the origin.
func (s Scope) Inside() bool { return len(s.sightings) > 0 }

// Given adds a transaction that the arguments hold, if inside is true.
func (s Scope) Given(inside bool, held ...any) Scope {
	if inside {
		s.sightings = append(slices.Clip(s.sightings), sighting{held: append([]any(nil), held...)})
	}
	return s
}

// In adds the transaction that the test finds in the context, if it does.
func (s Scope) In(ctx context.Context, test func(context.Context) bool) Scope {
	if test(ctx) {
		// Another wrapper's context may be of a kind that the test cannot read.
		safely := func(ctx context.Context) (found bool) {
			_ = read.Guard(func() error { found = test(ctx); return nil })
			return found
		}
		s.sightings = append(slices.Clip(s.sightings), sighting{test: safely})
	}
	return s
}

// Begin returns the scope of a callback's transaction, inside this scope's and the context's.
func (s Scope) Begin(ctx context.Context, repo *read.Repository) Scope {
	around, t := s.around(ctx, repo), newTransaction(ctx, repo)
	t.unseen = around.unseen
	if repo.Watcher != nil && len(around.open) == 0 && !around.inside {
		t.watch(repo.Watcher)
	}
	return Scope{[]sighting{{view: t}}, append(around.open, t)}
}

func (s Scope) own() *transaction { return s.begun[len(s.begun)-1] }

// Context returns a context that is inside the transaction that Begin made.
func (s Scope) Context(ctx context.Context) context.Context { return s.own().enter(ctx) }

// Hands notes the transactions that the callback is given.
func (s Scope) Hands(transactions ...any) {
	t := s.own()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.handed = append(t.handed, transactions...)
}

// End ends the transaction that Begin made.
func (s Scope) End() { s.own().end() }

// surroundings are the transactions around one call.
type surroundings struct {
	open []*transaction
	// inside says that the call is part of one. Otherwise it may be on another database, and commit at once.
	inside bool
	unseen bool // it is part of one that will end out of sight
}

func (s Scope) around(ctx context.Context, repo *read.Repository) (a surroundings) {
	a.inside = s.Inside()
	note := func(t *transaction) {
		if t.operation.Open() && !slices.Contains(a.open, t) {
			a.open = append(a.open, t)
		}
	}
	for _, t := range s.begun {
		note(t)
	}
	for _, o := range intent.Of(ctx).Within {
		if t, ok := o.Owner.(*transaction); ok {
			note(t)
			a.unseen = a.unseen || t.unseen && o.Open()
		}
	}
	for _, seen := range s.sightings {
		a.unseen = a.unseen || !slices.ContainsFunc(a.open, func(t *transaction) bool { return t.ends(seen, repo) })
	}
	return a
}

// adopt has each open transaction invalidate the items when it ends. It reports whether all were still open.
func (a surroundings) adopt(f *fleet.Fleet, items []fleet.Item, named *naming) (all bool) {
	all = true
	for _, t := range a.open {
		all = t.adopt(f, items, named) && all
	}
	return all
}
