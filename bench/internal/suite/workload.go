package suite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/internal/testenv"
)

const (
	tableRows       = 5000
	zipfExponent    = 1.1
	workloadCallers = 32
)

func workload(s *suite) {
	s.turn = 2 * s.Time
	about := fmt.Sprintf("%d callers, each of which waits for its last call, on two warm instances over PostgreSQL, "+
		"with %d rows picked by a Zipf law of exponent %v, in turns of %v. "+
		"A stale read is older than a write that had returned before it began; "+
		"a cache that serves them needs fewer queries.",
		workloadCallers, tableRows, zipfExponent, s.turn)
	s.table("workload", about, "Work", "Contender", "Calls", "Speed-up", "Target",
		"Read p50", "Read p99", "Write p50", "Write p99", "Hit rate", "Read queries", "Stale reads")
	for _, distance := range []time.Duration{0, time.Millisecond} {
		s.row("1% writes, "+away(distance), func(st *stage) { st.workload(1, distance, "2x") })
		s.row("10% writes, "+away(distance), func(st *stage) { st.workload(10, distance, "1.1x") })
	}
}

// closedLoop is a fleet whose callers are a fixed number, with a table to itself.
type closedLoop struct {
	*fleet
	db                   *catalog.Postgres
	calls, hits, queries series
}

func (st *stage) workload(writePercent int, distance time.Duration, target string) {
	pool := must(pgxpool.New(ctx, fmt.Sprint(testenv.Postgres(st), "&pool_max_conns=", workloadCallers)))
	st.Cleanup(pool.Close)
	var loops []*closedLoop
	for _, kind := range everyone {
		db := must(catalog.NewPostgres(ctx, pool, string(kind), tableRows))
		loops = append(loops, &closedLoop{fleet: st.fleet(kind, layout{2, tableRows, distance}, db), db: db})
	}
	inTurns(st, loops, func(l *closedLoop, round int) { l.turn(round, writePercent, st.turn) })
	for i, l := range loops {
		work, speedup := st.name, ""
		if i > 0 {
			work, speedup = "", loops[0].calls.over(l.calls).spread()
		}
		st.print(work, string(l.kind), rate(l.calls.median()), speedup, only(l.kind == peers.Rueidis, target),
			duration(l.read.p50.median()), duration(l.read.p99.median()),
			duration(l.write.p50.median()), duration(l.write.p99.median()),
			percent(l.hits.median()), rate(l.queries.median()), l.staleReads())
	}
	loops[0].requireFresh()
}

func (l *closedLoop) turn(round, writePercent int, d time.Duration) {
	var random [workloadCallers]*rand.Rand
	var zipf [workloadCallers]*rand.Zipf
	for caller := range random {
		random[caller] = rand.New(rand.NewPCG(uint64(round), uint64(caller)))
		zipf[caller] = rand.NewZipf(random[caller], zipfExponent, 1, tableRows-1)
	}
	reads, writes := make([]series, workloadCallers), make([]series, workloadCallers)
	queries, began := l.db.Reads.Load(), time.Now()
	calls, err := drive(workloadCallers, d, func(caller int, _ int64) error {
		call, times := l.get, &reads[caller]
		if random[caller].IntN(100) < writePercent {
			call, times = l.save, &writes[caller]
		}
		took, err := call(caller%len(l.instances), int64(zipf[caller].Uint64()))
		*times = append(*times, float64(took))
		return err
	})
	seconds := time.Since(began).Seconds()
	require(err == nil, "%s: %v", l.kind, err)
	queries = l.db.Reads.Load() - queries

	allReads := slices.Concat(reads...)
	l.record(allReads, slices.Concat(writes...))
	l.calls = append(l.calls, float64(calls)/seconds)
	l.queries = append(l.queries, float64(queries)/seconds)
	l.hits = append(l.hits, 1-float64(queries)/float64(len(allReads)))
}
