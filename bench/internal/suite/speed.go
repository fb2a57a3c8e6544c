package suite

import (
	"fmt"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/runtime"
)

func speed(s *suite) {
	s.raceTable("speed", s.Time,
		"Single paths in tight loops, on an entity of about 290 bytes. For Redis hits, every local tier is off.")

	s.row("Local hit, own copy", func(st *stage) {
		st.race(race{path: localHits}, ours(st, plainProducts, readOne).aim("2 allocations: the struct and its tags"),
			st.peer(peers.GoRedisCache, withLocal, readOne).aim("8x"), st.peer(peers.Rueidis, withLocal, readOne))
	})
	for i, callers := range []string{"1 caller", "2 callers"} {
		s.row("Local hit, shared, "+callers, func(st *stage) {
			st.race(race{callers: i + 1, path: localHits}, ours(st, sharedProducts, readOne).aim("no allocation"),
				st.peer(peers.Sturdyc, withLocal, readOne).aim("3x"))
		})
	}
	s.row("Redis hit, 256 callers", func(st *stage) {
		st.race(race{callers: 256, path: redisHits}, ours(st, redisProducts, readOne),
			st.peer(peers.Rueidis, noLocal, readOne).aim("7x"), st.peer(peers.GoZero, noLocal, readOne),
			st.peer(peers.HandWritten, noLocal, readOne), st.peer(peers.FullDuplex, noLocal, readOne))
	})
	s.row("Redis hit, 1 caller", func(st *stage) {
		st.race(race{path: redisHits}, ours(st, redisProducts, readOne), st.rawGet().within(1.25),
			st.peer(peers.CacheAside, noLocal, readOne), st.peer(peers.GoZero, noLocal, readOne),
			st.peer(peers.Rueidis, noLocal, readOne))
	})
	s.row("Batch of 100 from Redis", func(st *stage) {
		work := readBatch(100)
		st.race(race{ids: 16, keys: 100, path: redisHits}, ours(st, redisProducts, work),
			st.peer(peers.Sturdyc, noLocal, work).aim("7x"), st.peer(peers.CacheAside, noLocal, work))
	})
	s.row("Flood of new absent keys, 64 callers", flood)
	s.row("Cold miss and fill", func(st *stage) {
		st.race(race{cold: true, path: misses}, ours(st, plainProducts, readOne),
			st.peer(peers.Rueidis, withLocal, readOne).aim("2x"), st.peer(peers.CacheAside, noLocal, readOne))
	})
	s.row("Write, lone instance", func(st *stage) {
		st.race(race{path: loneWrites}, ours(st, plainProducts, writeOne), st.oneDelete().within(4),
			st.peer(peers.GoZero, noLocal, writeOne), st.peer(peers.Rueidis, withLocal, writeOne))
	})
	codecRows(s)
}

func (st *stage) oneDelete() *lane {
	l := st.peer(peers.CacheAside, noLocal, writeOne)
	l.name = "one DEL"
	return l
}

func smallFilter(origin *catalog.Memory, cache *runtime.Cache) (catalog.SmallFilter, error) {
	return catalog.NewCachedSmallFilter(origin, cache)
}

// flood asks two filters, each full to its stated capacity, for keys that never repeat.
func flood(st *stage) {
	const rows = 100_000
	our := ours(st, func(origin *catalog.Memory, cache *runtime.Cache) (catalog.SmallFilter, error) {
		origin.Listed.Store(rows)
		return smallFilter(origin, cache)
	}, func(repo catalog.SmallFilter) operation { return readAbsent(repo.ByID) })

	their := st.lane("go-zero with its filter").aim("150x")
	cache := openPeer(st, peers.GoZero, their.addr, noLocal, productSource(&their.origin))
	their.do = readAbsent(must(peers.WithGoZeroFilter(cache, their.addr, rows)).Get)
	check(our.cache.Ready(ctx))

	our.target = func(l *lane) string {
		passed := float64(l.origin.Loads.Load()) - float64(l.cache.Stats().Filters[0].Audits)
		return fmt.Sprintf("0.1%% and the audits reach the origin; is %.4f%%", 100*passed/float64(l.ops))
	}
	rejections := func(t turn, _ int64) error { return expect(t.loads <= 100+t.ops/50, "rejections", t) }
	st.race(race{callers: 64, cold: true, path: rejections}, our, their)
}
