package read

import (
	"context"
	"math/rand/v2"
	"sync/atomic"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// maxDifferences bounds the differences that wait for a write to explain them.
const maxDifferences = 256

// wholeResult starts the name of a field that differs.
const wholeResult = "result"

// verifier compares hits with the origin.
type verifier struct {
	share       atomic.Uint64 // of the calls, in 1<<32
	differences quota         // that wait for a write to explain them
}

// SetVerifyShare sets the share of hits that are compared with the origin.
func (e *Env) SetVerifyShare(share float64) {
	if !(share > 0) {
		share = 0
	}
	e.verifier.share.Store(uint64(min(share, 1) * (1 << 32)))
}

func (v *verifier) sample() bool {
	share := v.share.Load()
	return share != 0 && uint64(rand.Uint32()) < share
}

// verify compares all hits in mode Verify, where the caller gets the origin's
// answer, and otherwise those of a sampled call.
func (v *verifier) verify(c *call, keys []*key) error {
	all := c.Mode() == Verify
	if !all && !c.sampled {
		return nil
	}
	// What another caller's flight gave may have been a hit too. A pointer's row is verified by the read that holds it.
	hits := those(keys, func(k *key) bool {
		return !k.fromOrigin() && (k.hit() || all) && k.entry.Kind != local.Pointer
	})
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
		return v.compare(c, hits, entries)
	}
	reload(c, hits, toVerify, func(c *call, keys []*key) { _ = v.compare(c, keys, entries) })
	return nil
}

// compare loads the keys. A nil among the entries is one that is allowed to differ.
func (v *verifier) compare(c *call, keys []*key, entries []*local.Entry) error {
	if err := c.origin.ask(c, keys); err != nil || hasEnded(c.ctx) {
		return err
	}
	for i, k := range keys {
		if entries[i] == nil {
			continue
		}
		c.meter.Verified.Add(1)
		if field := c.codec.difference(k, entries[i]); field != "" {
			v.confirm(c, &key{identity: k.identity}, entries[i], field)
		}
	}
	return nil
}

// confirm reports a difference unless a write explains it. A write that has
// committed may still be on its way to invalidating, so that takes time to tell.
func (v *verifier) confirm(c *call, k *key, e *local.Entry, field string) {
	env, read, m, began := c.env, c.Method, c.meter, c.began
	report := func() {
		if read.touched(k, e) >= began {
			return
		}
		m.Mismatches.Add(1)
		env.Logger.Error("cachewright: the cache and the origin differ",
			"repository", m.Repository, "method", m.Name, "field", field)
		env.OnMismatch(m.Repository, m.Name, field)
	}
	if env.Alone() && env.OpenWrites.Load() == 0 {
		report()
		return
	}
	if env.Watcher != nil {
		return // it looks at the entry when the writes have ended
	}
	env.goWithin(&v.differences, maxDifferences, func(ctx context.Context) {
		if clock.Sleep(ctx, max(env.Settle, refreshPause)) == nil && env.CatchUp(ctx, clock.Now()) == nil {
			report()
		}
	})
}
