package fleettest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/stats"
)

// These benchmarks each run once (make faults), and print a table for the docs.

// markdown is a table that is printed when the benchmark ends.
type markdown struct{ strings.Builder }

func newMarkdown(b *testing.B, headings ...any) *markdown {
	m := new(markdown)
	m.row(headings...)
	m.WriteString(strings.Repeat("|---", len(headings)) + "|\n")
	b.Cleanup(func() { fmt.Printf("\n%s\n", m) })
	return m
}

func (m *markdown) row(cells ...any) {
	for _, cell := range cells {
		fmt.Fprintf(m, "| %v ", cell)
	}
	m.WriteString("|\n")
}

func brief[D ~int64](nanoseconds D) string {
	switch d := time.Duration(nanoseconds); {
	case d == 0:
		return "none"
	case d < time.Millisecond:
		return fmt.Sprintf("%.1f µs", d.Seconds()*1e6)
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

func BenchmarkFaults(b *testing.B) {
	table := newMarkdown(b, "Redis", "What happens", "Longest read", "Longest write", "Longest staleness",
		"Caching resumes after")
	load := paced(time.Millisecond, 0.04)
	load.Prompt = true
	measure := func(r *rig, f fault) {
		l := r.ledger
		for _, peak := range []*atomic.Int64{&l.longestRead, &l.longestWrite, &l.longestStale} {
			peak.Store(0)
		}
		f.cause(r, func() { time.Sleep(3 * time.Second) })
		mended := time.Now()
		r.recover()
		resumed := time.Since(mended)
		time.Sleep(500 * time.Millisecond)
		table.row(f.name, f.effect, brief(l.longestRead.Load()), brief(l.longestWrite.Load()),
			brief(l.longestStale.Load()), brief(resumed))
	}
	inTurn := func(faults ...fault) {
		b.Run(faults[0].name, func(b *testing.B) {
			r := newRig(b, faults[0].on, load)
			time.Sleep(500 * time.Millisecond) // connections are made
			for _, f := range faults {
				measure(r, f)
			}
			r.shutDown()
			r.ledger.verify(b)
		})
	}
	healthy := fault{name: "healthy", effect: "For comparison.", cause: func(_ *rig, hold func()) { hold() }}
	others := slices.IndexFunc(faults, func(f fault) bool { return f.on != oneNode })
	inTurn(append([]fault{healthy}, faults[:others]...)...)
	for _, f := range faults[others:] {
		inTurn(f)
	}
}

// BenchmarkHolders times the writes of one instance while another, which only reads, is in trouble.
func BenchmarkHolders(b *testing.B) {
	const delayed, lag = window / 5, 100 * time.Millisecond
	table := newMarkdown(b, "The holder is", "For", "Writes", "Median write", "Longest write",
		fmt.Sprint("Writes over ", delayed))
	s := newSite(b, "", testenv.Redis(b).Addr)
	writer := s.join(b)
	measure := func(name string, d time.Duration, trouble func(*child, *testenv.Proxy, time.Duration)) {
		proxy, behind := testenv.NewProxy(b, s.Addrs[0]), s
		behind.Addrs = []string{proxy.Addr}
		holder := behind.child(b, paced(10*time.Millisecond, 0))
		holder.do(work)
		time.Sleep(2 * window) // the last holder's trust runs out
		admin := testenv.Client(b, s.Addrs[0])
		await(b, "it to become a holder", func() bool {
			names := admin.ZRange(b.Context(), "fleet:{fleet}:holders", 0, -1).Val()
			suffix := fmt.Sprint(":", holder.cmd.Process.Pid)
			return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, suffix) })
		})

		var mu sync.Mutex
		var times []time.Duration
		var writes sync.WaitGroup
		// Writes arrive whether or not earlier ones have returned.
		stop := repeat(5*time.Millisecond, func() {
			writes.Go(func() {
				w, began := writer.worker(b.Context(), rand.Uint64()), time.Now()
				w.count(w.writeSlot(w.IntN(slots)))
				mu.Lock()
				defer mu.Unlock()
				times = append(times, time.Since(began))
			})
		})
		trouble(holder, proxy, d)
		stop()
		writes.Wait()
		holder.kill()
		slices.Sort(times)
		prompt, _ := slices.BinarySearch(times, delayed)
		table.row(name, d, len(times), brief(times[len(times)/2]), brief(times[len(times)-1]),
			fmt.Sprintf("%d (%.1f%%)", len(times)-prompt, 100*float64(len(times)-prompt)/float64(len(times))))
	}
	const once, lasting = time.Second, 10 * time.Second
	measure("healthy", once, func(_ *child, _ *testenv.Proxy, d time.Duration) { time.Sleep(d) })
	measure("killed", once, func(c *child, _ *testenv.Proxy, d time.Duration) { c.kill(); time.Sleep(d) })
	measure("frozen", once, func(c *child, _ *testenv.Proxy, d time.Duration) { c.freeze(d) })
	measure("cut off", once, func(_ *child, p *testenv.Proxy, d time.Duration) { p.Hang(); time.Sleep(d) })
	measure("starved of CPU", lasting, func(c *child, _ *testenv.Proxy, d time.Duration) { c.starve(d) })
	measure(fmt.Sprint(lag, " from Redis"), lasting, func(_ *child, p *testenv.Proxy, d time.Duration) {
		p.Delay(lag)
		time.Sleep(d)
	})
	writer.ledger.verify(b)
}

