package limit

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Throttle blocks callers whose reads are mostly absent. It has a fixed number of
// records, and a caller never inherits another's.
type Throttle struct {
	share   float64
	calls   int
	penalty time.Duration
	seed    maphash.Seed
	sets    [1 << 13]callerSet
}

type callerSet struct {
	mu      sync.Mutex
	records [4]callerRecord
}

type callerRecord struct {
	id            uint64
	calls, absent int
	blocked       clock.Time
}

// NewThrottle blocks a caller for penalty when more than share of a run of so many reads was absent.
func NewThrottle(share float64, calls int, penalty time.Duration) *Throttle {
	return &Throttle{share: share, calls: calls, penalty: penalty, seed: maphash.MakeSeed()}
}

func (t *Throttle) lock(caller string) (*callerSet, uint64) {
	id := maphash.String(t.seed, caller)
	set := &t.sets[id%uint64(len(t.sets))]
	set.mu.Lock()
	return set, id
}

// Note records one result.
func (t *Throttle) Note(caller string, absent bool, now clock.Time) {
	set, id := t.lock(caller)
	defer set.mu.Unlock()
	r := set.recordOf(id, now)
	r.calls++
	if absent {
		r.absent++
	}
	if r.calls >= t.calls {
		if float64(r.absent) > t.share*float64(r.calls) {
			r.blocked = now.Add(t.penalty)
		}
		r.calls, r.absent = 0, 0
	}
}

// recordOf gives a newcomer the record that says least, so a crowd does not flush out a suspect.
func (s *callerSet) recordOf(id uint64, now clock.Time) *callerRecord {
	least := &s.records[0]
	for i := range s.records {
		r := &s.records[i]
		if r.id == id {
			return r
		}
		if a, b := max(r.blocked, now), max(least.blocked, now); a < b || a == b && r.absent < least.absent {
			least = r
		}
	}
	*least = callerRecord{id: id}
	return least
}

// Blocked reports whether the caller is serving a penalty.
func (t *Throttle) Blocked(caller string, now clock.Time) bool {
	set, id := t.lock(caller)
	defer set.mu.Unlock()
	for _, r := range set.records {
		if r.id == id {
			return now < r.blocked
		}
	}
	return false
}
