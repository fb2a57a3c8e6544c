package read

import (
	"context"
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// nestedPatience is how long a read inside a load waits for other callers, who may be waiting for that load.
const nestedPatience = 100 * time.Millisecond

// ErrPanic is what spans and counters see of an origin that panicked.
var ErrPanic = errors.New("the origin panicked")

// askOrigin loads the keys in one call to the origin, if the limits allow.
func (c *call) askOrigin(keys []*key) (err error) {
	// A transaction holds its connection already, and a load its place, so shedding these would save the origin nothing.
	placed := c.insideLoad(func(outer *Method) bool { return outer.repo.Limiter == c.repo.Limiter })
	if !placed && c.purpose != forTransaction && !c.asked.Inside(intent.Transaction) {
		if c.heldBack() {
			return limit.ErrOverloaded
		}
		if err := c.repo.Limiter.Acquire(c.ctx, c.purpose != forCaller || c.Optional); err != nil {
			return err
		}
		defer c.repo.Limiter.Release()
	}

	ctx, end := c.env.Trace(c.ctx, stats.OpLoad, c.meter)
	operation, began := &intent.Operation{Kind: intent.Load, Owner: c.Method}, clock.Now()
	err = ErrPanic
	defer func() {
		operation.End()
		c.meter.Loads.Observe(clock.Now().Sub(began))
		if end(err); err != nil {
			c.meter.LoadErrors.Add(1)
		}
	}()
	before := c.spell(keys[0].args)
	if c.loader != nil {
		err = c.loadMany(operation.Enter(ctx), keys)
	} else {
		err = c.loadOne(operation.Enter(ctx), keys[0])
	}
	// What an origin returns once its context has ended may be a failure in disguise.
	untrue := err == nil && (hasEnded(c.ctx) || c.wroteInto(keys[0].args, before))
	for _, k := range keys {
		if untrue {
			k.doubt()
		}
		if err == nil && k.absent() {
			c.meter.AbsentLoads.Add(1)
		}
	}
	return err
}

func (c *call) loadOne(ctx context.Context, k *key) (err error) {
	k.row, err = c.typed.Load(ctx, k.args)
	switch {
	case c.typed.Absent != nil && c.typed.Absent(k.args, k.row, err):
		k.stage, k.err = loadedAbsent, err
	case err == nil:
		k.stage = loaded
	default:
		return err
	}
	return nil
}

// spelling is the text of a read's arguments: of what is in its key, and of what is not.
type spelling struct{ keyed, unkeyed string }

func (c *call) spell(args any) (s spelling) {
	if c.direct || !c.typed.Unread {
		return s
	}
	k := keyBuffers.Get().(*KeyBuffer)
	defer k.free()
	text := func(parts func(*wire.Key, any)) string {
		if parts == nil || !k.rebuild(parts, args) {
			return ""
		}
		return string(k.Bytes())
	}
	return spelling{text(c.typed.Key), text(c.typed.Unkeyed)}
}

// wroteInto reports whether the origin has changed its arguments, which a hit would not do.
func (c *call) wroteInto(args any, before spelling) bool {
	after := c.spell(args)
	if after.unkeyed != before.unkeyed {
		// A caller that reuses its argument would hide the next change.
		c.uncachable.Store(true)
		c.env.Tier.DropTag(c.class.Hash, 0)
	}
	if after != before {
		c.warn("a result was returned uncached", errors.New("the origin writes into an argument: return that value as a result"))
	}
	return after != before
}

// insideLoad reports whether the call was made by the origin, during a load of a read that passes the test.
func (c *call) insideLoad(test func(outer *Method) bool) bool {
	for _, o := range c.asked.Within {
		if outer, ok := o.Owner.(*Method); ok && o.Open() && test(outer) {
			return true
		}
	}
	return false
}

// outOfPatience reports whether a call inside a load should stop waiting for others, and load.
// Inside a load of the same read it waits for nobody, since the key may be that load's own.
func (c *call) outOfPatience() bool {
	return c.insideLoad(func(outer *Method) bool {
		return outer.prefix == c.prefix || clock.Now().Sub(c.began) > nestedPatience
	})
}
