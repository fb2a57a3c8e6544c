package fleet

import (
	"errors"
	"runtime"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

const (
	// Silence is counted in ticks, so the time that a process is paused does not count. A tick that comes
	// late counts for less still: the process is short of CPU, and a reply may be waiting for its turn too.
	tick     = 25 * time.Millisecond
	lateTick = tick / 5
	// An attempt may be stuck on a dead connection, so another joins it after a while.
	attemptEvery = 500 * time.Millisecond
	retryAfter   = 4 * tick
	retryTimeout = 2 * time.Second
)

// persist repeats an attempt that is safe to repeat, until one succeeds or enough says to give up.
// The first runs on this goroutine; the silence is counted from its end. Attempts may overlap, and outlive the call.
func persist[T any](timeout time.Duration, attempt func(timeout time.Duration) (T, error), enough func(silence time.Duration, last error) bool) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var last outcome
	if last.value, last.err = attempt(timeout); last.err == nil {
		return last.value, nil
	}

	outcomes, done, began := make(chan outcome), make(chan struct{}), time.Now()
	defer close(done)
	ticker, ticked, underWay := time.NewTicker(tick), began, 0
	defer ticker.Stop()
	for silence, next := time.Duration(0), time.Duration(0); !isFinal(last.err) && !enough(silence, last.err); {
		if silence >= next {
			next, underWay = silence+attemptEvery, underWay+1
			lost := min(time.Since(began)-silence, time.Minute) // the slower the process, the later the deadline
			go func() {
				value, err := attempt(max(timeout, retryTimeout) + lost)
				select {
				case outcomes <- outcome{value, err}:
				case <-done:
				}
			}()
		}
		select {
		case last = <-outcomes:
			if last.err == nil {
				return last.value, nil
			}
			next, underWay = min(next, silence+retryAfter), underWay-1
		case <-ticker.C:
			runtime.Gosched() // a timer's goroutine jumps the queue, which one that a socket wakes does not
			if underWay > 0 && time.Since(ticked) > 2*tick {
				silence += lateTick
			} else {
				silence += tick
			}
			ticked = time.Now()
		}
	}
	return last.value, last.err
}

func isFinal(err error) bool {
	_, unfit := errors.AsType[link.Unfit](err)
	return unfit
}