func BenchmarkWaits(b *testing.B) {
	table := newMarkdown(b, "Event", "Figure", "Measured")

	hang := func(b *testing.B, name string, server *testenv.Server, addrs ...string) {
		in := bareSite(addrs...).join(b)
		var longest atomic.Int64
		var stops []func()
		for caller := range 100 {
			stops = append(stops, repeat(20*time.Millisecond, func() {
				defer timed(&longest)()
				n := newKeys.Add(1)
				if caller%2 == 0 {
					n %= 100 // half of the callers hit
				}
				if err := readSquare(b.Context(), in.squares, n); err != nil {
					b.Error(err)
				}
			}))
		}
		time.Sleep(time.Second)
		longest.Store(0)
		server.Pause()
		time.Sleep(time.Second)
		together(stops...)()
		table.row(name+" hangs under 100 callers", "longest call", brief(longest.Load()))

		await(b, "the breaker to open", func() bool { return in.cache.Stats().Breaker == stats.BreakerOpen })
		cost := func(squares Squares) time.Duration {
			const reads = 20_000
			began := time.Now()
			for range reads {
				must(b, readSquare(b.Context(), squares, newKeys.Add(1)))
			}
			return time.Since(began) / reads
		}
		table.row("", "a read's cost over the origin's, with the breaker open",
			brief(cost(in.squares)-cost(in.arithmetic)))
	}
	b.Run("one node hung", func(b *testing.B) {
		server := testenv.Redis(b)
		hang(b, "Redis", server, server.Addr)
	})
	b.Run("one shard hung", func(b *testing.B) {
		c := testenv.Cluster(b)
		hang(b, "A cluster's shard", c.Primaries[0], c.Addrs()...)
	})

	b.Run("hot key", func(b *testing.B) {
		f := bareSite(testenv.Redis(b).Addr).fleet(b, 3)
		var calls atomic.Int64
		var readers []func()
		for _, in := range f {
			in.arithmetic.latency = 20 * time.Millisecond
			readers = append(readers, func() {
				calls.Add(1)
				if _, err := in.squares.Brief(b.Context(), 3); err != nil {
					b.Error(err)
				}
			})
		}
		together(readers...)()
		cold := f.total(misses)
		var stops []func()
		for _, read := range slices.Repeat(readers, 4) {
			stops = append(stops, repeat(time.Millisecond, read))
		}
		time.Sleep(5 * time.Second)
		together(stops...)()
		table.row("A key with `ttl=1s` is read on 3 instances for 5 s", "calls that waited for a load",
			fmt.Sprintf("%d of %d, with %d refreshes", f.total(misses)-cold, calls.Load(), f.squareLoads()-1))
	})

	b.Run("writer killed", func(b *testing.B) {
		f := killWriter(b)
		killed := time.Now()
		await(b, "the writes to show", func() bool { return len(missedWrites(b, f)) == 0 })
		table.row("A writer is killed between its commit and its invalidation", "until every read is right",
			brief(time.Since(killed)))
	})
	b.Run("holder killed", func(b *testing.B) {
		_, c := killHolder(b, bareSite(testenv.Redis(b).Addr))
		killed := time.Now()
		c.done.Wait()
		table.row("The process that loads a key is killed", "until 200 waiters have the row", brief(time.Since(killed)))
	})
	b.Run("load hung", func(b *testing.B) {
		began := time.Now()
		_, c, _ := hangLoads(b, bareSite(testenv.Redis(b).Addr), 1)
		await(b, "the other callers", func() bool { return c.answered.Load() == crowdSize-1 })
		table.row("A load never returns", "until the other 199 callers have the row", brief(time.Since(began)))
	})
}

func BenchmarkSyncs(b *testing.B) {
	table := newMarkdown(b, "Instances", "State", "Reads a second, each", "Commands a second, each",
		"Commands a second, in all", "Redis's CPU", "Failed commands")
	for _, size := range []int{1, 100} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			server := testenv.Redis(b)
			admin, f := server.Client(), bareSite(server.Addr).fleet(b, size)
			var reads atomic.Int64
			redisErrors := func() (n uint64) {
				for _, in := range f {
					n += in.cache.Stats().RedisErrors
				}
				return n
			}
			cpu := func() float64 {
				return info(b, admin, "CPU", "used_cpu_sys") + info(b, admin, "CPU", "used_cpu_user")
			}
			measure := func(state string) {
				time.Sleep(time.Second) // busy instances become holders
				failed, spent, sent, began := redisErrors(), cpu(), commands(b, admin), time.Now()
				reads.Store(0)
				time.Sleep(2 * time.Second)
				sent, spent = commands(b, admin)-sent, cpu()-spent
				seconds, n := time.Since(began).Seconds(), float64(size)
				table.row(size, state, fmt.Sprintf("%.0f", float64(reads.Load())/seconds/n),
					fmt.Sprintf("%.1f", sent/seconds/n),
					fmt.Sprintf("%.0f", sent/seconds), fmt.Sprintf("%.1f%%", 100*spent/seconds), redisErrors()-failed)
			}
			measure("idle")
			var stops []func()
			for _, in := range f {
				stops = append(stops, repeat(100*time.Microsecond, func() {
					reads.Add(1)
					if err := readSquare(b.Context(), in.squares, 3); err != nil {
						b.Error(err)
					}
				}))
			}
			defer together(stops...)()
			measure("busy")
		})
	}
}

// commands counts what caches have sent. Redis's own total includes the commands inside scripts.
func commands(b *testing.B, admin *redis.Client) (total float64) {
	counts := admin.InfoMap(b.Context(), "commandstats")
	must(b, counts.Err())
	for _, name := range []string{"evalsha", "eval", "mget", "xread"} {
		if line := counts.Item("Commandstats", "cmdstat_"+name); line != "" {
			var calls float64
			_, err := fmt.Sscanf(line, "calls=%f,", &calls)
			must(b, err)
			total += calls
		}
	}
	return total
}
