package write

import (
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
)

// maxOpen ends the repeats of a transaction whose end is never called.
const maxOpen = time.Hour

// pending is an open write or transaction. It repeats its invalidation so that
// its marks are fresh whenever it commits, even if this process dies just then.
type pending struct {
	fleet  *fleet.Fleet
	opened clock.Time

	mu     sync.Mutex
	items  []fleet.Item
	known  map[fleet.Item]struct{} // of items, once there has been an add
	repeat *time.Timer             // nil once stopped
}

func newPending(f *fleet.Fleet, items []fleet.Item) *pending {
	f.OpenWrites.Add(1)
	p := &pending{fleet: f, opened: clock.Now(), items: items}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.repeat = time.AfterFunc(p.interval(), p.again)
	return p
}

func (p *pending) interval() time.Duration { return max(p.fleet.Settle/2, 10*time.Millisecond) }

func (p *pending) again() {
	if clock.Now().Sub(p.opened) > maxOpen {
		p.fleet.Logger.Warn("cachewright: a write or transaction has been open for an hour; is a call to its end missing?")
		return
	}
	_ = p.fleet.Announce(p.snapshot()) // the next repeat, or the end, makes up for a failure
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repeat != nil && !p.fleet.Closed() {
		p.repeat.Reset(p.interval())
	}
}

func (p *pending) snapshot() []fleet.Item {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.items)
}

// add includes more items, and returns those that are new.
func (p *pending) add(items []fleet.Item) []fleet.Item {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.items)
	if p.known == nil && (before+len(items))*len(items) <= 256 {
		for _, it := range items {
			if !slices.Contains(p.items, it) {
				p.items = append(p.items, it)
			}
		}
		return p.items[before:]
	}
	if p.known == nil {
		p.known = make(map[fleet.Item]struct{}, before+len(items))
		for _, it := range p.items {
			p.known[it] = struct{}{}
		}
	}
	for _, it := range items {
		if _, known := p.known[it]; !known {
			p.known[it], p.items = struct{}{}, append(p.items, it)
		}
	}
	return p.items[before:]
}

func (p *pending) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.repeat.Stop()
	p.repeat = nil
	p.fleet.OpenWrites.Add(-1)
}

// finish makes the last invalidation. A failure is queued.
func (p *pending) finish() {
	defer p.stop()
	_ = p.fleet.Invalidate(p.snapshot())
}
