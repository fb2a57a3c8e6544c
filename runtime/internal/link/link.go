// Package link is the runtime's only way to Redis. It gives every call a deadline,
// whatever the client's settings, and hides how the server spreads its keys.
package link

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// BulkTimeout is the deadline for moving one block of a filter.
const BulkTimeout = 5 * time.Second

// Link talks to Redis. It is an interface so that no type of go-redis can be reached from
// the runtime's: each package with a wrapper would compile their generic parts again.
type Link interface {
	// Timeout is the deadline of an ordinary call.
	Timeout() time.Duration
	// Sharded is true unless one command may name any keys.
	Sharded() bool
	// CanBlock reports whether a blocking read would leave the user's pool alone.
	CanBlock() bool
	// Exhausted reports whether every connection of the user's pool is known to be taken.
	Exhausted() bool
	// Failing reports whether the latest few calls in the Shared lane have all failed.
	Failing() bool
	// Errors counts the calls that failed.
	Errors() uint64

	// Get returns the values of keys on their primaries, with "" for a missing key or one that
	// is not a string. If the values may be large, it may return only the first few.
	// The keys are pointers, which spare go-redis an allocation for each.
	Get(timeout time.Duration, keys []*string, large bool) ([]string, error)
	// Run makes the calls in one round trip, and a second where a server lacks the script.
	Run(lane Lane, timeout time.Duration, calls ...*Call) error
	// Tail waits up to block for a stream's entries after the given number. A call that is not nil goes first.
	Tail(first *Call, stream string, after int64, block time.Duration) ([]Entry, error)

	// Ping sends the shortest of scripts through the user's pool.
	Ping(timeout time.Duration) error
	// Survey finds out how the server spreads keys. It may return an [Unfit] error.
	Survey(timeout time.Duration, namespace string) error
	// Lacks returns those of the commands that scripts may not call.
	Lacks(timeout time.Duration, scratch string, commands ...string) ([]string, error)
	// RunIDs names the processes that are a cluster's primaries now, in a fixed order.
	// It is empty for one endpoint, which a script can ask in passing, and where a node will not say.
	RunIDs(lane Lane, timeout time.Duration) (string, error)
	// Teach has every primary remember a word until it restarts, and Knows asks whether all still do.
	Teach(lane Lane, timeout time.Duration, key, word string) error
	Knows(lane Lane, timeout time.Duration, key, word string) (bool, error)

	// WatchSentinel follows a planned failover, until the context ends. It returns at once for other clients.
	// While one may be under way, it gives move a function that takes the user's pool to the present primary.
	// imminent says that go-redis may yet do that by itself, at any moment.
	WatchSentinel(ctx context.Context, move func(toPrimary func(), imminent bool))
	// Redial replaces the link's own connections, which may lead to a former primary.
	Redial()
	// Reconnect replaces them if a new connection reaches Redis before the context ends.
	Reconnect(context.Context)
	// MendPools acts if a call has gone unanswered since it last did. It tries all idle connections at once,
	// so that dead ones do not each fail a call. It also opens a few, which a call may have no time for.
	MendPools()
	// Close closes the link's own connections. Later calls use the user's client.
	Close()
}

// Lane says which connections a call takes.
type Lane uint8

// The lanes.
const (
	Shared   Lane = iota // the user's pool
	Reserved             // the link's own pool, which reads cannot fill
	Quiet                // that pool too, out of sight of the user's hooks
	blocking             // as Quiet, but never on the user's pool
)

// Unfit is the error of a server or client that cannot keep the promises.
type Unfit struct{ error }

// Unfitf returns an [Unfit] error.
func Unfitf(format string, args ...any) error { return Unfit{fmt.Errorf(format, args...)} }

// So many failures in a row make reads avoid Redis.
const failuresToTrip = 3

