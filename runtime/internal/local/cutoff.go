package local

import (
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Cutoff refuses entries by when they were loaded. It stands in for invalidations that may never have been sent.
type Cutoff struct {
	before clock.Atomic
	sweep  atomic.Pointer[Sweep]
	latest clock.Atomic // nothing that was loaded from then on is refused
}

// Sweep refuses entries a few at a time. From From until Until, each key has a turn in every Period,
// which ends whatever was loaded for it before. Instances agree on a key's turn to within a round trip.
type Sweep struct {
	From, Until clock.Time
	Period      time.Duration
	// Done is where an earlier sweep has ended: all that was loaded before it is refused.
	Done clock.Time
}

// RefuseBefore refuses at once all that was loaded before t.
func (c *Cutoff) RefuseBefore(t clock.Time) {
	c.latest.Raise(t)
	c.before.Raise(t)
}

// StartSweep replaces the sweep, unless it is older news, and reports whether it has. Calls must not overlap.
func (c *Cutoff) StartSweep(s Sweep) bool {
	c.RefuseBefore(s.Done)
	if old := c.sweep.Load(); old != nil && old.Until > s.Until {
		return false
	}
	c.latest.Raise(s.Until)
	c.sweep.Store(&s)
	return true
}

// Refuses reports whether a key's entry, whose load began at loaded, is too old.
func (c *Cutoff) Refuses(hash uint64, loaded, now clock.Time) bool {
	loaded = max(loaded, 0) // a time that is not known converts to one before the zero Time
	return loaded < c.latest.Load() && loaded < c.oldest(hash, now)
}

// oldest returns the earliest load of a key that may still be served.
func (c *Cutoff) oldest(hash uint64, now clock.Time) clock.Time {
	s := c.sweep.Load()
	if s == nil {
		return c.before.Load()
	}
	firstTurn := s.From.Add(time.Duration(hash % uint64(s.Period)))
	elapsed := min(now, s.Until).Sub(firstTurn)
	if elapsed < 0 {
		return c.before.Load()
	}
	return max(c.before.Load(), firstTurn.Add(elapsed.Truncate(s.Period)))
}
