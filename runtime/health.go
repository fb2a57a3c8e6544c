package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

const (
	checkEvery = time.Second
	probeEvery = 200 * time.Millisecond
	// holdOff lets other instances replay after an outage before this one trusts Redis.
	// It covers a probe, its timeout, and the second that go-redis waits between dials.
	holdOff = 1500 * time.Millisecond
	// A queue longer than this becomes "drop everything".
	maxQueue = 1 << 16
)

// health is this instance's opinion of Redis. At the first sign of trouble reads
// stop using it. Writes keep trying until probes confirm an outage, because an
// invalidation that is skipped during a hiccup leaves other instances stale.
type health struct {
	usable  atomic.Bool // reads may use Redis
	down    atomic.Bool // writes go straight to the queue
	answers atomic.Bool // the latest probe succeeded
	bell    clock.Bell
	scratch string

	mu        sync.Mutex
	queue     map[item]struct{}
	replaying int
}

func (h *health) suspect() {
	if h.usable.Swap(false) {
		h.bell.Ring()
	}
}

func (h *health) queued() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.queue) + h.replaying
}

func connect(c *Cache, client redis.UniversalClient) (err error) {
	h := &c.health
	h.bell, h.scratch, c.ahead.bell = clock.NewBell(), c.controlKey("scratch"), clock.NewBell()
	if c.link, err = link.New(client, c.options.RedisTimeout, h.suspect); err != nil {
		return err
	}
	c.store = store.New(c.link)
	keys := journal.Keys{Head: c.controlKey("head"), Log: c.controlKey("log"), EpochTag: c.epoch.key, Scratch: h.scratch}
	c.journal = journal.New(c.link, keys, c.options.Window, follower{c})

	err = c.journal.Check()
	if redis.IsReadOnlyError(err) {
		return fmt.Errorf("this client talks to a replica, which may not have the latest write: point it at the primary, without ReplicaOnly: %w", err)
	}
	if c.options.FilterPlacement == FilterNative && err == nil {
		if err := c.link.Refuses("bf.exists", h.scratch, "0"); err != nil {
			return fmt.Errorf("FilterNative needs a server with the BF commands; use FilterBitmap on this one: %w", err)
		}
	}
	h.answers.Store(err == nil)
	h.usable.Store(err == nil)
	c.spawn(c.watch)
	c.spawn(c.syncAhead)
	return nil
}

// watch checks Redis every second, and brings the instance back after trouble.
func (c *Cache) watch(ctx context.Context) {
	h, log := &c.health, c.options.Logger
	var resume clock.Time
	for reported := false; ; {
		pause := probeEvery
		if h.usable.Load() {
			pause = checkEvery
		}
		if !h.bell.Sleep(ctx, pause) {
			return
		}
		err := c.journal.Check()
		if err == nil {
			err = c.replay()
		}
		if answered := h.answers.Swap(err == nil); err != nil {
			h.usable.Store(false)
			if !answered && !h.down.Swap(true) {
				reported = true
				log.Warn("cachewright: Redis is unavailable; reads go to the origin and invalidations are queued", "error", err)
			}
			continue
		}
		if h.down.Swap(false) {
			resume = clock.Now().Add(holdOff)
			h.bell.Ring() // writes may have been queued since the replay
		}
		if clock.Now() >= resume && c.link.Closed() && h.resume() && reported {
			reported = false
			log.Info("cachewright: Redis is back in use")
		}
	}
}

// resume lets reads use Redis, unless it still holds something that this instance has invalidated.
func (h *health) resume() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.usable.Store(len(h.queue) == 0)
	return len(h.queue) == 0
}

func (c *Cache) enqueue(items []item) {
	h := &c.health
	h.mu.Lock()
	defer h.mu.Unlock()
	h.suspect()
	everything := c.epoch.drop()
	if _, collapsed := h.queue[everything]; collapsed {
		return
	}
	if len(h.queue)+len(items) > maxQueue {
		c.options.Logger.Warn("cachewright: too many invalidations are queued; the whole namespace will be dropped instead")
		h.queue, items = nil, []item{everything}
	}
	if h.queue == nil {
		h.queue = map[item]struct{}{}
	}
	for _, it := range items {
		h.queue[it] = struct{}{}
	}
}

// replay delivers the queue.
func (c *Cache) replay() error {
	h := &c.health
	h.mu.Lock()
	items := slices.Collect(maps.Keys(h.queue))
	h.queue, h.replaying = nil, len(items)
	h.mu.Unlock()

	_, err := c.send(items, c.options.RedisTimeout)
	if err != nil {
		c.enqueue(items)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.replaying = 0
	return err
}

// disconnect runs once watch has stopped.
func (c *Cache) disconnect() error {
	c.health.usable.Store(false)
	c.health.down.Store(false) // nothing would replay a later write
	if err := c.replay(); err != nil {
		return fmt.Errorf("%w: %d invalidations were not delivered, so entries may be stale until they expire or InvalidateAll is called: %w",
			ErrUnavailable, c.health.queued(), err)
	}
	return nil
}

func (c *Cache) breakerState() stats.Breaker {
	switch {
	case c.health.usable.Load():
		return stats.BreakerClosed
	case c.health.answers.Load() && c.link.Closed():
		return stats.BreakerRecovering
	}
	return stats.BreakerOpen
}
