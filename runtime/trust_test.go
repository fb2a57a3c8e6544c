package runtime_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

const holdersKey = "test:{test}:holders"

// deafness holds back every reply to a client once it is switched on. Its commands still run.
func (tp *tap) deafness(t *testing.T) *atomic.Bool {
	deaf := new(atomic.Bool)
	ended := newGate(t)
	tp.Set(func(_ command, send func() error) error {
		err := send()
		if deaf.Load() {
			<-ended.opened
		}
		return err
	})
	return deaf
}

// fromMemory returns what the instance answers for key 1 without waiting for anything.
func (in *instance) fromMemory() string {
	ctx, cancel := context.WithCancel(in.t.Context())
	cancel()
	return in.name(ctx, 1)
}

func TestAWriteOutlastsTheTrustOfAHolderThatHearsNothing(t *testing.T) {
	do := func(t *testing.T, p *pair, words ...any) { must(t, p.redis.Do(t.Context(), words...).Err()) }
	anotherHolder := func(t *testing.T, p *pair) { onNode(t, p.addr)(p.db, window(time.Second)).trusting("old") }
	for name, trouble := range map[string]func(*testing.T, *pair){
		"as recorded":        func(*testing.T, *pair) {},
		"with the head lost": func(t *testing.T, p *pair) { do(t, p, "del", headKey) },
		"with the list lost": func(t *testing.T, p *pair) { do(t, p, "del", holdersKey) },
		"with the list lost and made anew": func(t *testing.T, p *pair) {
			do(t, p, "del", holdersKey)
			anotherHolder(t, p)
		},
		"in an epoch that the first release started": func(t *testing.T, p *pair) {
			do(t, p, "hset", headKey, "epoch", "other", "last", 0)
			do(t, p, "del", logKey)
			anotherHolder(t, p)
		},
		"after a failover that lost its grant": func(t *testing.T, p *pair) {
			do(t, p, "zremrangebyscore", holdersKey, 0, "+inf")
			do(t, p, "hset", headKey, "first", 0, "second", 0, "nodes", "former")
			anotherHolder(t, p)
		},
		"with the acknowledgements out of reach": func(_ *testing.T, p *pair) { p.tapA.failAll(named("xread")) },
		"with the append's reply lost once": func(_ *testing.T, p *pair) {
			p.tapA.Set(func(_ command, send func() error) error { p.tapA.heal(); return errors.Join(send(), errBroke) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, window(time.Second))
			deaf := p.tapB.deafness(t)
			p.a.put(2, "outlasts the trust that a new namespace assumes")
			must(t, p.a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
				p.b.trusting("old")
				deaf.Store(true)
				trouble(t, p)
				p.db.set(1, "new")
				return nil
			}, naming(1)))
			equal(t, "the holder serves the old row", p.b.fromMemory() == "old", false)
		})
	}
}

func TestAHolderKeepsItsLeaseAcrossWrites(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("0")
		a, b := join(db, window(time.Second)), join(db, window(time.Second))
		if a == b {
			equal(t, "trust without Redis", b.cache.Stats().Trust, stats.TrustNone)
			return
		}
		a.put(2, "outlasts the trust that a new namespace assumes")
		b.trusting("0")
		for _, name := range []string{"1", "2", "3"} {
			a.put(1, name)
			b.trusting(name)
		}
		holder, delays := b.cache.Stats(), a.cache.Stats().Delays
		equal(t, "the holder's trust", holder.Trust, stats.TrustLease)
		equal(t, "holders", holder.Holders, 1)
		equal(t, "writes that it was the last to acknowledge", len(delays) == 1 && delays[0].Writes == 3, true)
	})
}

func TestWithoutBlockingReadsTrustIsShort(t *testing.T) {
	p := newPair(t, setup{})
	p.tapB.failAll(named("xread"))
	eventually(t, "B takes short trust", func() bool {
		p.b.expect(1, "old")
		return p.b.cache.Stats().Trust == stats.TrustShort
	})
	for _, name := range []string{"1", "2", "3"} {
		p.a.put(1, name)
		p.b.trusting(name)
	}
	equal(t, "the breaker", p.b.cache.Stats().Breaker, stats.BreakerClosed)
}

func TestAReadLeavesASyncOnItsContext(t *testing.T) {
	p := newPair(t, setup{})
	p.stored(p.b, "old")
	sync := p.tapB.holdReply(t, having("follow"))
	ctx, cancel := context.WithCancel(t.Context())
	read := async(t, func() string { return p.b.name(ctx, 1) })
	<-sync.reached
	cancel()
	equal(t, "the result", read(), "error: context canceled")
}

