package runtime_test

import (
	"context"
	"strconv"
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

// Each test here forces the one interleaving that a step of the protocol exists for.

const (
	entryKey = "test:Rows:ByID:1"
	headKey  = "test:{test}:head"
	logKey   = "test:{test}:log"
)

// pair is two instances on one node, whose commands the test can intercept.
type pair struct {
	db         *table
	a, b       *instance
	tapA, tapB *tap
	addr       string
	redis      *redis.Client
}

func newPair(t *testing.T, s setup) *pair {
	t.Parallel()
	p := &pair{db: newTable("old"), addr: testenv.AnyRedis(t)}
	p.redis = testenv.Client(t, p.addr)
	s.Redis, p.tapA = tapped(t, p.addr)
	p.a = start(t, p.db, s)
	s.Redis, p.tapB = tapped(t, p.addr)
	p.b = start(t, p.db, s)
	return p
}

func window(d time.Duration) setup { return setup{Options: runtime.Options{Window: d}} }
func settle(d time.Duration) setup { return setup{Options: runtime.Options{Settle: d}} }

// stored reads key 1, and waits until Redis has the row, which the read does not.
func (p *pair) stored(in *instance, name string) {
	in.t.Helper()
	in.expect(1, name)
	eventually(in.t, "Redis has the row", func() bool {
		return strings.HasSuffix(p.redis.Get(in.t.Context(), entryKey).Val(), name)
	})
}

// trusting leaves the instance answering key 1 from memory, under a lease if it can have one.
func (in *instance) trusting(name string) {
	in.t.Helper()
	hits := in.stats("ByID").LocalHits
	eventually(in.t, "a local hit under trust", func() bool {
		in.expect(1, name)
		s := in.cache.Stats()
		return in.stats("ByID").LocalHits > hits && (s.Trust != stats.TrustNone || s.Breaker == stats.BreakerNone)
	})
}

// readUntil reads key 1 until the gate is reached.
func (in *instance) readUntil(g *gate) {
	in.t.Helper()
	eventually(in.t, "the gate is reached", func() bool {
		in.name(in.t.Context(), 1)
		return g.taken.Load()
	})
}

func TestASlowLoadCannotOverwriteAWrite(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("old")
		a, b, load := join(db, setup{}), join(db, setup{}), db.onLoad.pause(t)
		slow := async(t, func() string { return b.name(t.Context(), 1) })
		<-load.reached
		a.put(1, "new")
		b.expect(1, "new") // it neither joins the slow load nor waits for it
		load.open()
		equal(t, "the read that began before the write", slow(), "old")
		a.expect(1, "new")
		b.expect(1, "new")
		join(db, setup{}).expect(1, "new")
	})
}

func TestASlowListCarriesTheTokensFromBeforeItsLoad(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		a, b, load := join(db, setup{}), join(db, setup{}), db.onLoad.pause(t)
		count := func(in *instance) int64 { n, _ := wrap.Get[int64](t.Context(), in.count, struct{}{}); return n }
		slow := async(t, func() int64 { return count(b) })
		<-load.reached
		a.put(2, "b")
		load.open()
		equal(t, "the slow count", slow(), 1)
		equal(t, "the count on the writer", count(a), 2)
		equal(t, "the count on the reader", count(b), 2)
	})
}

func TestALatecomerDoesNotTakeAnEarlierFlightsResult(t *testing.T) {
	p := newPair(t, setup{})
	load := p.db.onLoad.pause(t)
	slow := async(t, func() string { return p.b.name(t.Context(), 1) })
	<-load.reached
	p.a.put(1, "new")
	// The load resumes as soon as the latecomer waits for it, before B has heard of the write.
	equal(t, "the late read", p.b.name(waitingContext{t.Context(), load.open}, 1), "new")
	load.open()
	equal(t, "the slow read", slow(), "old")
}

// waitingContext tells when its call begins to wait.
type waitingContext struct {
	context.Context
	waits func()
}

func (c waitingContext) Done() <-chan struct{} {
	c.waits()
	return c.Context.Done()
}

