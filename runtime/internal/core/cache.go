// Package core holds one process's repositories, and the settings that name them.
package core

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/cachewright/cachewright/runtime/internal/control"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Cache is what the wrappers of one process share. Its fields are unexported because runtime.Cache has them too.
type Cache struct {
	env        *read.Env
	newLimiter func() *limit.Limiter

	mu           sync.Mutex
	repositories map[string]*Repository
	modes        ByName[read.Mode]
	auditRates   ByName[float64]
	overrides    control.Overrides
	described    *description // nil if out of date
}

// New returns a cache with no repository yet.
func New(f *fleet.Fleet, settings read.Settings, modes ByName[read.Mode], auditRates ByName[float64],
	newLimiter func() *limit.Limiter) *Cache {
	c := &Cache{
		env:          &read.Env{Settings: settings, Fleet: f, Scans: semaphore.NewWeighted(filter.ScansAtOnce)},
		newLimiter:   newLimiter,
		repositories: map[string]*Repository{}, modes: modes, auditRates: auditRates,
	}
	f.Matcher = &c.env.Planner
	if len(c.unmatched()) > 0 {
		f.Go(c.warnOfUnmatched)
	}
	return c
}

// Env returns what the cache's reads and writes share.
func (c *Cache) Env() *read.Env { return c.env }

func (c *Cache) sorted() []*Repository {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byName()
}

// byName needs c.mu.
func (c *Cache) byName() []*Repository {
	return slices.SortedFunc(maps.Values(c.repositories), func(a, b *Repository) int {
		return cmp.Compare(a.Name, b.Name)
	})
}

func (c *Cache) reads() (all []*read.Method) {
	for _, r := range c.sorted() {
		all = append(all, r.Reads...)
	}
	return all
}

// AwaitFilters starts something on each filter that is in use, and then waits for all.
func (c *Cache) AwaitFilters(ctx context.Context, start func(*filter.Filter) (wait func(context.Context) error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.env.Life(), cancel)()
	waits := map[*read.Method]func(context.Context) error{}
	for _, r := range c.reads() {
		if r.Bloom() != nil && r.Mode() != read.WritesOnly {
			waits[r] = start(r.Bloom())
		}
	}
	for r, wait := range waits {
		if err := wait(ctx); err != nil {
			return fmt.Errorf("cachewright: the filter of %s: %w", r.FullName(), err)
		}
	}
	return nil
}

// Stats returns the cache's counters.
func (c *Cache) Stats() (s stats.Snapshot) {
	c.env.Report(&s)
	s.Unmatched = c.unmatched()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.byName() {
		r.report(&s, c.overrides)
	}
	return s
}
