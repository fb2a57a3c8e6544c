package main

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/runtime"
)

// A fleet is two instances of one contender, with a Redis of their own.
type fleet struct {
	contender
	db        *database
	instances [2]reader
	killRedis func()
	stop      func()

	open  sync.WaitGroup
	mu    sync.Mutex
	calls calls
}

// calls is what the callers saw.
type calls struct {
	latencies    []time.Duration
	shed, failed int // a wrong answer counts as failed
}

func (c calls) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(c.latencies))[(len(c.latencies)-1)*p/100]
}

// A result is what one fleet did during one incident.
type result struct {
	contender
	load
	calls
	began time.Time
}

func startFleet(ctx context.Context, c contender, store *catalog.Store, s server) (*fleet, error) {
	addr, killRedis, err := s.start()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := func() {
		cancel()
		killRedis()
	}
	f := &fleet{contender: c, db: &database{Store: store}, killRedis: killRedis, stop: stop}
	var starting errgroup.Group
	for i := range f.instances {
		rdb := redis.NewClient(&redis.Options{Addr: addr})
		context.AfterFunc(ctx, func() { _ = rdb.Close() })
		starting.Go(func() (err error) {
			f.instances[i], err = c.start(ctx, f.db, rdb)
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		stop()
		return nil, err
	}
	return f, nil
}

// replay runs the incident, and stops the fleet.
func (f *fleet) replay(ctx context.Context, in incident) (result, error) {
	defer f.stop()
	var plan runtime.Warm[int64]
	for id := range in.warm {
		plan.Keys = append(plan.Keys, id+1)
	}
	if err := f.instances[0].WarmByID(ctx, plan); err != nil {
		return result{}, err
	}
	time.Sleep(in.idle)
	f.db.takeLoad()

	began := time.Now()
	in.traffic(f)
	f.open.Wait()
	return result{f.contender, f.db.takeLoad(), f.calls, began}, nil
}

// send starts n calls, evenly over a period, on each instance in turn. Like real
// traffic, it does not slow down when the answers do.
func (f *fleet) send(n int, period time.Duration, id func(call int) int64) {
	began := time.Now()
	for i := range n {
		time.Sleep(time.Until(began.Add(period * time.Duration(i) / time.Duration(n))))
		id, sent := id(i), time.Now()
		f.open.Go(func() { f.call(f.instances[i%len(f.instances)], id, sent) })
	}
}

func (f *fleet) call(instance reader, id int64, sent time.Time) {
	p, err := instance.ByID(context.Background(), id)
	latency := time.Since(sent)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls.latencies = append(f.calls.latencies, latency)
	switch {
	case id <= rows && err == nil && p.ID == id:
	case id > rows && errors.Is(err, catalog.ErrNotFound):
	case errors.Is(err, runtime.ErrOverloaded):
		f.calls.shed++
	default:
		f.calls.failed++
	}
}
