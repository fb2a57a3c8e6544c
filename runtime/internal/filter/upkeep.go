package filter

import (
	"context"
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	callerPoll  = 20 * time.Millisecond
	unreadyPoll = 250 * time.Millisecond
	busyPoll    = time.Second
	idlePoll    = 30 * time.Second
	maxBackoff  = time.Minute
)

func ignoreSuperseded(err error) error {
	if errors.Is(err, errSuperseded) {
		return nil
	}
	return err
}

// Run keeps the filter built and current until the context ends.
func (f *Filter) Run(ctx context.Context) {
	var next clock.Time
	var backoff time.Duration
	for ctx.Err() == nil {
		pause := busyPoll
		if f.live() == nil {
			f.serving.Store(nil)
			pause = unreadyPoll
		}
		due := f.live() == nil || f.isRequested() || clock.Now() >= next
		if f.Host.Paused() {
			f.building.Store(false)
		} else if f.touched.Swap(false) || due {
			next = 0
			switch done, err := f.tend(ctx); {
			case done:
				f.building.Store(false)
				backoff, next = 0, clock.Now().Add(min(idlePoll, f.Schedule/4))
			case ignoreSuperseded(err) != nil && ctx.Err() == nil:
				f.building.Store(false)
				backoff = min(max(2*backoff, unreadyPoll), maxBackoff)
				f.Logger.Warn("cachewright: the filter could not be built", "error", err, "retry", backoff)
				pause = backoff
			}
		}
		f.bell.Sleep(ctx, pause)
	}
}

// tend follows the current version, and builds a new one if that is due.
// It reports whether nothing is left to do.
func (f *Filter) tend(ctx context.Context) (done bool, err error) {
	if err := f.Host.CatchUp(); err != nil {
		return false, err
	}
	rec, err := f.records.read()
	if err != nil {
		return false, err
	}
	if r := f.live(); r != nil && r.is(rec.current) {
		r.keys.Store(rec.keys)
	} else if rec.intact {
		if err := f.adopt(ctx, rec); err != nil {
			return false, err
		}
	}
	reason := f.reasonToBuild(rec)
	if reason == "" {
		return true, nil
	}
	return false, f.build(ctx, rec, reason)
}

func (f *Filter) isRequested() bool { return f.requested.Load() > f.outcome.Load().began }

// reasonToBuild is empty if the current version will do.
func (f *Filter) reasonToBuild(rec record) string {
	switch v := rec.current; {
	case !rec.intact:
		return "missing"
	case f.isRequested():
		return "requested"
	case v.overfull(rec.keys):
		return "too full"
	case rec.deleted > max(rec.keys/4, 100):
		return "many deletes"
	case time.Since(time.UnixMilli(v.born)) > f.Schedule:
		return "schedule"
	case f.builds.Load() == 0 && (v.capacity < f.N || v.p > f.P):
		// Only once, or two releases could rebuild in turns for ever.
		return "resized"
	}
	return ""
}

// adopt starts to use a version that another instance built.
func (f *Filter) adopt(ctx context.Context, rec record) error {
	r := f.follow(rec.current, f.Placement == Replicated && rec.current.kind == bitmapKind)
	defer f.incoming.Store(nil)
	if err := f.records.download(ctx, r); err != nil {
		return err
	}
	if err := f.confirm(r); err != nil {
		return err
	}
	f.serve(r, rec.keys)
	return nil
}

// follow returns a new incoming replica, which gets the log's items from now on.
func (f *Filter) follow(v *version, withBits bool) *replica {
	r := newReplica(v, withBits)
	r.since = clock.Now()
	f.incoming.Store(r)
	return r
}

// confirm fails unless the replica lacks nothing. An item that was logged before it began to follow
// is in the download only if the version has been on record, and unvoided, all along.
func (f *Filter) confirm(r *replica) error {
	if err := f.Host.CatchUp(); err != nil {
		return err
	}
	rec, err := f.records.read()
	if onRecord := r.is(rec.current) || r.is(rec.next); err == nil && (!onRecord || !f.valid(r)) {
		return errSuperseded
	}
	return err
}

func (f *Filter) serve(r *replica, keys uint64) {
	r.keys.Store(keys)
	f.building.Store(false)
	f.serving.Store(r)
	f.outcome.Store(&outcome{began: f.outcome.Load().began})
}

// Ready waits until the filter is in force, or a build fails for a reason other than Redis. It also ends if
// the filter keeps being suspended, as by the writes of a release that will stop only once this one is ready.
func (f *Filter) Ready(ctx context.Context) error {
	const maxSuspensions = 3
	suspensions, next := 0, clock.Now()
	return poll(ctx, callerPoll, func() (bool, error) {
		if latest := f.Deps.Latest(); latest > next && ctx.Err() == nil && latest != clock.Never {
			suspensions, next = suspensions+1, latest.Add(max(f.Settle, time.Second))
		}
		if suspensions == maxSuspensions {
			f.Logger.Warn("cachewright: writes that cannot name their keys, or those of another release, " +
				"keep suspending the filter; Ready no longer waits for it")
		}
		if suspensions == maxSuspensions || f.live() != nil {
			return true, nil
		}
		return false, f.outcome.Load().err
	})
}

// Request asks for a build, and returns a function that waits for it.
func (f *Filter) Request() func(context.Context) error {
	asked := clock.Now()
	f.requested.Raise(asked)
	f.bell.Ring()
	return func(ctx context.Context) error {
		return poll(ctx, callerPoll, func() (bool, error) {
			if latest := f.outcome.Load(); latest.began >= asked {
				return true, latest.err
			}
			return false, nil
		})
	}
}

// poll calls check until it is done or fails, with pauses that grow to the longest.
func poll(ctx context.Context, longest time.Duration, check func() (done bool, err error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, longest) {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
