package runtime_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// A reader may give up on Redis, but a writer may not while others are still using it.

func TestAWriteOutlastsFailuresThatReadsGiveUpOn(t *testing.T) {
	p := newPair(t, setup{})
	p.b.trusting("old")
	p.a.put(2, "loads the script")
	var failures atomic.Int64
	p.tapA.failAll(func(cmd command) bool { return !invalidation(cmd) || failures.Add(1)%4 != 0 })
	for _, id := range span(10, 5) {
		p.a.expect(id, "")
	}
	p.a.until(stats.BreakerOpen)
	p.a.put(1, "new")
	equal(t, "queued", p.a.cache.Stats().ReplayQueue, 0)
	p.b.expect(1, "new")
}

func TestAWriteGetsPastADeadConnection(t *testing.T) {
	p := newPair(t, setup{Options: runtime.Options{RedisTimeout: time.Second}})
	p.b.trusting("old")
	var appends atomic.Int64
	ended := newGate(t)
	p.tapA.Set(func(cmd command, send func() error) error {
		if invalidation(cmd) && appends.Add(1) <= 2 {
			<-ended.opened
		}
		return send()
	})
	p.a.put(1, "new")
	equal(t, "queued", p.a.cache.Stats().ReplayQueue, 0)
	p.b.expect(1, "new")
}

// droppedConn loses what is written to it once its flag is set, as behind a firewall that has forgotten it.
type droppedConn struct {
	net.Conn
	dropped *atomic.Bool
}

func (c droppedConn) Write(p []byte) (int, error) {
	if c.dropped.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestAWriteGetsPastAPoolOfDeadConnections(t *testing.T) {
	t.Parallel()
	addr, db := testenv.AnyRedis(t), newTable("old")
	commands, dropped := &tap{testenv.NewTap(t, addr)}, new(atomic.Bool)
	client := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) {
		conn, err := net.Dial("tcp", commands.Addr)
		if err != nil || dropped.Load() {
			return conn, err
		}
		return droppedConn{conn, dropped}, nil
	}})
	t.Cleanup(func() { _ = client.Close() })
	a, b := start(t, db, setup{Options: runtime.Options{Redis: client, RedisTimeout: time.Second}}),
		onNode(t, addr)(db, setup{})

	// Writes that are held open fill the pool.
	var held atomic.Int64
	var writers sync.WaitGroup
	all := newGate(t)
	commands.Set(func(cmd command, send func() error) error {
		if invalidation(cmd) && held.Add(1) > 0 {
			<-all.opened
		}
		return send()
	})
	eventually(t, "six connections are in use", func() bool {
		writers.Go(func() { a.put(2, "b") })
		return held.Load() >= 6
	})
	all.open()
	writers.Wait()

	b.trusting("old")
	dropped.Store(true)
	a.put(1, "new")
	equal(t, "queued", a.cache.Stats().ReplayQueue, 0)
	b.expect(1, "new")
}

func TestAWriteNeedsNoConnectionOfTheUsersPool(t *testing.T) {
	t.Parallel()
	addr, db := testenv.AnyRedis(t), newTable("old")
	client := redis.NewClient(&redis.Options{Addr: addr, PoolSize: 1, PoolTimeout: 10 * patience})
	t.Cleanup(func() { _ = client.Close() })
	a, b := start(t, db, setup{Options: runtime.Options{Redis: client}}), onNode(t, addr)(db, setup{})
	a.trusting("old")
	b.trusting("old")
	taken := client.Conn()
	defer taken.Close()
	must(t, taken.Ping(t.Context()).Err())
	async(t, func() bool { a.put(1, "new"); return true })()
	equal(t, "queued", a.cache.Stats().ReplayQueue, 0)
	b.expect(1, "new")
}

func TestNewWritesDoNotQueueBehindAReplay(t *testing.T) {
	p := newPair(t, setup{})
	p.b.expect(1, "old")
	p.tapA.fail()
	p.a.put(2, "queued")
	replay := p.tapA.holdCommand(t, having("test:Rows:ByID:2"))
	<-replay.reached
	p.a.put(1, "new")
	p.b.expect(1, "new")
}

