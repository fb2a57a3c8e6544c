package fleet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/stats"
)

// A reader that gives up on Redis loses a hit, but a writer that gives up leaves others stale. So a
// writer holds on until every instance in the same outage has had a check fail, and so knows of it.
const (
	// checkEvery leaves time for the check itself, which brings an operator's modes within a second.
	checkEvery      = 900 * time.Millisecond
	checksPatience  = 300 * time.Millisecond
	writersPatience = 1800 * time.Millisecond
	// In an outage checks are more frequent.
	checkOften = 100 * time.Millisecond
	// holdOff lets other instances replay after an outage before this one trusts its filters.
	// It covers a probe, a replay, and the second that go-redis waits between dials.
	holdOff = 1500 * time.Millisecond
)

// state is this instance's opinion of Redis. It decides what reads do; writes always try.
type state = uint32

const (
	up         state = iota
	recovering       // Redis answers again; reads wait until every instance has replayed
	down             // a check has failed, a write has given up, or the fleet is closed
)

// health holds the state. Any failure may lower it, but only watch raises it.
type health struct {
	state   atomic.Uint32
	moving  atomic.Bool // the user's pool may lead to a primary that no check has seen
	watcher clock.Bell
	// cutOffAt is when a write first gave up. It is zero once one has reached Redis again.
	cutOffAt clock.Atomic
	survey

	mu sync.Mutex // for changes of state, and for the queue
	queue
}

func (h *health) isUp() bool     { return h.state.Load() == up }
func (h *health) isCutOff() bool { return h.cutOffAt.Load() != 0 }

// Wake has Redis checked now.
func (h *health) Wake() { h.watcher.Ring() }

// Usable reports whether reads may use Redis.
func (f *Fleet) Usable() bool {
	return f.Link != nil && f.isUp() && !f.Link.Failing() && !f.moving.Load()
}

// Down reports whether Redis is known not to answer.
func (f *Fleet) Down() bool { return f.state.Load() == down }

func (f *Fleet) fall(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fallLocked(cause)
}

func (f *Fleet) fallLocked(cause error) {
	if f.state.Swap(down) == up && !f.Closed() {
		f.Logger.Warn("cachewright: Redis is unavailable; reads go to the origin and invalidations may be queued",
			"error", cause)
	}
}

// watch checks Redis every second, and brings the instance back after an outage.
func (f *Fleet) watch(ctx context.Context) {
	heard, resume := clock.Now(), clock.Time(0)
	for f.watcher.Sleep(ctx, f.checkPause()) {
		if err := f.check(ctx); err != nil {
			f.fall(err)
			continue
		}
		if f.Down() {
			// A writer may have given up in so long an outage, and have exited since.
			if clock.Now().Sub(heard) >= writersPatience {
				f.Tier.RefuseBefore(clock.Now())
			}
			if f.replay(ctx, writersPatience) != nil {
				continue
			}
			resume = clock.Now().Add(holdOff)
		}
		heard = clock.Now()

		f.mu.Lock()
		if heard >= resume && f.state.CompareAndSwap(recovering, up) {
			f.Logger.Info("cachewright: Redis is back in use")
		}
		f.mu.Unlock()
	}
}

// move keeps reads from a promoted replica, which lacks the latest writes, until a check has started a new epoch.
func (f *Fleet) move(toPrimary func(), imminent bool) {
	f.moving.Store(true)
	defer f.moving.Store(imminent)
	toPrimary()
	if err := f.check(f.life); err != nil {
		f.fall(err)
	}
}

func (f *Fleet) checkPause() time.Duration {
	pause := checkEvery
	if !f.Usable() {
		pause = checkOften
	}
	if f.MaxLag > 0 {
		pause = min(pause, f.MaxLag/15) // several checks may fail before the member counts as silent
	}
	return pause
}

func (f *Fleet) breaker() stats.Breaker {
	switch {
	case f.Usable():
		return stats.BreakerClosed
	case f.state.Load() == recovering:
		return stats.BreakerRecovering
	}
	return stats.BreakerOpen
}