type link struct {
	*clients
	timeout  time.Duration
	base     context.Context
	tripped  func()
	reading  atomic.Uint32 // a readMode
	sharded  atomic.Bool
	errors   atomic.Uint64
	failures atomic.Int32
	recent   atomic.Pointer[deadline]

	metSilence, mending atomic.Bool
	scripts             sync.Map // of each *Script that has run for a call with OnWritten
}

// New refuses a client that cannot keep the promises. It calls tripped when Failing becomes true.
func New(client redis.UniversalClient, timeout time.Duration, tripped func()) (Link, error) {
	clients, err := newClients(client, timeout)
	if err != nil {
		return nil, err
	}
	l := &link{clients: clients, timeout: timeout, base: redis.WithoutCache(context.Background()), tripped: tripped}
	l.sharded.Store(true) // right for any server, until Survey knows better
	return l, nil
}

// IsOutage tells a failing server from one that is only full.
func IsOutage(err error) bool {
	return err != nil && !strings.Contains(err.Error(), "OOM command not allowed")
}

func (l *link) Timeout() time.Duration { return l.timeout }
func (l *link) Sharded() bool          { return l.sharded.Load() }
func (l *link) Failing() bool          { return l.failures.Load() >= failuresToTrip }
func (l *link) Errors() uint64         { return l.errors.Load() }

// deadline is a context that the calls of a few milliseconds share. A timer for each
// call would wake another thread each time, which costs a quarter of a round trip.
type deadline struct {
	context.Context
	cancel context.CancelFunc // its own timer ends it
	stale  clock.Time
}

func (l *link) deadline(timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout != l.timeout {
		return context.WithTimeout(l.base, timeout)
	}
	now, d := clock.Now(), l.recent.Load()
	if d == nil || now >= d.stale {
		d = &deadline{stale: now.Add(timeout / 32)}
		d.Context, d.cancel = context.WithTimeout(l.base, timeout)
		l.recent.Store(d)
	}
	return d.Context, func() {}
}

// conversation is what a call does with a client. It may be run twice.
type conversation func(context.Context, redis.UniversalClient) error

// on returns by the deadline even if talk does not.
func (l *link) on(ctx context.Context, lane Lane, talk conversation) error {
	client, punctual := l.client(lane)
	if punctual {
		return talk(ctx, client)
	}
	done := make(chan error, 1)
	go func() { done <- talk(ctx, client) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// mayBorrow reports whether the user's pool could do what the link's own has failed to. A server that is full,
// or has a new password, refuses new connections and still serves the old ones.
func (l *link) mayBorrow(lane Lane, err error) bool {
	if lane == Shared || lane == blocking || !l.CanBlock() {
		return false
	}
	return (IsSilence(err) || redis.IsMaxClientsError(err) || IsRejection(err)) && l.shared.PoolStats().TotalConns > 0
}

// within runs talk on the lane's client, with a deadline.
func (l *link) within(lane Lane, timeout time.Duration, talk conversation) error {
	ctx, cancel := l.deadline(timeout)
	defer cancel()
	err := l.on(ctx, lane, talk)
	if err != nil && ctx.Err() == nil && l.mayBorrow(lane, err) && l.on(ctx, Shared, talk) == nil {
		err = nil
	}
	if err != nil && !errors.Is(err, redis.ErrClosed) {
		l.errors.Add(1)
	}
	if IsSilence(err) {
		l.metSilence.Store(true)
	}
	switch {
	case lane != Shared:
	case IsOutage(err):
		if l.failures.Add(1) == failuresToTrip {
			l.tripped()
		}
	case l.failures.Load() != 0:
		l.failures.Store(0)
	}
	return err
}

// send runs the commands in one round trip.
func send[C redis.Cmder](ctx context.Context, client redis.UniversalClient, cmds ...C) error {
	if len(cmds) == 1 {
		return client.Process(ctx, cmds[0])
	}
	pipe := client.Pipeline()
	for _, cmd := range cmds {
		_ = pipe.Process(ctx, cmd) // only queues
	}
	_, err := pipe.Exec(ctx)
	return err
}
