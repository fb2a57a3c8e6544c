package write_test

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	goruntime "runtime"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// A counter wraps one row, as generated code would.
type counter struct {
	*testing.T
	committed *atomic.Int64
	repo      *wrap.Repository
	get       *wrap.Read[int64]
	set       *wrap.Write
}

func newCounter(t *testing.T, cache *runtime.Cache, committed *atomic.Int64) *counter {
	c := &counter{T: t, committed: committed, repo: wrap.NewRepository("Counter", "1", nil)}
	c.get = wrap.NewRead(c.repo, wrap.ReadSpec[int64]{
		Policy: wrap.Policy{Name: "Get", TTL: time.Hour},
		Codec: wire.Erase(&wire.Codec[int64]{
			Fingerprint: "6e53b9a84894937c",
			Encode:      wire.PutInt[int64],
			Decode:      func(d *wire.Decoder) (v int64) { wire.Int(d, &v); return v },
		}),
		Key:  (*wire.Key).Int,
		Load: func(context.Context, int64) (any, error) { return committed.Load(), nil },
	})
	c.set = wrap.NewWrite(c.repo, wrap.WriteSpec{Name: "Set"})
	check.OK(t, c.repo.Open(cache))
	return c
}

// twoCounters returns two instances of one wrapper, on one Redis.
func twoCounters(t *testing.T) (a, b *counter) {
	first, second := check.Fleet(t)
	row := new(atomic.Int64)
	return newCounter(t, first, row), newCounter(t, second, row)
}

func (c *counter) read() int64 {
	c.Helper()
	n, err := wrap.Get[int64](c.Context(), c.get, 1)
	check.OK(c, err)
	return n
}

func (c *counter) write(ctx context.Context, scope wrap.Scope) error {
	return c.set.Do(ctx, scope, func(context.Context) error { return nil })
}

// open is a method that returns its transaction.
func (c *counter) open() *sql.Tx {
	tx := new(sql.Tx)
	c.repo.Begin(c.Context(), wrap.Scope{}).Returns(wrap.On(tx))
	return tx
}

// sees has the old row cached, commits a new one, and expects that after end.
func (c *counter) sees(end func()) {
	c.Helper()
	c.read()
	want := c.committed.Add(1)
	end()
	if got := c.read(); got != want {
		c.Errorf("after the commit the row is %d, want %d", got, want)
	}
}

func TestEachCommitOfAReturnedTransactionInvalidates(t *testing.T) {
	a, b := twoCounters(t)
	tx := a.open()
	commit := func() { a.repo.Ends(t.Context(), wrap.On(tx), true) }
	check.OK(t, a.write(t.Context(), wrap.On(tx)))
	b.sees(commit)
	b.sees(commit) // the first was a savepoint's

	tx = a.open()
	commit()
	check.OK(t, a.write(t.Context(), wrap.On(tx)))
	b.sees(commit)
}

func TestARollbackAfterTheCommitCostsNothing(t *testing.T) {
	cache, _ := check.Fleet(t)
	c := newCounter(t, cache, new(atomic.Int64))
	tx := c.open()
	check.OK(t, c.write(t.Context(), wrap.On(tx)))
	c.repo.Ends(t.Context(), wrap.On(tx), true)
	c.read()
	loads := check.Loads(cache)
	c.repo.Ends(t.Context(), wrap.On(tx), false)
	if c.read(); check.Loads(cache) != loads {
		t.Error("the rollback dropped the entry")
	}
}

func TestAHandleIsFollowedInEveryCacheUntilItsCallbackEnds(t *testing.T) {
	a, b := twoCounters(t)
	tx, scope := new(sql.Tx), a.repo.Begin(t.Context(), wrap.Scope{})
	scope.Hands(wrap.On(tx))
	check.OK(t, b.write(context.Background(), wrap.On(tx)))
	for name, other := range map[string]wrap.Scope{"alone": {}, "beside it": wrap.On(tx)} {
		if err := a.write(t.Context(), other.On(new(sql.Tx))); !errors.Is(err, runtime.ErrOpenTransaction) {
			t.Errorf("a write in another transaction %s: %v", name, err)
		}
	}
	a.sees(scope.End)
	if err := b.write(t.Context(), wrap.On(tx)); !errors.Is(err, runtime.ErrOpenTransaction) {
		t.Errorf("a write after the end: %v", err)
	}
}

func TestAnInnerTransactionsWritesAreTheOuterOnesToo(t *testing.T) {
	a, b := twoCounters(t)
	outer, tx := a.repo.Begin(t.Context(), wrap.Scope{}), new(sql.Tx)
	inner := a.repo.Begin(t.Context(), outer)
	inner.Hands(wrap.On(tx))
	check.OK(t, a.write(t.Context(), wrap.On(tx)))
	inner.End()
	b.sees(outer.End)
}

func TestACommitEndsItsOwnRepositorysTransactionInAContext(t *testing.T) {
	a, b := twoCounters(t)
	ctx := t.Context()
	for _, c := range []*counter{a, b} {
		scope := c.repo.Begin(ctx, wrap.Scope{})
		ctx = scope.Context(ctx)
		scope.Returns(wrap.Scope{})
	}
	inside := wrap.Scope{}.In(ctx, func(context.Context) bool { return true })
	check.OK(t, a.write(ctx, inside))
	b.sees(func() { a.repo.Ends(ctx, inside, true) })
	check.OK(t, b.write(ctx, inside))
	a.sees(func() { b.repo.Ends(ctx, inside, true) })
}

type lines chan string

func (l lines) Write(line []byte) (int, error) { l <- string(line); return len(line), nil }

func TestATransactionThatEndsOutOfSightIsReportedAndForgotten(t *testing.T) {
	logged := make(lines, 10)
	logger := slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelWarn}))
	cache, err := runtime.New(runtime.Options{Logger: logger, Settle: time.Hour})
	check.OK(t, err)
	defer cache.Close()
	c := newCounter(t, cache, new(atomic.Int64))

	// Only the second is never ended, and has written.
	var handles []weak.Pointer[sql.Tx]
	for i := range 3 {
		tx := c.open()
		handles = append(handles, weak.Make(tx))
		if i < 2 {
			check.OK(t, c.write(t.Context(), wrap.On(tx)))
		}
		if i == 0 {
			c.repo.Ends(t.Context(), wrap.On(tx), true)
		}
		if i == 1 {
			c.read()
			c.committed.Add(1)
			goruntime.KeepAlive(tx)
		}
	}
	for deadline := time.Now().Add(10 * time.Second); c.read() != 1; goruntime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the old row is still served")
		}
	}
	<-logged
	goruntime.GC()
	for i, handle := range handles {
		if handle.Value() != nil {
			t.Errorf("transaction %d is kept", i)
		}
	}
	if len(logged) > 0 {
		t.Errorf("a second warning: %s", <-logged)
	}
}
