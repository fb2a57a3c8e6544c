package runtime

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/cachewright/cachewright/runtime/internal/core"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Cache is what the wrappers of one process share. It is safe for concurrent use.
type Cache core.Cache

func (c *Cache) core() *core.Cache { return (*core.Cache)(c) }

// New returns a cache. It refuses a Redis that cannot keep the promises, or that refuses the client.
// It does not fail because Redis is down: reads go to the origin until Redis answers.
func New(options Options) (*Cache, error) {
	o, err := options.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("cachewright: %w", err)
	}
	f := fleet.New(fleet.Config{
		Namespace: o.Namespace, LocalBytes: o.LocalBytes, Logger: o.Logger,
		Window: o.Window, Settle: o.Settle, MaxLag: o.MaxLag,
	})
	modes, auditRates := core.ByName[read.Mode]{"": read.Mode(o.Mode)}, core.ByName[float64]{"": o.AuditRate}
	maps.Copy(auditRates, o.AuditRates)
	for name, mode := range o.Modes {
		modes[name] = read.Mode(mode)
	}
	newLimiter := func() *limit.Limiter { return NewLimiter(o.Limit).limiter }
	c := (*Cache)(core.New(f, o.settings(), modes, auditRates, newLimiter))
	c.SetVerifyShare(o.VerifyShare)
	if o.Redis != nil {
		if err := o.connect(c.core()); err != nil {
			return nil, fmt.Errorf("cachewright: %w", errors.Join(err, f.Close(o.LoadTimeout)))
		}
	}
	return c, nil
}

func (o Options) connect(c *core.Cache) error {
	f := c.Env().Fleet
	l, err := link.New(o.Redis, o.RedisTimeout, f.Wake)
	if err == nil {
		err = c.Connect(l)
	}
	if err == nil && o.FilterPlacement == FilterNative {
		if err := f.Require(filter.Commands(filter.Native)); err != nil {
			return fmt.Errorf("FilterNative needs a server with the BF commands; use FilterBitmap on this one: %w", err)
		}
	}
	return err
}

// Close leaves the fleet, stops the cache's goroutines, and tries once more to deliver the
// invalidations that Redis has missed. It reports those that it could not. A process that
// exits without Close makes the others reload their entries, within [Options.MaxLag].
// Wrappers still work afterwards: they read the origin, and invalidate.
func (c *Cache) Close() error { return c.core().Close() }

// Ready waits until the filters of the wrappers made so far are built. Calls
// work before that, unfiltered. It fails early if a scan does; the cache keeps trying.
func (c *Cache) Ready(ctx context.Context) error {
	return c.core().AwaitFilters(ctx, func(f *filter.Filter) func(context.Context) error { return f.Ready })
}

// RebuildFilters builds each filter anew beside its old version, and waits for that.
func (c *Cache) RebuildFilters(ctx context.Context) error {
	return c.core().AwaitFilters(ctx, (*filter.Filter).Request)
}

// Stats is a snapshot of a cache's counters.
type Stats = stats.Snapshot

// Stats returns the cache's counters.
func (c *Cache) Stats() Stats { return c.core().Stats() }
