package suite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/internal/testenv"
)

const (
	serviceInstances = 8
	serviceWrites    = 20 // a second
)

func service(s *suite) {
	s.turn = 3 * s.Time
	about := fmt.Sprintf("Calls arrive at random moments on %d instances, whether or not earlier ones have returned, "+
		"in turns of %v. They read %d warm rows, so many a second on each instance. "+
		"The fleet makes %d writes a second; one in %d is to a warm row, which another instance then reads at once. "+
		"The origin costs nothing. Round trip is a PING as measured. "+
		"On loopback, a local hit that first waited for Redis counts as from memory too. "+
		"Targets: reads 5x the peer's speed, with a p99 no worse than its; no stale read; "+
		"writes at most 2.5x the peer's one DEL, or 5x on loopback.",
		serviceInstances, s.turn, warmRows, serviceWrites, warmWriteEvery)
	s.table("service", about, "Reads, Redis", "Contender", "Round trip", "Read p50", "Read p99", "Read speed-up",
		"From memory", "Write p50", "Write over the peer's", "Redis's core", "Stale reads")
	for _, distance := range []time.Duration{0, time.Millisecond, 10 * time.Millisecond} {
		for _, reads := range []float64{20, 200, 2000} {
			s.row(fmt.Sprintf("%v reads, %s", reads, away(distance)), func(st *stage) {
				calls := traffic{readsEach: reads, writes: serviceWrites}
				loops := st.openLoops(layout{serviceInstances, warmRows, distance}, calls, us, peers.Rueidis)
				our, their := loops[0], loops[1]
				for _, l := range loops {
					st.print(only(l == our, st.name), string(l.kind), duration(l.roundTrip(st)),
						duration(l.read.p50.median()), duration(l.read.p99.median()),
						only(l == our, their.read.p50.over(our.read.p50).spread()),
						percent(l.fromMemory/float64(l.reads)),
						duration(l.write.p50.median()), only(l == our, our.write.p50.over(their.write.p50).spread()),
						percent(l.core.median()), l.staleReads())
				}
				our.requireFresh()
			})
		}
	}
}

func largeFleet(s *suite) {
	const instances, reads = 100, 200
	s.turn = 3 * s.Time
	about := fmt.Sprintf("The service's calls on %d instances, each with %d reads a second, "+
		"and so many writes a second in all. Redis is on loopback.", instances, reads)
	s.table("fleet", about, "Writes", "Contender", "Redis's core", "Target",
		"Read p50", "From memory", "Write p50", "Write p99", "Stale reads")
	for _, row := range []struct {
		writes float64
		target string
	}{{5, "at most 10%"}, {200, "at most 15%"}, {2000, ""}} {
		s.row(fmt.Sprint(row.writes, " writes"), func(st *stage) {
			calls := traffic{readsEach: reads, writes: row.writes}
			loops := st.openLoops(layout{instances, warmRows, 0}, calls, us, peers.Rueidis)
			for i, l := range loops {
				st.print(only(i == 0, st.name), string(l.kind), percent(l.core.median()), only(i == 0, row.target),
					duration(l.read.p50.median()), percent(l.fromMemory/float64(l.reads)),
					duration(l.write.p50.median()), duration(l.write.p99.median()), l.staleReads())
			}
			for _, l := range loops {
				l.requireFresh()
			}
		})
	}
}

