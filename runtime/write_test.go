package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

func TestAnAbsenceEndsWithTheInsert(t *testing.T) {
	for name, s := range map[string]setup{"cached": {}, "filtered": {bloom: &wrap.Filter{}}} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db := newTable()
				a, b := join(db, s).ready(), join(db, s).ready()
				for id, outcome := range []error{nil, errBroke} {
					b.expect(int64(id), "")
					var assigned *row // nil until the origin has run, and if it fails after its commit
					err := a.create.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
						if db.set(int64(id), "new"); outcome == nil {
							assigned = &row{ID: int64(id)}
						}
						return outcome
					}, func(k *wrap.Keys) error { return naming(assigned.ID)(k) })
					equal(t, "the error", err, outcome)
					b.expect(int64(id), "new")
				}
			})
		})
	}
}

func TestAWriteInvalidatesHoweverItEnds(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("0")
		a, b := join(db, setup{}), join(db, setup{})
		old := "0"
		for name, end := range map[string]func(cancel func()) error{
			"an error":       func(func()) error { return errBroke },
			"a cancellation": func(cancel func()) error { cancel(); return nil },
			"a panic":        func(func()) error { panic("boom") },
		} {
			func() {
				defer func() { equal(t, "the caller saw a panic", recover() != nil, name == "a panic") }()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				_ = a.save.Do(ctx, wrap.Scope{}, func(context.Context) error {
					b.expect(1, old)
					db.set(1, name)
					return end(cancel)
				}, naming(1))
			}()
			b.expect(1, name)
			old = name
		}
	})
}

func TestAnUnknownKeyDropsTheReadWhole(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		a, b := join(db, setup{}), join(db, setup{})
		var missing *row
		for name, keys := range map[string]func(*wrap.Keys) error{
			"a nil":        func(k *wrap.Keys) error { return naming(missing.ID)(k) },
			"an error":     func(*wrap.Keys) error { return errBroke },
			"a failed key": func(k *wrap.Keys) error { k.Text(strings.Repeat("x", 2<<20)); k.Done(); return nil },
		} {
			b.name(t.Context(), 1)
			must(t, a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
				db.set(1, name)
				return nil
			}, keys))
			b.expect(1, name)
		}
	})
}

func TestAWriteOfManyKeys(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable("kept"), setup{bloom: &wrap.Filter{}}
		a, b := join(db, s).ready(), join(db, s).ready()
		ids := make([]int64, 1000)
		for i := range ids {
			ids[i] = int64(10 + i)
		}
		b.expect(1, "kept")
		for _, name := range []string{"x", "y"} {
			must(t, a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
				for _, id := range ids {
					db.set(id, name)
				}
				return nil
			}, naming(ids...)))
			equal(t, "rows", strings.Count(b.names(ids...), name), len(ids))
		}
		b.expect(1, "kept")
		equal(t, "loads", db.loads.Load(), 3)
	})
}

func TestTransaction(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("old")
		a, b := join(db, setup{}), join(db, setup{})
		uncommitted := func(ctx context.Context) {
			must(t, a.save.Do(ctx, wrap.Scope{}.Given(true), func(context.Context) error { return nil }, naming(1)))
		}

		outer, endOuter := runtime.Transaction(t.Context())
		inner, endInner := runtime.Transaction(outer)
		uncommitted(inner)
		db.set(1, "seen only inside")
		equal(t, "a read inside", a.name(inner, 1), "seen only inside")
		endInner()
		endInner()
		equal(t, "a read after the inner end", a.name(inner, 1), "seen only inside")
		db.set(1, "old")
		a.expect(1, "old")
		b.expect(1, "old")
		db.set(1, "committed")
		endOuter()
		a.expect(1, "committed")
		b.expect(1, "committed")

		loads := db.loads.Load()
		equal(t, "a read after the end", a.name(outer, 1), "committed")
		equal(t, "its loads", db.loads.Load(), loads)
		a.putIn(outer, 1, "after the end")
		b.expect(1, "after the end")
	})
}

func TestAWriteInATransactionWithNoEndIsRefused(t *testing.T) {
	in := start(t, newTable(), setup{})
	ended, end := runtime.Transaction(t.Context())
	end()
	for _, ctx := range []context.Context{t.Context(), ended} {
		unseen := wrap.Scope{}.Given(true)
		nested := in.repo.Begin(ctx, unseen)
		for scope, ctx := range map[*wrap.Scope]context.Context{&unseen: ctx, &nested: ctx, {}: nested.Context(ctx)} {
			err := in.save.Do(ctx, *scope, func(context.Context) error {
				t.Error("the origin was called")
				return nil
			}, naming(1))
			equal(t, "refused", errors.Is(err, runtime.ErrOpenTransaction), true)
			refused(t, err, "ctx, end := runtime.Transaction(ctx)")
		}
		nested.End()
	}
}

