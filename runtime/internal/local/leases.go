package local

import (
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Leases grants the right to load a key, for reads whose entries never reach Redis.
type Leases struct {
	mu    sync.Mutex
	since map[string]clock.Time
}

// Claim takes the lease at now, unless someone took it after void. It returns
// when the holder took it.
func (l *Leases) Claim(name string, now, void clock.Time) (since clock.Time, won bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.since[name]; held > void {
		return held, false
	}
	if l.since == nil {
		l.since = map[string]clock.Time{}
	}
	l.since[name] = now
	return now, true
}

// Release gives up the lease that was taken at since, if nobody has taken it over.
func (l *Leases) Release(name string, since clock.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.since[name] == since {
		delete(l.since, name)
	}
}
