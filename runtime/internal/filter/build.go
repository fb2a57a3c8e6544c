package filter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cachewright/cachewright/internal/sizing"
	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// lockLife is how long a dead builder holds up the others. The lock only saves
	// work: the record decides which build counts.
	lockLife = 4 * time.Second
	// defaultCapacity is the least that a filter with no n is sized for.
	defaultCapacity = 100_000
	// After a scan the fleet rests so many times as long, so that a filter that is
	// suspended again and again cannot keep the origin scanning.
	restFactor = 4
	maxRest    = 10 * time.Minute

	progressEvery = 5 * time.Second
)

// build is one attempt at a new version.
type build struct {
	*Filter
	began    clock.Time
	scanning time.Duration
}

func (f *Filter) buildUnderLock(ctx context.Context) error {
	f.building.Store(true)
	defer f.building.Store(false)
	b := &build{Filter: f, began: clock.Now()}

	held, release := context.WithCancel(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() { f.holdLock(held, release) })
	err := b.run(held)
	if err != nil && held.Err() != nil {
		err = errSuperseded
	}
	release()
	renewal.Wait()

	f.records.rest(min(restFactor*b.scanning, maxRest))
	return err
}

// holdLock keeps the lock and the announced version alive, and calls lost if either goes.
func (f *Filter) holdLock(ctx context.Context, lost func()) {
	for clock.Sleep(ctx, lockLife/4) == nil {
		locked, err := f.records.lock(true)
		r := f.incoming.Load()
		if err == nil && !locked || r != nil && (!f.valid(r) || errors.Is(f.records.keep(r), errSuperseded)) {
			lost()
		}
	}
}

func (b *build) run(ctx context.Context) error {
	// Another instance may have finished just before the lock came free.
	rec, err := b.records.read()
	reason := b.reasonToBuild(rec)
	if err != nil || reason == "" {
		return err
	}
	for keys := max(rec.keys-min(rec.deleted, rec.keys), b.lastKeys); ; reason = "outgrown" {
		v, err := newVersion(b.kind(), b.capacityFor(keys), b.P, rec.tokens)
		if err != nil {
			return b.fail(fmt.Errorf("the table has outgrown the largest filter: %w", err))
		}
		b.Logger.Info("cachewright: building the filter", "reason", reason, "capacity", v.capacity, "bytes", v.blocks*v.bits/8)
		if done, err := b.fill(ctx, v); done || err != nil {
			return err
		}
		keys = b.lastKeys
	}
}

func (f *Filter) kind() kind {
	if f.redis == nil {
		return bitmapKind
	}
	return f.Placement.kind()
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

// fill builds the version, unless the table turns out too large for it.
func (b *build) fill(ctx context.Context, v *version) (done bool, err error) {
	r := newReplica(v, v.kind == bitmapKind)
	if r.label, err = b.records.announce(v); err != nil {
		return false, err
	}
	defer b.follow(r)()

	// A write that did not see the announcement has committed by then, or has repeated its invalidation.
	if err := clock.Sleep(ctx, b.Settle); err != nil {
		return false, err
	}
	if err := b.stillWanted(r); err != nil {
		return false, err
	}
	items := newSorter(b.records.filler(r), v)
	if err := b.scan(ctx, items); err != nil || v.overfull(b.lastKeys) {
		return false, err
	}
	r.keys.Store(b.lastKeys)
	if err := items.flush(); err != nil {
		return false, err
	}
	if err := b.stillWanted(r); err != nil {
		return false, err
	}
	if err := b.records.promote(r); err != nil {
		return false, err
	}

	if b.redis != nil && b.Placement != Replicated {
		r = &replica{version: v, since: r.since, label: r.label}
		r.keys.Store(b.lastKeys)
	}
	b.serving.Store(r)
	b.Host.Changed()
	b.failure.Store(nil)
	b.builds.Add(1)
	b.Logger.Info("cachewright: the filter is ready", "keys", b.lastKeys, "took", clock.Now().Sub(b.began).Round(time.Millisecond))
	b.built.Store(b.began)
	b.answered.Raise(b.began)
	return true, nil
}

// stillWanted fails if the filter was voided after the build began.
func (b *build) stillWanted(r *replica) error {
	if err := b.Host.CatchUp(); err != nil {
		return err
	}
	rec, err := b.records.read()
	if err == nil && (rec.tokens != r.tokens || !b.valid(r)) {
		return errSuperseded
	}
	return err
}

// scan passes every existing key to the sorter, and counts them in lastKeys.
func (b *build) scan(ctx context.Context, items *sorter) error {
	began := clock.Now()
	defer func() { b.scanning += clock.Now().Sub(began) }()
	var keys uint64
	var stopped error
	report := began.Add(progressEvery)
	b.scanned.Store(0)
	err := b.Host.Scan(ctx, func(item Item) bool {
		if keys++; stopped == nil && !items.overfull(keys) {
			stopped = items.add(item)
		}
		if keys%1024 == 0 && stopped == nil {
			b.scanned.Store(keys)
			if stopped = ctx.Err(); clock.Now() > report {
				report = clock.Now().Add(progressEvery)
				b.Logger.Info("cachewright: scanning for the filter", "keys", keys)
			}
		}
		return stopped == nil
	})
	b.scanned.Store(keys)
	switch {
	case stopped != nil:
		return stopped
	case ctx.Err() != nil: // a cancelled scan may end early without saying so
		return ctx.Err()
	case err != nil:
		return b.fail(fmt.Errorf("scanning for the filter: %w", err))
	}
	b.lastKeys = keys
	return nil
}

func (b *build) fail(err error) error {
	b.failure.Store(&failure{err, b.began})
	b.answered.Raise(b.began)
	return err
}
