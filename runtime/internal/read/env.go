// Package read takes a key from the local tier to the origin. Follow a miss from [call.answer].
//
// Each step is a type in a file of its own: [memory], [redisTier], [flights] with their [leader]
// and [follower], [leases], [loading] and [origin]. A [call] takes its keys through them.
//
// It knows nothing of a read's types: arguments and rows pass through it untouched,
// between the functions of a [Typed].
package read

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Settings are the options that reads and writes consult.
type Settings struct {
	MaxValueBytes              int
	LoadTimeout, FilterRebuild time.Duration
	AbsenceRate                float64
	FilterPlacement            filter.Placement
	StrictWrites               bool
	Throttle                   *limit.Throttle // nil if off
	OnMismatch                 func(repository, method, field string)
	Tracer                     stats.Tracer
	Watcher                    Watcher // nil outside tests
}

// Env is what the repositories of one cache share.
type Env struct {
	Settings
	*fleet.Fleet
	Scans *semaphore.Weighted // that the filters are running

	Planner Planner

	flights   flights
	refresher refresher
	verifier  verifier
	reloads   quota // refreshes and verifications under way
}

// Trace starts a span if there is a tracer.
func (e *Env) Trace(ctx context.Context, op stats.Operation, m *meter.Method) (context.Context, func(error)) {
	if e.Tracer == nil {
		return ctx, func(error) {}
	}
	return e.Tracer.Start(ctx, op, m.Repository, m.Name)
}

// quota bounds how much of something is under way.
type quota struct{ used atomic.Int32 }

func (q *quota) take(most int32) bool {
	if q.used.Add(1) <= most {
		return true
	}
	q.release()
	return false
}

func (q *quota) release() { q.used.Add(-1) }

// goWithin runs work in the background, and reports false if the quota or the cache's closing forbids that.
func (e *Env) goWithin(q *quota, most int32, work func(context.Context)) bool {
	if !q.take(most) {
		return false
	}
	started := e.Go(func(ctx context.Context) {
		defer q.release()
		work(ctx)
	})
	if !started {
		q.release()
	}
	return started
}

// Guard turns a panic in the user's code into an error.
func Guard(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return work()
}
