package suite

import (
	"fmt"
	goruntime "runtime"
	"runtime/metrics"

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
	s.table("heap", "The growth of the live heap once half as much again as the local tier's default bound of 64 MiB has been read.",
		"Value", "Entries", "Counted", "Live heap", "Against the bound")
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
			verdict(fmt.Sprintf("%.2fx, at most 1.25x", used/localBound), used <= 1.25*localBound))
	})
}

func redisBytes(s *suite) {
	s.table("bytes", "The growth of Redis's used memory for each entry, without its clients' buffers.", "Value", us, string(peers.GoZero), "Target")
	bytesRow(s, productRead("entity", catalog.Shapes.ByID, productKey))
	bytesRow(s, listRead(10))
	bytesRow(s, blobRead(50))
	bytesRow(s, blobRead(10_000))
}

func bytesRow[T any](s *suite, r read[T]) {
	const entries = 5000
	each := func(l *lane) float64 {
		used := func() int64 {
			memory := info(l.redis, "Memory")
			return memory("used_memory") - memory("mem_clients_normal")
		}
		fill(l.do, firstID, 100) // scripts and tags
		before, keys := used(), must(l.redis.DBSize(ctx).Result())
		fill(l.do, firstID+100, entries)
		require(must(l.redis.DBSize(ctx).Result()) >= keys+entries*99/100, "%s did not store every entry", l.name)
		return float64(used()-before) / entries
	}
	s.row(r.name, func(st *stage) {
		our := each(r.ours(st, localHit))
		their := each(r.peer(st, peers.GoZero, noLocal))
		st.print(st.name, size(our), size(their), verdict("no more than go-zero", our <= their))
	})
}
