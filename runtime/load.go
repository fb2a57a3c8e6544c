package runtime

import (
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

var valueBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load asks the origin, stores its answers, and gives up the leases however that ends.
func (c *call) load(wants []*want) error {
	leased := those(wants, func(w *want) bool { return w.Won })
	steps := make([]store.Step, len(leased))
	for i, w := range leased {
		steps[i] = store.Step{Key: w.Key, Lease: w.Lease, Action: store.Release}
	}
	defer c.finish(wants, steps)
	if len(steps) > 0 {
		defer c.renew(slices.Clone(steps))()
	}
	if err := c.askOrigin(wants); err != nil {
		return err
	}

	buffer := valueBuffers.Get().(*[]byte)
	defer valueBuffers.Put(buffer)
	next := 0
	for _, w := range wants {
		if w.audit {
			c.audited(w)
		}
		value := c.prepare(w, buffer)
		if w.Won {
			step := &steps[next]
			if step.Action, next = store.Fill, next+1; value != "" {
				step.Value, step.Life = value, max(w.entry.Ends.Sub(clock.Now()), time.Millisecond)
			}
		}
	}
	return nil
}

// prepare makes the entry of a loaded want, and returns its value for Redis unless it is not to be stored.
func (c *call) prepare(w *want, buffer *[]byte) (value string) {
	if w.unsure {
		w.unstored = true
		return ""
	}
	facts := loaded{absent: w.absent, began: w.since, marked: w.Marked, until: clock.Never, unleased: c.inRedis && !w.Won}
	if !w.Won {
		facts.marked = max(w.Marked, w.touched(c.cache).Add(c.cache.options.Settle))
	}
	kind, data := local.Absence, append((*buffer)[:0], make([]byte, store.Overhead)...)
	if w.absent {
		w.unstored = w.unstored || !c.storesNull || !c.absences.Spend(clock.Now())
	} else {
		var err error
		if data, facts.until, err = c.source.encode(w, data); err != nil {
			return c.unfit(w)
		}
		kind = c.kind
	}
	if kind == local.Pointer {
		facts.marked = 0 // it is checked against its row at every use
	}
	*buffer = data

	life := c.life(facts, c.cache.options.Settle)
	if w.Won {
		salt, _ := c.salt(w, kind)
		store.Seal(data, store.Header{
			Kind: byte(kind), Expires: max(c.cache.journal.ToRedis(life.Expires), 0),
			Lead: life.Expires.Sub(life.Refresh).Milliseconds(), Grace: life.Ends.Sub(life.Expires).Milliseconds(),
		}, salt)
	}
	// Decoding again gives the entry a compact value that shares nothing with the caller's.
	value = string(data)
	entry, err := c.newEntry(w, kind, value[store.Overhead:], life)
	if err != nil {
		return c.unfit(w)
	}
	w.entry = entry
	if w.unstored = w.unstored || life.Ends <= clock.Now(); w.unstored {
		return ""
	}
	return value
}

// unfit leaves a result to its caller alone.
func (c *call) unfit(w *want) string {
	w.unstored = true
	if c.meter.Unfit.Add(1) == 1 {
		// The cause is left out: a marshaller's error may quote the value.
		c.cache.options.Logger.Warn("cachewright: a result was returned uncached: it has a cycle, is too large or too deep, did not marshal, has no until, or lacks the key of its via read",
			"repository", c.meter.Repository, "method", c.meter.Name)
	}
	return ""
}

// finish ends the leases, and keeps locally what Redis has not refused.
func (c *call) finish(wants []*want, steps []store.Step) {
	heard := len(steps) > 0 && c.cache.health.usable.Load() && c.cache.store.Finish(steps) == nil
	for _, w := range wants {
		refused := false
		if w.Won {
			// A load that has outlived its lease is kept here, or none so slow would ever be. Stamps guard it against writes.
			refused = heard && !steps[0].Done && clock.Now().Sub(w.since) < c.cache.options.LoadTimeout
			steps = steps[1:]
		}
		switch {
		case !w.loaded || w.audit || refused:
		case !w.unstored:
			c.keep(w)
		case c.refreshing:
			c.cache.tier.Remove(w.hash) // the old entry is known to be out of date
		}
		if w.localLease {
			c.cache.leases.Release(w.Key, w.since)
		}
	}
}
