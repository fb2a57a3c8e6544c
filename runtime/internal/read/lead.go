package read

import (
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/limit"
)

// A key that has seen so many leases or useless entries pass is loaded without a lease.
const maxTurns = 4

// The pauses between looks at another instance's lease.
const shortestPause, longestPause = time.Millisecond, 50 * time.Millisecond

// leader is a call at work on the keys whose flights it leads.
type leader struct {
	*call
	keys         []*key // those whose flights have not ended
	waitingSince clock.Time
}

// lead answers the keys: it loads those whose lease it wins, and waits for other instances to load the rest.
func lead(c *call, keys []*key) (err error) {
	if len(keys) == 0 {
		return nil
	}
	l := leader{call: c, keys: keys}
	defer func() { c.env.flights.end(c, l.keys, err) }()
	for {
		if err := l.claim(); err != nil {
			return err
		}
		if err := load(c, those(l.keys, (*key).mayLoad)); err != nil {
			return err
		}
		waiting := pendingOf(l.keys)
		if len(waiting) == 0 {
			return nil
		}
		c.env.flights.end(c, those(l.keys, func(k *key) bool { return !k.isPending() }), nil)
		l.keys = waiting
		if again, err := l.wait(); !again {
			return err
		}
	}
}

func (k *key) waitsForLeases() bool { return k.turns < maxTurns && k.route != audited }
func (k *key) mayLoad() bool        { return k.isPending() && (k.Won || !k.waitsForLeases()) }

func stopWaiting(keys []*key) {
	for _, k := range keys {
		k.turns = maxTurns
	}
}

// claim tries for the leases. On the way it may find that another caller has just loaded a key.
func (l *leader) claim() error {
	if !l.redis.used && l.usesRedis() && !l.env.Trusts(l.began) {
		// The log is all that tells such a read of earlier writes, which would drop its entry on arrival.
		l.redisFailed = l.env.CatchUp(l.ctx, l.began) != nil
	}
	since := clock.Now()
	for _, k := range l.keys {
		k.since, k.awaited = since, k.Lease
	}
	keys := those(l.keys, (*key).waitsForLeases)
	if !l.redis.used || l.env.Trusts(since) {
		l.memory.look(l.call, keys, since, withoutFilter)
		keys = pendingOf(keys)
	}
	if len(keys) == 0 || !l.redis.serves(l.call) {
		stopWaiting(keys)
		return l.abandoned()
	}
	if answered, err := l.redis.claim(l.call, keys, since); !answered {
		stopWaiting(keys)
		return err
	}
	for _, k := range keys {
		l.review(k)
	}
	return nil
}

// review takes the entry that a claim has found, or else counts what has kept the key from its lease.
func (l *leader) review(k *key) {
	switch {
	case k.Won:
	case k.Lease == "":
		if !l.redis.take(l.call, k) {
			k.turns++
		}
	case k.Lease == k.awaited:
	case k.awaited != "" && k.Marked > k.since:
		// A caller that has seen a write kill one lease waits for no other, or a stream of writes could starve it.
		k.turns = maxTurns
	default:
		k.turns++
	}
}

// wait gives other instances time to load, and reports whether the keys are to be claimed again.
func (l *leader) wait() (again bool, err error) {
	switch {
	case slices.ContainsFunc(l.keys, func(k *key) bool { return k.Lease == "" }):
		return true, nil // it has met a useless entry, and can now claim it
	case l.purpose == toRefresh:
		return false, nil // someone else is at it
	case l.overdue():
		return false, limit.ErrOverloaded
	case l.outOfPatience():
		stopWaiting(l.keys)
		return true, nil
	case l.waitingSince == 0:
		l.waitingSince = clock.Now()
		l.meter.LeaseWaits.Add(uint64(len(l.keys)))
	}
	err = clock.Sleep(l.ctx, min(max(clock.Now().Sub(l.waitingSince)/4, shortestPause), longestPause))
	return err == nil, err
}
