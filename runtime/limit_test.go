package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

var overloaded = "error: " + runtime.ErrOverloaded.Error()

// occupy holds so many loads at the origin until release is called.
func (in *instance) occupy(loads int64) (release func()) {
	held, before := newGate(in.t), in.db.loads.Load()
	var entered, callers sync.WaitGroup
	entered.Add(int(loads))
	in.db.onLoad.set(func(context.Context) error { entered.Done(); <-held.opened; return nil })
	for _, id := range span(1000+before, loads) {
		callers.Go(func() { in.expect(id, "") })
	}
	entered.Wait()
	in.db.onLoad.Store(nil)
	return func() { held.open(); callers.Wait() }
}

func TestTheLimiterShedsLoadsOnly(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		in := join(newTable("a", "b"), setup{Options: runtime.Options{Limit: runtime.Limit{Concurrency: 2, Queue: -1}}})
		in.expect(1, "a")
		release := in.occupy(2)
		in.expect(2, overloaded)
		equal(t, "a batch", in.names(1, 2), overloaded)
		equal(t, "a fresh read", in.name(runtime.Fresh(t.Context()), 1), overloaded)
		in.expect(1, "a")
		in.put(3, "c")
		inside, end := runtime.Transaction(t.Context())
		equal(t, "a read in a transaction", in.name(inside, 3), "c")
		end()
		release()
		in.expect(2, "b")
		equal(t, "shed calls", in.stats("ByID").Shed, 2)
	})
}

func TestTheLimitersQueue(t *testing.T) {
	limit := runtime.Limit{Concurrency: 1, Queue: 1, Wait: time.Hour}
	in := start(t, newTable("a", "b"), setup{Options: runtime.Options{Limit: limit}})
	release := in.occupy(1)
	results := make(chan string)
	for id := range int64(2) {
		go func() { results <- in.name(t.Context(), id+1) }()
	}
	equal(t, "the call that found the queue full", <-results, overloaded)
	release()
	equal(t, "the queued call has a row", len(<-results), 1)
}

func TestTheLimitersRate(t *testing.T) {
	in := start(t, newTable("a", "b"), setup{Options: runtime.Options{Limit: runtime.Limit{Rate: 0.001}}})
	in.expect(1, "a")
	in.expect(2, overloaded)
}

func TestRepositoriesShareALimiter(t *testing.T) {
	shared := runtime.WithLimiter(runtime.NewLimiter(runtime.Limit{Concurrency: 1, Queue: -1}))
	a, b := start(t, newTable(), setup{option: shared}), start(t, newTable("a"), setup{option: shared})
	release := a.occupy(1)
	b.expect(1, overloaded)
	release()
	b.expect(1, "a")
}

func optional(p *wrap.Policy) { p.Optional = true }

func TestAnOptionalReadIsShedFirst(t *testing.T) {
	limit := runtime.Limit{Concurrency: 4}
	in := start(t, newTable("a"), setup{policy: optional, Options: runtime.Options{Limit: limit}})
	defer in.occupy(3)()
	in.expect(1, overloaded)
	_, err := wrap.Get[int64](t.Context(), in.count, struct{}{})
	must(t, err)
}

func TestAFloodStoresFewAbsences(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable("a")
	in := onNode(t, server.Addr)(db, setup{Options: runtime.Options{AbsenceRate: 0.01}})
	in.names(span(1000, 2000)...)
	equal(t, "entries", len(server.Client().Keys(t.Context(), "test:Rows:*").Val()), 1)
}

func TestAbsencesEvictNoRow(t *testing.T) {
	db := tableOf(1000)
	in := start(t, db, setup{Options: runtime.Options{LocalBytes: 1 << 20, AbsenceRate: 1e9}})
	in.names(span(0, 1000)...)
	for range 3 {
		in.names(span(1000, 20_000)...)
	}
	loads := db.loads.Load()
	equal(t, "rows", strings.Count(in.names(span(0, 1000)...), "x"), 1000)
	equal(t, "loads", db.loads.Load(), loads)
	eventually(t, "the tier is within its bound", func() bool { return in.cache.Stats().LocalBytes <= 1<<20 })
}

func TestThrottle(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := tableOf(100)
		throttle := runtime.Throttle{AbsentShare: 0.5, Reads: 20, Penalty: time.Hour}
		in := join(db, setup{Options: runtime.Options{Throttle: throttle}})
		prober, shopper := runtime.Caller(t.Context(), "prober"), runtime.Caller(t.Context(), "shopper")
		for id := range int64(20) {
			equal(t, "the prober's read", in.name(prober, 1000+id), "")
			equal(t, "the shopper's read", in.name(shopper, id), "x")
		}
		for i := range 200_000 {
			in.name(runtime.Caller(t.Context(), fmt.Sprint(i)), 1000)
		}
		_, err := wrap.Get[*row](prober, in.byID, 50)
		equal(t, "the prober gets no load", errors.Is(err, runtime.ErrOverloaded), true)
		equal(t, "the shopper's load", in.name(shopper, 50), "x")
		equal(t, "the prober's hit", in.name(prober, 50), "x")
	})
}
