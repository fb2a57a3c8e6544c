// Package journal follows a namespace's log of invalidations, and keeps the
// trust that lets a process answer from its own memory.
//
// A grant tells Redis "this instance trusts until then", and brings back the messages
// that the instance has not seen. So an append either precedes a grant, which applies it,
// or finds the grant on record. Its writer then waits until the trust has ended, or until
// the instance has acknowledged the message.
//
// An instance without a lease catches up with the log before each answer, and no writer waits for it.
package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// MaxWindow is the longest window that an instance may use.
const MaxWindow = time.Second

// Config describes a journal.
type Config struct {
	// Prefix starts the log's keys, which share a slot.
	Prefix string
	// MaxLag is zero for a process that is not a member of the fleet.
	Window, MaxLag time.Duration
	State          State
	// Attachment travels with each check. It may be nil.
	Attachment *Attachment
	// Misdirected is called if appends may have gone to a server that was no longer the primary.
	Misdirected func()
}

// Journal is one instance's place in the log.
type Journal struct {
	Config
	link link.Link
	keys keys
	name string // among the members

	caughtUp clock.Atomic // every append before this moment has been applied
	appended clock.Atomic // when an append last left or was answered
	longest  atomic.Int64 // the longest window that any instance is known to use
	// Redis's clock, in nanoseconds, is ahead of ours by an amount between these two.
	leastAhead, mostAhead atomic.Int64
	syncs                 atomic.Uint64
	flights               singleflight.Group
	listsHolders          atomic.Bool // the server and the client allow leases

	mu        sync.Mutex
	epoch     string
	seen      int64
	sweep     string // as Redis last gave it
	interests string
	holder
	checker
	acknowledged acknowledged
}

type keys struct{ head, log, epochTag, holders, acks, members, scratch string }

// New returns a journal that has seen nothing yet.
func New(l link.Link, config Config) *Journal {
	p := config.Prefix
	j := &Journal{Config: config, link: l, name: link.Nonce(), interests: "0"}
	j.keys = keys{p + "head", p + "log", p + "epoch", p + "holders", p + "acks", p + "members", p + "scratch"}
	j.wanted, j.demand.needed = clock.NewBell(), leastDemand
	j.longest.Store(int64(config.Window))
	return j
}

// Instance names this process to an operator.
var Instance = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s:%d", host, os.Getpid())
})

// CaughtUp returns the last moment at which the state was known to be current.
func (j *Journal) CaughtUp() clock.Time { return j.caughtUp.Load() }

// Longest returns the longest time for which another instance can be trusting.
func (j *Journal) Longest() time.Duration { return time.Duration(j.longest.Load()) }

// Syncs counts the exchanges other than appends.
func (j *Journal) Syncs() uint64 { return j.syncs.Load() }

// ToRedis converts to milliseconds on Redis's clock, erring early.
func (j *Journal) ToRedis(t clock.Time) int64 { return (int64(t) + j.leastAhead.Load()) / 1e6 }

// FromRedis converts from milliseconds on Redis's clock, erring early.
func (j *Journal) FromRedis(millis int64) clock.Time {
	return clock.Time(millis*1e6 - j.mostAhead.Load())
}

// roundTrip returns how long the latest exchange took.
func (j *Journal) roundTrip() time.Duration {
	return time.Duration(max(j.mostAhead.Load()-j.leastAhead.Load(), 0))
}

// CatchUp applies every append that precedes t, without making writers wait.
func (j *Journal) CatchUp(ctx context.Context, t clock.Time) error {
	for t >= j.caughtUp.Load() {
		err := j.share(ctx, "catch up", func() error {
			_, err := j.start(j.newCall(followScript), "follow", "").run(link.Quiet, j.link.Timeout(), nil)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// share does work, or waits for the same work that is under way, until the context ends.
func (j *Journal) share(ctx context.Context, name string, work func() error) error {
	shared := func() (any, error) { return nil, work() }
	if ctx.Done() == nil {
		_, err, _ := j.flights.Do(name, shared)
		return err
	}
	select {
	case outcome := <-j.flights.DoChan(name, shared):
		return outcome.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// exchange is one call of a script that starts with head.lua and ends with reply.lua.
type exchange struct {
	*link.Call
	journal *Journal
	sent    clock.Time
}

// position is where an exchange found the log.
type position struct {
	received clock.Time
	epoch    string
	last     int64
	current  bool // the state has all of the log, as far as last
}

func (j *Journal) newCall(script *link.Script) *link.Call {
	j.syncs.Add(1)
	return script.Call().KeyAt(&j.keys.scratch)
}

// start adds the arguments of head.lua to a call. An empty name stands for the instance's present one.
func (j *Journal) start(call *link.Call, action, name string) exchange {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case name != "":
	case j.lease != nil:
		name = j.lease.name
	default:
		name = j.name
	}
	call.KeyAt(&j.keys.head).KeyAt(&j.keys.log).KeyAt(&j.keys.epochTag)
	call.Arg(action, name, j.interests, j.epoch, j.seen, j.Longest().Microseconds())
	return exchange{call, j, clock.Now()}
}

// run sends the call, has take read what the script's own parts said, and applies the rest.
func (x exchange) run(lane link.Lane, timeout time.Duration, take func(*link.Reply)) (position, error) {
	if err := x.journal.link.Run(lane, timeout, x.Call); err != nil {
		return position{}, err
	}
	if take != nil {
		take(&x.Reply)
	}
	return x.finish()
}

// finish applies what reply.lua has said. Replies may arrive in any order.
func (x exchange) finish() (position, error) {
	j, reply := x.journal, &x.Reply
	at := position{received: clock.Now(), epoch: reply.Text(), last: reply.Int()}
	redisNow, longest, sweep, from := reply.Int()*1e3, takeSpan(reply), reply.Text(), reply.Int()
	if redisNow == 0 {
		return at, errors.New("the log's reply is cut short")
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.leastAhead.Store(redisNow - int64(at.received))
	j.mostAhead.Store(redisNow - int64(x.sent))
	j.longest.Store(int64(max(j.Longest(), longest)))
	j.learnSweep(sweep)
	switch {
	case at.epoch != j.epoch:
		j.State.Forget()
		j.epoch, j.seen = at.epoch, at.last
	case j.seen >= at.last:
	case from < 0 || from > j.seen:
		j.State.Forget()
		j.seen = at.last
	default:
		for number := from + 1; len(*reply) > 0; number++ {
			j.take(number, reply.Text(), reply.Text())
		}
	}
	at.current = j.seen >= at.last
	if at.current {
		j.caughtUp.Raise(x.sent)
	}
	return at, nil
}

// takeSpan takes a number of microseconds that no window exceeds.
func takeSpan(reply *link.Reply) time.Duration {
	return min(time.Duration(reply.Int())*time.Microsecond, MaxWindow)
}

// take applies a message if it is the next. It needs j.mu.
func (j *Journal) take(number int64, message, notes string) {
	if number == j.seen+1 {
		apply(j.State, message, notes)
		j.seen++
	}
}
