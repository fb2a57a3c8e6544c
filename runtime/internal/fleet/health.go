package fleet

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/stats"
)

// A reader that gives up on Redis loses a hit, but a writer that gives up leaves others stale. So a
// writer holds on until every instance in the same outage has had a check fail, and so will hold off.
const (
	checkEvery      = time.Second
	checksPatience  = 300 * time.Millisecond
	writersPatience = checkEvery + checksPatience + 500*time.Millisecond
	// checkPause leaves time for the check itself, which brings an operator's modes.
	checkPause = checkEvery - 100*time.Millisecond
	probeEvery = 100 * time.Millisecond
	// holdOff lets other instances replay after an outage before this one trusts Redis.
	// It covers a probe, a replay, and the second that go-redis waits between dials.
	holdOff = 1500 * time.Millisecond
)

// state is this instance's opinion of Redis.
type state = uint32

const (
	up         state = iota
	recovering       // Redis answers again; reads wait until every instance has replayed
	down             // a check has failed, or the fleet is closed; writes still try
	cutOff           // a write has given up; writes go straight to the queue
)

var errCutOff = errors.New("it has not answered lately")

// health holds the state. Any failure may lower it, but only watch raises it.
type health struct {
	state      atomic.Uint32
	watcher    clock.Bell
	nextRedial clock.Atomic
	survey

	mu       sync.Mutex // for changes of state, and for the queue
	cutOffAt clock.Time
	queue
}

func (h *health) current() state { return h.state.Load() }
func (h *health) isUp() bool     { return h.current() == up }

// Wake has Redis checked now.
func (h *health) Wake() { h.watcher.Ring() }

// Usable reports whether reads may use Redis.
func (f *Fleet) Usable() bool { return f.Link != nil && f.isUp() && !f.Link.Failing() }

// Down reports whether Redis is known not to answer.
func (f *Fleet) Down() bool { return f.current() >= down }

// stillCutOff reports whether a write may go straight to the queue. In a process that is short
// of CPU, the check may have its answer and not know yet. So the write gives it some turns first.
func (h *health) stillCutOff() bool {
	const turns, promptTurns = 40, 3
	for turn, prompt := 0, 0; turn < turns && prompt < promptTurns && h.current() == cutOff; turn++ {
		began := clock.Now()
		runtime.Gosched()
		if prompt++; clock.Now().Sub(began) > lateTick {
			prompt = 0
			time.Sleep(tick)
		}
	}
	return h.current() == cutOff
}

func (f *Fleet) fall(to state, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fallLocked(to, cause)
}

func (f *Fleet) fallLocked(to state, cause error) {
	was := f.current()
	if to <= was {
		return
	}
	if f.state.Store(to); to == cutOff {
		f.cutOffAt = clock.Now()
	}
	if was == up && !f.Closed() {
		f.Logger.Warn("cachewright: Redis is unavailable; reads go to the origin and invalidations may be queued", "error", cause)
	}
	f.Wake()
}

// watch checks Redis every second, and brings the instance back after an outage.
func (f *Fleet) watch(ctx context.Context) {
	var resume clock.Time
	for pause := checkPause; f.watcher.Sleep(ctx, pause); {
		if err := f.check(true); err != nil {
			f.fall(down, err)
		} else if f.Down() && f.replay(writersPatience) == nil {
			resume = clock.Now().Add(holdOff)
		}

		f.mu.Lock()
		if clock.Now() >= resume && f.state.CompareAndSwap(recovering, up) {
			f.Logger.Info("cachewright: Redis is back in use")
		}
		f.mu.Unlock()
		if pause = probeEvery; f.Usable() {
			pause = checkPause
			_ = f.CatchUp(ctx, clock.Now().Add(-checkEvery)) // the next check tries again
		}
	}
}

func (f *Fleet) breaker() stats.Breaker {
	switch {
	case f.Usable():
		return stats.BreakerClosed
	case f.current() == recovering:
		return stats.BreakerRecovering
	}
	return stats.BreakerOpen
}
