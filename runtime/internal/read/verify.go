package read

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/diff"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// maxDifferences bounds the differences that wait for a write to explain them.
const maxDifferences = 256

// verify compares hits with the origin: all of them in mode Verify, where the
// caller gets the origin's answer, and otherwise those of a sampled call.
func (c *call) verify(keys []*key) error {
	all := c.Mode() == Verify
	if !all && !c.sampled {
		return nil
	}
	// What another caller's flight gave may have been a hit too. A pointer's row is verified by the read that holds it.
	hits := those(keys, func(k *key) bool { return !k.fromOrigin() && (k.hit() || all) && k.entry.Kind != local.Pointer })
	if len(hits) == 0 {
		return nil
	}
	entries := make([]*local.Entry, len(hits))
	for i, k := range hits {
		if c.Lag == 0 && k.hit() && !k.stale {
			entries[i] = k.entry
		}
	}
	if all {
		return c.compare(hits, entries)
	}
	c.errand(hits, toVerify, func(errand *call, keys []*key) { _ = errand.compare(keys, entries) })
	return nil
}

// compare loads the keys. A nil among the entries is one that is allowed to differ.
func (c *call) compare(keys []*key, entries []*local.Entry) error {
	if err := c.askOrigin(keys); err != nil || hasEnded(c.ctx) {
		return err
	}
	for i, k := range keys {
		if entries[i] == nil {
			continue
		}
		c.meter.Verified.Add(1)
		if field := c.difference(k, entries[i]); field != "" {
			c.confirm(k.identity, field)
		}
	}
	return nil
}

// difference returns the first field in which the origin's answer differs from an entry, or "".
func (c *call) difference(k *key, e *local.Entry) (field string) {
	const root = "result"
	if absent := e.Kind == local.Absence; absent != k.absent() {
		return root
	} else if absent {
		return ""
	}
	payload, err := c.encode(nil, k)
	if err != nil {
		return root
	}
	if string(payload) == e.Payload {
		return ""
	}
	// The caller may own the entry's value, so decode both afresh.
	was, _, _ := c.typed.Decode(e.Payload, false)
	is, _, _ := c.typed.Decode(string(payload), false)
	return root + diff.Path(was, is)
}

// confirm reports a difference unless a write explains it. A write that has
// committed may still be on its way to invalidating, so that takes time to tell.
func (c *call) confirm(id identity, field string) {
	env, m, began := c.env, c.meter, c.began
	report := func() {
		if id.touched(env) >= began {
			return
		}
		m.Mismatches.Add(1)
		env.Logger.Error("cachewright: the cache and the origin differ", "repository", m.Repository, "method", m.Name, "field", field)
		env.OnMismatch(m.Repository, m.Name, field)
	}
	if env.Alone() && env.OpenWrites.Load() == 0 {
		report()
		return
	}
	if env.Watcher != nil {
		return // it looks at the entry when the writes have ended
	}
	env.goWithin(&env.differences, maxDifferences, func(ctx context.Context) {
		if clock.Sleep(ctx, max(env.Settle, refreshPause)) == nil && env.CatchUp(ctx, clock.Now()) == nil {
			report()
		}
	})
}