// holders breaks one instance's connections. To Redis and the writers, that is what its death or a freeze looks like.
func holders(s *suite) {
	const window, lag = 250 * time.Millisecond, 100 * time.Millisecond
	t := traffic{readsEach: 200, writes: 200, writers: serviceInstances - 1}
	about := fmt.Sprintf("The service at %v reads a second on each instance and %v writes, "+
		"from the moment that one instance which only reads fails. "+
		"A slow one is %v from Redis. A delayed write took over %v.", t.readsEach, t.writes, lag, lag/2)
	s.table("holders", about,
		"The instance is", "Watched for", "Writes", "Write p50", "Longest write", "Delayed", "Stale reads", "Target")
	for _, row := range []struct {
		name   string
		fault  func(*testenv.Proxy)
		turns  int
		target string
	}{
		{"killed", (*testenv.Proxy).Refuse, 1, fmt.Sprint("no write waits over the window of ", window)},
		{"frozen", (*testenv.Proxy).Hang, 1, fmt.Sprint("no write waits over the window of ", window)},
		{"slow", func(p *testenv.Proxy) { p.Delay(lag) }, 20, "under 1% delayed"},
	} {
		s.row(row.name, func(st *stage) {
			origin, watch := catalog.NewVersions(2*warmRows), time.Duration(row.turns*st.Rounds)*st.Time
			f := st.fleet(us, layout{t.writers, warmRows, 0}, origin)
			proxy := testenv.NewProxy(st, f.addr)
			f.join(st, proxy.Addr, origin)
			f.awaitLeases()
			f.serve(st, t, 0, 2*st.Time)
			row.fault(proxy)
			defer proxy.Heal()
			reads, writes := f.serve(st, t, 1, watch)
			f.record(reads, writes)
			delayed := len(writes) - writes.below(lag/2)
			st.print(st.name, fmt.Sprint(watch), fmt.Sprint(len(writes)),
				duration(f.write.p50[0]), duration(slices.Max(append(writes, 0))),
				percent(float64(delayed)/float64(len(writes))), f.staleReads(), row.target)
			f.requireFresh()
		})
	}
}

// openLoop is a fleet whose calls do not wait for each other.
type openLoop struct {
	*fleet
	admin      *redis.Client
	core       series  // Redis's share of one
	fromMemory float64 // reads, in all rounds
}

func (st *stage) openLoops(l layout, t traffic, kinds ...peers.Kind) (loops []*openLoop) {
	for _, kind := range kinds {
		f := st.fleet(kind, l, catalog.NewVersions(2*warmRows))
		loops = append(loops, &openLoop{fleet: f, admin: f.server.Client()})
	}
	inTurns(st, loops, func(o *openLoop, round int) {
		// A service does not pause for a rival's turn, so the first calls after one are left out.
		o.serve(st, t, st.Rounds+round, st.turn/4)
		spent, hits, began := o.redisSeconds(), o.memoryHits(0), time.Now()
		reads, writes := o.serve(st, t, round, st.turn)
		o.core = append(o.core, (o.redisSeconds()-spent)/time.Since(began).Seconds())
		hits = o.memoryHits(len(reads)) - hits
		if l.distance > 0 {
			// A hit that first waited for Redis does not count.
			hits = min(hits, reads.below(l.distance))
		}
		o.fromMemory += float64(hits)
		o.record(reads, writes)
	})
	return loops
}

func (o *openLoop) redisSeconds() float64 {
	cpu := info(o.admin, "CPU")
	return cpu("used_cpu_sys") + cpu("used_cpu_user")
}

// memoryHits returns a count that has grown by the local hits among so many new reads.
func (o *openLoop) memoryHits(reads int) (hits int) {
	if o.kind == peers.Rueidis {
		// It keeps no counts, but announces each read that it sends to Redis.
		return reads - int(info(o.admin, "Commandstats")("cmdstat_client|caching"))
	}
	for _, cache := range o.caches {
		for _, method := range cache.Stats().Methods {
			hits += int(method.LocalHits)
		}
	}
	return hits
}

// roundTrip returns the median time of a PING from where the instances are.
func (o *openLoop) roundTrip(st *stage) float64 {
	client := testenv.Client(st, o.addr)
	times := make(series, 15)
	for i := range times {
		times[i] = float64(timed(func() { check(client.Ping(ctx).Err()) }))
	}
	return times.median()
}

// info returns the numbers in a section of INFO. A command's is how often it ran.
func info(client *redis.Client, section string) func(field string) float64 {
	fields := must(client.InfoMap(ctx, section).Result())[section]
	return func(field string) float64 {
		number, _, _ := strings.Cut(strings.TrimPrefix(fields[field], "calls="), ",")
		return must(strconv.ParseFloat(number, 64))
	}
}
