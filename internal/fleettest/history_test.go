package fleettest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/stats"
)

// calm is the time between rounds of disruptions, in which most of a long run's calls are made.
const calm = 15 * time.Second

// leastCalls is the length of a quick run.
const leastCalls = 16_000

// TestHistory checks every read of a fleet whose instances keep being disrupted, while Redis stays healthy.
func TestHistory(t *testing.T) {
	t.Parallel()
	// More quick runs at once would starve each other under the race detector, and then hardly hit.
	// A long one has the machine to itself, and enough callers to fill it.
	load, atOnce := paced(3*time.Millisecond, 0), 3
	if *operations > 0 {
		load.Workers, load.Pause, atOnce = *workers, 0, 1
	}
	each := newSubtests(t, atOnce)
	defer each.wait()
	run := func(name string, writeShare float64, calls int64, servers func(*testing.T) site) {
		load := load
		load.WriteShare = writeShare
		each.run(fmt.Sprintf("%v%% writes%s", 100*writeShare, name), func(t *testing.T) {
			checkHistory(t, servers(t), load, max(calls, leastCalls))
		})
	}
	for _, share := range []float64{0.0025, 0.1, 0.5} {
		run("", share, *operations, func(t *testing.T) site { return newSite(t, "", testenv.Redis(t).Addr) })
	}
	run(" on a cluster", 0.02, *operations/20, func(t *testing.T) site {
		return newSite(t, "", testenv.Cluster(t).Addrs()...)
	})
	run(" on PostgreSQL", 0.02, *operations/20, func(t *testing.T) site {
		return newSite(t, testenv.Postgres(t), testenv.Redis(t).Addr)
	})
	run(" with derived drops", 0.02, *operations/20, func(t *testing.T) site {
		return newStockSite(t, testenv.Postgres(t), testenv.Redis(t).Addr)
	})
}

// history is two instances in this process, and two in others.
type history struct {
	*testing.T
	site   site
	load   workload
	ledger *ledger
	fleet  fleet
	proxy  *testenv.Proxy // between one node and the first instance
	writer *child
	reader *child // only reads, since a slot would stay taken by a writer that is killed
}

func checkHistory(t *testing.T, s site, load workload, calls int64) {
	derived := s.Wrappers != nil
	if derived {
		// More would queue for PostgreSQL, so that writes overtook most loads and memory answered little.
		load.Workers = min(load.Workers, 4)
	}
	h := &history{T: t, site: s, load: load, writer: s.only(backroom).child(t, load)}
	first := s
	if len(s.Addrs) == 1 {
		h.proxy = testenv.NewProxy(t, s.Addrs[0])
		first.Addrs = []string{h.proxy.Addr}
	}
	h.fleet = fleet{first.join(t), s.only(stock).join(t)}
	h.ledger = h.fleet[0].ledger
	if !derived {
		h.fleet.awaitFilters(t)
		h.fleet[1].exhaustAudits(t)
	}
	stop, began := h.fleet.work(t, load), time.Now()
	h.writer.do(work)
	h.replaceReader()
	// A history that the cache took no part in would prove nothing.
	await(t, "answers from each tier and the filter", func() bool {
		return h.fleet.total(localHits) > 0 && h.fleet.total(redisHits) > 0 &&
			(derived || h.fleet.total(rejections) > 0)
	})

	rounds := 0
	over := func() bool {
		return rounds > 0 && h.ledger.calls.Load() >= calls || h.ledger.complaints.Load() > 0 || t.Failed()
	}
	for !over() {
		h.disrupt()
		rounds++
		resume, before := time.Now().Add(calm), h.ledger.calls.Load()
		await(t, "the workload to advance", func() bool {
			return over() || time.Now().After(resume) && h.ledger.calls.Load() > before
		})
	}
	await(t, "caching to resume", func() bool { return h.fleet.caches(t) })
	if derived {
		h.awaitLocalHits()
	}
	stop()
	h.writer.finish()
	h.reader.finish()
	h.ledger.verify(t)
	t.Logf("seed %d, %v, %d rounds of disruptions; in this process "+
		"%d local hits, %d Redis hits, %d rejections, %d misses", *seed,
		time.Since(began).Round(time.Second), rounds,
		h.fleet.total(localHits), h.fleet.total(redisHits), h.fleet.total(rejections), h.fleet.total(misses))
}

// awaitLocalHits goes on until memory has answered a fair share of each derived read, where the drops are narrowest.
// That takes no time, unless a busy machine has stretched the faults over most of the run.
func (h *history) awaitLocalHits() {
	for _, read := range stockReads {
		var hits, calls uint64
		await(h, "local hits in a twentieth of the calls of "+read.name, func() bool {
			hits, calls = 0, 0
			for _, in := range h.fleet {
				hits, calls = hits+in.totalOf(read.name, localHits), calls+in.totalOf(read.name, answers)
			}
			return hits > calls/20 || h.ledger.complaints.Load() > 0
		})
		h.Logf("%s: %d local hits in %d calls", read.name, hits, calls)
	}
	h.Logf("%d answers lacked a row whose insert or move was under way", h.ledger.early.Load())
}