func TestInvalidate(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable("a"), setup{bloom: &wrap.Filter{}}
		a, b := join(db, s).ready(), join(db, s).ready()
		equal(t, "the rows", b.names(1, 2, 3), "a")
		db.set(2, "b")
		must(t, a.repo.Invalidate(t.Context(), wrap.Scope{}, a.byID.Reader, new(int64(2))))
		equal(t, "the rows after Invalidate", b.names(1, 2, 3), "a b")
		db.set(1, "A")
		db.set(3, "c")
		must(t, a.repo.InvalidateAll(t.Context(), wrap.Scope{}))
		equal(t, "the rows after InvalidateAll", b.names(1, 2, 3), "A b c")
	})
}

func TestLagLeavesEntriesAlone(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("old")
		in := join(db, setup{policy: func(p *wrap.Policy) { p.Lag = 2 * time.Second }})
		in.expect(1, "old")
		in.put(1, "new")
		in.expect(1, "old")
		eventually(t, "the lag has passed", func() bool { return in.name(t.Context(), 1) == "new" })
	})
}

func TestTwoReleasesSideBySide(t *testing.T) {
	otherStruct := *rowCodec
	otherStruct.Fingerprint = "row with another field"
	for name, next := range map[string]setup{
		"another struct":      {codec: &otherStruct, bloom: &wrap.Filter{N: 1000}},
		"other code":          {policy: func(p *wrap.Policy) { p.Code = "next" }, bloom: &wrap.Filter{N: 1000}},
		"other annotations":   {shape: "next", bloom: &wrap.Filter{N: 1000}},
		"no filter":           {shape: "next"},
		"another filter size": {bloom: &wrap.Filter{N: 50_000, P: 0.0001}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr := testenv.AnyRedis(t)
			db, join := newTable("a"), onNode(t, addr)
			releases := []*instance{join(db, setup{bloom: &wrap.Filter{N: 1000}}).ready(), join(db, next).ready()}
			for i := range int64(6) {
				writer, reader := releases[i%2], releases[1-i%2]
				reader.ready().expect(10+i, "")
				reader.name(t.Context(), 1)
				writer.put(10+i, "created")
				writer.put(1, name[:i+1])
				reader.expect(10+i, "created")
				reader.expect(1, name[:i+1])
			}
			db.set(100, "read by both")
			must(t, releases[0].repo.Invalidate(t.Context(), wrap.Scope{}, releases[0].byID.Reader, new(int64(100))))
			eventually(t, "the mark has ended", func() bool {
				return testenv.Client(t, addr).Exists(t.Context(), "test:Rows:ByID:100").Val() == 0
			})
			releases[0].expect(100, "read by both")
			loads := db.loads.Load()
			releases[1].expect(100, "read by both")
			equal(t, "the other release had to load", db.loads.Load() > loads, name != "another filter size")
		})
	}
}

func TestRoundTrips(t *testing.T) {
	t.Parallel()
	client, commands := tapped(t, testenv.AnyRedis(t))
	in := start(t, newTable("a", "b", "c", "d"),
		setup{Options: runtime.Options{Redis: client}, policy: tier(wrap.TierRedis)})
	in.put(9, "loads the scripts")
	equal(t, "cold keys", in.names(1)+in.names(2), "ab")
	trips := commands.count(func(cmd command) bool { return !having("check")(cmd) })
	in.expect(3, "c")
	equal(t, "trips for a cold key", trips.Swap(0), 2)
	in.expect(3, "c")
	in.expect(3, "c")
	equal(t, "trips for two hits", trips.Swap(0), 2)
	in.put(3, "C")
	equal(t, "trips for a write", trips.Swap(0), 2)
}

func TestRoundTripsOfALargeWrite(t *testing.T) {
	t.Parallel()
	client, commands := tapped(t, testenv.AnyRedis(t))
	options := runtime.Options{Redis: client, RedisTimeout: time.Hour, Settle: time.Hour} // no retry, and no repeat
	in := start(t, newTable(), setup{Options: options})
	in.put(1, "loads the scripts")
	trips := commands.count(func(cmd command) bool { return !having("check")(cmd) })
	for keys, want := range map[int]int64{1000: 2, 2500: 6} {
		ids := make([]int64, keys)
		for i := range ids {
			ids[i] = int64(i + 1)
		}
		must(t, in.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error { return nil }, naming(ids...)))
		equal(t, "trips", trips.Swap(0), want)
	}
}
