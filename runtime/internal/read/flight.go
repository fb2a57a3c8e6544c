package read

import (
	"errors"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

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

// flights are those under way in one cache.
type flights struct {
	mu     sync.Mutex
	byName map[flightName]*flight
}

// join gives each key a flight: the one that is under way, or else a new one.
func (all *flights) join(c *call, keys []*key) (led, followed []*key) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName == nil {
		all.byName = map[flightName]*flight{}
	}
	now := clock.Now()
	led = those(keys, func(k *key) bool {
		name := flightName{k.Key, c.refused}
		// Nobody waits for a load that a write has overtaken, or that has run too long.
		f := all.byName[name]
		if f == nil || f.began <= max(c.touched(k, nil), now.Add(-c.env.LoadTimeout)) {
			k.flight = &flight{name: name, began: now}
			all.byName[name] = k.flight
			return true
		}
		if f.done == nil {
			f.done = make(chan struct{})
		}
		k.flight, followed = f, append(followed, k)
		return false
	})
	return led, followed
}

// end ends the flights that the call leads for these keys. err is why any of them is still pending.
func (all *flights) end(c *call, keys []*key, err error) {
	ownTrouble := hasEnded(c.ctx) || c.purpose != forCaller && err != nil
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
		k.flight = nil
		if all.byName[f.name] == f {
			delete(all.byName, f.name)
		}
		if f.done != nil {
			close(f.done)
		}
	}
}
