package runtime

import (
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// After so many misses in a row, a lookup goes straight to the lease, which finds
// an entry too. That saves a cold key one of its three round trips.
const coldStreak = 2

// look answers what it can without a lease. It fails only with the context.
func (c *call) look(wants []*want, now clock.Time) error {
	found := c.lookHere(wants, now, true)
	if !c.inRedis || c.missStreak.Load() >= coldStreak {
		return nil
	}
	if found {
		now = clock.Now() // or what a sync has just stamped would keep Redis's answer out of the local tier
	}
	return c.lookInRedis(those(wants, func(w *want) bool { return !w.answered() && !w.audit }), now)
}

// lookHere answers from the local tier and, if asked to, the filter. It reports
// whether they had anything to say, even if that turned out to be out of date.
func (c *call) lookHere(wants []*want, now clock.Time, filtered bool) bool {
	cache := c.cache
	trusted := cache.trusts(now)
	// A sync makes writers wait, so it is worth having only if it leads to an answer.
	if !c.peek(wants, now, filtered) {
		return false
	}
	if !trusted && c.usesRedis() {
		if trusted = cache.journal.Trust(now) == nil; trusted {
			c.peek(wants, now, filtered)
		}
	}
	for _, w := range wants {
		switch e := w.entry; {
		case e == nil:
		case !trusted && !c.outlasts(e, now):
			w.entry = nil
		case e != rejection:
			w.route, w.stale = localHit, !trusted || now >= e.Expires
		case c.currentMode() == Verify || c.audits.Spend(now):
			w.entry, w.audit, w.unleased, w.unstored = nil, true, true, true
		default:
			w.route = rejected
		}
	}
	if trusted {
		cache.relied(now)
	}
	return true
}

// outlasts reports whether an entry may be served although the log is out of reach.
func (c *call) outlasts(e *local.Entry, now clock.Time) bool {
	return e.Ends > e.Expires && now < max(e.Since, c.cache.journal.CaughtUp()).Add(c.Stale)
}

// peek sets each want's entry to what local state says, and reports whether it says anything.
func (c *call) peek(wants []*want, now clock.Time, filtered bool) (found bool) {
	for _, w := range wants {
		w.entry, w.passed = nil, w.passed && !filtered
		if c.Tier != TierRedis {
			if e := c.cache.tier.Get(w.hash, w.key, now); e != nil && c.accepts(e.Life, e.Payload, now) {
				w.entry, found = e, true
			}
		}
	}
	if !filtered || c.filter == nil || !c.filter.Rejecting() || c.cache.link != nil && !c.usesRedis() {
		return found
	}
	unknown := those(wants, func(w *want) bool { return w.entry == nil })
	items, absent := make([]filter.Item, len(unknown)), make([]bool, len(unknown))
	for i, w := range unknown {
		items[i] = w.item
	}
	_ = c.filter.Absent(items, absent) // what it could not test may exist
	for i, w := range unknown {
		if w.passed = !absent[i]; absent[i] {
			w.entry, found = rejection, true
		}
	}
	return found
}

// accepts reports whether a current entry is of use to this call.
func (c *call) accepts(life local.Life, payload string, now clock.Time) bool {
	if c.refreshing {
		return now < life.Refresh
	}
	return now < life.Ends && (c.refused == "" || payload != c.refused)
}

// lookInRedis takes a time from before it asks whether Redis is usable: a write that
// cannot reach Redis stops its use, and then stamps its keys.
func (c *call) lookInRedis(wants []*want, since clock.Time) error {
	if len(wants) == 0 || !c.usesRedis() {
		return nil
	}
	_, end := c.cache.trace(c.ctx, stats.OpLookup, c.meter)
	err := c.cache.store.Fetch(c.ctx, slotsOf(wants, since), int(c.bodyBytes.Load()))
	if end(err); err != nil {
		return c.ctx.Err()
	}
	for _, w := range wants {
		c.judge(w)
	}
	return nil
}

func slotsOf(wants []*want, since clock.Time) []*store.Slot {
	slots := make([]*store.Slot, len(wants))
	for i, w := range wants {
		w.since, slots[i] = since, &w.Slot
	}
	return slots
}

// salt binds a body to its key, its type, and the tokens of its tags.
func (c *call) salt(w *want, kind local.Kind) (salt uint64, known bool) {
	tokens := w.Tokens.All
	if kind == local.Pointer {
		tokens = w.Tokens.Base
	}
	return tokens ^ w.hash ^ c.fingerprint, tokens != 0
}

// judge answers a want with the body in its slot, if that is sound and current.
func (c *call) judge(w *want) bool {
	header, payload, sealed, ok := store.Open(w.Body)
	kind := local.Kind(header.Kind)
	salt, known := c.salt(w, kind)
	if !ok || !known || sealed != salt || kind != c.kind && (kind != local.Absence || !c.storesNull) {
		return false
	}
	expires := c.cache.journal.FromRedis(header.Expires)
	life := local.Life{
		Refresh: expires.Add(-time.Duration(header.Lead) * time.Millisecond),
		Expires: expires,
		Ends:    expires.Add(min(time.Duration(header.Grace)*time.Millisecond, c.Stale)),
	}
	if !c.accepts(life, payload, w.since) {
		return false
	}
	e, err := c.newEntry(w, kind, payload, life)
	if err != nil {
		return false
	}
	w.entry, w.stale = e, w.since >= expires
	w.private = !c.keep(w)
	if w.turns == 0 {
		w.route = redisHit
	}
	if c.missStreak.Load() != 0 {
		c.missStreak.Store(0)
	}
	return true
}

func (c *call) newEntry(w *want, kind local.Kind, payload string, life local.Life) (*local.Entry, error) {
	e := c.room
	if c.room = nil; e == nil {
		e = new(local.Entry)
	}
	*e = local.Entry{Key: w.key, Kind: kind, Deps: w.deps, Since: w.since, Life: life, Payload: payload}
	var heap int
	if kind != local.Absence {
		var err error
		if e.Value, heap, err = c.unmarshal(payload); err != nil {
			return nil, err
		}
	}
	if kind == local.Pointer {
		e.Deps = c.baseDeps()
	} else if len(c.prefixes) > 0 {
		heap += 8 * cap(e.Deps)
	}
	e.Weigh(len(w.Key) + store.Overhead + len(payload) + heap)
	// Only a change of scale is worth a write that every core sees.
	if size, known := int64(len(payload)), c.bodyBytes.Load(); kind != local.Absence && (size > 2*known || size < known/8) {
		c.bodyBytes.Store(max(size, known/2))
	}
	return e, nil
}

// keep offers a want's entry to the local tier, if the read uses that.
func (c *call) keep(w *want) bool {
	if c.Tier == TierRedis || c.cache.closed.Load() {
		return false
	}
	c.cache.tier.Put(w.hash, w.entry)
	return true
}
