package read

import (
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// A key that has seen so many leases or useless entries pass is loaded without a lease.
const maxTurns = 4

// lead answers the keys: it loads those whose lease it wins, and waits for other instances to load the rest.
func (c *call) lead(keys []*key) (err error) {
	if len(keys) == 0 {
		return nil
	}
	defer func() { c.land(keys, err) }()
	for waitingSince := clock.Time(0); ; {
		c.claim(keys)
		if err := c.abandoned(); err != nil {
			return err
		}
		if mine := those(keys, (*key).mayLoad); len(mine) > 0 {
			if err := c.load(mine); err != nil {
				return err
			}
		}
		waiting := those(keys, (*key).isPending)
		if len(waiting) == 0 {
			return nil
		}
		c.land(those(keys, func(k *key) bool { return !k.isPending() }), nil)
		keys = waiting

		switch {
		case slices.ContainsFunc(keys, func(k *key) bool { return k.Lease == "" }):
			continue // it has met a useless entry, and can now claim it
		case c.purpose == toRefresh:
			return nil // someone else is at it
		case c.overdue():
			return limit.ErrOverloaded
		case c.outOfPatience():
			for _, k := range keys {
				k.turns = maxTurns
			}
			continue
		case waitingSince == 0:
			waitingSince = clock.Now()
			c.meter.LeaseWaits.Add(uint64(len(keys)))
		}
		if err := clock.Sleep(c.ctx, min(max(clock.Now().Sub(waitingSince)/4, time.Millisecond), 50*time.Millisecond)); err != nil {
			return err
		}
	}
}

func (k *key) waitsForLeases() bool { return k.turns < maxTurns && k.route != audited }
func (k *key) won() bool            { return k.Won }
func (k *key) mayLoad() bool        { return k.isPending() && (k.Won || !k.waitsForLeases()) }

// claim tries for the leases. On the way it may find that another caller has just loaded a key.
func (c *call) claim(keys []*key) {
	if !c.inRedis && c.usesRedis() && !c.env.Trusts(c.began) {
		// The log is all that tells such a read of earlier writes, which would drop its entry on arrival.
		c.redisFailed = c.env.CatchUp(c.ctx, c.began) != nil
	}
	since := clock.Now()
	for _, k := range keys {
		k.since = since
	}
	keys = those(keys, (*key).waitsForLeases)
	if !c.inRedis || c.env.Trusts(since) {
		c.lookInMemory(keys, since, false)
		keys = those(keys, (*key).isPending)
	}
	if len(keys) > 0 && (!c.inRedis || !c.usesRedis() || !c.claimInRedis(keys, since)) {
		for _, k := range keys {
			k.turns = maxTurns
		}
	}
}

func (c *call) claimInRedis(keys []*key, since clock.Time) bool {
	awaited := make([]string, len(keys))
	for i, k := range keys {
		awaited[i] = k.Lease
	}
	_, end := c.env.Trace(c.ctx, stats.OpLookup, c.meter)
	err := c.takeLeases(keys, since)
	if end(err); err != nil {
		c.redisFailed = true
		return false
	}
	for i, k := range keys {
		if k.Won || k.Lease == "" && c.open(k) || k.Lease != "" && k.Lease == awaited[i] {
			continue
		}
		// A caller that has seen a write kill one lease waits for no other, or a stream of writes could starve it.
		if k.turns++; k.Marked > since && awaited[i] != "" && k.Lease != "" {
			k.turns = maxTurns
		}
	}
	if keys[0].Won && c.purpose != toRefresh && c.missStreak.Load() < coldStreak {
		c.missStreak.Add(1)
	}
	return true
}

func (c *call) takeLeases(keys []*key, since clock.Time) error {
	terms := store.Terms{Background: c.background}
	if deadline, near := c.env.Store.NearDeadline(c.ctx); near {
		terms.Ends = c.env.Journal.ToRedis(clock.Of(deadline))
	}
	return c.env.Store.Claim(c.ctx, slotsOf(keys, since), terms)
}

// renew keeps leases alive while their load runs. After the load timeout others may share them.
func (c *call) renew(keys []*key) (stop func()) {
	env, ends, leases := c.env, clock.Now().Add(c.env.LoadTimeout), stepsOf(keys, store.Renew)
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(store.LeaseLife/3, func() {
		left := ends.Sub(clock.Now())
		for i := range leases {
			// A command that has timed out may still be reading the last round's step.
			step := new(*leases[i])
			leases[i] = step
			if step.Life = min(store.LeaseLife, left); left < store.LeaseLife/2 {
				step.Action, step.Life = store.Linger, store.LeaseLife
			}
		}
		if env.Usable() {
			_ = env.Store.Finish(leases) // a lapse only costs another load
		}
		mu.Lock()
		defer mu.Unlock()
		if timer != nil && !env.Closed() {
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

func stepsOf(keys []*key, action store.Action) []*store.Step {
	steps, all := make([]*store.Step, len(keys)), make([]store.Step, len(keys))
	for i, k := range keys {
		all[i], steps[i] = store.Step{Key: k.Key, Lease: k.Lease, Action: action}, &all[i]
	}
	return steps
}
