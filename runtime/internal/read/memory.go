package read

import (
	"slices"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// memory is a read's first step: the local tier and the filter, which answer only under trust.
type memory struct {
	env    *Env
	tier   *local.Tier    // nil if the read's entries are only in Redis
	filter *filter.Filter // nil if it has none
	audits *limit.Budget  // of the filter's rejections
}

// rejection is the answer for a key that the filter rejects.
var rejection = &local.Entry{
	Kind: local.Absence, Life: local.Life{Refresh: clock.Never, Expires: clock.Never, Ends: clock.Never},
}

// Whether a look asks the filter too.
const withFilter, withoutFilter = true, false

// look answers the keys that it can. It reports whether memory had anything to say, even if that was out of date.
func (m *memory) look(c *call, keys []*key, now clock.Time, filtered bool) bool {
	trusted := m.env.Trusts(now)
	// Trust makes writers wait, so it is worth having only if it leads to an answer.
	if !m.peek(c, keys, now, filtered) {
		return false
	}
	if !trusted && c.usesRedis() {
		err := m.env.Journal.Trust(c.ctx, now)
		trusted, c.redisFailed = err == nil, err != nil
		if trusted {
			m.peek(c, keys, now, filtered)
		}
	}
	for _, k := range keys {
		switch e := k.entry; {
		case e == nil:
		case !trusted && !m.servesInOutage(c, e, now):
			k.entry = nil
		case e != rejection:
			k.stale = !trusted || now >= e.Expires
			k.found(cached, localHit)
		case c.Mode() == Verify || m.audits.Spend(now):
			k.entry, k.route = nil, audited
		default:
			k.found(cached, rejected)
		}
	}
	if trusted {
		m.env.Relied()
	}
	return true
}

// servesInOutage reports whether an entry may be served although the log is out of reach.
func (m *memory) servesInOutage(c *call, e *local.Entry, now clock.Time) bool {
	lastCurrent := max(e.Since, m.env.Journal.CaughtUp())
	return e.Ends > e.Expires && !c.usesRedis() && c.ctx.Err() == nil && now < lastCurrent.Add(c.Stale)
}

// peek sets each key's entry to what memory says, and reports whether it says anything.
func (m *memory) peek(c *call, keys []*key, now clock.Time, filtered bool) (found bool) {
	for _, k := range keys {
		k.entry = nil
		if m.tier == nil || k.route == audited {
			continue
		}
		if e := m.tier.Get(k.hash, k.text, now); e != nil && c.accepts(e.Life, e.Payload, now) {
			k.entry, found = e, true
		}
	}
	if !filtered || m.filter == nil || !m.filter.Rejecting() || c.inOutage() {
		return found
	}
	return m.reject(c, those(keys, func(k *key) bool { return k.entry == nil && k.route != audited })) || found
}

// reject asks the filter, and reports whether it rejects any key.
func (m *memory) reject(c *call, keys []*key) bool {
	items, absent := make([]filter.Item, len(keys)), make([]bool, len(keys))
	for i, k := range keys {
		items[i] = k.item
	}
	if m.filter.Absent(items, absent) != nil {
		c.redisFailed = true // what it could not test may exist
	}
	for i, k := range keys {
		k.passed = !absent[i]
		if absent[i] {
			k.entry = rejection
		}
	}
	return slices.Contains(absent, true)
}

// rejectsFlood reports whether the filter rejects the key while there is no room to audit that.
func (m *memory) rejectsFlood(k *KeyBuffer, now clock.Time) bool {
	return m.filter != nil && m.audits.Spent(now) && m.filter.Lacks(k.item(), k.stripe)
}

// keep offers a key's entry to the local tier, if the read uses that.
func (m *memory) keep(k *key) {
	if m.tier != nil && !m.env.Closed() {
		m.tier.Put(k.hash, k.entry)
	}
}

// reportAudit tells the filter what the origin said of a key that it rejected.
func (m *memory) reportAudit(k *key) {
	if inquiry := m.filter.Audited(k.item, !k.absent()); inquiry != nil {
		m.env.Go(inquiry)
	}
}
