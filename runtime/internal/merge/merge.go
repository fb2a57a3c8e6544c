// Package merge lets concurrent callers share exchanges with Redis.
//
// A caller only joins a trip that has not left, so its answer is never older than its call.
package merge

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// With two trips under way, Redis works on one while this process works on the other.
	busyTrips = 2
	// Trips that take long are waiting for the network, so more may leave, at intervals.
	maxTrips = 8
	interval = 300 * time.Microsecond
)

// Queue sends items, together with whatever else is waiting.
type Queue[T any] struct {
	// Send makes one trip, and leaves the answers in the items.
	Send func([]T) error
	// Capacity is the weight at which a trip is full.
	Capacity int

	mu       sync.Mutex
	underWay int
	lastLeft clock.Time
	waiting  []*trip[T]
}

type trip[T any] struct {
	items  []T
	weight int
	done   chan struct{}
	err    error
}

// Do sends the items in one trip: on this goroutine, if there is no need to wait.
// After the context's error they may still be on their way, and must not be used again.
func (q *Queue[T]) Do(ctx context.Context, items []T, weight int) error {
	t := q.board(items, weight)
	if t == nil {
		err := q.Send(items)
		if next := q.next(err); next != nil {
			go q.drain(next)
		}
		return err
	}
	if ctx.Done() == nil {
		<-t.done
		return t.err
	}
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// board returns the trip to wait for, or nil if the caller should make its own.
func (q *Queue[T]) board(items []T, weight int) *trip[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	mayLeave := q.underWay < busyTrips || q.underWay < maxTrips && clock.Now().Sub(q.lastLeft) >= interval
	if mayLeave && len(q.waiting) == 0 {
		q.underWay, q.lastLeft = q.underWay+1, clock.Now()
		return nil
	}
	if n := len(q.waiting); n == 0 || q.waiting[n-1].weight+weight > q.Capacity {
		q.waiting = append(q.waiting, &trip[T]{items: make([]T, 0, 32), done: make(chan struct{})})
	}
	t := q.waiting[len(q.waiting)-1]
	t.items, t.weight = append(t.items, items...), t.weight+weight
	if mayLeave {
		q.underWay++
		go q.drain(q.depart())
	}
	return t
}

func (q *Queue[T]) depart() *trip[T] {
	t := q.waiting[0]
	q.waiting, q.lastLeft = slices.Delete(q.waiting, 0, 1), clock.Now()
	return t
}

// next returns the trip that follows one that has ended. A failure fails all that
// wait, so that nobody sits through two timeouts.
func (q *Queue[T]) next(err error) *trip[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		for _, t := range q.waiting {
			t.err = err
			close(t.done)
		}
		q.waiting = nil
	}
	if len(q.waiting) == 0 {
		q.underWay--
		return nil
	}
	return q.depart()
}

func (q *Queue[T]) drain(t *trip[T]) {
	for ; t != nil; t = q.next(t.err) {
		t.err = q.Send(t.items)
		close(t.done)
		// The callers that have just been answered often ask again. Waiting for them fills the next trip.
		runtime.Gosched()
	}
}
