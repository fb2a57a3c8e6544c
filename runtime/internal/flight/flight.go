// Package flight lets concurrent callers share one piece of work.
//
// singleflight elects the leader, but the work runs on the leader's own
// goroutine. So it never outlives the leader's context and arguments, a panic
// reaches the leader as if there were no cache, and the others stay free to leave.
package flight

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
)

// Group shares work by key.
type Group[T any] struct {
	// Limit is how long the others wait for a leader.
	Limit time.Duration

	flights singleflight.Group
}

// Patience lets a waiter give up on a flight.
type Patience struct {
	Every time.Duration
	Lost  func() bool
}

// Do runs work or waits for the caller who does. The result is nil if the
// leader panicked or overran the limit, or if this caller stopped waiting.
func (g *Group[T]) Do(ctx context.Context, key string, patience Patience, work func() *T) (result *T, led bool) {
	elected, done := make(chan struct{}), make(chan *T, 1)
	defer close(done)
	shared := g.flights.DoChan(key, func() (any, error) {
		select {
		case elected <- struct{}{}:
		case none := <-done:
			return none, nil
		}
		limit := time.NewTimer(g.Limit)
		defer limit.Stop()
		select {
		case result := <-done:
			return result, nil
		case <-limit.C:
			return (*T)(nil), nil
		}
	})

	check := time.NewTicker(patience.Every)
	defer check.Stop()
	for {
		select {
		case <-elected:
			check.Stop()
			result = work()
			done <- result
			<-shared // or this caller's next call could join the flight that has just ended
			return result, true
		case outcome := <-shared:
			result, _ = outcome.Val.(*T)
			return result, false
		case <-ctx.Done():
			return nil, false
		case <-check.C:
			if patience.Lost() {
				return nil, false
			}
		}
	}
}