func TestALongReplayDropsEverythingInstead(t *testing.T) {
	p := newPair(t, setup{})
	p.b.expect(1, "old")
	p.tapA.fail()
	must(t, p.a.save.Do(t.Context(), wrap.Scope{}, nothing, naming(span(10, 20_000)...)))
	p.a.put(1, "new")
	var appends atomic.Int64
	p.tapA.Set(func(cmd command, send func() error) error {
		if invalidation(cmd) && appends.Add(1) > 0 {
			time.Sleep(100 * time.Millisecond) // Redis is far away
		}
		return send()
	})
	p.a.until(stats.BreakerClosed)
	equal(t, "it sent few of its 79 pieces", appends.Load() < 10, true)
	p.b.expect(1, "new")
}

func TestConcurrentCallsShareExchanges(t *testing.T) {
	const callers = 100
	for word, call := range map[string]func(in *instance, id int64){
		"warn": func(in *instance, id int64) { in.put(id, "new") },
		"2000": func(in *instance, id int64) { in.expect(id, "") }, // a lease's life, in a claim
	} {
		t.Run(word, func(t *testing.T) {
			p := newPair(t, setup{})
			p.a.put(500, "loads the scripts")
			equal(t, "cold keys", p.a.names(501)+p.a.names(502), "")
			var exchanges atomic.Int64
			var entered, done sync.WaitGroup
			entered.Add(callers)
			p.tapA.Set(func(cmd command, send func() error) error {
				if having(word)(cmd) {
					exchanges.Add(1)
					entered.Wait()
				}
				return send()
			})
			for _, id := range span(10, callers) {
				done.Go(func() { entered.Done(); call(p.a, id) })
			}
			done.Wait()
			equal(t, fmt.Sprint(exchanges.Load(), " exchanges are few"), exchanges.Load() <= callers/2, true)
		})
	}
}

func TestNoReplyHoldsManyLargeRows(t *testing.T) {
	t.Parallel()
	const rows, size = 40, 300_000
	server, db := testenv.Redis(t), newTable()
	for _, id := range span(1, rows) {
		db.set(id, strings.Repeat("x", size))
	}
	// A reply past this limit would end its connection.
	join := onNode(t, server.Addr)
	must(t, server.Client().ConfigSet(t.Context(), "client-output-buffer-limit", "normal 4mb 0 0").Err())
	practised := join(db, setup{})
	equal(t, "small rows", practised.names(span(100, 50)...), "")
	join(db, setup{}).names(span(1, rows)...)
	practised.names(200, 201, 202)
	for _, in := range []*instance{practised, join(db, setup{})} {
		loads, bytes := db.loads.Load(), 0
		must(t, wrap.GetMany(context.Background(), in.byIDs, span(1, rows), func(_ int64, r *row) {
			bytes += len(r.Name)
		}))
		equal(t, "bytes", bytes, rows*size)
		equal(t, "loads", db.loads.Load(), loads)
		equal(t, "errors", in.cache.Stats().RedisErrors, 0)
	}
}

func TestMarksDoNotGrowAFullRedis(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable("old")
	in, client := onNode(t, server.Addr)(db, setup{}), server.Client()
	equal(t, "the rows", in.names(1, 2), "old")
	must(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	before := client.DBSize(t.Context()).Val()
	must(t, in.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		db.set(1, "new")
		return nil
	}, naming(span(1, 40_000)...)))
	for _, id := range span(10, 128) { // so many more that the log overflows
		in.put(id, "new")
	}
	equal(t, "it has at most the log for a new key", client.DBSize(t.Context()).Val() <= before+1, true)
	equal(t, "the log's length", client.XLen(t.Context(), logKey).Val(), 128)
	onNode(t, server.Addr)(db, setup{}).expect(1, "new")
}

func TestTheBlocksOfAnUnfinishedFilterExpireSoon(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable("a")
	scan, client := db.onScan.pause(t), server.Client()
	in := onNode(t, server.Addr)(db, setup{bloom: &wrap.Filter{N: 2_000_000}})
	lives := func() (least, most time.Duration) {
		least = time.Hour
		for _, key := range client.Keys(t.Context(), "*:filter:Rows:ByID:*:*:*").Val() {
			life := client.PTTL(t.Context(), key).Val()
			least, most = min(least, life), max(most, life)
		}
		return least, most
	}
	<-scan.reached
	_, most := lives()
	equal(t, "they are short-lived", most > 0 && most <= 5*time.Second, true)
	scan.open()
	in.ready()
	least, _ := lives()
	equal(t, "a finished one's last", least > time.Minute, true)
}
