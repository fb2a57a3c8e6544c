package read

import (
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// rejection is the answer for a key that the filter rejects.
var rejection = &local.Entry{Kind: local.Absence, Life: local.Life{Refresh: clock.Never, Expires: clock.Never, Ends: clock.Never}}

// lookInMemory answers from the local tier and, if asked to, the filter. It reports
// whether they had anything to say, even if that turned out to be out of date.
func (c *call) lookInMemory(keys []*key, now clock.Time, filtered bool) bool {
	trusted := c.env.Trusts(now)
	// Trust makes writers wait, so it is worth having only if it leads to an answer.
	if !c.peek(keys, now, filtered) {
		return false
	}
	if !trusted && c.usesRedis() {
		err := c.env.Journal.Trust(c.ctx, now)
		if trusted, c.redisFailed = err == nil, err != nil && err != journal.ErrBehind; trusted {
			c.peek(keys, now, filtered)
		}
	}
	for _, k := range keys {
		switch e := k.entry; {
		case e == nil:
		case !trusted && !c.servesInOutage(e, now):
			k.entry = nil
		case e != rejection:
			k.stale = !trusted || now >= e.Expires
			k.found(cached, localHit)
		case c.Mode() == Verify || c.audits.Spend(now):
			k.entry, k.route = nil, audited
		default:
			k.found(cached, rejected)
		}
	}
	if trusted {
		c.env.Relied(now)
	}
	return true
}

// found records that the cache has answered. A key that has waited for someone's load stays a miss.
func (k *key) found(s stage, where route) {
	if k.stage = s; k.turns == 0 {
		k.route = where
	}
}

// servesInOutage reports whether an entry may be served although the log is out of reach.
func (c *call) servesInOutage(e *local.Entry, now clock.Time) bool {
	return e.Ends > e.Expires && !c.usesRedis() && c.ctx.Err() == nil && now < max(e.Since, c.env.Journal.CaughtUp()).Add(c.Stale)
}

// peek sets each key's entry to what memory says, and reports whether it says anything.
func (c *call) peek(keys []*key, now clock.Time, filtered bool) (found bool) {
	for _, k := range keys {
		k.entry = nil
		if c.Tier != TierRedis && k.route != audited {
			if e := c.env.Tier.Get(k.hash, k.text, now); e != nil && c.accepts(e.Life, e.Payload, now) {
				k.entry, found = e, true
			}
		}
	}
	if !filtered || c.filter == nil || !c.filter.Rejecting() || !c.env.Alone() && !c.usesRedis() {
		return found
	}
	unknown := those(keys, func(k *key) bool { return k.entry == nil && k.route != audited })
	items, absent := make([]filter.Item, len(unknown)), make([]bool, len(unknown))
	for i, k := range unknown {
		items[i] = k.item
	}
	if c.filter.Absent(items, absent) != nil {
		c.redisFailed = true // what it could not test may exist
	}
	for i, k := range unknown {
		if k.passed = !absent[i]; absent[i] {
			k.entry, found = rejection, true
		}
	}
	return found
}

// accepts reports whether a current entry is of use to this call.
func (c *call) accepts(life local.Life, payload string, now clock.Time) bool {
	if c.purpose == toRefresh {
		return now < life.Refresh
	}
	return now < life.Ends && (c.refused == "" || payload != c.refused)
}

// remember offers a key's entry to the local tier, if the read uses that.
func (c *call) remember(k *key) {
	if c.Tier != TierRedis && !c.env.Closed() && !c.uncachable.Load() {
		if c.env.Tier.Put(k.hash, k.entry); c.env.Watcher != nil {
			c.memorize(k)
		}
	}
}
