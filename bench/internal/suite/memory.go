package suite

import (
	"fmt"
	"math"
	goruntime "runtime"
	"runtime/metrics"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
)

// heapNow returns the bytes that the latest collection found in use, and those allocated now.
func heapNow() (live, all float64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()), float64(samples[1].Value.Uint64())
}

func liveHeap() float64 {
	goruntime.GC()
	goruntime.GC() // a sync.Pool empties in two
	live, _ := heapNow()
	return live
}

// quietHeap waits until what earlier rows left behind has gone.
func quietHeap() float64 {
	live := liveHeap()
	for before := math.Inf(1); before-live > 4096; before, live = live, liveHeap() {
		time.Sleep(time.Second)
	}
	return live
}

// fill reads so many IDs, starting with from.
func fill(read operation, from, ids int64) {
	const callers = 16
	var group errgroup.Group
	for caller := range int64(callers) {
		group.Go(func() (err error) {
			for id := caller; id < ids && err == nil; id += callers {
				err = read(from+id, true)
			}
			return err
		})
	}
	check(group.Wait())
}

// localBound is the default of Options.LocalBytes.
const localBound = 64 << 20

func heap(s *suite) {
	const about = "The growth of the live heap once half as much again as the local tier's default bound of 64 MiB " +
		"has been read. The target is at most 1.25x the bound."
	s.table("heap", about, "Value", "Entries", "Counted", "Live heap", "Against the bound")
	heapRow(s, productRead("entity", catalog.Shapes.ByID, productKey))
	heapRow(s, listRead(10))
	heapRow(s, listRead(1000))
	heapRow(s, blobRead(50))
	heapRow(s, blobRead(33_000)) // just past the allocator's largest size class
	heapRow(s, blobRead(1_000_000))
}

func heapRow[T any](s *suite, r read[T]) {
	s.row(r.name, func(st *stage) {
		l := r.ours(st, localHit)
		base := liveHeap()
		// Until a third of what was read has been evicted.
		for read, step := int64(0), workingSet(r.bytes); read <= 3*int64(l.cache.Stats().LocalEntries)/2; read += step {
			require(read < 2_000_000, "the local tier does not evict")
			fill(l.do, firstID+read, step)
		}
		used, stats := liveHeap()-base, l.cache.Stats()
		require(stats.LocalBytes > localBound/2, "the local tier holds only %d bytes", stats.LocalBytes)
		st.print(st.name, fmt.Sprint(stats.LocalEntries), size(float64(stats.LocalBytes)), size(used),
			fmt.Sprintf("%.2fx", used/localBound))
	})
}

func redisBytes(s *suite) {
	s.table("bytes", "Redis's MEMORY USAGE of an entry, its key included. The target is no more than go-zero's.",
		"Value", us, string(peers.GoZero))
	bytesRow(s, productRead("entity", catalog.Shapes.ByID, productKey))
	bytesRow(s, listRead(10))
	bytesRow(s, blobRead(50))
	bytesRow(s, blobRead(10_000))
}

func bytesRow[T any](s *suite, r read[T]) {
	const entries = 500
	each := func(l *lane) float64 {
		fill(l.do, firstID, entries)
		keys := must(l.redis.Keys(ctx, "*").Result())
		require(len(keys) >= entries && len(keys) < entries+20,
			"%s has %d keys for %d entries", l.name, len(keys), entries)
		var bytes series
		for _, key := range keys {
			bytes = append(bytes, float64(l.redis.MemoryUsage(ctx, key, 0).Val())) // zero if it has just expired
		}
		return bytes.median()
	}
	s.row(r.name, func(st *stage) {
		our := each(r.ours(st, localHit))
		their := each(r.peer(st, peers.GoZero, noLocal))
		st.print(st.name, size(our), size(their))
	})
}
