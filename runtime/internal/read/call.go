package read

import (
	"context"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
)

// call is one read past the short way: of one key, or of a batch. Each step is given it, and some of its keys.
type call struct {
	*Method
	ctx    context.Context
	asked  *intent.Intent
	meter  *meter.Method // the read's, or its batch's
	loader Loader        // nil for the read's own origin method
	began  clock.Time
	stripe uint32 // of the counters

	purpose    purpose
	background bool // no caller waits for it
	direct     bool // it goes straight to the origin
	sampled    bool // its hits are verified
	// redisFailed keeps the call from sitting through a second timeout.
	redisFailed bool
	// refused is the payload of a pointer that has led to the wrong row.
	refused string
	strays  []stray // rows of a batch that answer no key exactly
}

// purpose says why a call is made.
type purpose uint8

const (
	forCaller      purpose = iota
	forTransaction         // it is not limited
	toWarm                 // from here on, a call is shed first under overload
	toVerify
	toRefresh // an entry that is due for a refresh will not do
)

// nestedPatience is how long a read inside a load waits for other callers, who may be waiting for that load.
const nestedPatience = 100 * time.Millisecond

func (m *Method) newCall(ctx context.Context, b *Batch) call {
	c := call{Method: m, ctx: ctx, asked: intent.Of(ctx), meter: m.Meter, began: clock.Now()}
	c.direct = c.asked.Direct() || m.Mode() == WritesOnly || m.origin.writesUnkeyed.Load()
	if b != nil {
		c.meter, c.loader = b.meter, b.load
	}
	return c
}

// run answers every key, or fails.
func (c *call) run(keys []*key) error {
	if c.direct {
		for _, k := range keys {
			k.route = bypassed
		}
		return c.origin.ask(c, keys)
	}
	if err := c.answer(keys); err != nil {
		return err
	}
	c.env.refresher.refresh(c, keys)
	return c.env.verifier.verify(c, keys)
}

// answer is the read path. Each step leaves fewer keys pending.
func (c *call) answer(keys []*key) error {
	if c.usesRedis() {
		c.redisFailed = c.env.KeepUp(c.ctx, c.began) != nil
	}
	for now := c.began; ; now = clock.Now() {
		// The local tier and the filter.
		if c.memory.look(c, keys, now, withFilter) {
			now = clock.Now() // or what a sync has just stamped would keep Redis's answer out of the local tier
		}
		// Redis.
		if err := c.redis.look(c, pendingOf(keys), now); err != nil {
			return err
		}
		keys = pendingOf(keys)
		if len(keys) == 0 {
			return nil
		}
		if c.heldBack() || keys[0].turns > 0 && c.overdue() {
			return limit.ErrOverloaded
		}
		// One caller in this process leads each key's flight: it takes the lease for the fleet, and loads.
		led, followed := c.env.flights.join(c, keys)
		if err := lead(c, led); err != nil {
			return err
		}
		// The others take its result, unless it began too early for them. Then they look again.
		if err := follow(c, followed); err != nil {
			return err
		}
		keys = pendingOf(followed)
		if len(keys) == 0 {
			return nil
		}
	}
}

// accepts reports whether a current entry is of use to this call.
func (c *call) accepts(life local.Life, payload string, now clock.Time) bool {
	if c.purpose == toRefresh {
		return now < life.Refresh
	}
	return now < life.Ends && (c.refused == "" || payload != c.refused)
}

// usesRedis reports whether the call may ask Redis anything.
func (c *call) usesRedis() bool { return !c.redisFailed && c.env.Usable() }

// inOutage reports whether there is a Redis that the call may not ask.
func (c *call) inOutage() bool { return !c.env.Alone() && !c.usesRedis() }

// abandoned returns the context's error if that is what ended a wait for Redis.
func (c *call) abandoned() error {
	if c.redisFailed {
		return c.ctx.Err()
	}
	return nil
}

// heldBack reports whether the call gets no load, however idle the origin is.
func (c *call) heldBack() bool {
	if c.Optional && c.inOutage() && !c.env.Closed() {
		return true
	}
	return c.asked.Caller != "" && c.env.Throttle != nil && c.env.Throttle.Blocked(c.asked.Caller, clock.Now())
}

// overdue bounds the callers that pile up behind loads that never return.
func (c *call) overdue() bool { return clock.Now().Sub(c.began) > 2*c.env.LoadTimeout }

// outOfPatience reports whether a call inside a load should stop waiting for others, and load.
// Inside a load of the same read it waits for nobody, since the key may be that load's own.
func (c *call) outOfPatience() bool {
	return insideLoad(c.asked, func(outer *Method) bool {
		return outer.prefix == c.prefix || clock.Now().Sub(c.began) > nestedPatience
	})
}

// insideLoad reports whether a call was made by the origin, during a load of a read that passes the test.
func insideLoad(asked *intent.Intent, test func(outer *Method) bool) bool {
	return slices.ContainsFunc(asked.Within, func(o *intent.Operation) bool {
		outer, ok := o.Owner.(*Method)
		return ok && o.Open() && test(outer)
	})
}

// hasEnded also sees a deadline that a driver has noticed before the context has.
func hasEnded(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && time.Until(deadline) <= 0
}
