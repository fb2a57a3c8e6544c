package read

import (
	"sync/atomic"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// redisTier is a read's second step: its entries and their leases in Redis.
type redisTier struct {
	env        *Env
	used       bool         // false if the read's entries are only in memory
	missStreak atomic.Int32 // claims that have found nothing, in a row
}

// coldStreak is how many misses in a row show that a read is cold.
const coldStreak = 2

// look fails only with the context. It takes a time from before it asks whether Redis
// is usable: a write that cannot reach Redis stops its use, and then stamps its keys.
func (r *redisTier) look(c *call, keys []*key, since clock.Time) error {
	if len(keys) == 0 {
		return nil
	}
	keys = those(keys, func(k *key) bool { return k.route != audited })
	if len(keys) == 0 || !r.serves(c) || r.expectsMiss(c, keys) {
		return c.abandoned()
	}
	_, end := r.env.Trace(c.ctx, stats.OpLookup, c.meter)
	err := r.env.Store.Fetch(c.ctx, slotsOf(keys, since))
	end(err)
	if err != nil {
		c.redisFailed = true
		return c.ctx.Err()
	}
	for _, k := range keys {
		r.take(c, k)
	}
	return nil
}

func (r *redisTier) serves(c *call) bool { return r.used && c.usesRedis() }

// expectsMiss saves a round trip by leaving the lookup to the claim, which finds an entry too.
func (r *redisTier) expectsMiss(c *call, keys []*key) bool {
	single := len(keys) == 1
	justWritten := single && c.Tier != TierRedis && c.began.Sub(r.env.Tier.Key(keys[0].hash).Load()) < r.env.Settle
	// Across shards, nothing would bound the bytes that many claims bring back.
	cold := r.missStreak.Load() >= coldStreak && (single || !r.env.Link.Sharded())
	return (justWritten || cold) && !c.heldBack()
}

// claim tries for the keys' leases, as [store.Store.Claim] does. It reports whether Redis has answered.
func (r *redisTier) claim(c *call, keys []*key, since clock.Time) (answered bool, err error) {
	terms := store.Terms{Background: c.background}
	if deadline, near := r.env.Store.NearDeadline(c.ctx); near {
		terms.Ends = r.env.Journal.ToRedis(clock.Of(deadline))
	}
	_, end := r.env.Trace(c.ctx, stats.OpLookup, c.meter)
	err = r.env.Store.Claim(c.ctx, slotsOf(keys, since), terms)
	end(err)
	if err != nil {
		c.redisFailed = true
		return false, c.ctx.Err()
	}
	if keys[0].Won && c.purpose != toRefresh && r.missStreak.Load() < coldStreak {
		r.missStreak.Add(1)
	}
	return true, nil
}

// take answers a key with the body in its slot, if that is sound, current and of use to the call.
func (r *redisTier) take(c *call, k *key) bool {
	found, ok := c.codec.open(k)
	if !ok || r.env.Tier.Refuses(k.hash, found.life.Loaded, k.since) || !c.accepts(found.life, found.payload, k.since) {
		return false
	}
	stage := cached
	if c.Tier == TierRedis && k.flight == nil {
		stage = cachedAlone
	}
	if c.codec.decode(k, found, stage == cachedAlone) != nil {
		return false
	}
	k.stale = k.since >= found.life.Expires
	k.found(stage, redisHit)
	c.memory.keep(k)
	if r.missStreak.Load() != 0 {
		r.missStreak.Store(0)
	}
	return true
}

func slotsOf(keys []*key, since clock.Time) []*store.Slot {
	slots := make([]*store.Slot, len(keys))
	for i, k := range keys {
		k.since, slots[i] = since, &k.Slot
	}
	return slots
}
