package runtime_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// Only an answer is stored, and a read that is not cached says why.

func TestWhatALoadReturnsAfterItsContextEndsIsNeitherKeptNorShared(t *testing.T) {
	for name, read := range map[string]func(context.Context, *instance){
		"an absence": func(ctx context.Context, in *instance) { in.name(ctx, 1) },
		"part of a batch": func(ctx context.Context, in *instance) {
			_ = wrap.GetMany(ctx, in.byIDs, []int64{1, 2}, func(int64, *row) {})
		},
		"a short list": func(ctx context.Context, in *instance) { _, _ = wrap.Get[int64](ctx, in.count, struct{}{}) },
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db := newTable()
				a, b := join(db, setup{}), join(db, setup{})
				ctx, cancel := context.WithCancel(t.Context())
				var follower func() string
				db.onLoad.set(func(context.Context) error {
					db.onLoad.Store(nil)
					db.set(1, "missed by a query that was cut short")
					follower = async(t, func() string { return a.name(t.Context(), 1) })
					cancel()
					return nil
				})
				read(ctx, a)
				equal(t, "another caller's read", follower(), db.rows[1])
				for _, in := range []*instance{a, b} {
					in.expect(1, db.rows[1])
					count, err := wrap.Get[int64](t.Context(), in.count, struct{}{})
					must(t, err)
					equal(t, "the count", count, 1)
				}
			})
		})
	}
}

func TestABatchCachesNoAbsenceThatAnotherSpellingMayExplain(t *testing.T) {
	cache, repo := newCache(t, runtime.Options{}), wrap.NewRepository("Names", "", nil)
	get := wrap.NewRead(repo, byText("Get", func(name string) (*row, error) {
		return &row{1, strings.TrimSpace(name)}, nil
	}))
	batch := wrap.NewBatch(get, "Many", func(_ context.Context, _ []string, found func(string, *row)) error {
		found("eve", &row{1, "eve"})
		return nil
	})
	must(t, repo.Open(cache))
	must(t, wrap.GetMany(t.Context(), batch, []string{"eve ", "eve"}, func(string, *row) {}))
	_, err := wrap.Get[*row](t.Context(), get, "eve ")
	must(t, err)
}

func TestAnOriginThatWritesIntoAnArgumentIsNotCached(t *testing.T) {
	type query struct{ page, total int64 }
	page, total := func(k *wire.Key, q *query) { k.Int(q.page) }, func(k *wire.Key, q *query) { k.Int(q.total) }
	for name, spec := range map[string]wrap.ReadSpec[*query]{
		"in the key":     {Unread: true, Key: total},
		"out of the key": {Unread: true, Key: page, Unkeyed: total},
	} {
		var log lockedText
		spec.Policy, spec.Codec = wrap.Policy{Name: "Page", TTL: time.Hour}, wire.Erase(intCodec)
		spec.Load = func(_ context.Context, q *query) (any, error) { q.total = 42; return 1, nil }
		repo := wrap.NewRepository("Pages", "", nil)
		read := wrap.NewRead(repo, spec)
		must(t, repo.Open(newCache(t, runtime.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})))
		reused := new(query)
		for _, q := range []*query{reused, reused, new(query)} {
			_, err := wrap.Get[int64](t.Context(), read, q)
			must(t, err)
			equal(t, "the total, "+name, q.total, 42)
		}
		equal(t, "warnings", strings.Count(log.String(), "writes into an argument"), 1)
	}
}

func TestAReadThatIsNotCachedSaysWhyOnce(t *testing.T) {
	var log lockedText
	in := start(t, newTable(strings.Repeat("secret", 100)), setup{
		tenanted: true, Options: runtime.Options{MaxValueBytes: 100, Logger: slog.New(slog.NewTextHandler(&log, nil))},
	})
	for range 3 {
		in.name(t.Context(), 1)
		in.name(asTenant(t.Context(), "acme"), 1)
	}
	for text, want := range map[string]int{"has no tenant": 1, "too large": 1, "secret": 0} {
		equal(t, "mentions of "+text, strings.Count(log.String(), text), want)
	}
}

func TestANameThatNoWrapperHasIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log lockedText
		in := start(t, newTable(), setup{Options: runtime.Options{
			Modes:      map[string]runtime.Mode{"Rwos": runtime.WritesOnly, "Rows": runtime.Verify},
			AuditRates: map[string]float64{"Row.ByID": 1},
			Logger:     slog.New(slog.NewTextHandler(&log, nil)),
		}})
		equal(t, "unmatched", strings.Join(in.cache.Stats().Unmatched, " "), "Row.ByID Rwos")
		time.Sleep(time.Minute)
		equal(t, "errors in the log", strings.Count(log.String(), "level=ERROR"), 2)
	})
}

func TestNoTextOfAKeyReachesRedis(t *testing.T) {
	t.Parallel()
	const tenant, token = "acme-corp", "sk-live-1"
	addr, db := testenv.AnyRedis(t), newTable()
	client, commands := tapped(t, addr)
	var sent lockedText
	commands.record(&sent)
	s := setup{tenanted: true, Options: runtime.Options{Redis: client}}
	a, b, ctx := start(t, db, s), start(t, db, s), asTenant(t.Context(), tenant)
	for _, in := range []*instance{a, b} {
		_, err := wrap.Get[*row](ctx, in.byName, token)
		equal(t, "the error", err, errNoRow)
	}
	equal(t, "loads", db.loads.Load(), 1)
	a.putIn(ctx, 1, "row")
	must(t, a.repo.Invalidate(ctx, wrap.Scope{}, a.byName.Reader, new(token)))
	for _, private := range []string{tenant, token} {
		equal(t, private+" was sent", strings.Contains(sent.String(), private), false)
	}
}

func TestEachViaReadCountsOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		in := join(newTable("ann"), setup{})
		for _, rename := range []string{"", "", "", "amy"} {
			if rename != "" {
				in.put(1, rename)
			}
			_, err := wrap.Get[*row](t.Context(), in.byName, "ann")
			equal(t, "absent", errors.Is(err, errNoRow), rename != "")
		}
		counts := in.stats("ByName")
		equal(t, "hits", counts.LocalHits+counts.RedisHits, 2)
		equal(t, "misses", counts.Misses, 2)
	})
}

func TestBatchesShareTheLoadsOfAKeyThatIsBeingWritten(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("0", "b")
		in := join(db, setup{})
		in.expect(2, "b")
		load := db.onLoad.pause(t)
		var waiting, callers sync.WaitGroup
		written := newGate(t)
		callers.Go(func() { in.names(1, 2) })
		<-load.reached
		for range 50 {
			waiting.Add(1)
			callers.Go(func() {
				// A caller that came to the key between the write's two invalidations would rightly load once more.
				following := sync.OnceFunc(waiting.Done)
				ctx := waitingContext{t.Context(), func() {
					if bytes.Contains(debug.Stack(), []byte("read.follow(")) {
						following()
						<-written.opened
					}
				}}
				must(t, wrap.GetMany(ctx, in.byIDs, []int64{1, 2}, func(int64, *row) {}))
			})
		}
		waiting.Wait()
		in.put(1, "1")
		written.open()
		load.open()
		callers.Wait()
		equal(t, "loads", db.loads.Load(), 3)
	})
}
