package read

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/intent"
)

// maxReloads bounds the refreshes and verifications that run at once, so that
// a wave of them cannot crowd out the calls to Redis that callers wait for.
const maxReloads = 64

// reload does work for which the caller has no need, on copies of its call and its keys.
// It runs in the background, unless the origin needs the caller's context or arguments.
func reload(c *call, keys []*key, why purpose, work func(*call, []*key)) {
	env, again := c.env, *c
	again.purpose, again.strays = why, nil
	copies := make([]*key, len(keys))
	for i, k := range keys {
		copies[i] = new(k.anew())
	}
	if detach(c, copies) {
		env.goWithin(&env.reloads, maxReloads, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, env.LoadTimeout)
			defer cancel()
			again.ctx, again.asked, again.background = ctx, intent.Of(ctx), true
			if Guard(func() error { work(&again, copies); return nil }) != nil {
				env.Logger.Error("cachewright: the origin panicked in a background load",
					"repository", again.meter.Repository, "method", again.meter.Name)
			}
		})
		return
	}

	if !env.reloads.take(maxReloads) {
		return
	}
	defer env.reloads.release()
	for i, k := range keys {
		copies[i].args = k.args
	}
	work(&again, copies)
	// The caller has paid for the origin's answer, so it gets that.
	for i, fresh := range copies {
		if k := keys[i]; fresh.stage == loaded {
			k.stage, k.row, k.err, k.originLacks = loaded, fresh.row, fresh.err, fresh.originLacks
		}
	}
}

// detach gives the keys arguments of their own, and reports whether they can be loaded without the caller.
func detach(c *call, keys []*key) bool {
	ok := c.Tenant == nil && c.typed.Detach != nil && intent.Carried(c.ctx) == nil
	for i := 0; ok && i < len(keys); i++ {
		keys[i].args, ok = c.typed.Detach(keys[i].args)
	}
	return ok
}
