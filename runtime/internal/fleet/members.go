package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/journal"
)

// membership is a closed instance's place among the members. It makes no checks any more, but its wrappers still
// write. So it is a member for as long as it has something to say, and its silence then starts a sweep.
type membership struct {
	mu        sync.Mutex
	member    journal.Member
	enrolled  bool
	replaying bool
}

// BeginWrite counts a write or a transaction, until EndWrite.
func (f *Fleet) BeginWrite() { f.OpenWrites.Add(1) }

// EndWrite follows a write's last invalidation.
func (f *Fleet) EndWrite() {
	if f.OpenWrites.Add(-1) == 0 {
		f.updateMembership()
	}
}

// updateMembership does nothing until the fleet is closed.
func (f *Fleet) updateMembership() {
	if f.Alone() || f.MaxLag == 0 || !f.Closed() {
		return
	}
	m := &f.membership
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case f.isCutOff():
	case f.OpenWrites.Load() > 0 || f.queued() > 0:
		m.enrolled = true
		_ = f.Journal.Enrol(m.member) // the invalidation that follows is more patient
	case m.enrolled:
		_ = f.Journal.Leave(m.member) // a failure only costs a sweep
		m.member, m.enrolled = f.Journal.NewMember(), false
	}
}

// replayAfterClose delivers the queue for a write that has failed after Close, when nothing else would.
// It stops when the user's client is closed.
func (f *Fleet) replayAfterClose() {
	m := &f.membership
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.replaying {
		return
	}
	m.replaying = true
	go func() {
		for done := false; !done; time.Sleep(checkOften) {
			err := f.replay(context.Background(), checksPatience)
			m.mu.Lock()
			done = f.queued() == 0 || errors.Is(err, redis.ErrClosed)
			m.replaying = !done
			m.mu.Unlock()
		}
		f.updateMembership()
	}()
}
