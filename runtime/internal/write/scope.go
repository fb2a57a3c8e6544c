package write

import (
	"context"
	"errors"
	"fmt"
	"reflect"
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

// sighting is one sign of a transaction: a view, a test of the context, or a handle in an argument.
type sighting struct {
	view   *transaction
	test   func(context.Context) bool
	handle handle
}

// Inside reports whether reads must go straight to the origin.
func (s Scope) Inside() bool { return len(s.sightings) > 0 }

func (s Scope) with(seen sighting) Scope {
	s.sightings = append(slices.Clip(s.sightings), seen)
	return s
}

// Given adds a transaction if inside is true. tx is the argument that is that transaction, if there is one.
func (s Scope) Given(inside bool, tx ...any) Scope {
	if !inside {
		return s
	} else if len(tx) == 0 {
		return s.with(sighting{})
	}
	return s.On(tx[0], reflect.TypeOf(tx[0]))
}

// On adds the transactions that a connection is or wraps. A value of a declared type is one too.
func (s Scope) On(connection any, declared ...reflect.Type) Scope {
	search := search{declared: declared}
	for _, h := range search.appendHandles(nil, reflect.ValueOf(connection), 0, false) {
		s = s.with(sighting{handle: h})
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
		return s.with(sighting{test: safely})
	}
	return s
}

// Begin returns the scope of a transaction that a method of repo begins, inside this scope's and the context's.
func (s Scope) Begin(ctx context.Context, repo *read.Repository) Scope {
	around, t := s.around(ctx, repo), newTransaction(ctx, repo)
	t.unseen, t.outer = around.unseen, slices.Clip(around.open)
	if repo.Watcher != nil && len(around.open) == 0 && !around.inside {
		t.watch(repo.Watcher)
	}
	return Scope{[]sighting{{view: t}}, append(t.outer, t)}
}

func (s Scope) own() *transaction { return s.begun[len(s.begun)-1] }

// Context returns a context that is inside the transaction that Begin made.
func (s Scope) Context(ctx context.Context) context.Context { return s.own().enter(ctx) }

// Hands lets every wrapper find the transaction that Begin made by the handles in held.
func (s Scope) Hands(held Scope) {
	for _, seen := range held.sightings {
		s.own().link(seen.handle)
	}
}

// Returns is Hands for a method that returns its transaction.
func (s Scope) Returns(held Scope) {
	s.own().returned = true
	s.Hands(held)
}

// End ends the transaction that Begin made.
func (s Scope) End() { s.own().end() }

// Ends follows a method of repo that may have ended the transaction that it is given, or else its context's.
// A rollback after the end does nothing, but each commit invalidates: an earlier one may have been a savepoint's.
func (s Scope) Ends(ctx context.Context, repo *read.Repository, commits bool) {
	var given []*transaction
	for _, seen := range s.sightings {
		given = append(given, seen.transactions()...)
	}
	for _, t := range slices.Backward(transactionsIn(intent.Of(ctx).Within)) {
		if given == nil && t.repo == repo {
			given = append(given, t)
		}
	}
	for _, t := range given {
		if t.returned && (commits || t.operation.Open()) {
			t.end()
		}
	}
}

// transactions returns those that a view or a handle comes from. A savepoint has the handle of its transaction.
func (s sighting) transactions() []*transaction {
	if s.view != nil {
		return []*transaction{s.view}
	}
	return transactionsIn(intent.Registered(weakly(s.handle)))
}

func transactionsIn(operations []*intent.Operation) (list []*transaction) {
	for _, o := range operations {
		if t, ok := o.Owner.(*transaction); ok {
			list = append(list, t)
		}
	}
	return list
}

// surroundings are the transactions around one call.
type surroundings struct {
	open []*transaction
	// inside says that the call is part of one. Otherwise it may be on another database, and commit at once.
	inside bool
	unseen bool // it is part of one that will end out of sight
}

func (s Scope) around(ctx context.Context, repo *read.Repository) (a surroundings) {
	a.inside = s.Inside()
	for _, t := range transactionsIn(intent.Of(ctx).Within) {
		if t.operation.Open() {
			a.note(t)
			a.unseen = a.unseen || t.unseen
		}
	}
	a.note(s.begun...)
	enclosing := slices.Clip(a.open)
	for _, seen := range s.sightings {
		own, near := seen.transactions(), surroundings{open: enclosing}
		for _, t := range own {
			near.note(append(t.outer, t)...)
		}
		ends := func(t *transaction) bool { return t.ends(seen, own, repo) }
		a.unseen = a.unseen || !slices.ContainsFunc(near.open, ends)
		a.note(near.open...)
	}
	return a
}

// note adds the transactions that may yet commit.
func (a *surroundings) note(transactions ...*transaction) {
	for _, t := range transactions {
		if (t.operation.Open() || t.returned) && !slices.Contains(a.open, t) {
			a.open = append(a.open, t)
		}
	}
}

// adopt has each open transaction invalidate the items when it ends. It reports whether all were still open.
func (a surroundings) adopt(f *fleet.Fleet, items []fleet.Item, named *naming) (all bool) {
	all = true
	for _, t := range a.open {
		all = t.adopt(f, items, named) && all
	}
	return all
}
