package fleet

import (
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

const (
	// Silence is counted in ticks that this process was awake for. One that is
	// paused, or waits for the CPU, misses ticks, and so does not blame Redis.
	tick = 25 * time.Millisecond
	// An attempt may be stuck on a dead connection, so another joins it after a while.
	attemptEvery = 500 * time.Millisecond
)

// persist repeats an attempt that is safe to repeat, until one succeeds or enough says to give up.
// The first runs on this goroutine; the silence is counted from its end. Attempts may overlap, and outlive the call.
func persist[T any](timeout time.Duration, attempt func(timeout time.Duration) (T, error), enough func(silence time.Duration) bool) (T, error) {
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
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for silence, next := time.Duration(0), time.Duration(0); !enough(silence) && !isFinal(last.err); {
		if silence >= next {
			next = silence + attemptEvery
			go func() {
				// The slower the process, the longer the deadline.
				value, err := attempt(max(timeout, 2*time.Second) + time.Since(began))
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
			next = min(next, silence+2*tick)
		case <-ticker.C:
			silence += tick
		}
	}
	return last.value, last.err
}

func isFinal(err error) bool {
	_, unfit := errors.AsType[link.Unfit](err)
	return unfit
}
