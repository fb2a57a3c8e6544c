package filter

import (
	"context"
	"fmt"
	"time"

	"github.com/cachewright/cachewright/internal/sizing"
	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// defaultCapacity is the least that a filter with no n is sized for.
const defaultCapacity = 100_000

// build takes a new version one step further. One instance announces it, and writes feed it from then on.
// A Settle later, the first instance with room for a scan fills it. Nobody holds the lock in between.
func (f *Filter) build(ctx context.Context, rec record, reason string) error {
	v, err := f.announced(rec)
	f.building.Store(v != nil)
	switch {
	case err != nil || v != nil && !f.suits(v):
		return err
	case v == nil:
		return f.underLock(ctx, rec, func(s *step, _ context.Context) error { return s.announce(reason) })
	case v.label != f.awaited:
		// A write that did not see the announcement has committed by then, or has repeated its invalidation.
		f.awaited, f.settledAt = v.label, clock.Now().Add(f.Settle)
	}
	waiting, cancel := context.WithTimeout(ctx, unreadyPoll)
	defer cancel()
	if clock.Sleep(waiting, f.settledAt.Sub(clock.Now())) != nil || f.Scans.Acquire(waiting, 1) != nil {
		f.bell.Ring() // to look again at once, since another instance may have had room
		return nil
	}
	defer f.Scans.Release(1)
	return f.underLock(ctx, rec, (*step).fill)
}

// announced returns the announced version, if its blocks exist. They last while some instance would fill them.
func (f *Filter) announced(rec record) (*version, error) {
	if rec.next == nil {
		return nil, nil
	}
	var life time.Duration
	if f.suits(rec.next) {
		life = draftLife
	}
	if err := f.records.keep(rec.next, life); err != nil {
		return nil, ignoreSuperseded(err)
	}
	return rec.next, nil
}

// suits is false for a version that is best left to the instance that announced it.
func (f *Filter) suits(v *version) bool {
	return v.kind == f.Placement.kind() && v.capacity >= f.N && v.p <= f.P && !v.overfull(f.lastKeys)
}

func (f *Filter) capacityFor(keys uint64) uint64 {
	if f.N > 0 && keys <= f.N {
		return f.N
	}
	capacity := max(keys, min(2*keys, sizing.MaxKeys(f.P)))
	if f.N == 0 {
		return max(capacity, defaultCapacity)
	}
	return capacity
}

func (s *step) announce(reason string) error {
	keys := max(s.rec.keys-min(s.rec.deleted, s.rec.keys), s.lastKeys)
	v, err := newVersion(s.Placement.kind(), s.capacityFor(keys), s.P, s.rec.tokens)
	if err != nil {
		return s.end(fmt.Errorf("the table has outgrown the largest filter: %w", err))
	}
	s.Logger.Info("cachewright: building the filter", "reason", reason, "capacity", v.capacity, "bytes", v.bytes())
	if err := s.records.announce(v); err != nil {
		return err
	}
	s.restAfter.Store(clock.Now()) // the wait for Settle is rest enough
	s.bell.Ring()
	return nil
}

// fill scans into the announced version and makes it current. If the table is too large, it announces another.
func (s *step) fill(ctx context.Context) error {
	r := s.incoming.Load() // without Redis, the announcement made it
	if r == nil {
		r = s.follow(s.rec.next, s.rec.next.kind == bitmapKind)
	}
	defer s.incoming.CompareAndSwap(r, nil)
	if err := s.records.download(ctx, r); err != nil {
		return err
	}
	if err := s.scan(ctx, r); err != nil {
		return err
	}
	if r.overfull(s.lastKeys) {
		return s.announce("outgrown")
	}
	if err := s.confirm(r); err != nil {
		return err
	}
	if err := s.records.promote(r, s.lastKeys); err != nil {
		return err
	}
	if s.Placement != Replicated {
		r = &replica{version: r.version, since: r.since}
	}
	s.builds.Add(1)
	s.serve(r, s.lastKeys)
	s.Host.Changed()
	took := clock.Now().Sub(s.began).Round(time.Millisecond)
	s.Logger.Info("cachewright: the filter is ready", "keys", s.lastKeys, "took", took)
	return s.end(nil)
}

// outcome is how the latest build here ended, unless Redis was to blame.
type outcome struct {
	began clock.Time
	err   error
}

func (s *step) end(err error) error {
	s.outcome.Store(&outcome{s.began, err})
	return err
}