func TestASlowReplyIsNeitherSharedNorKept(t *testing.T) {
	p := newPair(t, setup{})
	p.stored(p.a, "old")
	reply := p.tapB.holdReply(t, having(entryKey))
	slow := async(t, func() string { return p.b.name(t.Context(), 1) })
	<-reply.reached
	p.b.put(1, "new")
	equal(t, "a read that begins meanwhile", p.b.names(1), "new")
	p.b.put(1, "newer")
	reply.open()
	equal(t, "the slow read", slow(), "old")
	p.b.expect(1, "newer")
}

func TestALostTagDoesNotBringAnOldEntryBack(t *testing.T) {
	p := newPair(t, setup{})
	count := func() int64 {
		n, _ := wrap.Get[int64](t.Context(), onNode(t, p.addr)(p.db, setup{}).count, struct{}{})
		return n
	}
	equal(t, "the count", count(), 1)
	var old string
	eventually(t, "Redis has the count", func() bool {
		old = p.redis.Get(t.Context(), "test:Rows:Count").Val()
		return strings.HasPrefix(old, "1||||")
	})
	p.a.put(2, "b")
	equal(t, "tags deleted", p.redis.Del(t.Context(), "test:{test}:tag:Rows:Count").Val(), 1)
	equal(t, "the count", count(), 2)
	must(t, p.redis.Set(t.Context(), "test:Rows:Count", old, 0).Err())
	equal(t, "the count beside the old entry", count(), 2)
}

func TestARepeatedClaimDoesNotBringItsLeaseBack(t *testing.T) {
	p := newPair(t, setup{})
	var claim atomic.Pointer[[]any]
	p.tapB.Set(func(cmd command, send func() error) error {
		err := send()
		if err == nil && strings.HasPrefix(cmd.Name(), "eval") && having(entryKey)(cmd) && having("2000")(cmd) {
			var args []any
			for _, word := range cmd {
				args = append(args, word)
			}
			claim.Store(&args)
		}
		return err
	})
	load := p.db.onLoad.pause(t)
	slow := async(t, func() string { return p.b.name(t.Context(), 1) })
	<-load.reached
	p.tapB.heal()
	p.a.put(1, "new")
	must(t, p.redis.Do(t.Context(), *claim.Load()...).Err())
	load.open()
	equal(t, "the slow read", slow(), "old")
	p.a.expect(1, "new")
}

func TestOnAClusterMarksPrecedeTheLog(t *testing.T) {
	t.Parallel()
	addr, db := testenv.AnyRedis(t), newTable("old")
	client, commands := tapped(t, addr)
	// A client of an unknown type is treated as sharded.
	a := start(t, db, setup{Options: runtime.Options{Redis: struct{ redis.UniversalClient }{client}}})
	b := onNode(t, addr)(db, setup{})
	must(t, a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		b.trusting("old")
		db.set(1, "new")
		// B hears of the write, and reads, straight after the append.
		commands.Set(func(cmd command, send func() error) error {
			err := send()
			if having("append")(cmd) {
				eventually(t, "B has heard", func() bool { return b.name(t.Context(), 1) == "new" })
			}
			return err
		})
		return nil
	}, naming(1)))
	b.expect(1, "new")
}

func TestAWriterSeesItsOwnWriteWithoutWaiting(t *testing.T) {
	t.Parallel()
	in := onNode(t, testenv.AnyRedis(t))(newTable("old"), window(200*time.Millisecond))
	in.put(2, "outlasts the trust that a new namespace assumes")
	waits := in.cache.Stats().WriterWaits.Count
	must(t, in.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		in.trusting("old")
		in.db.set(1, "new")
		return nil
	}, naming(1)))
	in.expect(1, "new")
	equal(t, "waits", in.cache.Stats().WriterWaits.Count, waits)
}

// dies starts a write of key 1 on A whose second invalidation never comes.
func (p *pair) dies(t *testing.T, meanwhile func()) {
	_ = p.a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		meanwhile()
		p.tapA.fail()
		p.db.set(1, "new")
		return nil
	}, naming(1))
}

