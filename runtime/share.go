package runtime

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/flight"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// How often a caller that has joined another's load looks for a write that has overtaken it.
const overtakenEvery = 25 * time.Millisecond

// shared is what a leader leaves for the callers that waited with it.
type shared struct {
	began clock.Time
	entry *local.Entry // nil with no error: the result could not be copied
	err   error
}

// share resolves one key, together with this process's other callers for it.
func (c *call) share(wants []*want) error {
	w := wants[0]
	for first := true; ; first = false {
		if c.heldBack() {
			return c.holdBack(wants)
		}
		// A write starts a new flight, so that nobody waits for a load that it has overtaken.
		touched := w.touched(c.cache)
		name := w.Key + " " + strconv.FormatInt(int64(touched), 36) + " " + c.refused
		patience := flight.Patience{Every: overtakenEvery, Lost: func() bool {
			if first && c.usesRedis() {
				_ = c.cache.catchUp(clock.Now().Add(-overtakenEvery))
			}
			// Any later flight began after this call did, and is worth waiting for.
			return first && w.touched(c.cache) != touched || c.overdue()
		}}
		var err error
		result, led := c.cache.flights.Do(c.ctx, name, patience, func() *shared {
			began := clock.Now()
			if err = c.resolve(wants); err != nil && (hasEnded(c.ctx) || c.spare) {
				return nil // this caller's own trouble: the next one tries
			}
			w.private = false
			return &shared{began, w.entry, err}
		})
		switch {
		case led:
			return err
		case c.ctx.Err() != nil:
			return c.ctx.Err()
		case result == nil:
		case result.began <= c.began && !errors.Is(result.err, ErrOverloaded):
			// It may have read the origin before a write that this call must see.
		case result.entry == nil && result.err == nil:
			w.unleased = true
			return c.resolve(wants)
		default:
			c.meter.SharedLoads.Add(1)
			w.entry = result.entry
			return result.err
		}

		if c.overdue() {
			return ErrOverloaded
		}
		if w.turns++; !w.audit {
			if err := c.look(wants, clock.Now()); err != nil || w.answered() {
				c.meter.SharedLoads.Add(1)
				w.route = missed
				return err
			}
		}
	}
}

// holdBack gives a call that gets no load whatever Redis has, which look may have left to the lease.
func (c *call) holdBack(wants []*want) error {
	if c.inRedis && !wants[0].audit && wants[0].since == 0 {
		if err := c.lookInRedis(wants, clock.Now()); err != nil || wants[0].answered() {
			return err
		}
	}
	return ErrOverloaded
}

// overdue bounds the callers that pile up behind loads that never return.
func (c *call) overdue() bool { return clock.Now().Sub(c.began) > 2*c.cache.options.LoadTimeout }

// hasEnded also sees a deadline that a driver has noticed before the context has.
func hasEnded(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && time.Until(deadline) <= 0
}
