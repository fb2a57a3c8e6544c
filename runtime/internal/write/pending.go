package write

import (
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/journal"
)

const (
	// maxOpen ends the repeats of a transaction whose end is never called.
	maxOpen = time.Hour
	// maxRepeated is how many items a repeat may hold. With more, a transaction would cost the square of its size.
	maxRepeated = 1024
)

// pending is an open write or transaction. It repeats its invalidation so that its marks are fresh whenever
// it commits, even if this process dies just then. A large one only says that it is alive, as an urgent member
// of the fleet: if it falls silent, the whole namespace is dropped by the time that its marks would have ended.
type pending struct {
	fleet  *fleet.Fleet
	opened clock.Time

	mu     sync.Mutex
	items  []fleet.Item
	known  map[fleet.Item]struct{} // of items, once there are many
	repeat *time.Timer             // nil once stopped
	member *journal.Member         // nil while it is small

	repeating sync.WaitGroup
}

func newPending(f *fleet.Fleet, items []fleet.Item) *pending {
	f.BeginWrite()
	p := &pending{fleet: f, opened: clock.Now(), items: items}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.repeat = time.AfterFunc(p.interval(), p.again)
	return p
}

func (p *pending) interval() time.Duration { return max(p.fleet.Settle/2, 10*time.Millisecond) }

// beginRepeat reports false if the repeats have stopped since the timer fired.
func (p *pending) beginRepeat() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repeat != nil {
		p.repeating.Add(1)
	}
	return p.repeat != nil
}

func (p *pending) again() {
	if !p.beginRepeat() {
		return
	}
	defer p.repeating.Done()
	if clock.Now().Sub(p.opened) > maxOpen {
		p.fleet.Logger.Warn("cachewright: a write or transaction has been open for an hour; " +
			"is a call to its end missing?")
		return
	}
	// The next repeat, or the end, makes up for a failure.
	if items := p.snapshot(); len(items) <= maxRepeated {
		_ = p.fleet.Announce(items)
	} else if member := p.urgentMember(); member != nil {
		_ = p.fleet.Journal.Enrol(*member)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repeat != nil {
		p.repeat.Reset(p.interval())
	}
}

// urgentMember returns nil once the repeats have stopped, and without Redis, where the entries die with the process.
func (p *pending) urgentMember() *journal.Member {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repeat == nil || p.fleet.Alone() {
		return nil
	}
	if p.member == nil {
		p.member = new(journal.NewUrgentMember(p.interval() + max(p.interval()/2, time.Second)))
	}
	return p.member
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

// stop ends the repeats, when the last invalidation has been made or is a transaction's to make.
func (p *pending) stop() { p.end(true) }

// finish makes the last invalidation. A failure is queued.
func (p *pending) finish() { p.end(p.fleet.Invalidate(p.snapshot()) == nil) }

func (p *pending) end(delivered bool) {
	p.mu.Lock()
	p.repeat.Stop()
	member := p.member
	p.repeat = nil
	p.mu.Unlock()
	// A late repeat would drop what the caller reads next, before cachetest has checked it.
	// With Redis that costs only a miss, which is less than the wait.
	if p.fleet.Alone() {
		p.repeating.Wait()
	}
	if member != nil && delivered {
		_ = p.fleet.Journal.Leave(*member) // a failure only costs the entries
	}
	p.fleet.EndWrite()
}
