package fleettest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

type topology int

const (
	oneNode topology = iota
	sentinel
	cluster
)

// rig is three instances under the checked workload, and the servers that a fault can break.
type rig struct {
	testing.TB
	site   site
	ledger *ledger
	fleet  fleet
	load   workload
	stop   func()

	server   *testenv.Server
	proxy    *testenv.Proxy // between server and the first instance
	sentinel *testenv.RedisSentinel
	cluster  *testenv.RedisCluster

	// resets holds each instance's count from before a rollback, until they have all noticed it.
	resets []uint64
}

// paced leaves the processor to the servers, so that only the injected fault occurs.
func paced(pause time.Duration, writeShare float64) workload {
	return workload{Seed: *seed, Workers: 4, WriteShare: writeShare, Pause: pause}
}

func newRig(t testing.TB, on topology, load workload) *rig {
	r := &rig{TB: t, load: load, site: newSite(t, "")}
	r.ledger = openLedger(t, r.site.Ledger)
	switch on {
	case oneNode:
		r.server = testenv.Redis(t, "--enable-debug-command", "local")
		r.proxy, r.site.Addrs = testenv.NewProxy(t, r.server.Addr), []string{r.server.Addr}
	case sentinel:
		r.sentinel = testenv.Sentinel(t)
		r.site.Addrs, r.site.Master = []string{r.sentinel.Addr}, r.sentinel.MasterName
	case cluster:
		r.cluster = testenv.ClusterWithReplicas(t)
		r.site.Addrs = r.cluster.Addrs()
	}
	r.join()
	r.fleet.awaitFilters(t)
	r.work()
	return r
}

func (r *rig) join() {
	first := r.site
	if r.proxy != nil {
		first.Addrs = []string{r.proxy.Addr}
	}
	r.fleet = append(fleet{first.join(r)}, r.site.fleet(r, 2)...)
}

func (r *rig) work() { r.stop = r.fleet.work(r, r.load) }

// shutDown closes the instances, which must have nothing left to deliver.
func (r *rig) shutDown() {
	r.stop()
	for _, in := range r.fleet {
		must(r, in.cache.Close())
		in.settleDebts()
		if peak := in.table.peak.Load(); peak > concurrency {
			r.Errorf("instance %d had %d loads at the origin at once", in.id, peak)
		}
	}
}

// run lets the workload go on for at least a while and a number of writes.
func (r *rig) run(least time.Duration, writes int64) {
	goal := r.ledger.writes.Load() + writes
	time.Sleep(least)
	await(r, "the workload to advance", func() bool { return r.ledger.writes.Load() >= goal })
}

// rollBack excuses stale reads until recover has seen every instance start afresh.
func (r *rig) rollBack() {
	r.ledger.rolledBack.Store(true)
	for _, in := range r.fleet {
		r.resets = append(r.resets, in.cache.Stats().Resets)
	}
}

// recover waits until the fleet caches again, with no help.
func (r *rig) recover() {
	for i, before := range r.resets {
		await(r, "the rollback to be noticed", func() bool { return r.fleet[i].cache.Stats().Resets > before })
	}
	r.resets = nil
	r.ledger.rolledBack.Store(false)
	await(r, "caching to resume", func() bool { return r.fleet.caches(r) })
	r.ledger.reachable() // after a failover, only now is it known that the clients have found the new primary
}

// stampede sends the first instance more misses than its limit, and holds their loads until it is reached.
func (r *rig) stampede() {
	in, full := r.fleet[0], make(chan struct{})
	var callers sync.WaitGroup
	defer callers.Wait()
	defer close(full)
	ctx := afterQuery(context.Background(), func() { <-full })
	for range concurrency + 32 {
		callers.Go(func() {
			rows, err := in.items.OnShelf(ctx, -int(newKeys.Add(1)))
			if len(rows) > 0 || err != nil && !errors.Is(err, runtime.ErrOverloaded) {
				r.Errorf("an empty shelf gave %v, %v", rows, err)
			}
		})
	}
	await(r, "the origin to reach its limit", func() bool { return in.table.loading.Load() >= concurrency })
	time.Sleep(100 * time.Millisecond) // for any load beyond the limit to arrive
}
