package read

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// ErrPanic is what spans and counters see of an origin that panicked.
var ErrPanic = errors.New("the origin panicked")

var errWritesArgument = errors.New("the origin writes into an argument: return that value as a result")

// origin is a read's last step: the user's own method, within the limits.
type origin struct {
	read *Method
	// writesUnkeyed says that it has written into an argument that is not in the key. The read is then never cached.
	writesUnkeyed atomic.Bool
}

// stray is a row of a batch that answers no key exactly.
type stray struct{ args, row any }

// ask loads the keys in one call to the origin, if the limits allow.
func (o *origin) ask(c *call, keys []*key) (err error) {
	if limiter := o.read.repo.Limiter; o.isLimited(c) {
		if c.heldBack() {
			return limit.ErrOverloaded
		}
		if err := limiter.Acquire(c.ctx, c.purpose != forCaller || c.Optional); err != nil {
			return err
		}
		defer limiter.Release()
	}

	ctx, end := c.env.Trace(c.ctx, stats.OpLoad, c.meter)
	operation, began := &intent.Operation{Kind: intent.Load, Owner: o.read}, clock.Now()
	err = ErrPanic
	defer func() {
		operation.End()
		c.meter.Loads.Observe(clock.Now().Sub(began))
		end(err)
		if err != nil {
			c.meter.LoadErrors.Add(1)
		}
	}()
	watched := o.read.typed.Unread && !c.direct
	var before spelling
	if watched {
		before = o.spell(keys[0].args)
	}
	strays, err := o.query(operation.Enter(ctx), c.loader, keys)
	if err != nil {
		return err
	}
	c.strays = append(c.strays, strays...)
	// What an origin returns once its context has ended may be a failure in disguise.
	unreliable := hasEnded(c.ctx) || watched && o.wroteInto(keys[0].args, before)
	for _, k := range keys {
		if unreliable {
			k.stage = loadedAlone
		}
		if k.originLacks {
			c.meter.AbsentLoads.Add(1)
		}
	}
	return nil
}

// isLimited is false inside a transaction, which holds its connection already, and inside a
// load, which holds its place. Shedding those would save the origin nothing.
func (o *origin) isLimited(c *call) bool {
	hasPlace := insideLoad(c.asked, func(outer *Method) bool { return outer.repo.Limiter == o.read.repo.Limiter })
	return !hasPlace && c.purpose != forTransaction && !c.asked.Inside(intent.Transaction)
}

// query calls a batch's loader, or if that is nil the read's own method for the one key.
func (o *origin) query(ctx context.Context, loader Loader, keys []*key) (strays []stray, err error) {
	if loader != nil {
		return o.queryMany(ctx, loader, keys)
	}
	typed, k := &o.read.typed, keys[0]
	k.row, err = typed.Load(ctx, k.args)
	k.originLacks = typed.Absent != nil && typed.Absent(k.args, k.row, err)
	if err != nil && !k.originLacks {
		return nil, err
	}
	k.stage, k.err = loaded, err
	return nil, nil
}

func (o *origin) queryMany(ctx context.Context, loader Loader, keys []*key) (strays []stray, err error) {
	typed, buffer := &o.read.typed, o.read.StartKey(ctx)
	defer buffer.free()
	missing, byText := make([]any, len(keys)), make(map[string]*key, len(keys))
	for i, k := range keys {
		missing[i], byText[k.text] = k.args, k
		k.row, k.originLacks = nil, true
	}
	anyFound := false
	err = loader(ctx, missing, func(args, row any) {
		var k *key
		if buffer.rebuild(typed.Key, args) {
			k = byText[string(shorten(buffer.Bytes()))]
		}
		if k == nil || !k.originLacks {
			strays = append(strays, stray{args, row})
			return
		}
		k.row, k.originLacks, anyFound = row, false, true
	})
	if err != nil {
		return nil, err
	}

	// Where the origin may match keys more loosely than the cache, one row could be the answer to "bar" and "BAR ".
	mayShareRows := o.read.Loose && anyFound
	for _, k := range keys {
		saysAbsent := !k.originLacks && typed.Absent != nil && typed.Absent(k.args, k.row, nil)
		k.stage = loaded
		// A stray row shows that it does match so, or that keys are not unique.
		if len(strays) > 0 || k.originLacks && mayShareRows || saysAbsent {
			k.stage = loadedAlone
		}
	}
	return strays, nil
}

// spelling is the text of a read's arguments: of what is in its key, and of what is not.
type spelling struct{ keyed, unkeyed string }

func (o *origin) spell(args any) spelling {
	k := keyBuffers.Get().(*KeyBuffer)
	defer k.free()
	text := func(parts func(*wire.Key, any)) string {
		if parts == nil || !k.rebuild(parts, args) {
			return ""
		}
		return string(k.Bytes())
	}
	return spelling{text(o.read.typed.Key), text(o.read.typed.Unkeyed)}
}

// wroteInto reports whether the origin has changed its arguments, which a hit would not do.
func (o *origin) wroteInto(args any, before spelling) bool {
	after := o.spell(args)
	if after.unkeyed != before.unkeyed {
		// A caller that reuses its argument would hide the next change.
		o.writesUnkeyed.Store(true)
		o.read.classStamp.Set(nil)
	}
	if after != before {
		o.read.warn("a result was returned uncached", errWritesArgument)
	}
	return after != before
}
