package runtime_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

func lives(ttl, stale time.Duration) func(*wrap.Policy) {
	return func(p *wrap.Policy) { p.TTL, p.Null, p.Stale = ttl, ttl, stale }
}

func TestLivesAreJittered(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	s := setup{policy: func(p *wrap.Policy) { p.TTL, p.Null = 100*time.Hour, 10*time.Hour }}
	in, client := onNode(t, server.Addr)(tableOf(200), s), server.Client()
	in.names(span(0, 400)...)
	for from, life := range map[int64]time.Duration{0: 100 * time.Hour, 200: 10 * time.Hour} {
		var shares []float64
		for _, id := range span(from, 200) {
			left := client.PTTL(t.Context(), fmt.Sprint("test:Rows:ByID:", id)).Val()
			shares = append(shares, float64(left)/float64(life))
		}
		least, most := slices.Min(shares), slices.Max(shares)
		if least < 0.89 || least > 0.92 || most < 0.98 || most > 1 {
			t.Errorf("lives run from %.3f to %.3f of %v, want 0.9 to 1", least, most, life)
		}
	}
}

func TestAnEntryExpires(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable("old"), setup{policy: lives(50*time.Millisecond, 0)}
		a, b := join(db, s), join(db, s)
		equal(t, "the rows", a.names(1, 2)+b.names(1, 2), "oldold")
		db.onLoad.set(func(context.Context) error { return errBroke })
		for _, id := range []int64{1, 2} {
			eventually(t, "the entry is gone", func() bool {
				return b.name(t.Context(), id) == "error: "+errBroke.Error()
			})
		}
	})
}

func TestAKeyInUseIsRefreshedAhead(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		const ttl = 4 * time.Second
		db, s := newTable(), setup{policy: func(p *wrap.Policy) { p.TTL, p.Jitter = ttl, 0 }}
		a, b, newcomer := join(db, s), join(db, s), join(db, s)
		var id int64
		got := inTime(t, ttl, func() string {
			id++
			db.set(id, "old")
			loads, before := db.loads.Load(), a.name(t.Context(), id)
			db.set(id, "new")
			refresh := db.onLoad.pause(t)
			defer time.AfterFunc(ttl, refresh.open).Stop() // or else a slow run would wait for its own load
			var early string
			eventually(t, "a refresh has begun", func() bool {
				early = b.name(t.Context(), id)
				return early != "old" || refresh.taken.Load()
			})
			// The newcomer shows that the lease has not displaced the entry in Redis.
			during := []string{early, a.name(t.Context(), id), newcomer.name(t.Context(), id)}
			refresh.open()
			eventually(t, "both have the new row", func() bool { return a.names(id)+b.names(id) == "newnew" })
			return fmt.Sprint(before, " ", during, " ", db.loads.Load()-loads)
		})
		equal(t, "the names before and during the refresh, and the loads", got, "old [old old old] 2")
	})
}

func TestARefreshCannotOverwriteAWrite(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable("old"), setup{policy: lives(20*time.Millisecond, time.Hour)}
		a, b := join(db, s), join(db, s)
		b.expect(1, "old")
		refresh := db.onLoad.pause(t)
		eventually(t, "a refresh has begun", func() bool { b.expect(1, "old"); return refresh.taken.Load() })
		a.put(1, "new")
		refresh.open()
		eventually(t, "the refresh has ended", func() bool { return b.stats("ByID").Refreshes > 0 })
		b.expect(1, "new")
		a.expect(1, "new")
	})
}

func TestStaleIsServedWhileTheOriginFails(t *testing.T) {
	for _, tenanted := range []bool{false, true} {
		t.Run(fmt.Sprint("tenanted=", tenanted), func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db, ctx := newTable("old"), asTenant(t.Context(), "acme")
				in := join(db, setup{policy: lives(20*time.Millisecond, time.Hour), tenanted: tenanted})
				in.name(ctx, 1)
				db.set(1, "new")
				db.onLoad.set(func(of context.Context) error {
					equal(t, "a refresh has the caller's context", of.Value(tenantKey{}) != nil, tenanted)
					return errBroke
				})
				eventually(t, "refreshes have failed", func() bool {
					equal(t, "the name", in.name(ctx, 1), "old")
					return in.stats("ByID").LoadErrors >= 2 && in.stats("ByID").StaleAnswers > 0
				})
				db.onLoad.Store(nil)
				eventually(t, "a refresh has worked", func() bool { return in.name(ctx, 1) == "new" })
			})
		})
	}
}

func TestAPanicInARefreshStaysThere(t *testing.T) {
	db := newTable("old")
	in := start(t, db, setup{policy: lives(time.Millisecond, time.Hour)})
	in.expect(1, "old")
	db.onLoad.set(func(context.Context) error { panic("boom") })
	eventually(t, "two refreshes have panicked", func() bool {
		in.expect(1, "old")
		return in.stats("ByID").LoadErrors >= 2
	})
}

func TestUntil(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		ends := map[int64]time.Time{
			1: time.Now().Add(3 * time.Second), 2: time.Unix(1, 0),
			3: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), 4: {},
		}
		db := newTable("a", "b", "c", "zero", "panic")
		s := setup{policy: lives(time.Hour, time.Hour), until: func(id int64, _ any) time.Time {
			if id == 5 {
				panic("an expression that fails")
			}
			return ends[id]
		}}
		a, b := join(db, s), join(db, s)
		equal(t, "the rows", a.names(1, 2, 3, 4, 5)+b.names(1, 3), "a b c zero panica c")
		for _, id := range span(1, 5) {
			db.set(id, "")
		}
		b.expect(2, "")
		eventually(t, "the row's time has come", func() bool {
			past := time.Now().After(ends[1])
			name := b.name(t.Context(), 1)
			equal(t, "served after its time", past && name != "", false)
			return name == ""
		})
		equal(t, "the rows with no end in sight", b.names(3, 4), "c zero")
		equal(t, "the row whose end is not known", b.names(5), "")
	})
}

func TestNullOff(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable()
		in := join(db, setup{policy: func(p *wrap.Policy) { p.Null = 0 }})
		in.expect(1, "")
		db.set(1, "a")
		in.expect(1, "a")
	})
}

func TestWarm(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := tableOf(250)
		db.set(1000, "ann")
		o := runtime.Options{Mode: runtime.WritesOnly, Limit: runtime.Limit{Concurrency: 1}}
		a, b := join(db, setup{Options: o}), join(db, setup{})
		var done []int
		all := runtime.Warm[int64]{All: true, Progress: func(n int) { done = append(done, n) }}
		must(t, wrap.Warm(t.Context(), wrap.Scope{}, a.byID.Reader, all))
		equal(t, "progress", fmt.Sprint(done), "[100 200 251]")
		must(t, wrap.Warm(t.Context(), wrap.Scope{}, a.byName.Reader, runtime.Warm[string]{Keys: []string{"ann"}}))
		must(t, wrap.Warm(t.Context(), wrap.Scope{}, a.byID.Reader, runtime.Warm[int64]{}))
		equal(t, "loads", db.loads.Load(), 4)

		must(t, b.cache.SetMode("", runtime.On))
		b.names(span(0, 250)...)
		r, err := wrap.Get[*row](t.Context(), b.byName, "ann")
		must(t, err)
		equal(t, "the row", r.ID, 1000)
		equal(t, "loads after reading", db.loads.Load(), 4)
		err = wrap.Warm(t.Context(), wrap.Scope{}, a.byName.Reader, runtime.Warm[string]{All: true})
		equal(t, "All without a scan fails", err != nil, true)
	})
}