func answers(m stats.Method) uint64 { return m.LocalHits + m.RedisHits + m.Misses }

// disrupt troubles all four instances, each from a random moment, and adds one that does not stay.
func (h *history) disrupt() {
	inTurn := func(steps ...func()) func() {
		return func() {
			for _, step := range steps {
				time.Sleep(rand.N(2 * window))
				step()
			}
		}
	}
	// The short spells outlast a window, and the long ones a writer's patience too.
	const short, long = 2 * window, silence + time.Second
	together(
		inTurn(h.flap, func() { h.cutOff(short); time.Sleep(steady) }, func() { h.cutOff(long) }, h.flap),
		h.writeAndGo,
		inTurn(h.burst, h.burst),
		inTurn(func() { h.writer.starve(2 * short) }, func() { h.writer.freeze(long) }),
		inTurn(func() { h.reader.freeze(short) }, func() { h.reader.starve(short) }, h.replaceReader),
	)()
}

// steady is how long a link works between two faults. A writer tries a new connection more often than that.
const steady = 2 * window

// flap gives the first instance's link one short fault after another. None of them excuses anything.
func (h *history) flap() {
	if h.proxy == nil {
		return
	}
	faults := []func(){
		h.proxy.Cut, h.proxy.Refuse, h.proxy.Forget, h.proxy.Forget, h.proxy.Hang,
		func() { h.proxy.Delay(rand.N(2 * window)) },
	}
	time.Sleep(steady)
	for _, i := range rand.Perm(len(faults)) {
		faults[i]()
		time.Sleep(rand.N(2 * window))
		h.proxy.Heal()
		time.Sleep(steady)
	}
}

// writeAndGo has an instance lose Redis, make a write, and exit. That write is excused for MaxLag.
func (h *history) writeAndGo() {
	if h.proxy == nil {
		return
	}
	proxy, behind := testenv.NewProxy(h, h.site.Addrs[0]), h.site.only(backroom)
	behind.Addrs = []string{proxy.Addr}
	in := behind.join(h)
	writer, reader := in.worker(h.Context(), rand.Uint64()), h.fleet[1].worker(h.Context(), rand.Uint64())
	item, release := writer.takeForUpdate()
	defer release() // no other write mends the row meanwhile
	reader.count(reader.readSlot(item.Slot))

	proxy.Refuse()
	due := now() + int64(maxLag)
	writer.count(put(h.Context(), in.items, item, false))
	h.ledger.slots[item.Slot].acknowledge(in.id, item.Version, due)
	if in.cache.Close() == nil {
		h.Error("Close did not report the invalidation that it lost")
	}
	for now() < due+int64(time.Second) {
		reader.count(reader.readSlot(item.Slot))
		time.Sleep(50 * time.Millisecond)
	}
}

// takeForUpdate reserves a version that has no new key, which only an audit would bring into a filter.
func (w *worker) takeForUpdate() (item Item, release func()) {
	for {
		s := w.IntN(slots)
		record := &w.slots[s]
		if !record.taken.CompareAndSwap(false, true) {
			continue
		}
		release = func() { record.taken.Store(false) }
		next := record.begun.Load() + 1
		if !creates(next) && !deletes(next) && itemAt(s, next).Code == itemAt(s, next-1).Code {
			return itemAt(s, record.begun.Add(1)), release
		}
		release()
	}
}

func (h *history) cutOff(d time.Duration) {
	if h.proxy == nil {
		return
	}
	h.Log(time.Now().Format(clock), "instance", h.fleet[0].id, "is cut off for", d)
	defer h.ledger.unreachable(h.fleet[0].id)()
	h.proxy.Hang()
	defer h.proxy.Heal()
	time.Sleep(d)
	if rand.IntN(2) == 0 {
		h.proxy.Cut() // or else all that was sent meanwhile arrives late
	}
}

// burst makes many more writes at once than the client has connections, and reads each on another instance.
func (h *history) burst() {
	together(slices.Repeat([]func(){func() {
		writer, reader := h.fleet[1].worker(h.Context(), rand.Uint64()), h.fleet[0].worker(h.Context(), rand.Uint64())
		slot := writer.IntN(slots)
		writer.count(writer.writeSlot(slot))
		reader.count(reader.readByID(reader.near(slot)))
	}}, 400)...)()
}

// replaceReader kills the reader, if there is one, and starts another.
func (h *history) replaceReader() {
	if h.reader != nil {
		h.reader.kill()
	}
	load := h.load
	load.WriteShare, load.Workers, load.Pause = 0, 2, max(load.Pause, time.Millisecond)
	h.reader = h.site.only(stock).child(h, load)
	h.reader.do(work)
}