func TestTheMarkBoundsADeadWriter(t *testing.T) {
	for name, before := range map[string]func(*testing.T, *pair){
		"a fill": func(*testing.T, *pair) {},
		"two fills": func(t *testing.T, p *pair) {
			other := *rowCodec
			other.Fingerprint = "another release"
			onNode(t, p.addr)(p.db, setup{codec: &other}).expect(1, "old")
		},
		"a release": func(t *testing.T, p *pair) {
			p.db.onLoad.set(func(context.Context) error { return errBroke })
			p.b.expect(1, "error: "+errBroke.Error())
			p.db.onLoad.Store(nil)
		},
		"a lapse": func(t *testing.T, p *pair) {
			load := p.db.onLoad.pause(t)
			stuck := onNode(t, p.addr)(p.db, setup{Options: runtime.Options{LoadTimeout: time.Millisecond}})
			go stuck.name(t.Context(), 1)
			<-load.reached
			// No repeat may hide a lost mark.
			p.tapA.fail()
			leaseEnds, err := strconv.ParseInt(strings.Split(p.redis.Get(t.Context(), entryKey).Val(), "|")[1], 10, 64)
			must(t, err)
			eventually(t, "the lease has lapsed", func() bool { return time.Now().UnixMilli() > leaseEnds+100 })
		},
	} {
		t.Run("after "+name, func(t *testing.T) {
			s := settle(6 * time.Second)
			s.policy = func(p *wrap.Policy) { p.Stale = time.Hour }
			p := newPair(t, s)
			p.dies(t, func() {
				before(t, p)
				p.b.expect(1, "old")
			})
			eventually(t, "the entry has expired with its mark", func() bool {
				return p.b.name(t.Context(), 1) == "new"
			})
			equal(t, "stale answers", p.b.stats("ByID").StaleAnswers, 0)
		})
	}
}

func TestALongWriteRepeatsItsInvalidation(t *testing.T) {
	p := newPair(t, settle(time.Second))
	appends := p.tapA.count(invalidation)
	p.dies(t, func() {
		eventually(t, "the first mark has ended", func() bool { return appends.Load() >= 3 })
		p.b.expect(1, "old")
	})
	eventually(t, "the entry has expired with its mark", func() bool { return p.b.name(t.Context(), 1) == "new" })
}

func TestAGapInTheLogForgetsEverything(t *testing.T) {
	p := newPair(t, setup{})
	p.db.set(2, "old")
	p.b.trusting("old")
	must(t, wrap.Warm(t.Context(), wrap.Scope{}, p.a.byID.Reader, runtime.Warm[int64]{Keys: []int64{2}}))
	reply := p.tapB.holdReply(t, having("test:Rows:ByID:2"))
	inFlight := async(t, func() string { return p.b.name(t.Context(), 2) })
	<-reply.reached

	deaf := newGate(t)
	p.tapB.Set(func(_ command, send func() error) error { <-deaf.opened; return send() })
	eventually(t, "B's blocking read has ended", func() bool { return p.b.cache.Stats().Trust != stats.TrustLease })
	p.a.put(1, "new")
	p.a.put(2, "new")
	p.a.put(3, "new")
	must(t, p.redis.XTrimMaxLen(t.Context(), logKey, 1).Err())
	deaf.open()
	p.b.expect(1, "new")
	reply.open()
	equal(t, "the read in flight", inFlight(), "old")
	p.b.expect(2, "new")
	equal(t, "resets", p.b.cache.Stats().Resets, 1)
}

func TestTrustCountsFromTheSendingOfAGrant(t *testing.T) {
	p := newPair(t, window(200*time.Millisecond))
	reply := p.tapB.holdReply(t, having("hold"))
	p.b.readUntil(reply)
	p.a.put(1, "new")
	// The next exchange comes after the reply has been taken.
	next := p.tapB.holdCommand(t, func(cmd command) bool { return named("xread")(cmd) || having("release")(cmd) })
	reply.open()
	<-next.reached
	p.b.expect(1, "new")
}

