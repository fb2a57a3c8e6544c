package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// A writer that cannot reach Redis cannot tell the others. That must be rare, and what is left of it bounded.

const membersKey = "test:{test}:members"

func lag(d time.Duration) setup { return setup{Options: runtime.Options{MaxLag: d}} }

// members returns how many names Redis expects to hear from.
func (p *pair) members(t *testing.T) (n int) {
	for name, due := range p.redis.HGetAll(t.Context(), membersKey).Val() {
		if name != "names" && !strings.HasPrefix(due, "left") {
			n++
		}
	}
	return n
}

func (p *pair) sweeps(t *testing.T) bool { return p.redis.HExists(t.Context(), headKey, "sweep").Val() }

// sweepEnds waits, on Redis's clock, until every key has had a turn in the sweep that is on record.
func (p *pair) sweepEnds(t *testing.T, maxLag time.Duration) {
	var done, first, last int64
	_, err := fmt.Sscan(p.redis.HGet(t.Context(), headKey, "sweep").Val(), &done, &first, &last)
	must(t, err)
	end := time.UnixMilli(last).Add(maxLag / 2)
	eventually(t, "the sweep ends", func() bool { return p.redis.Time(t.Context()).Val().After(end) })
}

func (in *instance) comesToRead(name string) {
	in.t.Helper()
	eventually(in.t, "the row is "+name, func() bool { return in.name(in.t.Context(), 1) == name })
}

func TestNewRefusesAServerThatRefusesTheClient(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	must(t, server.Client().ConfigSet(t.Context(), "requirepass", "right").Err())
	for want, options := range map[string]redis.Options{
		"WRONGPASS":    {Password: "wrong"},
		"NOAUTH":       {},
		"out of range": {Password: "right", DB: 99},
	} {
		options.Addr = server.Addr
		client := redis.NewClient(&options)
		t.Cleanup(func() { _ = client.Close() })
		_, err := runtime.New(runtime.Options{Redis: client, Namespace: "test", RedisTimeout: patience})
		refused(t, err, want)
	}
}

func TestAServerThatTakesNoNewConnectionIsNotAnOutage(t *testing.T) {
	for name, setting := range map[string][2]string{
		"full":           {"maxclients", "1"},
		"a new password": {"requirepass", "new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, db := testenv.Redis(t), newTable("old")
			client, admin, b := server.Client(), server.Client(), onNode(t, server.Addr)(db, setup{})
			b.trusting("old")
			must(t, client.Ping(t.Context()).Err())
			must(t, admin.ConfigSet(t.Context(), setting[0], setting[1]).Err())

			a := start(t, db, setup{Options: runtime.Options{Redis: client}})
			a.put(1, "new")
			equal(t, "queued", a.cache.Stats().ReplayQueue, 0)
			b.expect(1, "new")
		})
	}
}

// It runs alone, since so many connections would starve the other tests.
func TestEachLossOfAllConnectionsIsGotPast(t *testing.T) {
	addr, db := testenv.AnyRedis(t), newTable("0")
	proxy := testenv.NewProxy(t, addr)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr, PoolSize: 200, MinIdleConns: 150})
	t.Cleanup(func() { _ = client.Close() })
	eventually(t, "the pool is full", func() bool { return client.PoolStats().IdleConns >= 150 })
	a := start(t, db, setup{Options: runtime.Options{Redis: client, RedisTimeout: 500 * time.Millisecond}})
	b := onNode(t, addr)(db, setup{})
	for i := range 3 {
		b.trusting(strconv.Itoa(i))
		proxy.Forget()
		a.put(1, strconv.Itoa(i+1))
		equal(t, "queued", a.cache.Stats().ReplayQueue, 0)
		b.expect(1, strconv.Itoa(i+1))
	}
	// One by one, the dead connections would take over a minute.
	id := int64(1)
	eventually(t, "A reads from Redis again", func() bool {
		id++
		b.expect(id, "")
		a.expect(id, "")
		return a.stats("ByID").RedisHits > 0
	})
}

func TestAWriteInAKnownOutageStillTriesRedis(t *testing.T) {
	p := newPair(t, setup{})
	p.b.expect(1, "old")
	p.tapA.fail()
	p.a.put(2, "gives up")
	p.tapA.failAll(having("check")) // so only the write can find that Redis is back
	p.a.put(1, "new")
	p.b.expect(1, "new")
}

func TestAnInstanceServesNothingFromBeforeAnOutageThatItSaw(t *testing.T) {
	p := newPair(t, lag(time.Hour))
	p.stored(p.b, "old")
	p.tapA.fail()
	p.tapB.fail()
	p.a.put(1, "new")
	equal(t, "Close reports the loss", errors.Is(p.a.cache.Close(), runtime.ErrUnavailable), true)
	p.b.until(stats.BreakerOpen)
	p.tapB.heal()
	p.b.until(stats.BreakerClosed)
	p.b.expect(1, "new")
	p.b.trusting("new")
}

