package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

const (
	// A longer queue becomes "drop everything", and so does a replay that would outlast the others' hold-off.
	maxQueue  = 1 << 16
	maxReplay = 250 * time.Millisecond
)

// queue holds the invalidations that Redis has missed. The health's mutex guards its items.
type queue struct {
	items     map[Item]struct{}
	replaying int
	replayer  sync.Mutex
}

// enqueue keeps items for a replay, and returns since when writes have not been reaching Redis.
func (f *Fleet) enqueue(items []Item, cause error) (since clock.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fallLocked(cause)
	since = f.cutOffAt.Load()
	if since == 0 {
		since = clock.Now()
		f.cutOffAt.Store(since)
		f.Wake()
	}
	if _, collapsed := f.items[f.Epoch.Drop()]; collapsed {
		return since
	}
	if len(f.items)+len(items) > maxQueue {
		f.items, items = nil, f.collapse()
	}
	if f.items == nil {
		f.items = map[Item]struct{}{}
	}
	for _, it := range items {
		f.items[it] = struct{}{}
	}
	return since
}

func (f *Fleet) collapse() []Item {
	f.Logger.Warn("cachewright: too many invalidations are queued; the whole namespace will be dropped instead")
	return []Item{f.Epoch.Drop()}
}

func (f *Fleet) queued() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.items) + f.replaying
}

// replay delivers the queue. New writes go to Redis meanwhile, and do not wait for it.
func (f *Fleet) replay(ctx context.Context, silence time.Duration) error {
	f.replayer.Lock()
	defer f.replayer.Unlock()
	f.mu.Lock()
	rest := slices.Collect(maps.Keys(f.items))
	f.items, f.replaying = nil, len(rest)
	if !f.Closed() {
		f.state.Store(recovering)
	}
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.replaying = 0
	}()

	for deadline := clock.Now().Add(maxReplay); len(rest) > 0; {
		n, _ := fitInScript(rest)
		ch := f.changeOf(rest[:n])
		ch.message.Final = true
		if _, err := f.sendPatiently(ctx, ch, silence); err != nil {
			f.enqueue(rest, err)
			return err
		}
		rest = rest[n:]
		if n, _ := fitInScript(rest); n < len(rest) && clock.Now() > deadline {
			rest = f.collapse()
		}
	}
	return nil
}

// disconnect gives up this instance's trust, and tries the queue once more.
// An instance that cannot deliver it stays a member, so that its silence starts a sweep.
func (f *Fleet) disconnect() error {
	defer f.Link.Close()
	f.fall(nil)
	f.Journal.Release()
	if err := f.replay(context.Background(), checksPatience); err != nil {
		return fmt.Errorf("%w: %d invalidations were not delivered, so other instances may be stale for MaxLag: %w",
			ErrUnavailable, f.queued(), err)
	}
	// The last check tells the operator, and notices a write that has gone to a former primary.
	_, err := f.Journal.Check(link.Reserved, min(f.Link.Timeout(), time.Second))
	if err == nil {
		f.updateMembership()
	}
	return nil
}
