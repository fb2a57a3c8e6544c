package fleet

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/journal"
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
// It declines if the caller has only seen the cut-off, and that has ended meanwhile.
func (f *Fleet) enqueue(items []Item, cause error) (since clock.Time, queued bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.Closed(): // nothing would end a cut-off
		f.cutOffAt = clock.Now()
	case cause != errCutOff:
		f.fallLocked(cutOff, cause)
	case f.current() != cutOff:
		return 0, false
	}
	everything := f.Epoch.Drop()
	if _, collapsed := f.items[everything]; collapsed {
		return f.cutOffAt, true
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
	return f.cutOffAt, true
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
func (f *Fleet) replay(patience time.Duration) (err error) {
	f.replayer.Lock()
	defer f.replayer.Unlock()
	f.mu.Lock()
	rest := slices.Collect(maps.Keys(f.items))
	f.items, f.replaying = nil, len(rest)
	if f.Closed() {
		f.state.Store(down)
	} else {
		f.state.Store(recovering)
	}
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.replaying = 0
	}()

	for deadline := clock.Now().Add(maxReplay); len(rest) > 0; {
		n := min(len(rest), itemsPerScript)
		change := sortItems(rest[:n])
		_, err := persist(f.Link.Timeout(), func(timeout time.Duration) (journal.Receipt, error) { return f.send(change, true, timeout) },
			func(silence time.Duration, _ error) bool { return silence >= patience })
		if err != nil {
			f.enqueue(rest, err)
			return err
		}
		if rest = rest[n:]; len(rest) > itemsPerScript && clock.Now() > deadline {
			rest = f.collapse()
		}
	}
	return nil
}

// disconnect gives up this instance's trust, and tries the queue once more.
func (f *Fleet) disconnect() error {
	defer f.Link.Close()
	f.fall(down, nil)
	f.Journal.Release()
	if err := f.replay(checksPatience); err != nil {
		return fmt.Errorf("%w: %d invalidations were not delivered, so entries may be stale until they expire or InvalidateAll is called: %w",
			ErrUnavailable, f.queued(), err)
	}
	return nil
}
