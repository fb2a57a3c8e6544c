package runtime_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// failAll fails the matching commands, unsent.
func (tp *tap) failAll(matches func(command) bool) {
	tp.Set(func(cmd command, send func() error) error {
		if matches(cmd) {
			return errBroke
		}
		return send()
	})
}

func (tp *tap) fail() { tp.failAll(func(command) bool { return true }) }
func (tp *tap) heal() { tp.Set(nil) }

func (in *instance) until(state stats.Breaker) {
	in.t.Helper()
	eventually(in.t, "the breaker is "+string(state), func() bool { return in.cache.Stats().Breaker == state })
}

// That is so if Redis is far away, or the process is short of CPU.
func TestReadsUseRedisThoughOpeningAConnectionOutlastsTheirTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 200 * time.Millisecond
	proxy, slow := testenv.NewProxy(t, testenv.AnyRedis(t)), new(atomic.Bool)
	client := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) {
		conn, err := net.Dial("tcp", proxy.Addr)
		if err != nil || !slow.Load() {
			return conn, err
		}
		return testenv.SlowToOpen(conn, timeout), nil
	}})
	t.Cleanup(func() { _ = client.Close() })
	in := start(t, newTable("old"), setup{
		Options: runtime.Options{Redis: client, RedisTimeout: timeout},
		policy:  func(p *wrap.Policy) { p.Tier = wrap.TierRedis },
	})
	slow.Store(true)
	proxy.Cut()
	eventually(t, "a hit in Redis", func() bool {
		in.expect(1, "old")
		return in.stats("ByID").RedisHits > 0
	})
}

func TestAFailedInvalidationIsReplayedBeforeRedisIsUsed(t *testing.T) {
	p := newPair(t, setup{})
	p.a.trusting("old")
	p.b.expect(1, "old")
	p.tapA.fail()
	p.a.put(1, "new")
	p.a.expect(1, "new")
	equal(t, "something is queued", p.a.cache.Stats().ReplayQueue > 0, true)
	err := p.a.repo.Invalidate(t.Context(), wrap.Scope{}, p.a.byID.Reader, new(int64(1)))
	equal(t, "Invalidate says so", errors.Is(err, runtime.ErrUnavailable), true)

	replay := p.tapA.holdCommand(t, having("append"))
	<-replay.reached
	p.a.expect(1, "new")
	replay.open()
	p.a.until(stats.BreakerClosed)
	equal(t, "queued", p.a.cache.Stats().ReplayQueue, 0)
	p.b.expect(1, "new")
	p.a.trusting("new")
}

func TestAFullQueueDropsEverything(t *testing.T) {
	p := newPair(t, setup{})
	p.b.expect(1, "old")
	p.tapA.fail()
	must(t, p.a.save.Do(t.Context(), wrap.Scope{}, nothing, naming(span(10, 70_000)...)))
	p.a.put(1, "new")
	equal(t, "queued", p.a.cache.Stats().ReplayQueue, 1)
	p.tapA.heal()
	p.a.until(stats.BreakerClosed)
	p.b.expect(1, "new")
}

func TestStrictWrites(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{StrictWrites: true}})
	p.tapA.fail()
	err := p.a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		t.Error("the origin was called")
		return nil
	}, naming(1))
	equal(t, "refused", errors.Is(err, runtime.ErrUnavailable), true)
	p.a.expect(1, "old")
	p.tapA.heal()
	p.a.until(stats.BreakerClosed)
	p.a.put(1, "new")
}

func TestOnlyStaleAllowsTheLocalTierInAnOutage(t *testing.T) {
	for stale, want := range map[time.Duration]string{0: "around the wrapper", time.Hour: "old"} {
		t.Run(stale.String(), func(t *testing.T) {
			p := newPair(t, setup{policy: lives(time.Hour, stale)})
			p.b.expect(1, "old")
			p.tapB.fail()
			p.db.set(1, "around the wrapper")
			p.b.expect(1, want)
			p.b.put(1, "new")
			p.b.expect(1, "new")
		})
	}
}

func TestAnOptionalReadIsShedInAnOutage(t *testing.T) {
	p := newPair(t, setup{policy: optional})
	p.tapB.fail()
	p.b.expect(1, overloaded)
	count, err := wrap.Get[int64](t.Context(), p.b.count, struct{}{})
	must(t, err)
	equal(t, "the count", count, 1)
}

