package fleet

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

const (
	// Patience is counted in turns on the processor, and not on the clock. So the time for which
	// a process is paused, or waits for the CPU, does not pass for Redis's silence.
	turn = 10 * time.Millisecond
	// A probe may hang, so another joins it after so many turns.
	turnsPerProbe = 20
	// attemptTimeout is long, since a probe ends with its caller's patience.
	attemptTimeout = 5 * time.Second
)

var errSilent = errors.New("it does not answer on a new connection")

// patience says when to give up on Redis.
type patience struct {
	silence time.Duration
	// once is set if one probe's failure is enough, because the outage is known.
	once bool
}

// attempt is an exchange with Redis that is safe to repeat, and to run after its caller has given up.
type attempt[T any] func(lane link.Lane, timeout time.Duration) (T, error)

// probe makes the attempt on new connections until it succeeds. So it gives up only if Redis has been out of reach
// since it was called, whatever has become of older connections.
func probe[T any](ctx context.Context, reconnect func(context.Context), p patience, try attempt[T]) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, last := make(chan outcome), outcome{err: errSilent}
	start := func(reconnect func(context.Context)) {
		reconnect(ctx)
		if ctx.Err() != nil {
			return
		}
		value, err := try(link.Reserved, attemptTimeout)
		select {
		case outcomes <- outcome{value, err}:
		case <-ctx.Done():
		}
	}

	if !p.once {
		go start(func(context.Context) {}) // a server that is only slow answers sooner on an old connection
	}
	for turns := range int(p.silence / turn) {
		if turns%turnsPerProbe == 0 {
			go start(reconnect)
		}
		for over := time.After(turn); over != nil; {
			select {
			case last = <-outcomes:
				if last.err == nil || isUnfit(last.err) {
					return last.value, last.err
				}
			case <-over:
				over = nil
			}
		}
		if ctx.Err() != nil || p.once && last.err != errSilent {
			break
		}
		runtime.Gosched() // a timer's goroutine jumps the queue, which one that a socket wakes does not
	}
	return last.value, last.err
}

func isUnfit(err error) bool {
	_, unfit := errors.AsType[link.Unfit](err)
	return unfit
}
