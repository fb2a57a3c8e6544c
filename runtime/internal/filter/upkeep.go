package filter

import (
	"context"
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	unreadyPoll = 250 * time.Millisecond
	busyPoll    = time.Second
	idlePoll    = 30 * time.Second
	maxBackoff  = time.Minute
)

// failure is why the latest build failed, where Redis is not to blame.
type failure struct {
	error
	began clock.Time
}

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
		if !f.Host.Paused() && (f.touched.Swap(false) || due) {
			settled, err := f.tend(ctx)
			if ignoreSuperseded(err) != nil && ctx.Err() == nil {
				backoff = min(max(2*backoff, unreadyPoll), maxBackoff)
				f.Logger.Warn("cachewright: the filter could not be built", "error", err, "retry", backoff)
				pause = backoff
			} else {
				backoff = 0
			}
			if next = 0; settled {
				next = clock.Now().Add(min(idlePoll, f.Schedule/4))
			}
		}
		f.bell.Sleep(ctx, pause)
	}
}

// tend follows the current version, and builds a new one if that is due.
// It reports whether nothing is left to do.
func (f *Filter) tend(ctx context.Context) (settled bool, err error) {
	if err := f.Host.CatchUp(); err != nil {
		return false, err
	}
	rec, err := f.records.read()
	if err != nil {
		return false, err
	}
	if r := f.live(); r != nil && r.label == rec.label {
		r.keys.Store(rec.keys)
	} else if rec.intact {
		if err := f.adopt(ctx, rec); err != nil {
			return false, err
		}
	}
	if f.reasonToBuild(rec) == "" {
		return true, nil
	}
	if locked, err := f.records.lock(f.isRequested()); !locked {
		return false, err
	}
	return false, f.buildUnderLock(ctx)
}

func (f *Filter) isRequested() bool { return f.requested.Load() > f.answered.Load() }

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
	r := newReplica(rec.current, f.Placement == Replicated && rec.current.kind == bitmapKind)
	r.label = rec.label
	r.keys.Store(rec.keys)
	defer f.follow(r)()
	if err := f.redis.download(ctx, r); err != nil {
		return err
	}
	// An item that was logged before the replica began to follow is in the
	// download only if the version has been on record, and unvoided, all along.
	again, err := f.records.read()
	if err != nil {
		return err
	}
	if again.label != r.label || !f.valid(r) {
		return errSuperseded
	}
	f.serving.Store(r)
	f.failure.Store(nil)
	return nil
}

// follow gives the replica the log's items until stop is called.
func (f *Filter) follow(r *replica) (stop func()) {
	r.since = clock.Now()
	f.incoming.Store(r)
	return func() { f.incoming.Store(nil) }
}

// Ready waits until the filter is in force, or a build fails for a reason other than Redis. It also ends if
// the filter keeps being suspended, as by the writes of a release that will stop only once this one is ready.
func (f *Filter) Ready(ctx context.Context) error {
	const maxSuspensions = 3
	suspensions, next := 0, clock.Now()
	return f.await(ctx, 0, func() bool {
		if latest := f.Deps.Latest(); latest > next && ctx.Err() == nil && latest != clock.Never {
			suspensions, next = suspensions+1, latest.Add(max(f.Settle, time.Second))
		}
		if suspensions == maxSuspensions {
			f.Logger.Warn("cachewright: writes that cannot name their keys, or those of another release, keep suspending the filter; Ready no longer waits for it")
		}
		return suspensions == maxSuspensions || f.live() != nil
	})
}

// Request asks for a build, and returns a function that waits for it.
func (f *Filter) Request() func(context.Context) error {
	asked := clock.Now()
	f.requested.Raise(asked)
	f.bell.Ring()
	return func(ctx context.Context) error {
		return f.await(ctx, asked, func() bool { return f.built.Load() >= asked })
	}
}

func (f *Filter) await(ctx context.Context, since clock.Time, done func() bool) error {
	for pause := time.Millisecond; !done(); pause = min(2*pause, 20*time.Millisecond) {
		if failed := f.failure.Load(); failed != nil && failed.began >= since {
			return failed.error
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}
