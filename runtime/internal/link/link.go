// Package link is the runtime's only way to Redis. It gives every call a
// deadline, whatever the client's settings, and watches the calls with a breaker.
package link

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// BulkTimeout is the deadline for moving one block of a filter.
const BulkTimeout = 5 * time.Second

// Link talks to Redis. It is an interface so that no type of go-redis can be reached from
// the runtime's: each package with a wrapper would compile their generic parts again.
type Link interface {
	// Timeout is the deadline of an ordinary call.
	Timeout() time.Duration
	// Sharded is true unless all keys are known to live on one node.
	Sharded() bool
	// Closed reports whether the breaker is closed.
	Closed() bool
	// Failed returns when a call last ended in an outage's error.
	Failed() clock.Time
	// Errors counts the calls that failed.
	Errors() uint64

	// Get returns the values of keys, with "" for a missing key or one that is not a string.
	// go-redis takes pointers, which spare an allocation for each key.
	Get(timeout time.Duration, keys []*string) ([]string, error)
	// Run makes the calls in one round trip, and a second where a server lacks the script.
	Run(timeout time.Duration, calls ...*Call) error
	// RunIDs names the processes that are a cluster's primaries now, in a fixed order.
	// It is empty for one node, which a script can ask in passing, and where INFO is denied.
	RunIDs() (string, error)
	// Refuses returns the server's refusal of a command, and nil if it obeyed or could not be reached.
	Refuses(command ...any) error
}

type link struct {
	timeout time.Duration
	sharded bool
	client  redis.UniversalClient
	base    context.Context
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]
	errors  atomic.Uint64
	failed  clock.Atomic
	recent  atomic.Pointer[deadline]
}

// New refuses a client that cannot keep the promises. It calls tripped when the breaker opens.
func New(client redis.UniversalClient, timeout time.Duration, tripped func()) (Link, error) {
	if v := reflect.ValueOf(client); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fmt.Errorf("the client is a nil %T: for a cache without Redis, leave the field unset", client)
	}
	l := &link{timeout: timeout, sharded: true, client: client, base: redis.WithoutCache(context.Background())}
	switch c := client.(type) {
	case *redis.Client:
		// The clone shares the pool and the hooks, but has options of its own.
		own := c.WithTimeout(max(timeout, BulkTimeout))
		own.Options().ContextTimeoutEnabled = true
		l.client, l.sharded = own, false
	case clusterClient:
		if o := c.Options(); o.ReadOnly || o.RouteByLatency || o.RouteRandomly {
			return nil, errors.New("this client reads from replicas, which may not have the latest write: pass one without ReadOnly, RouteByLatency and RouteRandomly")
		}
	case interface{ Options() *redis.RingOptions }:
		return nil, errors.New("a redis.Ring brings a shard back with old data: use one node, Sentinel or Redis Cluster")
	case *redis.MultiDBClient:
		return nil, errors.New("a redis.MultiDBClient lets instances use different databases, where they miss each other's writes: use one node, Sentinel or Redis Cluster")
	}
	l.breaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Interval: 2 * time.Second,
		Timeout:  100 * time.Millisecond,
		// The total catches one dead shard, whose failures are never consecutive.
		ReadyToTrip:  func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= 3 || c.TotalFailures >= 10 },
		IsSuccessful: func(err error) bool { return !IsOutage(err) },
		OnStateChange: func(_ string, _, to gobreaker.State) {
			if to == gobreaker.StateOpen {
				tripped()
			}
		},
	})
	return l, nil
}

// IsOutage tells a failing server from one that is only full.
func IsOutage(err error) bool {
	return err != nil && !strings.Contains(err.Error(), "OOM command not allowed")
}

func (l *link) Timeout() time.Duration { return l.timeout }
func (l *link) Sharded() bool          { return l.sharded }
func (l *link) Closed() bool           { return l.breaker.State() == gobreaker.StateClosed }
func (l *link) Failed() clock.Time     { return l.failed.Load() }
func (l *link) Errors() uint64         { return l.errors.Load() }

// deadline is a context that the calls of a few milliseconds share. A timer for each
// call would wake another thread each time, which costs a quarter of a round trip.
type deadline struct {
	context.Context
	cancel  context.CancelFunc // its own timer ends it
	timeout time.Duration
	stale   clock.Time
}

func (l *link) deadline(timeout time.Duration) context.Context {
	now, d := clock.Now(), l.recent.Load()
	if d == nil || d.timeout != timeout || now >= d.stale {
		d = &deadline{timeout: timeout, stale: now.Add(timeout / 32)}
		d.Context, d.cancel = context.WithTimeout(l.base, timeout)
		l.recent.Store(d)
	}
	return d.Context
}

// within runs talk, and returns by the deadline even if talk does not. It never
// refuses a call: an open breaker stops reads, but invalidations must still be tried.
func (l *link) within(timeout time.Duration, talk func(context.Context) error) (err error) {
	if record, open := l.breaker.Allow(); open == nil {
		defer func() { record(err) }()
	}
	ctx := l.deadline(timeout)
	if l.sharded {
		// Such a client's sockets ignore the context.
		done := make(chan error, 1)
		go func() { done <- talk(ctx) }()
		select {
		case err = <-done:
		case <-ctx.Done():
			err = ctx.Err()
		}
	} else {
		err = talk(ctx)
	}
	if err != nil {
		l.errors.Add(1)
	}
	if IsOutage(err) {
		l.failed.Raise(clock.Now())
	}
	return err
}

// send runs the commands in one round trip.
func (l *link) send(ctx context.Context, cmds []*redis.StringSliceCmd) error {
	if len(cmds) == 1 {
		return l.client.Process(ctx, cmds[0])
	}
	pipe := l.client.Pipeline()
	for _, cmd := range cmds {
		_ = pipe.Process(ctx, cmd) // only queues
	}
	_, err := pipe.Exec(ctx)
	return err
}

func (l *link) Get(timeout time.Duration, keys []*string) ([]string, error) {
	var cmds []*redis.StringSliceCmd
	if l.sharded {
		for _, key := range keys {
			// A copy, since the command may outlive this call.
			cmds = append(cmds, redis.NewStringSliceCmd(l.base, "mget", *key))
		}
	} else {
		args := append(make([]any, 0, 1+len(keys)), "mget")
		for _, key := range keys {
			args = append(args, key)
		}
		cmds = append(cmds, redis.NewStringSliceCmd(l.base, args...))
	}
	if err := l.within(timeout, func(ctx context.Context) error { return l.send(ctx, cmds) }); err != nil {
		return nil, err
	}
	values := cmds[0].Val()
	for _, cmd := range cmds[1:] {
		values = append(values, cmd.Val()...)
	}
	if len(values) != len(keys) {
		return nil, fmt.Errorf("redis returned %d values for %d keys", len(values), len(keys))
	}
	return values, nil
}
