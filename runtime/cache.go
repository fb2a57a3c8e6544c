package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/flight"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Cache is what the wrappers of one process share. It is safe for concurrent use.
type Cache struct {
	options  settings
	tier     *local.Tier
	leases   local.Leases
	flights  flight.Group[shared]
	throttle *limit.Throttle // nil if off
	epoch    tag             // dropping it drops everything
	filters  sync.Map        // from a filter's hash to its *filter.Filter

	// These are nil without Redis.
	link    link.Link
	store   *store.Store
	journal *journal.Journal
	health  health
	ahead   syncAhead

	verifyShare atomic.Uint64 // of 1<<32
	openWrites  atomic.Int64
	resets      atomic.Uint64
	writerWaits meter.Histogram
	refreshes   [1 << 12]clock.Atomic // when a key may next be refreshed
	asides      atomic.Int32          // refreshes and verifications under way
	unconfirmed atomic.Int32          // differences that wait for a write to explain them

	life       context.Context
	end        context.CancelFunc
	closed     atomic.Bool
	background sync.WaitGroup

	mu           sync.Mutex
	repositories map[string]*Repository
	modes        byName[Mode]
	auditRates   byName[float64]
}

// New returns a cache. It does not fail because Redis is down: reads go to the
// origin until Redis answers.
func New(options Options) (*Cache, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("cachewright: %w", err)
	}
	c := &Cache{
		options: options.settings(), repositories: map[string]*Repository{},
		modes: newByName(options.Mode, options.Modes), auditRates: newByName(options.AuditRate, options.AuditRates),
	}
	c.flights.Limit = options.LoadTimeout
	c.SetVerifyShare(options.VerifyShare)
	if t := options.Throttle; t.AbsentShare > 0 {
		c.throttle = limit.NewThrottle(t.AbsentShare, t.Reads, t.Penalty)
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.tier = local.NewTier(options.LocalBytes)
	c.epoch = c.newTag("epoch")
	if options.Redis != nil {
		if err := connect(c, options.Redis); err != nil {
			c.end()
			c.tier.Close()
			return nil, fmt.Errorf("cachewright: %w", err)
		}
	}
	return c, nil
}

// controlKey names a key in the slot that the namespace's log, tags and filters share.
func (c *Cache) controlKey(name string) string {
	return c.options.Namespace + ":{" + c.options.Namespace + "}:" + name
}

// spawn runs work in the background, unless the cache is closed.
func (c *Cache) spawn(work func(context.Context)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return false
	}
	c.background.Go(func() { work(c.life) })
	return true
}

// Close stops the cache's goroutines, and tries once more to deliver the
// invalidations that Redis has missed. It reports those that it could not.
// Wrappers still work afterwards: they read the origin, and invalidate.
func (c *Cache) Close() error {
	c.mu.Lock()
	again := c.closed.Swap(true)
	c.mu.Unlock()
	if again {
		return nil
	}
	c.end()
	stopped := make(chan struct{})
	go func() {
		c.background.Wait()
		close(stopped)
	}()
	var stuck, undelivered error
	select {
	case <-stopped:
	case <-time.After(c.options.LoadTimeout):
		stuck = errors.New("cachewright: a background load or scan ignores its context and is still running")
	}
	if c.link != nil {
		undelivered = c.disconnect()
	}
	c.tier.All.Raise(clock.Never)
	c.tier.Close()
	return errors.Join(undelivered, stuck)
}

// reads returns the reads of every repository.
func (c *Cache) reads() (all []*read) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.repositories {
		all = append(all, r.reads...)
	}
	return all
}

// Ready waits until the filters of the wrappers made so far are built. Calls
// work before that, unfiltered. It fails early if a scan does; the cache keeps trying.
func (c *Cache) Ready(ctx context.Context) error {
	return c.awaitFilters(ctx, func(f *filter.Filter) func(context.Context) error { return f.Ready })
}

// RebuildFilters builds each filter anew beside its old version, and waits for that.
func (c *Cache) RebuildFilters(ctx context.Context) error {
	return c.awaitFilters(ctx, (*filter.Filter).Request)
}

func (c *Cache) awaitFilters(ctx context.Context, start func(*filter.Filter) func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	waits := map[*read]func(context.Context) error{}
	for _, r := range c.reads() {
		if r.filter != nil && r.currentMode() != WritesOnly {
			waits[r] = start(r.filter)
		}
	}
	for r, wait := range waits {
		if err := wait(ctx); err != nil {
			return fmt.Errorf("cachewright: the filter of %s: %w", r.fullName(), err)
		}
	}
	return nil
}

// Stats is a snapshot of a cache's counters.
type Stats = stats.Snapshot

// Stats returns the cache's counters.
func (c *Cache) Stats() Stats {
	s := Stats{
		Namespace: c.options.Namespace, Breaker: stats.BreakerNone,
		Resets: c.resets.Load(), WriterWaits: c.writerWaits.Snapshot(),
	}
	s.LocalEntries, s.LocalBytes = c.tier.Size()
	if c.link != nil {
		s.Breaker, s.ReplayQueue = c.breakerState(), c.health.queued()
		s.RedisErrors, s.Syncs = c.link.Errors(), c.journal.Syncs()
	}
	c.mu.Lock()
	repositories := slices.SortedFunc(maps.Values(c.repositories), func(a, b *Repository) int { return cmp.Compare(a.name, b.name) })
	c.mu.Unlock()
	for _, r := range repositories {
		r.report(&s)
	}
	return s
}

// trace starts a span if there is a tracer.
func (c *Cache) trace(ctx context.Context, op stats.Operation, m *meter.Method) (context.Context, func(error)) {
	if c.options.Tracer == nil {
		return ctx, func(error) {}
	}
	return c.options.Tracer.Start(ctx, op, m.Repository, m.Name)
}