func TestAHurriedReadLeavesAnExchangeOnItsContext(t *testing.T) {
	for name, written := range map[string]bool{"a look-up": false, "a claim": true} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, setup{Options: runtime.Options{RedisTimeout: time.Hour}})
			if written {
				p.b.put(1, "old") // so the read expects a miss, and goes straight for the lease
			}
			exchange := p.tapB.holdReply(t, having(entryKey))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			read := async(t, func() string { return p.b.name(ctx, 1) })
			<-exchange.reached
			cancel()
			equal(t, "the result", read(), "error: context canceled")

			released := p.tapB.count(having("release"))
			exchange.open()
			eventually(t, "the lease is given up", func() bool { return !written || released.Load() > 0 })
			p.b.expect(1, "old")
		})
	}
}

func TestTheUsersHooksSeeInvalidationsButNoSyncs(t *testing.T) {
	t.Parallel()
	client, seen := testenv.Client(t, testenv.AnyRedis(t)), new(commandLog)
	client.AddHook(seen)
	in := start(t, newTable("old"), setup{Options: runtime.Options{Redis: client}})
	in.trusting("old")
	in.put(1, "new")
	for word, want := range map[string]bool{"append": true, "hold": false, "follow": false, "xread": false} {
		equal(t, "the hook saw "+word, seen.has(word), want)
	}
}

func TestAnInstanceThatReadsNowAndThenHoldsNoWriterUp(t *testing.T) {
	p := newPair(t, setup{})
	p.a.put(2, "outlasts the trust that a new namespace assumes")
	grants, waits := p.tapB.count(having("hold")), p.a.cache.Stats().WriterWaits.Count
	for range 2 {
		p.b.expect(1, "old")
	}
	equal(t, "local hits", p.b.stats("ByID").LocalHits, 1)
	p.a.put(1, "new")
	p.b.expect(1, "new")
	equal(t, "grants", grants.Load(), 0)
	equal(t, "waits", p.a.cache.Stats().WriterWaits.Count, waits)
}

// audit returns a write that drops none of its own repository's reads.
func audit(t *testing.T, in *instance, repository string) func() {
	repo := wrap.NewRepository(repository, "", nil)
	write := wrap.NewWrite(repo, wrap.WriteSpec{Name: "Append"})
	must(t, repo.Open(in.cache))
	return func() { must(t, write.Do(t.Context(), wrap.Scope{}, nothing)) }
}

func TestAWriteThatChangesNothingCachedWaitsForNobody(t *testing.T) {
	p := newPair(t, window(time.Second))
	write := audit(t, p.a, "Audit")
	p.a.put(2, "outlasts the trust that a new namespace assumes")
	p.b.trusting("old")
	p.tapB.holdCommand(t, having("check")) // which would send what has waited
	p.tapA.holdCommand(t, having("check"))
	var waits uint64
	// A lease that is renewed on time always has half a window left.
	messages := inTime(t, time.Second/2, func() int64 {
		eventually(t, "the reader holds a lease", func() bool {
			p.b.expect(1, "old")
			return p.b.cache.Stats().Trust == stats.TrustLease
		})
		waited, before := p.a.cache.Stats().WriterWaits.Count, p.redis.XLen(t.Context(), logKey).Val()
		for range 20 {
			write()
		}
		waits = p.a.cache.Stats().WriterWaits.Count - waited
		return p.redis.XLen(t.Context(), logKey).Val() - before
	})
	equal(t, "waits", waits, 0)
	equal(t, "few messages", messages <= 2, true)
}

func TestAWriteThatChangesOnlyWhatAnotherProgramCachesReachesIt(t *testing.T) {
	for name, tier := range map[string]wrap.Tier{"in Redis": 0, "in memory alone": wrap.TierLocal} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, setup{})
			write := audit(t, p.a, "Audit")
			other := onNode(t, p.addr)(p.db, setup{policy: func(policy *wrap.Policy) {
				policy.Depends, policy.Tier = on("Audit"), tier
			}})
			// First it has no lease, while an instance like the writer does. Then it has one.
			p.b.trusting("old")
			other.expect(1, "old")
			for _, name := range []string{"new", "newer"} {
				p.db.set(1, name)
				write()
				other.expect(1, name)
				other.trusting(name)
			}
		})
	}
}
