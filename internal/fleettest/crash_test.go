package fleettest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

// missedWrites lists the reads that do not show lastWrites.
func missedWrites(t testing.TB, f fleet) (missed []string) {
	for _, in := range f {
		for _, item := range lastWrites() {
			var onShelf *Item
			rows, err := in.items.OnShelf(t.Context(), item.Shelf)
			must(t, err)
			for _, row := range rows {
				if row.Slot == item.Slot {
					onShelf = row
				}
			}
			byID, idErr := in.items.ByID(t.Context(), item.ID)
			byCode, codeErr := in.items.ByCode(t.Context(), item.Code)
			for _, err := range []error{idErr, codeErr} {
				if err != ErrNoItem {
					must(t, err)
				}
			}
			for query, got := range map[string]*Item{"ByID": byID, "ByCode": byCode, "OnShelf": onShelf} {
				if !(answer{slot: item.Slot, matches: hasID(item.ID), got: got}).rightAt(item.Version) {
					missed = append(missed, fmt.Sprintf("instance %d: %s gave %+v", in.id, query, got))
				}
			}
		}
	}
	return missed
}

// killWriter returns a flooded fleet that has cached the old rows between a
// writer's first invalidation and its commit, just after which it was killed.
func killWriter(t testing.TB) fleet {
	s := newSite(t, testenv.Postgres(t), testenv.Redis(t).Addr)
	f := s.fleet(t, 2)
	f.awaitFilters(t)
	for _, in := range f {
		in.flood(t, 1)
	}
	missedWrites(t, f)
	writer := s.child(t, workload{})
	writer.do(writeLast)
	if len(missedWrites(t, f)) == 0 {
		t.Fatal("the writes show before their commit")
	}
	writer.do(commitLast)
	writer.kill()
	return f
}

// crowd is callers that ask every instance for heldKey, with no deadline.
type crowd struct {
	waiting, answered, shed atomic.Int64
	done                    sync.WaitGroup
}

const crowdSize = 200

func gather(ctx context.Context, t testing.TB, f fleet) *crowd {
	c := new(crowd)
	c.waiting.Store(crowdSize)
	for i := range crowdSize {
		c.done.Go(func() {
			defer c.waiting.Add(-1)
			switch err := readSquare(ctx, f[i%len(f)].squares, heldKey); {
			case err == nil:
				c.answered.Add(1)
			case errors.Is(err, runtime.ErrOverloaded):
				c.shed.Add(1)
			default:
				t.Errorf("a waiter: %v", err)
			}
		})
	}
	t.Cleanup(c.done.Wait)
	return c
}

// patientSite is for counting loads. An instance whose call to Redis times out loads without a lease,
// which a busy machine would otherwise cause.
func patientSite(t testing.TB) site {
	s := bareSite(testenv.Redis(t).Addr)
	s.RedisTimeout = patience
	return s
}

// killHolder returns a crowd that waits for the lease of a process that has just been killed.
func killHolder(t testing.TB, s site) (fleet, *crowd) {
	f, holder := s.fleet(t, 2), s.child(t, workload{})
	holder.do(holdLease)
	c := gather(context.Background(), t, f)
	await(t, "each instance to wait for the lease", func() bool {
		return f[0].total(leaseWaits) > 0 && f[1].total(leaseWaits) > 0
	})
	holder.kill()
	return f, c
}

// hangLoads returns a crowd whose first few loads ignore their context and last as long as the test.
func hangLoads(t testing.TB, s site, few int64) (f fleet, c *crowd, hung *atomic.Int64) {
	f, hung = s.fleet(t, 2), new(atomic.Int64)
	return f, gather(afterQuery(context.Background(), func() {
		if hung.Add(1) <= few {
			<-t.Context().Done()
		}
		hung.Add(-1)
	}), t, f), hung
}

// ownGoroutines returns a count of the goroutines that the caller starts from now on, and their descendants.
func ownGoroutines(t testing.TB) func() int64 {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("test", t.Name())))
	stack := regexp.MustCompile(`(?m)^(\d+) @.*\n# labels: .*` + regexp.QuoteMeta(strconv.Quote(t.Name())))
	return func() (n int64) {
		var profile strings.Builder
		must(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
		for _, match := range stack.FindAllStringSubmatch(profile.String(), -1) {
			count, err := strconv.ParseInt(match[1], 10, 64)
			must(t, err)
			n += count
		}
		return n
	}
}

func TestCrashes(t *testing.T) {
	t.Parallel()
	each := newSubtests(t, 4)
	defer each.wait()

	each.run("writer killed before it invalidates", func(t *testing.T) {
		f := killWriter(t)
		// Entries under a mark end within a tenth of settle after it. Reading keeps them in use.
		ends := time.Now().Add(settle + settle/10 + 100*time.Millisecond)
		for ; time.Now().Before(ends); time.Sleep(50 * time.Millisecond) {
			missedWrites(t, f)
		}
		for _, read := range missedWrites(t, f) {
			t.Error(read)
		}
	})

	// outwait requires that all but the callers in a hung load leave, and that waiting costs no goroutines.
	outwait := func(t *testing.T, c *crowd, hung *atomic.Int64, goroutines func() int64) {
		const fixed = 40 // of the servers, clients and caches
		for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
			waiting := c.waiting.Load()
			if n := goroutines(); n > waiting+fixed || n < c.waiting.Load() {
				t.Fatalf("%d goroutines for %d callers", n, waiting)
			}
			if waiting == hung.Load() {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("%d callers still wait for %d loads", waiting, hung.Load())
			}
		}
	}

	each.run("lease holder killed", func(t *testing.T) {
		goroutines := ownGoroutines(t)
		f, c := killHolder(t, patientSite(t))
		outwait(t, c, new(atomic.Int64), goroutines)
		if c.answered.Load() != crowdSize || f.squareLoads() != 1 {
			t.Errorf("%d of %d callers were answered, by %d loads", c.answered.Load(), crowdSize, f.squareLoads())
		}
	})

	each.run("one load never returns", func(t *testing.T) {
		goroutines := ownGoroutines(t)
		f, c, hung := hangLoads(t, patientSite(t), 1)
		outwait(t, c, hung, goroutines)
		if c.answered.Load() != crowdSize-1 || f.squareLoads() != 2 {
			t.Errorf("%d of %d callers were answered, by %d loads", c.answered.Load(), crowdSize, f.squareLoads())
		}
	})

	each.run("no load ever returns", func(t *testing.T) {
		goroutines := ownGoroutines(t)
		f, c, hung := hangLoads(t, patientSite(t), crowdSize)
		outwait(t, c, hung, goroutines)
		// Each instance may try once in each load timeout, and callers stay for two or three.
		if loads := f.squareLoads(); loads > 3*int64(len(f)) || c.shed.Load() != crowdSize-loads {
			t.Errorf("%d of %d callers were shed, after %d loads", c.shed.Load(), crowdSize, loads)
		}
	})
}
