package merge

import (
	"context"
	"errors"
	"slices"
	"testing"
)

// busy returns a queue with all its trips under way. Each further one shows its items, and all end with a result.
func busy(t *testing.T) (q *Queue[int], sent <-chan []int, results chan<- error) {
	items, errs := make(chan []int), make(chan error)
	t.Cleanup(func() { close(errs) })
	q = &Queue[int]{Capacity: 2, Send: func(trip []int) error {
		items <- trip
		return <-errs
	}}
	for range maxTrips {
		q.lastSent = 0 // the interval has passed
		q.Start(nil, 0)
		<-items
	}
	return q, items, errs
}

func TestWaitingCallersShareTripsUpToTheCapacity(t *testing.T) {
	q, sent, results := busy(t)
	for item := range 3 {
		q.Start([]int{item}, 1)
	}
	for _, want := range [][]int{{0, 1}, {2}} {
		results <- nil
		if got := <-sent; !slices.Equal(got, want) {
			t.Errorf("a trip took %v, want %v", got, want)
		}
	}
}

func TestAFailureFailsThoseThatWait(t *testing.T) {
	q, _, results := busy(t)
	waiting, failure := q.Start([]int{1}, 1), errors.New("timeout")
	results <- failure
	if err := waiting.Wait(t.Context()); err != failure {
		t.Errorf("got %v, want the earlier trip's error", err)
	}
}

func TestAWaitingCallerLeavesOnItsContext(t *testing.T) {
	q, sent, results := busy(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := q.Do(ctx, []int{1}, 1); err != context.Canceled {
		t.Errorf("got %v, want the context's error", err)
	}
	results <- nil
	if got := <-sent; !slices.Equal(got, []int{1}) {
		t.Errorf("the next trip took %v, want its item all the same", got)
	}
}
