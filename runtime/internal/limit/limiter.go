// Package limit bounds what reaches the origin.
package limit

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// ErrOverloaded is the refusal of a load.
var ErrOverloaded = errors.New("cachewright: the origin is overloaded")

// Limiter caps concurrent loads, with a short queue and an optional rate.
type Limiter struct {
	slots   chan struct{}
	queue   int64
	wait    time.Duration
	rate    *rate.Limiter // nil for no limit
	waiting atomic.Int64
}

// New returns a limiter. A perSecond of zero sets no rate.
func New(concurrency, queue int, wait time.Duration, perSecond float64) *Limiter {
	l := &Limiter{slots: make(chan struct{}, concurrency), queue: int64(queue), wait: wait}
	if perSecond > 0 {
		l.rate = rate.NewLimiter(rate.Limit(perSecond), int(min(math.Ceil(perSecond/10), math.MaxInt32)))
	}
	return l
}

// Concurrency returns the cap.
func (l *Limiter) Concurrency() int { return cap(l.slots) }

// Acquire takes a slot, which Release returns. A load that can be done without is
// spare: it never queues, and leaves a quarter of the slots to the others.
func (l *Limiter) Acquire(ctx context.Context, spare bool) error {
	if spare && len(l.slots) >= cap(l.slots)-cap(l.slots)/4 {
		return ErrOverloaded
	}
	if l.rate == nil || spare {
		select {
		case l.slots <- struct{}{}:
			if l.rate == nil || l.rate.Allow() {
				return nil
			}
			l.Release()
		default:
		}
	}
	if spare {
		return ErrOverloaded
	}
	return l.enqueue(ctx)
}

func (l *Limiter) enqueue(ctx context.Context) error {
	wait := l.wait
	if l.waiting.Add(1) > l.queue {
		wait = 0
	}
	defer l.waiting.Add(-1)
	if l.rate != nil {
		now := time.Now()
		turn := l.rate.ReserveN(now, 1)
		delay := turn.DelayFrom(now)
		if delay > wait {
			turn.CancelAt(now)
			return ErrOverloaded
		}
		if err := clock.Sleep(ctx, delay); err != nil {
			return err
		}
		wait -= delay
	}
	select {
	case l.slots <- struct{}{}:
		return nil
	default:
	}
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	select {
	case l.slots <- struct{}{}:
		return nil
	case <-timeout.C:
		return ErrOverloaded
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release returns a slot.
func (l *Limiter) Release() { <-l.slots }
