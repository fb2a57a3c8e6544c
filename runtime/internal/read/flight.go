package read

import (
	"errors"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// How often a caller that follows another's flight looks for a write that has overtaken it.
const overtakenEvery = 25 * time.Millisecond

// A flight is one caller's attempt at one key, which this process's other callers wait for. It runs on its
// leader's goroutine, so it never outlives the leader's context and arguments, and a panic reaches the leader alone.
// singleflight cannot do this job: a batch leads some of its keys and follows others, in one call to the origin.
type flight struct {
	name  flightName
	began clock.Time
	done  chan struct{} // made by the first follower

	// With none of these, the leader's trouble was its own, and the next caller tries.
	entry     *local.Entry
	err       error
	eachAlone bool // the result cannot be shared
}

type flightName struct{ key, refused string }

type flights struct {
	mu     sync.Mutex
	byName map[flightName]*flight
}

// board gives each key a flight: the one that is under way, or else a new one.
func (c *call) board(keys []*key) (led, followed []*key) {
	all := &c.env.flights
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName == nil {
		all.byName = map[flightName]*flight{}
	}
	now := clock.Now()
	led = those(keys, func(k *key) bool {
		name := flightName{k.Key, c.refused}
		// Nobody waits for a load that a write has overtaken, or that has run too long.
		if f := all.byName[name]; f != nil && f.began > max(k.touched(c.env), now.Add(-c.env.LoadTimeout)) {
			if k.flight, followed = f, append(followed, k); f.done == nil {
				f.done = make(chan struct{})
			}
			return false
		}
		k.flight = &flight{name: name, began: now}
		all.byName[name] = k.flight
		return true
	})
	return led, followed
}

// land ends the flights that the call leads for these keys. err is why any of them is still pending.
func (c *call) land(keys []*key, err error) {
	ownTrouble := hasEnded(c.ctx) || c.purpose != forCaller && err != nil
	all := &c.env.flights
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, k := range keys {
		f := k.flight
		switch {
		case f == nil:
			continue
		case k.entry != nil:
			f.entry = k.entry
		case ownTrouble || k.isPending() && err == nil:
		case k.isPending() && (len(keys) == 1 || errors.Is(err, limit.ErrOverloaded)):
			f.err = err
		default:
			f.eachAlone = true // in a batch, another key may have caused the error
		}
		if k.flight = nil; all.byName[f.name] == f {
			delete(all.byName, f.name)
		}
		if f.done != nil {
			close(f.done)
		}
	}
}

// follow waits for other callers' flights. The keys that it leaves pending must be looked up again.
func (c *call) follow(keys []*key) error {
	if len(keys) == 0 {
		return nil
	}
	check := time.NewTicker(overtakenEvery)
	defer check.Stop()
	var alone []*key
	for _, k := range keys {
		f := k.flight
		landed, err := c.await(k, check.C)
		k.flight, k.turns = nil, max(k.turns, 1)
		switch {
		case err != nil:
			return err
		case !landed && c.outOfPatience():
			alone = append(alone, k)
		case !landed:
		case f.began < c.began && !errors.Is(f.err, limit.ErrOverloaded):
			// It may have read the origin before a write that this call must see.
			c.meter.SharedLoads.Add(1)
		case f.entry != nil:
			k.entry, k.stage = f.entry, cached
			c.meter.SharedLoads.Add(1)
		case f.err != nil:
			return f.err
		case f.eachAlone:
			alone = append(alone, k)
		}
	}
	for _, k := range alone {
		k.turns = maxTurns
	}
	return c.lead(alone)
}

// await reports false if the key's flight is no longer worth waiting for.
func (c *call) await(k *key, check <-chan time.Time) (landed bool, err error) {
	for f := k.flight; !c.outOfPatience(); {
		// A flight that began after this call did gives an answer that will do, whatever is written meanwhile.
		if f.began < c.began && k.touched(c.env) >= f.began || c.overdue() || clock.Now().Sub(f.began) > c.env.LoadTimeout {
			break
		}
		select {
		case <-f.done:
			return true, nil
		case <-c.ctx.Done():
			return false, c.ctx.Err()
		case <-check:
			if now := clock.Now(); f.began < c.began && !c.env.Trusts(now) && c.usesRedis() {
				_ = c.env.CatchUp(c.ctx, now.Add(-overtakenEvery))
			}
		}
	}
	return false, nil
}
