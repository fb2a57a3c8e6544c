package wrap

import (
	"context"
	"reflect"
	"time"
)

// Ask turns a function of a framework's context into one of the context that carries it.
// The answer is zero where none is carried.
func Ask[T, K any](function func(T) K) func(context.Context) K {
	return func(ctx context.Context) (answer K) {
		if own, ok := Carried[any](ctx).(T); ok {
			return function(own)
		}
		return answer
	}
}

// Either adapts a function that may assert the type of a framework's context, which the runtime's does not have.
// It asks both, and takes the answer that is not the function's default. If they conflict, the answer is zero.
func Either[K any](function func(context.Context) K) func(context.Context) K {
	try := func(ctx context.Context) (answer K, answered bool) {
		defer func() { _ = recover() }() // a failed assertion
		return function(ctx), true
	}
	return func(ctx context.Context) (none K) {
		own, ok := Carried[any](ctx).(context.Context)
		if !ok {
			return function(ctx)
		}
		ofOwn, answered := try(own)
		if !answered {
			return function(ctx)
		}
		ofAll, answered := try(ctx)
		if !answered || reflect.DeepEqual(ofOwn, ofAll) {
			return ofOwn
		}
		switch byDefault, _ := try(context.Background()); {
		case reflect.DeepEqual(ofAll, byDefault):
			return ofOwn
		case reflect.DeepEqual(ofOwn, byDefault):
			return ofAll
		}
		return none
	}
}

// Join returns a context that has the values of both, and has ended once either has. The first may be nil.
// A framework's context often hides the values of its request's, and never ends.
func Join(first, second context.Context) context.Context {
	if first == nil {
		return second
	}
	return &joined{first, second}
}

type joined struct{ first, second context.Context }

func (j *joined) Value(key any) any {
	if value := j.first.Value(key); value != nil {
		return value
	}
	return j.second.Value(key)
}

func (j *joined) Err() error {
	if err := j.first.Err(); err != nil {
		return err
	}
	return j.second.Err()
}

// Done follows one of the two, since following both would take a goroutine.
func (j *joined) Done() <-chan struct{} { return j.ending().Done() }

func (j *joined) Deadline() (time.Time, bool) { return j.ending().Deadline() }

func (j *joined) ending() context.Context {
	if j.first.Done() != nil {
		return j.first
	}
	return j.second
}
