package runtime

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/diff"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Mismatch reports a cached answer that differed from the origin's, with no write
// to account for it. It points to a wrong annotation, or to a write around the wrapper.
type Mismatch struct {
	Repository, Method string
	// Field is the path of the first field that differs, such as "result[].Price". It
	// is "result" alone where one side is absent.
	Field string
}

// String describes the mismatch.
func (m Mismatch) String() string {
	return m.Repository + "." + m.Method + ": the cache and the origin differ in " + m.Field
}

// maxUnconfirmed bounds the differences that wait for a write to explain them.
const maxUnconfirmed = 256

// verify compares hits with the origin: all of them in mode Verify, where the
// caller gets the origin's answer, and otherwise those of a sampled call.
func (c *call) verify(wants []*want) error {
	all := c.currentMode() == Verify
	if !all && !c.sampled {
		return nil
	}
	// A pointer's row is verified by the read that holds it.
	hits := those(wants, func(w *want) bool {
		// What another caller's flight gave may have been a hit too.
		return !w.loaded && (w.hit() || all && w.route == missed) && w.entry.Kind != local.Pointer
	})
	if len(hits) == 0 {
		return nil
	}
	cached := make([]*local.Entry, len(hits))
	for i, w := range hits {
		if c.Lag == 0 && w.hit() && !w.stale {
			cached[i] = w.entry
		}
	}
	if all {
		return c.compare(hits, cached)
	}
	c.aside(hits, func(aside *call, wants []*want) { _ = aside.compare(wants, cached) })
	return nil
}

// compare loads the wants. A nil among the cached entries is one that is allowed to differ.
func (c *call) compare(wants []*want, cached []*local.Entry) error {
	if err := c.askOrigin(wants); err != nil {
		return err
	}
	for i, w := range wants {
		if cached[i] == nil {
			continue
		}
		c.meter.Verified.Add(1)
		if field := c.difference(w, cached[i]); field != "" {
			c.confirm(w.identity, Mismatch{c.meter.Repository, c.meter.Name, field})
		}
	}
	return nil
}

func (c *call) difference(w *want, cached *local.Entry) (field string) {
	const root = "result"
	if absent := cached.Kind == local.Absence; absent != w.absent {
		return root
	} else if absent {
		return ""
	}
	payload, _, err := c.source.encode(w, nil)
	if err != nil {
		return root
	}
	if string(payload) == cached.Payload {
		return ""
	}
	// The caller may own the entry's value, so decode both afresh.
	was, _, _ := c.unmarshal(cached.Payload)
	is, _, _ := c.unmarshal(string(payload))
	return root + diff.Path(was, is)
}

// confirm reports a difference unless a write explains it. A write that has
// committed may still be on its way to invalidating, so that takes time to tell.
func (c *call) confirm(key identity, mismatch Mismatch) {
	cache, m, began := c.cache, c.meter, c.began
	report := func() {
		if key.touched(cache) >= began {
			return
		}
		m.Mismatches.Add(1)
		cache.options.Logger.Error("cachewright: the cache and the origin differ",
			"repository", mismatch.Repository, "method", mismatch.Method, "field", mismatch.Field)
		if cache.options.OnMismatch != nil {
			cache.options.OnMismatch(mismatch)
		}
	}
	if cache.link == nil && cache.openWrites.Load() == 0 {
		report()
		return
	}
	if cache.unconfirmed.Add(1) > maxUnconfirmed {
		cache.unconfirmed.Add(-1)
		return
	}
	cache.spawn(func(ctx context.Context) {
		defer cache.unconfirmed.Add(-1)
		if clock.Sleep(ctx, max(cache.options.Settle, refreshPause)) == nil && cache.catchUp(clock.Now()) == nil {
			report()
		}
	})
}
