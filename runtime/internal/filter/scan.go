package filter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// ScansAtOnce leaves a connection to the reads in a pool of four, which is pgx's smallest default.
	ScansAtOnce   = 3
	progressEvery = 5 * time.Second
)

// scan adds every existing key to the replica, unless there are too many. It counts them in lastKeys.
func (s *step) scan(ctx context.Context, r *replica) error {
	// Items are gathered by block. A block fits the processor's cache, and a large filter does not.
	pending, batch := make([][]Item, r.blocks), int(1+r.bits/512) // an eighth of the block's size
	var keys uint64
	var stopped error
	report := s.began.Add(progressEvery)
	yield := func(item Item) bool {
		keys++
		if block := r.blockOf(item); stopped == nil && !r.overfull(keys) {
			pending[block] = append(pending[block], item)
			if len(pending[block]) == batch {
				stopped = s.addAll(r, block, pending[block])
				pending[block] = pending[block][:0]
			}
		}
		if keys%1024 == 0 && stopped == nil {
			stopped = ctx.Err()
			s.scanned.Store(keys)
			if clock.Now() > report {
				report = clock.Now().Add(progressEvery)
				s.Logger.Info("cachewright: scanning for the filter", "keys", keys)
			}
		}
		return stopped == nil
	}

	// The user's code gets a goroutine of its own, since it may end it.
	err := errors.New("the scan ended its goroutine with runtime.Goexit, as t.Fatal does")
	var scanning sync.WaitGroup
	s.scanned.Store(0)
	scanning.Go(func() { err = s.Host.Scan(ctx, yield) })
	scanning.Wait()
	s.scanned.Store(keys)
	switch {
	case stopped != nil:
		return stopped
	case ctx.Err() != nil: // a cancelled scan may end early without saying so
		return ctx.Err()
	case err != nil:
		return s.end(fmt.Errorf("scanning for the filter: %w", err))
	}
	s.lastKeys = keys
	for block, items := range pending {
		if err := s.addAll(r, uint64(block), items); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) addAll(r *replica, block uint64, items []Item) error {
	if r.kind == nativeKind {
		return s.redis.pourItems(r.version, block, items)
	}
	r.memory[block].addAll(items)
	return nil
}
