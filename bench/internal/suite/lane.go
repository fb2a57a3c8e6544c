package suite

import (
	"fmt"
	goruntime "runtime"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

// operation does a row's work for one ID and checks the result: which row it is and its
// size, or, while warming up, every field.
type operation func(id int64, warming bool) error

// lane is one contender in a row. It has a Redis and an origin to itself, whose counters show the path of its calls.
type lane struct {
	name   string
	do     operation
	during func() (stop func()) // runs beside each turn; may be nil

	origin catalog.Memory
	addr   string
	redis  *redis.Client  // nil if the work needs none
	cache  *runtime.Cache // nil for a peer

	// target words what cachewright aims at, once the rounds are over. It may be nil.
	target func(ours *lane) string

	ops                  int64  // in all rounds
	nanos, allocs, trips series // for each operation
}

func (st *stage) lane(name string) *lane {
	server := testenv.Redis(st)
	return &lane{name: name, addr: server.Addr, redis: server.Client()}
}

func (l *lane) aim(target string) *lane {
	l.target = func(*lane) string { return target }
	return l
}

// within aims at a multiple of this lane's time.
func (l *lane) within(ratio float64) *lane {
	l.target = func(ours *lane) string {
		return fmt.Sprintf("at most %vx its time; is %sx", ratio, digits(ours.nanos.over(l.nanos).median()))
	}
	return l
}

func (l *lane) targetBeside(ours *lane) string {
	if l.target == nil {
		return ""
	}
	return l.target(ours)
}

// turn is what a lane did in one round.
type turn struct {
	ops, allocs   int64
	took          time.Duration
	loads, writes int64 // keys that reached the origin
	redisHits     int64 // keys that Redis answered
	trips         int64
	busy          time.Duration // waiting for other instances
}

// observe runs work, which returns how many operations it did.
func (l *lane) observe(work func() int64) turn {
	var before, after goruntime.MemStats
	from := l.counters()
	goruntime.ReadMemStats(&before)
	began := time.Now()
	t := turn{ops: work(), took: time.Since(began)}
	goruntime.ReadMemStats(&after)
	to := l.counters()
	t.allocs = int64(after.Mallocs - before.Mallocs)
	t.loads, t.writes = to.loads-from.loads, to.writes-from.writes
	t.redisHits, t.busy = to.redisHits-from.redisHits, to.busy-from.busy
	// Redis counts its socket reads and writes for any client. A large request takes several reads and
	// a large reply several writes, so the lesser is nearest to the round trips. One is the INFO's own.
	t.trips = max(min(to.socketReads-from.socketReads, to.socketWrites-from.socketWrites)-1, 0)
	return t
}

type counters struct {
	turn
	socketReads, socketWrites int64
}

func (l *lane) counters() (c counters) {
	c.loads, c.writes = l.origin.Loads.Load(), l.origin.Writes.Load()
	if l.redis != nil {
		stat := info(l.redis, "Stats")
		c.redisHits = int64(stat("keyspace_hits"))
		c.socketReads, c.socketWrites = int64(stat("total_reads_processed")), int64(stat("total_writes_processed"))
	}
	if l.cache != nil {
		// Syncs and tags are keyspace hits too.
		stats := l.cache.Stats()
		c.redisHits, c.busy = 0, stats.WriterWaits.Sum
		for _, method := range stats.Methods {
			c.redisHits += int64(method.RedisHits)
		}
	}
	return c
}

// drive calls step on so many goroutines, at least once each, until the time is up. It returns the number of calls.
// No two calls have the same n.
func drive(callers int, d time.Duration, step func(caller int, n int64) error) (int64, error) {
	var stop atomic.Bool
	var calls atomic.Int64
	var group errgroup.Group
	for caller := range callers {
		group.Go(func() error {
			for done := int64(0); ; {
				if err := step(caller, done*int64(callers)+int64(caller)); err != nil {
					return err
				}
				if done++; stop.Load() {
					calls.Add(done)
					return nil
				}
			}
		})
	}
	time.Sleep(d)
	stop.Store(true)
	err := group.Wait()
	return calls.Load(), err
}

func (l *lane) check(err error) {
	if err != nil {
		check(fmt.Errorf("%s: %w", l.name, err))
	}
}

// repeatedly returns a function that starts to call step in the background, with pauses.
func repeatedly(pause time.Duration, step func() error) func() (stop func()) {
	return func() func() {
		check(step())
		stopped := make(chan struct{})
		var group errgroup.Group
		group.Go(func() error {
			for {
				select {
				case <-stopped:
					return nil
				case <-time.After(pause):
					if err := step(); err != nil {
						return err
					}
				}
			}
		})
		return func() {
			close(stopped)
			check(group.Wait())
		}
	}
}
