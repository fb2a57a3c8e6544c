package fleettest

import (
	goruntime "runtime"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// TestSoak repeats the faults of one node under a flood and the checked workload.
// Those that wipe Redis would hide growth, so they stop after the first quarter.
// The second refills the caches, and the last must use no more memory than the third.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("make soak runs this")
	}
	others := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, others) })
	r := newRig(t, oneNode, paced(2*time.Millisecond, 0.04))
	defer r.ledger.verify(t)
	defer func() { r.stop() }()
	admin := r.server.Client()

	type usage struct{ heap, outsideTiers, redis, goroutines float64 }
	var peaks [4]usage
	began, injected := time.Now(), 0
	for i := 0; time.Since(began) < *soak; i++ {
		quarter := int(4 * time.Since(began) / *soak)
		f := faults[i%len(faults)]
		if f.on != oneNode || f.wipes && quarter > 0 {
			continue
		}
		stopFlood := func() {}
		flood := func() {
			stopFlood()
			stopFlood = together(r.fleet[0].flood(t, 4), r.fleet[1].flood(t, 4))
		}
		flood()
		f.cause(r, func() {
			flood() // the fault may have replaced the instances
			r.run(3*time.Second, 20)
		})
		r.recover()
		r.fleet.awaitFilters(t)
		r.run(4*time.Second, 20)
		injected++

		var memory goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&memory)
		p, outside := &peaks[quarter], float64(memory.HeapAlloc)
		for _, in := range r.fleet {
			outside -= float64(in.cache.Stats().LocalBytes)
		}
		p.outsideTiers = max(p.outsideTiers, outside/1e6)
		p.heap = max(p.heap, float64(memory.HeapAlloc)/1e6)
		p.redis = max(p.redis, info(t, admin, "Memory", "used_memory")/1e6)
		p.goroutines = max(p.goroutines, float64(goruntime.NumGoroutine()))
		stopFlood()
	}
	t.Logf("%d faults; the filters of the last instances rejected %d keys", injected, r.fleet.total(rejections))
	r.shutDown()

	for i, p := range peaks {
		t.Logf("quarter %d: at most %.1f MB of heap, %.1f MB of it outside the local tiers, "+
			"%.1f MB in Redis, %.0f goroutines",
			i+1, p.heap, p.outsideTiers, p.redis, p.goroutines)
	}
	// The local tiers fill up to their bound, so the rest of the heap is held to less.
	before, last := peaks[2], peaks[3]
	if last.heap > 1.2*before.heap || last.outsideTiers > 1.1*before.outsideTiers ||
		last.redis > 1.2*before.redis || last.goroutines > 1.2*before.goroutines {
		t.Errorf("usage grew from %+v to %+v", before, last)
	}
}
