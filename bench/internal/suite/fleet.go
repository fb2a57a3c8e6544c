package suite

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
)

// fleet is one contender's instances, with a Redis to themselves. It counts their stale reads.
type fleet struct {
	kind      peers.Kind
	server    *testenv.Server
	addr      string // of the server, or of a proxy that keeps it at a distance
	instances []catalog.Products
	caches    []*runtime.Cache // empty for a peer

	written     []atomic.Int64 // for each warm row, the highest version whose write has returned
	raising     sync.Mutex
	reads       int
	stale       atomic.Int64
	read, write percentiles
}

// layout describes a fleet. Its warm rows are those from 0.
type layout struct {
	instances, warmRows int
	distance            time.Duration // added to each round trip
}

func (st *stage) fleet(kind peers.Kind, l layout, origin catalog.Products) *fleet {
	f := &fleet{kind: kind, server: testenv.Redis(st), written: make([]atomic.Int64, l.warmRows)}
	f.addr = f.server.Addr
	if l.distance > 0 {
		proxy := testenv.NewProxy(st, f.addr)
		f.addr = proxy.Addr
		defer proxy.Delay(l.distance) // once warm
	}
	for range l.instances {
		f.join(st, f.addr, origin)
	}
	f.awaitLeases()
	return f
}

// awaitLeases reads on every instance until each is a holder, as in a service that has been running for a second.
func (f *fleet) awaitLeases() {
	awaitLeases(f.caches, func(instance int) { must(f.instances[instance].ByID(ctx, 0)) })
}

func awaitLeases(caches []*runtime.Cache, read func(instance int)) {
	for deadline, held := time.Now().Add(10*time.Second), 0; held < len(caches); time.Sleep(10 * time.Millisecond) {
		require(time.Now().Before(deadline), "only %d of %d instances have taken a lease", held, len(caches))
		held = 0
		for i, cache := range caches {
			read(i)
			if cache.Stats().Trust == stats.TrustLease {
				held++
			}
		}
	}
}

// join adds an instance that has every warm row in memory.
func (f *fleet) join(st *stage, addr string, origin catalog.Products) {
	var repo catalog.Products
	if f.kind == us {
		cache := st.cache(addr)
		f.caches, repo = append(f.caches, cache), must(catalog.NewCachedProducts(origin, cache))
	} else {
		repo = st.products(f.kind, addr, withLocal, origin)
	}
	// The first pass may fill only Redis, and the second the local tier.
	for range 3 {
		fill(readOne(repo), 0, int64(len(f.written)))
	}
	f.instances = append(f.instances, repo)
}

// get reads a warm row, and returns how long that took.
func (f *fleet) get(instance int, id int64) (time.Duration, error) {
	least, began := f.written[id].Load(), time.Now()
	row, err := f.instances[instance].ByID(ctx, id)
	took := time.Since(began)
	if err != nil || !isProduct(row, id, false) {
		return took, wrong(id, err)
	}
	if row.Version < least {
		f.stale.Add(1)
	}
	return took, nil
}

// save writes any row, and returns how long that took.
func (f *fleet) save(instance int, id int64) (time.Duration, error) {
	row, began := &catalog.Product{ID: id}, time.Now()
	err := f.instances[instance].Save(ctx, row)
	took := time.Since(began)
	if err == nil && id < int64(len(f.written)) {
		f.raising.Lock()
		defer f.raising.Unlock()
		f.written[id].Store(max(f.written[id].Load(), row.Version))
	}
	return took, err
}

// requireFresh fails the row if cachewright served a stale read.
func (f *fleet) requireFresh() {
	require(len(f.caches) == 0 || f.stale.Load() == 0, "%s served %d stale reads", f.kind, f.stale.Load())
}

// percentiles holds the times of calls, in nanoseconds.
type percentiles struct{ p50, p99 series }

// add records a round's calls.
func (p *percentiles) add(times series) {
	if len(times) == 0 {
		times = series{0}
	}
	slices.Sort(times)
	p.p50, p.p99 = append(p.p50, times[len(times)/2]), append(p.p99, times[len(times)*99/100])
}

// record keeps the times of a round's calls.
func (f *fleet) record(reads, writes series) {
	f.reads += len(reads)
	f.read.add(reads)
	f.write.add(writes)
}

func (f *fleet) staleReads() string { return fmt.Sprintf("%d of %d", f.stale.Load(), f.reads) }

func away(distance time.Duration) string {
	if distance == 0 {
		return "loopback"
	}
	return fmt.Sprint(distance, " away")
}
