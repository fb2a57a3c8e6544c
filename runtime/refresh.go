package runtime

import (
	"context"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/store"
)

const (
	// refreshPause separates the attempts at one key.
	refreshPause = 100 * time.Millisecond
	// maxAsides bounds the refreshes and verifications that run at once, so that
	// a wave of them cannot crowd out the calls to Redis that callers wait for.
	maxAsides = 64
)

func (w *want) hit() bool { return w.route == localHit || w.route == redisHit }

// refresh reloads the hits that are about to expire, or have.
func (c *call) refresh(wants []*want) {
	refreshes := &c.cache.refreshes
	due := those(wants, func(w *want) bool {
		return w.hit() && c.began >= w.entry.Refresh && refreshes[w.hash%uint64(len(refreshes))].Reserve(c.began, refreshPause)
	})
	if len(due) == 0 {
		return
	}
	c.aside(due, func(aside *call, wants []*want) {
		aside.refreshing = true
		_ = aside.resolve(wants) // the old entry serves until it ends
		aside.meter.Refreshes.Add(uint64(len(those(wants, func(w *want) bool { return w.loaded }))))
	})
}

// aside does work for which the caller has no need, on copies of its wants. It runs
// in the background, unless the origin needs the caller's context or arguments.
func (c *call) aside(wants []*want, work func(*call, []*want)) {
	cache := c.cache
	if cache.asides.Add(1) > maxAsides {
		cache.asides.Add(-1)
		return
	}
	copies := make([]*want, len(wants))
	for i, w := range wants {
		copies[i] = &want{Slot: store.Slot{Key: w.Key, Tags: w.Tags, OwnTags: w.OwnTags}, identity: w.identity}
	}
	r, m, began, entered := c.read, c.meter, c.began, c.entered
	run := func(ctx context.Context, s source) {
		defer cache.asides.Add(-1)
		aside := r.newCall(ctx, m, s, began)
		aside.spare, aside.entered = true, entered
		work(&aside, copies)
	}

	var detached source
	if r.Tenant == nil {
		detached = c.source.detach(wants)
	}
	if detached == nil {
		run(c.ctx, c.source)
		// The caller has paid for the origin's answer, so it gets that.
		for i, fresh := range copies {
			if w := wants[i]; fresh.loaded {
				w.loaded, w.absent = true, fresh.absent
			}
		}
		return
	}
	cache.spawn(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, cache.options.LoadTimeout)
		defer cancel()
		if guard(func() error { run(ctx, detached); return nil }) != nil {
			cache.options.Logger.Error("cachewright: the origin panicked in a background load", "repository", m.Repository, "method", m.Name)
		}
	})
}
