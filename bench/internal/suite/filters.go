package suite

import (
	"fmt"
	"time"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/internal/sizing"
	"github.com/cachewright/cachewright/runtime"
)

func filters(s *suite) {
	const about = "Filters at 0.1%, measured once. " +
		"A build includes the 5 s of settling, and its scan costs next to nothing. " +
		"Memory is the growth of the live heap over the filter's bits; " +
		"its targets are 1.2x while serving and 2.5x while rebuilding."
	s.table("filters", about, "Keys", "Bits", "Build", "Second instance ready", "Slowest Redis command",
		"Memory, serving", "Memory, rebuilding", "Rebuilding, with garbage")
	s.row("100,000", func(st *stage) { st.filter(100_000, smallFilter) })
	s.row("10 million", func(st *stage) {
		st.filter(10_000_000, func(origin *catalog.Memory, cache *runtime.Cache) (catalog.SmallFilter, error) {
			return catalog.NewCachedLargeFilter(origin, cache)
		})
	})
	if !s.Large {
		return
	}
	s.row("100 million", func(st *stage) {
		st.filter(100_000_000, func(origin *catalog.Memory, cache *runtime.Cache) (catalog.SmallFilter, error) {
			return catalog.NewCachedHugeFilter(origin, cache)
		})
	})
}

// filter builds over an empty table, then rebuilds over a full one. The annotation fixes the size, so the old
// version is as large as the new.
func (st *stage) filter(keys int64, wrap wrapper[catalog.SmallFilter]) {
	bits, _, err := sizing.Of(uint64(keys), sizing.DefaultP)
	check(err)
	ideal := float64(bits) / 8
	l := st.lane(us)
	check(l.redis.ConfigSet(ctx, "slowlog-log-slower-than", "100").Err())
	check(l.redis.ConfigSet(ctx, "slowlog-max-len", "100000").Err())

	// The connections are not the filter's memory.
	cache := st.cache(l.addr)
	fill(readOne(must(redisProducts(new(catalog.Memory), cache))), firstID, 1000)
	base := quietHeap()

	var peakLive, peak float64
	scanned := make(chan float64, 8)
	l.origin.AfterScan = func() { scanned <- liveHeap() }
	must(wrap(&l.origin, cache))
	check(cache.Ready(ctx))
	<-scanned
	empty := liveHeap() - base
	require(empty > ideal/2,
		"the empty filter takes only %s, so the rebuild's memory would be understated", size(empty))

	l.origin.Listed.Store(keys)
	stop := repeatedly(2*time.Millisecond, func() error {
		live, all := heapNow()
		peakLive, peak = max(peakLive, live), max(peak, all)
		return nil
	})()
	var build time.Duration
	st.profiled(func() {
		defer stop()
		build = timed(func() { check(cache.RebuildFilters(ctx)) })
	})
	peakLive = max(peakLive, <-scanned)
	serving, rebuilding := (liveHeap()-base)/ideal, (peakLive-base)/ideal

	var second *runtime.Cache
	var repo catalog.SmallFilter
	startUp := timed(func() {
		second = st.cache(l.addr)
		repo = must(wrap(new(catalog.Memory), second))
		check(second.Ready(ctx))
	})
	slowest := 100 * time.Microsecond
	for _, entry := range must(l.redis.SlowLogGet(ctx, -1).Result()) {
		slowest = max(slowest, entry.Duration)
	}
	checkFilter(second, repo, keys)

	withGarbage := (max(peak, peakLive) - base) / ideal
	st.print(st.name, size(ideal), duration(float64(build)), duration(float64(startUp)), duration(float64(slowest)),
		fmt.Sprintf("%.2fx", serving), fmt.Sprintf("%.2fx", rebuilding), fmt.Sprintf("%.2fx", withGarbage))
}

// checkFilter fails unless an instance took over a filter that passes rows and rejects the rest.
func checkFilter(cache *runtime.Cache, repo catalog.SmallFilter, keys int64) {
	const samples = 1000
	check(cache.SetAuditRate("", 0))
	for i := range int64(samples) {
		id := i * keys / samples
		require(isProduct(must(repo.ByID(ctx, id)), id, true), "row %d is wrong", id)
		check(readAbsent(repo.ByID)(id+1, true))
	}
	stats := cache.Stats()
	var rejections uint64
	for _, method := range stats.Methods {
		rejections += method.Rejections
	}
	require(stats.Filters[0].Builds == 0, "the second instance built a filter of its own")
	require(rejections > 0.98*samples, "the filter rejected %d absent keys of %d", rejections, samples)
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}
