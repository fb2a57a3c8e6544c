package read

import (
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// coldStreak is how many misses in a row show that a read is cold.
const coldStreak = 2

// lookInRedis fails only with the context. It takes a time from before it asks whether Redis
// is usable: a write that cannot reach Redis stops its use, and then stamps its keys.
func (c *call) lookInRedis(keys []*key, since clock.Time) error {
	if len(keys) == 0 {
		return nil
	}
	keys = those(keys, func(k *key) bool { return k.route != audited })
	if len(keys) == 0 || !c.inRedis || !c.usesRedis() || c.expectsMiss(keys) {
		return c.abandoned()
	}
	_, end := c.env.Trace(c.ctx, stats.OpLookup, c.meter)
	err := c.env.Store.Fetch(c.ctx, slotsOf(keys, since))
	if end(err); err != nil {
		c.redisFailed = true
		return c.ctx.Err()
	}
	for _, k := range keys {
		c.open(k)
	}
	return nil
}

// abandoned returns the context's error if that is what ended a wait for Redis.
func (c *call) abandoned() error {
	if c.redisFailed {
		return c.ctx.Err()
	}
	return nil
}

// expectsMiss saves a round trip by leaving the lookup to the lease, which finds an entry too.
func (c *call) expectsMiss(keys []*key) bool {
	justWritten := len(keys) == 1 && c.Tier != TierRedis && c.began.Sub(c.env.Tier.Key(keys[0].hash).Load()) < c.env.Settle
	// Across shards, nothing would bound the bytes that many claims bring back.
	cold := c.missStreak.Load() >= coldStreak && (len(keys) == 1 || !c.env.Link.Sharded())
	return (justWritten || cold) && !c.heldBack()
}

func slotsOf(keys []*key, since clock.Time) []*store.Slot {
	slots := make([]*store.Slot, len(keys))
	for i, k := range keys {
		k.since, slots[i] = since, &k.Slot
	}
	return slots
}

// salt binds a body to its key, its type, and the tokens of its tags.
func (c *call) salt(k *key, kind local.Kind) (salt uint64, known bool) {
	tokens := k.Tokens.All
	if kind == local.Pointer {
		tokens = k.Tokens.Base
	}
	return tokens ^ k.hash ^ c.fingerprint, tokens != 0
}

// open answers a key with the body in its slot, if that is sound and current.
func (c *call) open(k *key) bool {
	header, payload, sealed, ok := store.Open(k.Body)
	kind := local.Kind(header.Kind)
	salt, known := c.salt(k, kind)
	if !ok || !known || sealed != salt || kind != c.kind && (kind != local.Absence || !c.storesAbsences()) {
		return false
	}
	expires := c.env.Journal.FromRedis(header.Expires)
	life := local.Life{
		Loaded:  c.env.Journal.FromRedis(header.Loaded),
		Refresh: expires.Add(-time.Duration(header.Lead) * time.Millisecond),
		Expires: expires,
		Ends:    expires.Add(min(time.Duration(header.Grace)*time.Millisecond, c.Stale)),
	}
	if c.env.Tier.Refuses(k.hash, life.Loaded, k.since) {
		return false
	}
	stage := cached
	if c.Tier == TierRedis && k.flight == nil {
		stage = cachedAlone
	}
	if !c.accepts(life, payload, k.since) || c.makeEntry(k, kind, payload, life, stage == cachedAlone) != nil {
		return false
	}
	k.stale = k.since >= expires
	k.found(stage, redisHit)
	c.remember(k)
	if c.missStreak.Load() != 0 {
		c.missStreak.Store(0)
	}
	return true
}

// makeEntry decodes a payload into the key's entry.
func (c *call) makeEntry(k *key, kind local.Kind, payload string, life local.Life, owned bool) (err error) {
	e := &local.Entry{Key: k.text, Kind: kind, Deps: k.deps, Since: k.since, Life: life, Payload: payload}
	var heap int
	switch kind {
	case local.Row:
		e.Value, heap, err = c.typed.Decode(payload, owned)
	case local.Pointer:
		e.Value, heap, err = c.via.decode(payload)
		e.Deps = e.Deps[: 1+store.BaseTags : 1+store.BaseTags] // it is checked against its row at every use
	}
	if len(c.prefixes) > 0 {
		heap += 8 * cap(k.deps)
	}
	if e.Weigh(len(c.prefix) + len(k.text) + store.Overhead + len(payload) + heap); err == nil {
		k.entry = e
	}
	return err
}
