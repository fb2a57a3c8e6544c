package filter

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// lockLife is how long a dead builder holds up the others. The lock only saves
	// work: the record decides which build counts.
	lockLife = 4 * time.Second
	// After a scan the fleet rests so many times as long, so that a filter that is
	// suspended again and again cannot keep the origin scanning.
	restFactor = 4
	maxRest    = 10 * time.Minute
)

// step is the part of a build that one instance does under the lock.
type step struct {
	*Filter
	rec       record
	began     clock.Time
	restAfter clock.Atomic // the fleet rests for the work since then
}

// underLock does the work, unless another instance has the lock or has changed the record since it was read.
func (f *Filter) underLock(ctx context.Context, rec record, work func(*step, context.Context) error) error {
	if locked, err := f.records.lock(f.isRequested()); !locked {
		return err
	}
	s := &step{Filter: f, began: clock.Now()}
	s.restAfter.Store(s.began)
	held, release := context.WithCancel(ctx)
	var holding sync.WaitGroup
	holding.Go(func() { s.holdLock(held, release) })
	defer holding.Wait()
	defer release()

	var err error
	s.rec, err = f.records.read()
	if err == nil && s.rec.current.is(rec.current) && s.rec.next.is(rec.next) {
		err = work(s, held)
	}
	if err != nil && held.Err() != nil {
		return errSuperseded
	}
	return err
}

// holdLock keeps the lock and the announced version alive, and calls lost if either goes.
// It gives the lock up as soon as the context ends, even if a scan ignores that.
func (s *step) holdLock(ctx context.Context, lost func()) {
	for clock.Sleep(ctx, lockLife/4) == nil {
		locked, err := s.records.lock(true)
		if err == nil && !locked || s.superseded(s.incoming.Load()) {
			lost()
		}
	}
	// The least rest paces the announcements of a filter that keeps being suspended.
	worked := clock.Now().Sub(s.restAfter.Load())
	s.records.rest(min(max(restFactor*worked, s.Settle/5), maxRest))
}

func (s *step) superseded(r *replica) bool {
	return r != nil && (!s.valid(r) || errors.Is(s.records.keep(r.version, draftLife), errSuperseded))
}
