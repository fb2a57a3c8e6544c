package read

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
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
)

const (
	warmBatch   = 100
	warmWorkers = 16
)

// ErrInvalidArgument is the error of a call whose arguments are refused.
var ErrInvalidArgument = errors.New("cachewright: invalid argument")

// WarmPlan says which entries Warm fills.
type WarmPlan struct {
	Keys          []any
	All           bool
	Progress      func(done int)
	InTransaction bool
}

// Warm fills the entries that are missing, in any mode. It yields the origin to
// other loads, and stops at the origin's first error.
func (m *Method) Warm(ctx context.Context, plan WarmPlan) error {
	keys, size, err := m.warmKeys(ctx, plan)
	if err != nil {
		return fmt.Errorf("cachewright: warming %s: %w", m.FullName(), err)
	}
	workers, running := errgroup.WithContext(ctx)
	workers.SetLimit(min(warmWorkers, max(m.repo.Limiter.Concurrency()/2, 1)))
	if intent.Carried(ctx) != nil {
		workers.SetLimit(1) // a framework's context is not for concurrent use
	}
	var mu sync.Mutex
	done := 0
	for piece := range slices.Chunk(keys, size) {
		if running.Err() != nil {
			break
		}
		workers.Go(func() error {
			if err := Guard(func() error { return m.warm(running, piece) }); err != nil || plan.Progress == nil {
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
		return fmt.Errorf("cachewright: warming %s: %w", m.FullName(), err)
	}
	return ctx.Err()
}

// warmKeys returns the plan's keys, and how many of them one load may take.
func (m *Method) warmKeys(ctx context.Context, plan WarmPlan) (keys []any, size int, err error) {
	k := m.StartKey(ctx)
	defer k.free()
	switch {
	case plan.InTransaction || intent.Of(ctx).Direct():
		return nil, 0, errors.New("reads store nothing in a transaction or a write, or with Fresh")
	case k.problem != nil:
		return nil, 0, k.problem
	case plan.All && m.typed.Scan == nil:
		return nil, 0, errors.New("it has no scan method to list all keys")
	}
	keys = plan.Keys
	if plan.All {
		// The scan ends first: its cursor may hold the only connection.
		err = m.typed.Scan(ctx, func(args any) bool {
			keys = append(keys, m.ownCopy(args))
			return ctx.Err() == nil
		})
	}
	// A batch varies one parameter, so it can serve any keys only if they have no other.
	hasOnePart := len(keys) > 0 && k.rebuild(m.typed.Key, keys[0]) && bytes.Count(k.parts(), []byte(":")) == 1
	if m.batch != nil && hasOnePart {
		return keys, warmBatch, err
	}
	return keys, 1, err
}

func (m *Method) warm(ctx context.Context, keys []any) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if m.env.Closed() || m.env.Down() {
			return fleet.ErrUnavailable
		}
		err := limit.ErrOverloaded
		if m.env.Alone() || m.env.Usable() {
			err = m.fill(ctx, keys)
		}
		if !errors.Is(err, limit.ErrOverloaded) {
			return err
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (m *Method) fill(ctx context.Context, args []any) error {
	c := m.newCall(ctx, nil)
	if len(args) > 1 {
		c = m.newCall(ctx, m.batch)
	}
	c.purpose, c.direct = toWarm, false
	list := listKeys(&c, args)
	if c.direct {
		return fmt.Errorf("%w: the arguments make no key", ErrInvalidArgument)
	}
	err := c.answer(list.keys)
	watch(&c, list.keys)
	return err
}
