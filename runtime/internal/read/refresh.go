package read

import (
	"context"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/intent"
)

const (
	// refreshPause separates the attempts at one key.
	refreshPause = 100 * time.Millisecond
	// maxErrands bounds the refreshes and verifications that run at once, so that
	// a wave of them cannot crowd out the calls to Redis that callers wait for.
	maxErrands = 64
)

// refresh reloads the hits that are about to expire, or have.
func (c *call) refresh(keys []*key) {
	refreshes := &c.env.refreshes
	due := those(keys, func(k *key) bool {
		return k.hit() && c.began >= k.entry.Refresh && refreshes[k.hash%uint64(len(refreshes))].Reserve(c.began, refreshPause)
	})
	if len(due) == 0 {
		return
	}
	c.errand(due, toRefresh, func(errand *call, keys []*key) {
		led, _ := errand.board(keys)
		_ = errand.lead(led) // the old entry serves until it ends
		errand.meter.Refreshes.Add(uint64(len(those(led, (*key).fromOrigin))))
	})
}

// errand does work for which the caller has no need, on copies of its keys. It runs
// in the background, unless the origin needs the caller's context or arguments.
func (c *call) errand(keys []*key, why purpose, work func(*call, []*key)) {
	env, errand := c.env, *c
	errand.purpose, errand.strays = why, nil
	copies, detached := make([]*key, len(keys)), c.Tenant == nil && c.typed.Detach != nil && intent.Carried(c.ctx) == nil
	for i, k := range keys {
		if copies[i] = new(k.anew()); detached {
			copies[i].args, detached = c.typed.Detach(k.args)
		}
	}
	if detached {
		env.goWithin(&env.errands, maxErrands, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, env.LoadTimeout)
			defer cancel()
			errand.ctx, errand.asked, errand.background = ctx, intent.Of(ctx), true
			if Guard(func() error { work(&errand, copies); return nil }) != nil {
				env.Logger.Error("cachewright: the origin panicked in a background load", "repository", errand.meter.Repository, "method", errand.meter.Name)
			}
		})
		return
	}

	if !env.errands.take(maxErrands) {
		return
	}
	defer env.errands.release()
	for i, k := range keys {
		copies[i].args = k.args
	}
	work(&errand, copies)
	// The caller has paid for the origin's answer, so it gets that.
	for i, fresh := range copies {
		if k := keys[i]; fresh.stage == loaded || fresh.stage == loadedAbsent {
			k.stage, k.row, k.err = fresh.stage, fresh.row, fresh.err
		}
	}
}
