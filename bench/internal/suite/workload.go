package suite

import (
	"fmt"
	"math/rand/v2"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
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
	// A turn is longer than a race's, since writes take milliseconds.
	workloadTurn = 3
)

func workload(s *suite) {
	s.table("workload", fmt.Sprintf("%d callers on two warm instances over PostgreSQL, with %d rows picked by a Zipf law of exponent %v, in turns of %v. "+
		"A stale read is older than a write that had returned before it began; a cache that serves them needs fewer queries.",
		workloadCallers, tableRows, zipfExponent, workloadTurn*s.Time),
		"Work", "Contender", "Calls", "Speed-up", "Read p50", "Read p99", "Write p50", "Write p99", "Hit rate", "Read queries", "Stale reads")
	for _, delay := range []time.Duration{0, time.Millisecond} {
		for _, writes := range []int{1, 10} {
			name := fmt.Sprintf("%d%% writes", writes)
			if delay > 0 {
				name += fmt.Sprintf(", Redis %v away", delay)
			}
			s.row(name, func(st *stage) { st.workload(writes, delay) })
		}
	}
}

func (st *stage) workload(writePercent int, delay time.Duration) {
	pool := must(pgxpool.New(ctx, fmt.Sprint(testenv.Postgres(st), "&pool_max_conns=", workloadCallers)))
	st.Cleanup(pool.Close)
	var fleets []*fleet
	for _, kind := range everyone {
		fleets = append(fleets, st.fleet(kind, pool, delay))
	}
	for round := range st.Rounds {
		for i := range fleets {
			f := fleets[(i+round)%len(fleets)]
			goruntime.GC()
			if turn := func() { f.turn(round, writePercent, workloadTurn*st.Time) }; f.kind == us {
				st.profiled(turn)
			} else {
				turn()
			}
		}
	}
	our := fleets[0]
	require(our.stale.Load() == 0, "%s served %d stale reads", us, our.stale.Load())
	for _, f := range fleets {
		work, speedup := st.name, ""
		if f != our {
			work, speedup = "", our.calls.over(f.calls).spread()
		}
		st.print(work, string(f.kind), rate(f.calls.median()), speedup,
			duration(f.read.p50.median()), duration(f.read.p99.median()), duration(f.write.p50.median()), duration(f.write.p99.median()),
			fmt.Sprintf("%.1f%%", 100*f.hits.median()), rate(f.queries.median()), fmt.Sprintf("%d of %d", f.stale.Load(), f.reads))
	}
}

// fleet is one contender's two instances, with a table and a Redis to themselves.
type fleet struct {
	kind      peers.Kind
	db        *catalog.Postgres
	instances [2]catalog.Products
	written   [tableRows]atomic.Int64 // the highest version whose write has returned
	raising   sync.Mutex

	calls, hits, queries series
	read, write          percentiles
	reads                int
	stale                atomic.Int64
}

type percentiles struct{ p50, p99 series }

func (p *percentiles) add(byCaller []series) (count int) {
	all := slices.Concat(byCaller...)
	if len(all) == 0 {
		all = series{0}
	}
	slices.Sort(all)
	p.p50, p.p99 = append(p.p50, all[len(all)/2]), append(p.p99, all[len(all)*99/100])
	return len(all)
}

func (st *stage) fleet(kind peers.Kind, pool *pgxpool.Pool, delay time.Duration) *fleet {
	f := &fleet{kind: kind, db: must(catalog.NewPostgres(ctx, pool, string(kind), tableRows))}
	addr := testenv.Redis(st).Addr
	if delay > 0 {
		proxy := testenv.NewProxy(st, addr)
		addr = proxy.Addr
		defer proxy.Delay(delay) // once warm
	}
	for i := range f.instances {
		f.instances[i] = st.products(kind, addr, withLocal, f.db)
		fill(readOne(f.instances[i]), 0, tableRows)
	}
	return f
}

func (f *fleet) turn(round, writePercent int, d time.Duration) {
	var random [workloadCallers]*rand.Rand
	var zipf [workloadCallers]*rand.Zipf
	for caller := range random {
		random[caller] = rand.New(rand.NewPCG(uint64(round), uint64(caller)))
		zipf[caller] = rand.NewZipf(random[caller], zipfExponent, 1, tableRows-1)
	}
	reads, writes := make([]series, workloadCallers), make([]series, workloadCallers)
	queries, began := f.db.Reads.Load(), time.Now()
	calls, err := drive(workloadCallers, d, func(caller int, _ int64) error {
		call, times := f.get, &reads[caller]
		if random[caller].IntN(100) < writePercent {
			call, times = f.save, &writes[caller]
		}
		id, start := int64(zipf[caller].Uint64()), time.Since(began)
		err := call(f.instances[caller%2], id)
		*times = append(*times, float64(time.Since(began)-start))
		return err
	})
	seconds := time.Since(began).Seconds()
	require(err == nil, "%s: %v", f.kind, err)
	queries = f.db.Reads.Load() - queries

	f.write.add(writes)
	count := f.read.add(reads)
	f.reads += count
	f.calls = append(f.calls, float64(calls)/seconds)
	f.queries = append(f.queries, float64(queries)/seconds)
	f.hits = append(f.hits, 1-float64(queries)/float64(count))
}

func (f *fleet) get(repo catalog.Products, id int64) error {
	least := f.written[id].Load()
	row, err := repo.ByID(ctx, id)
	if err != nil || !isProduct(row, id, false) {
		return wrong(id, err)
	}
	if row.Version < least {
		f.stale.Add(1)
	}
	return nil
}

func (f *fleet) save(repo catalog.Products, id int64) error {
	row := &catalog.Product{ID: id}
	if err := repo.Save(ctx, row); err != nil {
		return err
	}
	f.raising.Lock()
	defer f.raising.Unlock()
	f.written[id].Store(max(f.written[id].Load(), row.Version))
	return nil
}