func TestAWriterThatFallsSilentIsMadeGood(t *testing.T) {
	p := newPair(t, lag(9*time.Second))
	p.stored(p.b, "old")
	stored := p.redis.Get(t.Context(), entryKey).Val()
	p.tapA.fail()
	p.a.put(1, "new")
	_ = p.a.cache.Close()
	p.b.comesToRead("new")
	equal(t, "resets", p.b.cache.Stats().Resets, 0)

	// One that starts later knows of the sweep too. B may have taken the key's turn a round trip before it was due.
	later := func() *instance {
		must(t, p.redis.Set(t.Context(), entryKey, stored, 0).Err())
		return onNode(t, p.addr)(p.db, lag(9*time.Second))
	}
	later().comesToRead("new")
	p.sweepEnds(t, 9*time.Second)
	later().expect(1, "new")
}

func TestASilenceScansNoFilterAndReloadsEachKeyOnce(t *testing.T) {
	s := lag(3 * time.Second)
	s.bloom = &wrap.Filter{}
	p := newPair(t, s)
	p.a.ready()
	p.b.ready().expect(1, "old")
	p.tapA.fail()
	p.db.set(1, "new")
	p.b.comesToRead("new")
	p.b.trusting("new")
	equal(t, "scans", p.db.scans.Load(), 1)
	equal(t, "loads", p.db.loads.Load(), 2)
}

func TestALostListOfMembersCountsAsASilence(t *testing.T) {
	p := newPair(t, lag(3*time.Second))
	p.b.expect(1, "old")
	p.tapA.fail()
	must(t, p.redis.Del(t.Context(), membersKey).Err())
	p.db.set(1, "new")
	p.b.comesToRead("new")
}

func TestAnInstanceThatClosesLeavesTheMembers(t *testing.T) {
	p := newPair(t, lag(time.Hour))
	equal(t, "members", p.members(t), 2)
	must(t, p.a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		must(t, p.a.cache.Close())
		equal(t, "members while a write is open", p.members(t), 2)
		return nil
	}, naming(1)))
	equal(t, "members after it", p.members(t), 1)
	p.a.put(1, "after Close")
	equal(t, "members after another", p.members(t), 1)
	equal(t, "a sweep", p.sweeps(t), false)
}

func TestAWriteThatFailsAfterCloseIsMadeGood(t *testing.T) {
	t.Run("by a replay", func(t *testing.T) {
		p := newPair(t, lag(time.Hour))
		p.b.expect(1, "old")
		must(t, p.a.cache.Close())
		p.tapA.fail()
		p.a.put(1, "new")
		p.tapA.heal()
		p.b.comesToRead("new")
	})
	t.Run("by a sweep", func(t *testing.T) {
		s := lag(6 * time.Second)
		s.Settle = time.Hour // so that no mark does it
		p := newPair(t, s)
		must(t, p.a.cache.Close())
		p.dies(t, func() { p.b.expect(1, "old") })
		p.b.comesToRead("new")
	})
}

func TestAWriteReachesTheOriginBeforeRedisHasAnswered(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{RedisTimeout: time.Hour}})
	p.a.put(2, "loads the script")
	warning := p.tapA.holdCommand(t, having("warn"))
	write := async(t, func() error {
		return p.a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
			<-warning.reached
			warning.open()
			return nil
		}, naming(1))
	})
	must(t, write())
}

func TestAWriteReachesTheOriginWithTimeLeft(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.AnyRedis(t))
	in := start(t, newTable(), setup{Options: runtime.Options{Redis: proxy.Client(), RedisTimeout: time.Hour}})
	proxy.Hang() // the cache has no connection of its own yet, so nothing can be written
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	must(t, in.save.Do(ctx, wrap.Scope{}, func(ctx context.Context) error {
		proxy.Heal()
		return ctx.Err()
	}, naming(1)))
}

// importing opens a transaction that has written more keys than it repeats.
func (p *pair) importing(t *testing.T) (end func()) {
	ctx, end := runtime.Transaction(t.Context())
	must(t, p.a.save.Do(ctx, wrap.Scope{}.Given(true), nothing, naming(span(1, 2000)...)))
	return sync.OnceFunc(end)
}

func TestALargeTransactionDoesNotRepeatItsKeys(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{Settle: 400 * time.Millisecond, MaxLag: time.Hour}})
	end := p.importing(t)
	defer end()
	var sent lockedText
	eventually(t, "it is a member", func() bool { return p.members(t) == 3 })
	p.tapA.record(&sent)
	eventually(t, "three repeats", func() bool { return strings.Count(sent.String(), "enrol") >= 3 })
	equal(t, "a key was sent again", strings.Contains(sent.String(), entryKey), false)

	p.b.expect(1, "old")
	p.db.set(1, "new")
	end()
	p.b.expect(1, "new")
	equal(t, "members", p.members(t), 2)
}

func TestALargeTransactionThatDiesDropsEverything(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{Settle: 400 * time.Millisecond, MaxLag: time.Hour}})
	defer p.importing(t)()
	eventually(t, "its marks have ended", func() bool { return p.redis.Exists(t.Context(), entryKey).Val() == 0 })
	eventually(t, "it is a member", func() bool { return p.members(t) == 3 })
	p.b.expect(1, "old")
	p.tapA.fail()
	p.db.set(1, "new")
	p.b.comesToRead("new")
	p.tapA.heal()
}
