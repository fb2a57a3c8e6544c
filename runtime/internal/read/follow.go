package read

import (
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/limit"
)

// How often a caller that follows another's flight looks for a write that has overtaken it.
const overtakenEvery = 25 * time.Millisecond

// follower is a call that waits for other callers' flights.
type follower struct {
	*call
	ticker *time.Ticker
	alone  []*key // those that it must load itself
}

// follow waits for the keys' flights. The keys that it leaves pending must be looked up again.
func follow(c *call, keys []*key) error {
	if len(keys) == 0 {
		return nil
	}
	w := follower{call: c, ticker: time.NewTicker(overtakenEvery)}
	defer w.ticker.Stop()
	for _, k := range keys {
		if err := w.take(k); err != nil {
			return err
		}
	}
	stopWaiting(w.alone)
	return lead(c, w.alone)
}

// take gives a key the result of its flight, if that will do.
func (w *follower) take(k *key) error {
	f := k.flight
	ended, err := w.await(k)
	k.flight, k.turns = nil, max(k.turns, 1)
	switch {
	case err != nil:
		return err
	case !ended && w.outOfPatience():
		w.alone = append(w.alone, k)
	case !ended:
	case f.began < w.began && !errors.Is(f.err, limit.ErrOverloaded):
		// It may have read the origin before a write that this call must see.
		w.meter.SharedLoads.Add(1)
	case f.entry != nil:
		k.entry, k.stage = f.entry, cached
		w.meter.SharedLoads.Add(1)
	case f.err != nil:
		return f.err
	case f.eachAlone:
		w.alone = append(w.alone, k)
	}
	return nil
}

// await reports false if the key's flight is no longer worth waiting for.
func (w *follower) await(k *key) (ended bool, err error) {
	// A flight that began after this call did gives an answer that will do, whatever is written meanwhile.
	f := k.flight
	earlier := f.began < w.began
	for {
		overtaken := earlier && w.touched(k, nil) >= f.began
		if overtaken || w.outOfPatience() || w.overdue() || clock.Now().Sub(f.began) > w.env.LoadTimeout {
			return false, nil
		}
		select {
		case <-f.done:
			return true, nil
		case <-w.ctx.Done():
			return false, w.ctx.Err()
		case <-w.ticker.C:
			if now := clock.Now(); earlier && !w.env.Trusts(now) && w.usesRedis() {
				w.redisFailed = w.env.CatchUp(w.ctx, now.Add(-overtakenEvery)) != nil
			}
		}
	}
}
