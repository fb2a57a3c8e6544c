package suite

import (
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/internal/testenv"
)

const (
	warmRows = 200
	// One write in so many is to a warm row. The others are to rows that nobody reads.
	warmWriteEvery = 20
)

// traffic is the calls of a service, in a second.
type traffic struct {
	readsEach float64 // on each instance
	writes    float64 // on the whole fleet
	writers   int     // how many instances write, from the first; zero for all
}

// serve starts calls at random moments for a while, each on a goroutine of its own as a server would, and returns
// their times. A call is timed from its start: waking a goroutine takes many times as long as a local hit.
func (f *fleet) serve(st *stage, t traffic, seed int, d time.Duration) (reads, writes series) {
	var mu sync.Mutex
	keep := func(times *series, call func(int, int64) (time.Duration, error), instance int, id int64) error {
		took, err := call(instance, id)
		mu.Lock()
		defer mu.Unlock()
		*times = append(*times, float64(took))
		return err
	}
	var calls errgroup.Group
	size, random := len(f.instances), rand.New(rand.NewPCG(uint64(seed), 0))
	perSecond, began := t.readsEach*float64(size)+t.writes, time.Now()
	gap := func() time.Duration { return time.Duration(random.ExpFloat64() / perSecond * float64(time.Second)) }
	for due, written := time.Duration(0), 0; due < d; due += gap() {
		testenv.Sleep(st, due-time.Since(began))
		instance, id := random.IntN(size), random.Int64N(warmRows)
		if random.Float64()*perSecond >= t.writes {
			calls.Go(func() error { return keep(&reads, f.get, instance, id) })
			continue
		}
		if t.writers > 0 {
			instance %= t.writers
		}
		if written++; written%warmWriteEvery != seed*7%warmWriteEvery {
			calls.Go(func() error { return keep(&writes, f.save, instance, warmRows+id) })
			continue
		}
		calls.Go(func() error {
			if err := keep(&writes, f.save, instance, id); err != nil {
				return err
			}
			// The user who saved a row looks at it next, through whichever instance the balancer picks.
			return keep(&reads, f.get, (instance+1)%size, id)
		})
	}
	err := calls.Wait()
	require(err == nil, "%s: %v", f.kind, err)
	return reads, writes
}
