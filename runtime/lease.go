package runtime

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// A key that has seen so many leases or useless entries pass is loaded without a lease.
const maxTurns = 4

// resolve answers every want: it loads those whose lease it wins, and waits for the others.
func (c *call) resolve(wants []*want) error {
	var waitingSince clock.Time
	for {
		wants = c.claim(wants)
		if mine := those(wants, (*want).mine); len(mine) > 0 {
			if err := c.load(mine); err != nil {
				return err
			}
		}
		wants = unanswered(wants)
		if len(wants) == 0 {
			return nil
		}
		if slices.ContainsFunc(wants, func(w *want) bool { return w.Lease == "" }) {
			continue // it has met a useless entry, and can now claim it
		}
		if c.refreshing {
			return nil // someone else is at it
		}
		if c.overdue() {
			return ErrOverloaded
		}
		if waitingSince == 0 {
			waitingSince = clock.Now()
			c.meter.LeaseWaits.Add(uint64(len(wants)))
		}
		pause := min(max(clock.Now().Sub(waitingSince)/4, time.Millisecond), 50*time.Millisecond)
		if err := clock.Sleep(c.ctx, pause); err != nil {
			return err
		}
	}
}

func (w *want) mine() bool { return w.Won || w.localLease || w.unleased }

// claim tries for the leases, and returns the wants that it has not found answered on the way.
func (c *call) claim(wants []*want) []*want {
	if !c.inRedis && c.usesRedis() && !c.cache.trusts(c.began) {
		// The log is all that tells such a read of earlier writes, which would drop its entry on arrival.
		_ = c.cache.catchUp(c.began)
	}
	since := clock.Now()
	for _, w := range wants {
		w.since = since
	}
	leased := those(wants, func(w *want) bool { return !w.unleased })
	switch {
	case len(leased) == 0:
	case c.inRedis && c.usesRedis() && c.claimInRedis(leased, since):
	case c.refreshing || c.cache.link == nil || !c.inRedis && c.usesRedis():
		c.claimHere(leased, since)
	default:
		for _, w := range leased {
			w.unleased = true
		}
	}
	return unanswered(wants)
}

func (c *call) claimInRedis(wants []*want, since clock.Time) bool {
	awaited := make([]string, len(wants))
	for i, w := range wants {
		awaited[i] = w.Lease
	}
	_, end := c.cache.trace(c.ctx, stats.OpLookup, c.meter)
	err := c.cache.store.Claim(slotsOf(wants, since))
	if end(err); err != nil {
		return false
	}
	for i, w := range wants {
		if !w.Won && (w.Lease != "" || !c.judge(w)) {
			w.pass(awaited[i], w.Marked > since)
		}
	}
	if wants[0].Won && !c.refreshing && c.missStreak.Load() < coldStreak {
		c.missStreak.Add(1)
	}
	return true
}

// claimHere stands in for Redis where entries never reach it.
func (c *call) claimHere(wants []*want, since clock.Time) {
	for _, w := range wants {
		touched, awaited := w.touched(c.cache), w.Lease
		held, won := c.cache.leases.Claim(w.Key, since, max(touched, since.Add(-c.cache.options.LoadTimeout)))
		if w.localLease, w.Lease = won, strconv.FormatInt(int64(held), 36); !won {
			w.pass(awaited, touched > c.began)
		}
	}
	// Looking second sees the entry of a holder that has only just let go.
	c.lookHere(wants, since, false)
	for _, w := range wants {
		if w.answered() {
			c.cache.leases.Release(w.Key, since)
		}
	}
}

// pass notes that the key's lease has gone to someone else, or that its entry is useless.
// A caller that has seen a write kill one lease waits for no other, or a stream of writes could starve it.
func (w *want) pass(awaited string, written bool) {
	if w.Lease == "" || w.Lease != awaited {
		w.turns++
		w.unleased = w.turns >= maxTurns || written && awaited != "" && w.Lease != ""
	}
}

// renew keeps leases alive while their load runs, up to the load timeout.
func (c *call) renew(leases []store.Step) (stop func()) {
	cache, ends := c.cache, clock.Now().Add(c.cache.options.LoadTimeout)
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(store.LeaseLife/3, func() {
		steps := slices.Clone(leases)
		for i := range steps {
			steps[i].Action, steps[i].Life = store.Renew, min(store.LeaseLife, ends.Sub(clock.Now()))
		}
		if steps[0].Life <= 0 || !cache.health.usable.Load() {
			return
		}
		_ = cache.store.Finish(steps) // a lapse only costs another load
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			timer.Reset(store.LeaseLife / 3)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}
