package suite

import (
	"fmt"
	"math"
	"time"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/runtime"
)

func speed(s *suite) {
	s.raceTable("speed", s.Time, "The headline rows, on an entity of about 290 bytes. For Redis hits, every local tier is off.")

	s.row("Local hit, own copy", func(st *stage) {
		// The copy is the struct and its tags.
		st.race(race{path: localHits, targets: allocations(2)}, ours(st, plainProducts, readOne),
			st.peer(peers.GoRedisCache, withLocal, readOne).beatBy(8), st.peer(peers.Rueidis, withLocal, readOne))
	})
	for i, callers := range []string{"1 caller", "2 callers"} {
		s.row("Local hit, shared, "+callers, func(st *stage) {
			st.race(race{callers: i + 1, path: localHits, targets: allocations(0)}, ours(st, sharedProducts, readOne),
				st.peer(peers.Sturdyc, withLocal, readOne).beatBy(3))
		})
	}
	for _, load := range []struct {
		callers              int
		rueidis, handWritten float64
	}{{256, 5, 1.75}, {64, 3.5, 0}} {
		s.row(fmt.Sprintf("Redis hit, %d callers", load.callers), func(st *stage) {
			st.race(race{callers: load.callers, path: redisHits}, ours(st, redisProducts, readOne),
				st.peer(peers.Rueidis, noLocal, readOne).beatBy(load.rueidis), st.peer(peers.GoZero, noLocal, readOne),
				st.peer(peers.HandWritten, noLocal, readOne).beatBy(load.handWritten), st.peer(peers.FullDuplex, noLocal, readOne))
		})
	}
	s.row("Redis hit, 1 caller", func(st *stage) {
		st.race(race{path: redisHits}, ours(st, redisProducts, readOne), st.rawGet().within(1.25),
			st.peer(peers.CacheAside, noLocal, readOne), st.peer(peers.GoZero, noLocal, readOne), st.peer(peers.Rueidis, noLocal, readOne))
	})
	s.row("Batch of 100 from Redis", func(st *stage) {
		work := readBatch(100)
		st.race(race{ids: 16, keys: 100, path: redisHits}, ours(st, redisProducts, work),
			st.peer(peers.Sturdyc, noLocal, work).beatBy(3), st.peer(peers.CacheAside, noLocal, work))
	})
	s.row("Flood of new absent keys, 64 callers", flood)
	s.row("Cold miss and fill", func(st *stage) {
		st.race(race{cold: true, path: misses, targets: twoRoundTrips}, ours(st, plainProducts, readOne),
			st.peer(peers.Rueidis, withLocal, readOne).beatBy(1.5), st.peer(peers.CacheAside, noLocal, readOne))
	})
	s.row("Write, lone instance", func(st *stage) {
		st.race(race{path: loneWrites, targets: twoRoundTrips}, ours(st, plainProducts, writeOne),
			st.oneDelete().within(4), st.peer(peers.GoZero, noLocal, writeOne), st.peer(peers.Rueidis, withLocal, writeOne))
	})
	s.row("Write, another instance busy", busyWrite)
	codecRows(s)
	generatorRow(s, "Generating 100 packages", 100, 10)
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

	their := st.lane("go-zero with its filter").beatBy(50)
	cache := openPeer(st, peers.GoZero, their.addr, noLocal, productSource(&their.origin))
	their.do = readAbsent(must(peers.WithGoZeroFilter(cache, their.addr, rows)).Get)
	check(our.cache.Ready(ctx))

	st.race(race{
		callers: 64, cold: true,
		path: func(t turn, _ int64) error { return expect(t.loads <= 100+t.ops/50, "rejections", t) },
		targets: func(l *lane) []string {
			passed := float64(l.origin.Loads.Load()) - float64(l.cache.Stats().Filters[0].Audits)
			expected := 0.001 * float64(l.ops)
			// A filter at exactly 0.1% strays by three standard deviations.
			return []string{verdict(fmt.Sprintf("0.1%% and the audits reach the origin, is %.4f%%", 100*passed/float64(l.ops)),
				passed <= expected+3*math.Sqrt(expected))}
		},
	}, our, their)
}

func busyWrite(st *stage) {
	const limit = 5*time.Millisecond + time.Millisecond
	l := ours(st, plainProducts, writeOne)
	other := readOne(must(plainProducts(new(catalog.Memory), st.cache(l.addr))))
	l.during = repeatedly(100*time.Microsecond, func() error { return other(1, false) })
	st.race(race{
		ids: 16, path: writes,
		targets: func(l *lane) []string {
			require(l.counters().busy > 0, "no write waited for the other instance")
			return []string{verdict("at most the window and 1 ms (round trips include the reader's)", l.nanos.median() <= float64(limit))}
		},
	}, l, st.oneDelete())
}