func TestACatchUpCountsFromItsSending(t *testing.T) {
	p := newPair(t, setup{})
	p.b.expect(1, "old")
	reply := p.tapB.holdReply(t, having("follow"))
	slow := async(t, func() string { return p.b.name(t.Context(), 1) })
	<-reply.reached
	p.a.put(1, "new")
	equal(t, "a read that finds it under way", p.b.name(waitingContext{t.Context(), reply.open}, 1), "new")
	slow()
}

func TestAReadLooksAgainAfterItsSync(t *testing.T) {
	p := newPair(t, setup{})
	p.b.expect(1, "old") // held, but never trusted
	p.a.put(1, "new")
	p.b.expect(1, "new")
}

func TestABuildMissesNoWrite(t *testing.T) {
	stages := map[string]func(*testing.T, *pair) *gate{
		"before the announcement": func(t *testing.T, p *pair) *gate {
			return p.tapA.holdCommand(t, having("announce"))
		},
		"after the announcement": func(t *testing.T, p *pair) *gate { return p.tapA.holdReply(t, having("announce")) },
		"after the scan":         func(t *testing.T, p *pair) *gate { return p.db.onScan.pause(t) },
		"before the upload":      func(t *testing.T, p *pair) *gate { return p.tapA.holdCommand(t, having("pour")) },
		"before the switch":      func(t *testing.T, p *pair) *gate { return p.tapA.holdCommand(t, having("switch")) },
		"after the switch":       func(t *testing.T, p *pair) *gate { return p.tapA.holdReply(t, having("switch")) },
	}
	for stage, hold := range stages {
		for lost, keyType := range map[string]string{"nothing": "list", "the bits": "string", "the record": "hash"} {
			t.Run(stage+", losing "+lost, func(t *testing.T) {
				s := setup{bloom: &wrap.Filter{N: 1000}}
				p := newPair(t, s)
				p.a.ready()
				p.b.ready()
				held := hold(t, p)
				rebuilt := async(t, func() error { return p.a.cache.RebuildFilters(t.Context()) })
				<-held.reached
				keys, _ := p.redis.ScanType(t.Context(), 0, "test:{test}:filter:Rows:ByID:*", 1000, keyType).Val()
				equal(t, "there are keys to lose", len(keys) > 0, lost != "nothing")
				for _, key := range keys {
					must(t, p.redis.Del(t.Context(), key).Err())
				}
				p.b.put(2, "new")
				held.open()
				must(t, rebuilt())
				for _, in := range []*instance{p.a, p.b, onNode(t, p.addr)(p.db, s)} {
					in.ready().expect(2, "new")
					in.expect(1, "old")
				}
			})
		}
	}
}

func TestADownloadKeepsWhatIsLoggedMeanwhile(t *testing.T) {
	t.Parallel()
	addr, db, s := testenv.AnyRedis(t), newTable("old"), setup{bloom: &wrap.Filter{N: 1000}}
	a := onNode(t, addr)(db, s).ready()
	client, commands := tapped(t, addr)
	bits := commands.holdReply(t, func(cmd command) bool {
		return cmd.Name() == "mget" && strings.Contains(cmd[1], "filter")
	})
	s.Redis = client
	b := start(t, db, s)
	<-bits.reached
	a.put(2, "another's")
	b.put(3, "its own")
	bits.open()
	b.ready().expect(2, "another's")
	b.expect(3, "its own")
	b.expect(4, "")
	equal(t, "rejections", b.stats("ByID").Rejections, 1)
}

func TestABuildWaitsForWritesThatBeganBeforeIt(t *testing.T) {
	s := setup{bloom: &wrap.Filter{N: 1000}, Options: runtime.Options{Settle: 3 * time.Second}}
	p := newPair(t, s)
	p.a.ready()
	p.b.ready()
	scan := p.db.onScan.pause(t)
	var rebuilt func() error
	_ = p.a.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
		rebuilt = async(t, func() error { return p.b.cache.RebuildFilters(t.Context()) })
		<-scan.reached
		p.tapA.fail() // the writer dies, having committed too late for the scan
		p.db.set(2, "new")
		return nil
	}, naming(2))
	scan.open()
	must(t, rebuilt())
	p.b.expect(2, "new")
}
