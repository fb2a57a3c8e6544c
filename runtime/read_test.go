package runtime_test

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

func tier(tier wrap.Tier) func(*wrap.Policy) {
	return func(p *wrap.Policy) { p.Tier = tier }
}

func TestReadAfterWrite(t *testing.T) {
	tiers := map[string]func(*wrap.Policy){"both": nil, "redis": tier(wrap.TierRedis), "local": tier(wrap.TierLocal)}
	for name, policy := range tiers {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db := newTable("a")
				a, b := join(db, setup{policy: policy}), join(db, setup{policy: policy})
				for i := range 30 {
					name := fmt.Sprint("v", i)
					if i%5 == 4 {
						name = ""
					}
					a.put(1, name)
					b.expect(1, name)
					loads := db.loads.Load()
					b.expect(1, name)
					b.expect(1, name)
					equal(t, "loads by hits", db.loads.Load()-loads, 0)
					count, err := wrap.Get[int64](t.Context(), b.count, struct{}{})
					must(t, err)
					equal(t, "the count", count, int64(len(db.ids())))
				}
			})
		})
	}
}

func TestOneLoadForTheFleet(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		load := db.onLoad.pause(t)
		var entered, callers sync.WaitGroup
		for range 4 {
			in := join(db, setup{})
			for range 250 {
				entered.Add(1)
				callers.Go(func() { entered.Done(); in.expect(1, "a") })
			}
		}
		entered.Wait()
		<-load.reached
		load.open()
		callers.Wait()
		equal(t, "loads", db.loads.Load(), 1)
	})
}

func TestKeysDoNotWaitForEachOther(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a", "b")
		in, load := join(db, setup{}), db.onLoad.pause(t)
		slow := async(t, func() string { return in.name(t.Context(), 1) })
		<-load.reached
		in.expect(2, "b")
		load.open()
		equal(t, "the slow read", slow(), "a")
	})
}

func TestEachCallerOwnsItsResult(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		inRedis := setup{policy: tier(wrap.TierRedis)}
		for _, in := range []*instance{join(db, setup{}), join(db, setup{}), join(db, inRedis)} {
			for range 3 {
				r, err := wrap.Get[*row](t.Context(), in.byID, 1)
				must(t, err)
				equal(t, "the name", r.Name, "a")
				r.Name = "edited"
				must(t, wrap.GetMany(t.Context(), in.byIDs, []int64{1}, func(_ int64, r *row) { r.Name = "edited" }))
			}
		}
	})
}

func TestAnErrorIsNotCached(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		a, b := join(db, setup{}), join(db, setup{})
		db.onLoad.set(func(context.Context) error { return errBroke })
		_, err := wrap.Get[*row](t.Context(), a.byID, 1)
		equal(t, "the error", err, errBroke)
		db.onLoad.Store(nil)
		b.expect(1, "a")
		equal(t, "waits for the failed load's lease", b.stats("ByID").LeaseWaits, 0)
	})
}

func TestALeadersTroubleIsItsOwn(t *testing.T) {
	for name, trouble := range map[string]func(cancel func()) error{
		"cancelled": func(cancel func()) error { cancel(); return context.Canceled },
		"panics":    func(func()) error { panic("boom") },
		"exits":     func(func()) error { goruntime.Goexit(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db := newTable("a")
				in, load := join(db, setup{}), newGate(t)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				db.onLoad.set(func(of context.Context) error {
					if of.Done() != ctx.Done() {
						return nil
					}
					_ = load.pass(t.Context())
					return trouble(cancel)
				})
				var callers sync.WaitGroup
				callers.Go(func() {
					defer func() { equal(t, "the leader panicked", recover() != nil, name == "panics") }()
					equal(t, "the leader's result", in.name(ctx, 1), "error: context canceled")
				})
				<-load.reached
				for range 20 {
					callers.Go(func() { in.expect(1, "a") })
				}
				load.open()
				callers.Wait()
				equal(t, "loads", db.loads.Load(), 2)
			})
		})
	}
}

func TestAWaiterLeavesOnItsOwnContext(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		a, b, load := join(db, setup{}), join(db, setup{}), db.onLoad.pause(t)
		leader := async(t, func() string { return a.name(t.Context(), 1) })
		<-load.reached
		for _, in := range []*instance{a, b} {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
			equal(t, "the waiter's result", in.name(ctx, 1), "error: context deadline exceeded")
			cancel()
		}
		load.open()
		equal(t, "the leader's result", leader(), "a")
	})
}

func TestALoadThatNeverReturnsIsTakenOver(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable("a"), setup{Options: runtime.Options{LoadTimeout: 1500 * time.Millisecond}}
		in, load := join(db, s), db.onLoad.pause(t)
		go in.name(t.Context(), 1)
		<-load.reached
		in.expect(1, "a")
		equal(t, "loads", db.loads.Load(), 2)
	})
}

