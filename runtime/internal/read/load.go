package read

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

var valueBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load asks the origin, stores its answers, and gives up the leases however that ends.
func (c *call) load(keys []*key) error {
	leased := those(keys, (*key).won)
	steps := stepsOf(leased, store.Release)
	if len(leased) > 0 {
		defer c.endLeases(steps)
		defer c.renew(leased)()
	}
	if err := c.askOrigin(keys); err != nil {
		return err
	}

	buffer := valueBuffers.Get().(*[]byte)
	defer valueBuffers.Put(buffer)
	ended, rest := hasEnded(c.ctx), steps
	for _, k := range keys {
		if k.route == audited && !ended {
			c.reportAudit(k)
		}
		value := c.seal(k, buffer)
		if value != "" {
			// If a write has ended the lease, its message in the log removes this entry, or has stamped it as too old.
			c.remember(k)
		} else if c.purpose == toRefresh && !ended {
			c.env.Tier.Remove(k.hash) // the old entry is known to be out of date
		}
		if k.Won {
			if step := rest[0]; value != "" {
				step.Action, step.Value, step.Life = store.Fill, value, max(k.entry.Ends.Sub(clock.Now()), time.Millisecond)
			} else if !ended {
				step.Action = store.Fill
			}
			rest = rest[1:]
		}
	}
	return nil
}

// endLeases does not keep a caller waiting for a small fill, since the local tier has those rows already.
func (c *call) endLeases(steps []*store.Step) {
	if !c.env.Usable() {
		return
	}
	allKept := c.Tier != TierRedis && !slices.ContainsFunc(steps, func(step *store.Step) bool { return step.Value == "" })
	if c.purpose == forCaller && allKept {
		c.env.Store.Post(steps)
	} else {
		_ = c.env.Store.Finish(steps) // or else they lapse
	}
}

// seal makes the entry of a loaded key, and returns its value for Redis unless it is not to be stored.
func (c *call) seal(k *key, buffer *[]byte) (value string) {
	if k.stage != loaded && k.stage != loadedAbsent {
		return ""
	}
	facts := circumstances{absent: k.absent(), began: k.since, marked: k.Marked, until: clock.Never, unleased: c.inRedis && !k.Won}
	if !k.Won {
		facts.marked = max(k.Marked, k.touched(c.env).Add(c.env.Settle))
	}
	kind, data := local.Absence, append((*buffer)[:0], make([]byte, store.Overhead)...)
	var err error
	if !facts.absent {
		if facts.until, err = c.until(k); err == nil {
			data, err = c.encode(data, k)
		}
		if kind = c.kind; err != nil {
			return c.unfit(err)
		}
	}
	if kind == local.Pointer {
		facts.marked = 0 // it is checked against its row at every use
	}
	*buffer = data

	life := c.life(facts, c.env.Settle)
	if k.Won {
		salt, _ := c.salt(k, kind)
		store.Seal(data, store.Header{
			Kind: byte(kind), Expires: max(c.env.Journal.ToRedis(life.Expires), 0), Loaded: c.env.Journal.ToRedis(life.Loaded),
			Lead: life.Expires.Sub(life.Refresh).Milliseconds(), Grace: life.Ends.Sub(life.Expires).Milliseconds(),
		}, salt)
	}
	// Decoding again gives the entry a compact value that shares nothing with the caller's.
	value = string(data)
	if err := c.makeEntry(k, kind, value[store.Overhead:], life, false); err != nil {
		return c.unfit(err)
	}
	now := clock.Now()
	if k.route == audited || life.Ends <= now || facts.absent && (!c.storesAbsences() || !c.absences.Spend(now)) {
		return ""
	}
	return value
}

// encode appends what an entry holds for the key's row.
func (c *call) encode(dst []byte, k *key) ([]byte, error) {
	if c.via != nil {
		return c.via.encode(dst, k)
	}
	return c.typed.Encode(dst, k.row, c.env.MaxValueBytes)
}

// until returns when the key's row must stop being served. A zero time means never.
func (c *call) until(k *key) (until clock.Time, err error) {
	if c.typed.Until == nil {
		return clock.Never, nil
	}
	defer func() {
		if recover() != nil {
			err = errors.New("its until expression panicked")
		}
	}()
	if t := c.typed.Until(k.args, k.row); !t.IsZero() {
		return clock.Of(t).Add(-time.Millisecond), nil // Redis keeps milliseconds
	}
	return clock.Never, nil
}

// unfit leaves a result to its caller alone.
func (c *call) unfit(reason error) string {
	c.meter.Unfit.Add(1)
	c.warn("a result was returned uncached", reason)
	return ""
}
