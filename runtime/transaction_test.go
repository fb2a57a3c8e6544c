package runtime_test

import (
	"context"
	"errors"
	"testing"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

func nothing(context.Context) error { return nil }

func TestACallbackCoversOnlyItsOwnTransaction(t *testing.T) {
	type ordersKey struct{}
	type stockKey struct{}
	holds := func(key any) func(context.Context) bool {
		return func(ctx context.Context) bool { return ctx.Value(key) != nil }
	}
	orders, stock := start(t, newTable(), setup{}), start(t, newTable(), setup{})
	handed, foreign := new(int), new(int)

	// The stock's own transaction was in the context before the callback began.
	before := context.WithValue(t.Context(), stockKey{}, true)
	tx := orders.repo.Begin(before, wrap.Scope{})
	defer tx.End()
	tx.Hands(wrap.Scope{}.Given(true, handed))
	ctx := tx.Context(context.WithValue(before, ordersKey{}, true))
	marked, end := runtime.Transaction(ctx)
	defer end()

	for name, c := range map[string]struct {
		in      *instance
		ctx     context.Context
		scope   wrap.Scope
		covered bool
	}{
		"its view":                         {orders, t.Context(), tx, true},
		"its own repository's argument":    {orders, ctx, wrap.Scope{}.Given(true, foreign), true},
		"the argument that it handed out":  {stock, ctx, wrap.Scope{}.Given(true, handed), true},
		"the one that it put in a context": {stock, ctx, wrap.Scope{}.In(ctx, holds(ordersKey{})), true},
		"another database's argument":      {stock, ctx, wrap.Scope{}.Given(true, foreign), false},
		"an argument of any type":          {stock, ctx, wrap.Scope{}.Given(true, []int{1}), false},
		"one from before it began":         {stock, ctx, wrap.Scope{}.In(ctx, holds(stockKey{})), false},
		"a view of one begun elsewhere":    {orders, ctx, wrap.Scope{}.Given(true), false},
		"any, if the user marks it": {
			stock, marked, wrap.Scope{}.Given(true, foreign).In(marked, holds(stockKey{})), true,
		},
	} {
		equal(t, "refused a write in "+name,
			errors.Is(c.in.save.Do(c.ctx, c.scope, nothing, naming(1)), runtime.ErrOpenTransaction), !c.covered)
		err := c.in.repo.Invalidate(c.ctx, c.scope, c.in.byID.Reader, new(int64(1)))
		equal(t, "refused Invalidate in "+name, errors.Is(err, runtime.ErrOpenTransaction), !c.covered)
		refused(t, wrap.Warm(c.ctx, c.scope, c.in.byID.Reader, runtime.Warm[int64]{Keys: []int64{1}}),
			"store nothing in a transaction")
	}
}

func TestAWriteToAnotherDatabaseDoesNotWaitForTheTransaction(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("old")
		a, b := join(db, setup{}), join(db, setup{})
		ctx, end := runtime.Transaction(t.Context())
		defer end()
		must(t, a.save.Do(ctx, wrap.Scope{}, func(context.Context) error {
			b.trusting("old")
			db.set(1, "new")
			return nil
		}, naming(1)))
		b.expect(1, "new")
	})
}

func TestKeysAreReadAgainAtTheEndOfATransaction(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable(), setup{bloom: &wrap.Filter{}}
		a, b := join(db, s).ready(), join(db, s).ready()
		b.expect(7, "")
		var id int64
		tx := a.repo.Begin(t.Context(), wrap.Scope{})
		must(t, a.save.Do(t.Context(), tx, nothing, func(k *wrap.Keys) error { return naming(id)(k) }))
		id = 7
		db.set(id, "committed")
		tx.End()
		b.expect(7, "committed")
	})
}

func TestAHookAtTheCommitSeesTheWriteWhoseContextItKept(t *testing.T) {
	db := newTable("old")
	in := start(t, db, setup{})
	var kept context.Context
	tx := in.repo.Begin(t.Context(), wrap.Scope{})
	defer tx.End()
	must(t, in.save.Do(t.Context(), tx, func(ctx context.Context) error { kept = ctx; return nil }, naming(1)))
	in.expect(1, "old")
	db.set(1, "committed")
	equal(t, "the hook's read", in.name(kept, 1), "committed")
}