func TestASlowLoadKeepsItsLease(t *testing.T) {
	t.Parallel()
	addr, db := testenv.AnyRedis(t), newTable("a")
	client, commands := tapped(t, addr)
	join, load := onNode(t, addr), db.onLoad.pause(t)
	a, b := join(db, setup{Options: runtime.Options{Redis: client}}), join(db, setup{})
	renewals := commands.count(having("renew"))
	holder := async(t, func() string { return a.name(t.Context(), 1) })
	<-load.reached
	waiter := async(t, func() string { return b.name(t.Context(), 1) })
	eventually(t, "the lease has outlived its first term", func() bool { return renewals.Load() >= 4 })
	load.open()
	equal(t, "the results", holder()+waiter(), "aa")
	equal(t, "loads", db.loads.Load(), 1)
}

func TestBatch(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a", "b", "c", "d")
		a, b := join(db, setup{}), join(db, setup{})
		a.expect(2, "b")
		equal(t, "the rows", b.names(3, 9, 2, 3, 1), "c b a")
		equal(t, "loads", db.loads.Load(), 2)
		equal(t, "the rows again", a.names(1, 2, 3, 9), "a b c")
		a.expect(9, "")
		equal(t, "no rows", a.names(), "")
		equal(t, "loads after hits", db.loads.Load(), 2)
		a.put(9, "new")
		equal(t, "the rows after a write", b.names(9, 1), "new a")

		many := make([]int64, 3000)
		for i := range many {
			many[i] = int64(100 + i)
			db.set(many[i], "x")
		}
		before := db.loads.Load()
		equal(t, "rows of a large batch", strings.Count(a.names(many...), "x"), len(many))
		equal(t, "rows of it elsewhere", strings.Count(b.names(many...), "x"), len(many))
		equal(t, "its loads", db.loads.Load()-before, 1)
	})
}

func TestOverlappingBatchesLoadAKeyOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a", "b", "c")
		a, b, load := join(db, setup{}), join(db, setup{}), db.onLoad.pause(t)
		earlier := async(t, func() string { return a.names(1, 2) })
		<-load.reached
		later := async(t, func() string { return b.names(2, 3) })
		eventually(t, "the second batch has loaded its own key", func() bool {
			return b.stats("ByIDs").Loads.Count == 1
		})
		load.open()
		equal(t, "the rows", earlier()+","+later(), "a b,b c")
		equal(t, "loads", db.loads.Load(), 2)
	})
}

func TestVia(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("ann", "bob")
		a, b := join(db, setup{}), join(db, setup{})
		idOf := func(name string) int64 {
			r, err := wrap.Get[*row](t.Context(), b.byName, name)
			if errors.Is(err, errNoRow) {
				return 0
			}
			must(t, err)
			return r.ID
		}
		equal(t, "ann", idOf("ann")+idOf("ann"), 2)
		equal(t, "amy", idOf("amy"), 0)
		a.put(2, "ben")
		loads := db.loads.Load()
		equal(t, "ann after another row's write", idOf("ann"), 1)
		equal(t, "loads for that", db.loads.Load()-loads, 0)

		a.put(1, "amy")
		equal(t, "the old name", idOf("ann"), 0)
		equal(t, "the new name", idOf("amy"), 1)
		a.put(1, "")
		a.put(2, "amy")
		equal(t, "a name that has moved", idOf("amy"), 2)
	})
}

func TestABatchOnAColumnThatIgnoresCase(t *testing.T) {
	cache, repo := newCache(t, runtime.Options{}), wrap.NewRepository("Names", "", nil)
	get := wrap.NewRead(repo, byText("Get", func(name string) (*row, error) {
		return &row{1, strings.ToLower(name)}, nil
	}))
	var loading hook
	batch := wrap.NewBatch(get, "Many", func(ctx context.Context, names []string, found func(string, *row)) error {
		found(strings.ToLower(names[0]), &row{1, strings.ToLower(names[0])})
		return loading.run(ctx)
	})
	must(t, repo.Open(cache))
	rows := func(ctx context.Context, names ...string) (n int) {
		_ = wrap.GetMany(ctx, batch, names, func(string, *row) { n++ })
		return n
	}
	equal(t, "rows for two spellings", rows(t.Context(), "bar", "BAR"), 1)
	_, err := wrap.Get[*row](t.Context(), get, "BAR")
	must(t, err)

	// Those that wait for the first load go on to share the second.
	load := loading.pause(t)
	var waiting, callers sync.WaitGroup
	callers.Go(func() { equal(t, "the leader's rows", rows(t.Context(), "FOO"), 1) })
	<-load.reached
	for range 50 {
		waiting.Add(1)
		callers.Go(func() {
			equal(t, "a waiter's rows", rows(waitingContext{t.Context(), sync.OnceFunc(waiting.Done)}, "FOO"), 1)
		})
	}
	waiting.Wait()
	load.open()
	callers.Wait()
}