func TestAViaReadMeetsOneFailureAtMost(t *testing.T) {
	p := newPair(t, setup{})
	for range 2 {
		_, err := wrap.Get[*row](t.Context(), p.b.byName, "old")
		must(t, err)
	}
	p.a.put(1, "new")
	p.b.put(2, "brings B up to date")
	var failures atomic.Int64
	p.tapB.Set(func(cmd command, send func() error) error {
		if cmd.Name() != "mget" && !having("2000")(cmd) { // neither a lookup nor a claim
			return send()
		}
		failures.Add(1)
		return errBroke
	})
	_, err := wrap.Get[*row](t.Context(), p.b.byName, "old")
	equal(t, "the error", err, errNoRow)
	equal(t, "failed calls to Redis", failures.Load(), 1)
}

func TestAHungRedisFailsNoCall(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.AnyRedis(t))
	// The client would wait for ever.
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr, ReadTimeout: -1})
	t.Cleanup(func() { _ = client.Close() })
	in := start(t, newTable("old"), setup{Options: runtime.Options{Redis: client,
		RedisTimeout: 200 * time.Millisecond}})
	in.expect(1, "old")
	proxy.Hang()
	in.put(1, "new")
	in.expect(1, "new")
	in.until(stats.BreakerOpen)
	equal(t, "the user's client is as it was", client.Options().ContextTimeoutEnabled, false)
	proxy.Heal()
	in.trusting("new")
}

func TestAFullRedisStillInvalidates(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable("old", "b")
	join := onNode(t, server.Addr)
	a, b := join(db, setup{}), join(db, setup{})
	b.trusting("old")
	must(t, server.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	a.put(1, "new")
	equal(t, "the rows", b.names(1, 2), "new b")
	b.trusting("new")
	equal(t, "queued", a.cache.Stats().ReplayQueue, 0)
}

func TestAFullRedisKeepsNoLease(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable("a")
	db.onLoad.set(func(ctx context.Context) error { return server.Client().ConfigSet(ctx, "maxmemory", "1").Err() })
	onNode(t, server.Addr)(db, setup{}).expect(1, "a")
	equal(t, "the entry", server.Client().Get(t.Context(), entryKey).Val(), "")
}

func TestGarbageInAnyKeyIsAMiss(t *testing.T) {
	t.Parallel()
	server, db, s := testenv.Redis(t), newTable("a"), setup{bloom: &wrap.Filter{N: 100}}
	client, join := server.Client(), onNode(t, server.Addr)
	in := join(db, s).ready()
	for i, spoil := range [][]any{
		{"set", "", ""}, {"set", "", "1"}, {"set", "", "1||||"}, {"set", "", "1||||" + strings.Repeat("\xff", 40)},
		{"set", "", "1|99999999999999999999|x|y|"}, {"set", "", "199999999999999999999|9||,0="}, {"rpush", "", "x"},
		{"hset", "", "current", "1 x", "last", "x"},
	} {
		in.expect(1, "a")
		in.put(int64(i+2), "b")
		for _, key := range client.Keys(t.Context(), "*").Val() {
			spoil[1] = key
			_, err := client.TxPipelined(t.Context(), func(tx redis.Pipeliner) error {
				return errors.Join(tx.Del(t.Context(), key).Err(), tx.Do(t.Context(), spoil...).Err())
			})
			must(t, err)
		}
		in.put(int64(i+2), "c")
		other := join(db, s).ready()
		other.expect(int64(i+2), "c")
		other.trusting("a")
		equal(t, "errors from Redis", in.cache.Stats().RedisErrors+other.cache.Stats().RedisErrors, 0)
		must(t, other.cache.Close())
	}
}

func TestClose(t *testing.T) {
	for _, heals := range []bool{true, false} {
		t.Run("", func(t *testing.T) {
			p := newPair(t, setup{})
			p.b.expect(1, "old")
			p.tapA.fail()
			p.a.put(1, "new")
			if heals {
				p.tapA.heal()
			}
			err := p.a.cache.Close()
			equal(t, "it reports a loss", errors.Is(err, runtime.ErrUnavailable), !heals)
			must(t, p.a.cache.Close())
			if heals {
				p.b.expect(1, "new")
				p.a.put(1, "after Close")
				p.a.expect(1, "after Close")
				p.b.expect(1, "after Close")
			}
		})
	}
}
