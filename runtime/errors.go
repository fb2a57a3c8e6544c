package runtime

import (
	"errors"
	"fmt"

	"github.com/cachewright/cachewright/runtime/internal/limit"
)

var (
	// ErrInvalidArgument is the error of a call that fails a require directive.
	ErrInvalidArgument = errors.New("cachewright: invalid argument")

	// ErrOverloaded is the error of a read that needed the origin and was shed.
	ErrOverloaded = limit.ErrOverloaded

	// ErrOpenTransaction is the error of a write inside a transaction whose end the
	// cache cannot see. The write has not reached the origin.
	ErrOpenTransaction = errors.New("cachewright: write in a transaction whose end the cache cannot see")

	// ErrUnavailable says that an invalidation did not reach Redis. Invalidate methods
	// return it and keep trying; with [Options.StrictWrites], writes are refused with it.
	ErrUnavailable = errors.New("cachewright: Redis is unavailable")
)

// refusal leaves its cause out of the message, where it could show the value.
type refusal struct {
	method, rule string
	cause        error
}

func (r *refusal) Error() string {
	return fmt.Sprintf("%v: %s requires %s", ErrInvalidArgument, r.method, r.rule)
}

func (r *refusal) Is(target error) bool { return target == ErrInvalidArgument }

func (r *refusal) Unwrap() error { return r.cause }

// guard turns a panic in the user's code into an error.
func guard(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return work()
}
