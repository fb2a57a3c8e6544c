// Package clock reads the process's monotonic clock, at half the cost of time.Now.
package clock

import (
	"context"
	"math"
	"sync/atomic"
	"time"
)

// Time is a moment in this process. The zero Time is long ago.
type Time int64

// Never is later than any other Time.
const Never Time = math.MaxInt64

// The offset keeps the zero Time further back than any duration in use.
const offset = Time(1 << 60)

var start = time.Now()

// Now returns the current time.
func Now() Time { return offset + Time(time.Since(start)) }

// Of converts a wall-clock time, clamped to about 36 years either way.
func Of(t time.Time) Time { return Now().Add(time.Until(t)) }

// Add returns t+d, with d clamped so that sums of a few durations cannot overflow.
func (t Time) Add(d time.Duration) Time { return t + min(max(Time(d), -offset), offset) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Std returns t as a time.Time.
func (t Time) Std() time.Time { return start.Add(t.Sub(offset)) }

// Atomic is a Time that goroutines share.
type Atomic struct{ v atomic.Int64 }

// Load returns the time.
func (a *Atomic) Load() Time { return Time(a.v.Load()) }

// Store sets the time.
func (a *Atomic) Store(t Time) { a.v.Store(int64(t)) }

// Raise moves the time forward to t, never back.
func (a *Atomic) Raise(t Time) {
	for old := a.v.Load(); old < int64(t) && !a.v.CompareAndSwap(old, int64(t)); {
		old = a.v.Load()
	}
}

// Reserve succeeds for one caller once the time has passed, and moves it to now+pause.
func (a *Atomic) Reserve(now Time, pause time.Duration) bool {
	old := a.v.Load()
	return Time(old) <= now && a.v.CompareAndSwap(old, int64(now.Add(pause)))
}

// Sleep waits for d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Bell wakes a goroutine that sleeps between rounds of work.
type Bell chan struct{}

// NewBell returns a Bell that remembers one ring.
func NewBell() Bell { return make(Bell, 1) }

// Ring ends the current Sleep, or the next.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Sleep waits for d or a ring, and reports whether ctx is still live.
func (b Bell) Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-b:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
