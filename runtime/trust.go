package runtime

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// syncAhead renews trust while it still runs, so that a busy instance never waits for Redis.
type syncAhead struct {
	bell clock.Bell
	next clock.Atomic
}

// trusts reports whether local state is current for a read that began at the given
// time. Ask before looking anything up.
func (c *Cache) trusts(began clock.Time) bool {
	return c.journal == nil || began < c.journal.TrustEnds()
}

// relied notes that a read was answered from local state. Only such reads keep
// trust alive, so an instance that gains nothing from it holds no writer up.
func (c *Cache) relied(began clock.Time) {
	half := c.options.Window / 2
	if c.journal != nil && began.Add(half) >= c.journal.TrustEnds() && c.ahead.next.Reserve(began, half) {
		c.ahead.bell.Ring()
	}
}

func (c *Cache) syncAhead(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.ahead.bell:
		}
		if c.health.usable.Load() {
			_ = c.journal.Trust(clock.Now().Add(c.options.Window / 2)) // a read that needs it will try again
		}
	}
}

// catchUp applies the log up to the given time.
func (c *Cache) catchUp(t clock.Time) error {
	switch {
	case c.journal == nil:
		return nil
	case !c.health.usable.Load():
		return ErrUnavailable
	}
	return c.journal.CatchUp(t)
}
