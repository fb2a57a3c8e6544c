package runtime

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Warm says which entries a generated Warm method fills. A is the read's arguments.
type Warm[A any] struct {
	Keys []A
	// All adds every key that the read's scan method lists. They are held in memory meanwhile.
	All bool
	// Progress, if set, is told how many keys are done. Calls to it do not overlap.
	Progress func(done int)
}

const (
	warmBatch   = 100
	warmWorkers = 16
)

// Warm fills the entries that are missing, in any mode. It yields the origin to
// other loads, and stops at the origin's first error.
func (r *Read[A, V]) Warm(ctx context.Context, plan Warm[A]) error {
	keys, size, err := r.warmKeys(ctx, plan)
	if err != nil {
		return fmt.Errorf("cachewright: warming %s: %w", r.fullName(), err)
	}
	workers, running := errgroup.WithContext(ctx)
	workers.SetLimit(min(warmWorkers, max(r.repo.limiter.limiter.Concurrency()/2, 1)))
	var mu sync.Mutex
	done := 0
	for piece := range slices.Chunk(keys, size) {
		if running.Err() != nil {
			break
		}
		workers.Go(func() error {
			if err := guard(func() error { return r.warm(running, piece) }); err != nil || plan.Progress == nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			done += len(piece)
			plan.Progress(done)
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return fmt.Errorf("cachewright: warming %s: %w", r.fullName(), err)
	}
	return ctx.Err()
}

// warmKeys returns the plan's keys, and how many of them one load may take.
func (r *Read[A, V]) warmKeys(ctx context.Context, plan Warm[A]) (keys []A, size int, err error) {
	k := newKeyBuffer()
	defer k.free()
	switch {
	case intentOf(ctx).direct():
		return nil, 0, errors.New("reads store nothing in a transaction, or with Fresh")
	case r.Tenant != nil && !k.startWith(ctx, r.Tenant):
		return nil, 0, errors.New("the context has no tenant")
	case plan.All && r.spec.Scan == nil:
		return nil, 0, errors.New("it has no scan method to list all keys")
	}
	keys = slices.Clip(plan.Keys)
	if plan.All {
		// The scan ends first: its cursor may hold the only connection.
		err = r.spec.Scan(ctx, func(args A) bool {
			if own, ok := r.detach(args); ok {
				args = own
			}
			keys = append(keys, args)
			return ctx.Err() == nil
		})
	}
	// A batch varies one parameter, so it can serve any keys only if they have no other.
	if r.batch != nil && len(keys) > 0 && r.appendKey(k, keys[0]) && bytes.Count(k.Bytes()[k.tenant:], []byte(":")) == 1 {
		return keys, warmBatch, err
	}
	return keys, 1, err
}

func (r *Read[A, V]) warm(ctx context.Context, keys []A) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if r.cache.closed.Load() || r.cache.health.down.Load() {
			return ErrUnavailable
		}
		err := ErrOverloaded
		if r.cache.link == nil || r.cache.health.usable.Load() {
			err = r.fill(ctx, keys)
		}
		if !errors.Is(err, ErrOverloaded) {
			return err
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (r *Read[A, V]) fill(ctx context.Context, keys []A) error {
	wants, keyed := r.distinct(ctx, keys)
	if !keyed {
		return fmt.Errorf("%w: the arguments make no key", ErrInvalidArgument)
	}
	c := &r.newSingle(ctx, keys[0], clock.Now()).call
	if len(keys) > 1 {
		c = &r.batch.newMany(ctx, keys).call
	}
	c.spare = true
	if err := c.look(wants, c.began); err != nil {
		return err
	}
	return c.resolve(unanswered(wants))
}
