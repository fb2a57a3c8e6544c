// Package merge lets concurrent callers share round trips to Redis.
//
// A caller only joins a trip that has not been sent, so its answer is never older than its call.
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
	// Trips that take long are waiting for the network, so more may be sent, at intervals.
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
	lastSent clock.Time
	waiting  []*batch[T]
}

// Trip is one call of Send, which may have yet to begin.
type Trip struct {
	done chan struct{}
	err  error
}

// batch is a trip with the items that it carries.
type batch[T any] struct {
	Trip
	items   []T
	weight  int
	callers int
}

// Done is closed when the trip has ended.
func (t *Trip) Done() <-chan struct{} { return t.done }

// Wait returns the trip's error, or the context's. After that the items may still be in use.
func (t *Trip) Wait(ctx context.Context) error {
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

// Do sends the items in one trip, and waits as [Trip.Wait] does. If no trip is to be shared, it
// sends them on this goroutine, which is faster but does not return when the context ends.
func (q *Queue[T]) Do(ctx context.Context, items []T, weight int) error {
	q.mu.Lock()
	if len(q.waiting) > 0 || !q.hasRoom() {
		t := q.join(items, weight)
		q.mu.Unlock()
		return t.Wait(ctx)
	}
	q.underWay++
	q.lastSent = clock.Now()
	q.mu.Unlock()

	err := q.Send(items)
	if next := q.next(err); next != nil {
		go q.drain(next)
	}
	return err
}

// Start has the items sent in one trip, on another goroutine.
func (q *Queue[T]) Start(items []T, weight int) *Trip {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.join(items, weight)
}

func (q *Queue[T]) hasRoom() bool {
	return q.underWay < busyTrips || q.underWay < maxTrips && clock.Now().Sub(q.lastSent) >= interval
}

// join adds the items to the last trip that waits, and sends the first if there is room. It needs q.mu.
func (q *Queue[T]) join(items []T, weight int) *Trip {
	if n := len(q.waiting); n == 0 || q.waiting[n-1].weight+weight > q.Capacity {
		q.waiting = append(q.waiting, &batch[T]{Trip: Trip{done: make(chan struct{})}, items: make([]T, 0, 32)})
	}
	last := q.waiting[len(q.waiting)-1]
	last.items = append(last.items, items...)
	last.weight += weight
	last.callers++
	if q.hasRoom() {
		q.underWay++
		go q.drain(q.takeFirst())
	}
	return &last.Trip
}

func (q *Queue[T]) takeFirst() *batch[T] {
	first := q.waiting[0]
	q.waiting, q.lastSent = slices.Delete(q.waiting, 0, 1), clock.Now()
	return first
}

// next returns the trip that follows one that has ended. A failure fails all that
// wait, so that nobody sits through two timeouts.
func (q *Queue[T]) next(err error) *batch[T] {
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
	return q.takeFirst()
}

// growStack gives a new goroutine the stack that go-redis needs, while there is next to nothing to copy.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	runtime.KeepAlive(&frame)
}

func (q *Queue[T]) drain(t *batch[T]) {
	growStack()
	for ; t != nil; t = q.next(t.err) {
		t.err = q.Send(t.items)
		close(t.done)
		// The callers that have just been answered often ask again. Waiting for them fills the next trip.
		if t.callers > 1 {
			runtime.Gosched()
		}
	}
}