func TestALoadThatOutlivesItsLeaseIsStored(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{LoadTimeout: 1500 * time.Millisecond}, policy: tier(wrap.TierRedis)})
	load := p.db.onLoad.pause(t)
	slow := async(t, func() string { return p.a.name(t.Context(), 1) })
	<-load.reached
	rivalsLoad := p.db.onLoad.pause(t)
	rival := async(t, func() string { return p.b.name(t.Context(), 1) })
	<-rivalsLoad.reached
	load.open()
	equal(t, "the slow read", slow(), "old")
	p.a.expect(1, "old")
	rivalsLoad.open()
	equal(t, "the rival's read", rival(), "old")
	equal(t, "loads", p.db.loads.Load(), 2)
}

func TestALoadWithNoRivalMayTakeAnyTime(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{LoadTimeout: time.Millisecond}, policy: tier(wrap.TierRedis)})
	load, lingerings := p.db.onLoad.pause(t), p.tapA.count(having("linger"))
	slow := async(t, func() string { return p.a.name(t.Context(), 1) })
	<-load.reached
	eventually(t, "the lease has lapsed", func() bool { return lingerings.Load() >= 4 })
	load.open()
	equal(t, "the slow read", slow(), "old")
	p.b.expect(1, "old")
	equal(t, "loads", p.db.loads.Load(), 1)
}

func TestTenants(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		a, b := join(db, setup{tenanted: true}), join(db, setup{tenanted: true})
		loadsOf := func(tenant string) int64 {
			ctx, before := asTenant(t.Context(), tenant), db.loads.Load()
			b.name(ctx, 1)
			_, err := wrap.Get[int64](ctx, b.count, struct{}{})
			must(t, err)
			return db.loads.Load() - before
		}
		loads := func() string { return fmt.Sprint(loadsOf("x"), loadsOf("x:1"), loadsOf("")) }
		equal(t, "loads when cold", loads(), "2 2 2")
		equal(t, "loads when warm", loads(), "0 0 2")
		a.putIn(asTenant(t.Context(), "x"), 1, "b")
		equal(t, "loads after one tenant's write", loads(), "2 0 2")
		a.put(1, "c")
		equal(t, "loads after a write with no tenant", loads(), "2 2 2")
	})
}

func TestFreshStoresNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		in := join(db, setup{})
		in.expect(1, "a")
		db.set(1, "b")
		equal(t, "the fresh name", in.name(runtime.Fresh(t.Context()), 1), "b")
		in.expect(1, "a")
	})
}

func TestAResultThatIsTooLargeIsReturnedUncached(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		name := strings.Repeat("x", 2000)
		db := newTable(name)
		in := join(db, setup{Options: runtime.Options{MaxValueBytes: 1000}})
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { in.expect(1, name) })
		}
		callers.Wait()
		equal(t, "loads", db.loads.Load(), 20)
		equal(t, "unfit results", in.stats("ByID").Unfit, 20)
	})
}

func TestLongKeysStayApart(t *testing.T) {
	t.Parallel()
	addr, long := testenv.AnyRedis(t), strings.Repeat("{x}: ", 10_000)
	db := newTable(long+"a", long+"b")
	in := onNode(t, addr)(db, setup{})
	for range 3 {
		for id, name := range []string{long + "a", long + "b"} {
			r, err := wrap.Get[*row](t.Context(), in.byName, name)
			must(t, err)
			equal(t, "the ID", r.ID, int64(id+1))
		}
	}
	equal(t, "loads", db.loads.Load(), 4)
	for _, key := range testenv.Client(t, addr).Keys(t.Context(), "*").Val() {
		equal(t, key+" is short", len(key) < 100, true)
	}
}

func TestTierLocalKeepsKeysAndValuesOutOfRedis(t *testing.T) {
	t.Parallel()
	addr, db := testenv.AnyRedis(t), newTable()
	client, commands := tapped(t, addr)
	var sent lockedText
	commands.record(&sent)
	s := setup{Options: runtime.Options{Redis: client}, policy: tier(wrap.TierLocal), bloom: &wrap.Filter{}}
	in := start(t, db, s).ready()
	in.put(123456789, "secret")
	in.expect(123456789, "secret")
	for _, private := range []string{"123456789", "secret"} {
		equal(t, private+" was sent", strings.Contains(sent.String(), private), false)
	}
}

func TestALocalHitAllocatesOnlyItsCopy(t *testing.T) {
	for shared, want := range map[bool]float64{false: 1, true: 0} {
		in := start(t, newTable("a"), setup{policy: func(p *wrap.Policy) { p.Shared = shared }})
		ctx := t.Context()
		in.expect(1, "a")
		equal(t, "allocations", testing.AllocsPerRun(1000, func() { _, _ = wrap.Get[*row](ctx, in.byID, 1) }), want)
	}
}
