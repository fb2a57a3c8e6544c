// Package journal follows a namespace's log of invalidations, and keeps the
// trust that lets a process answer from its own memory.
//
// A grant tells Redis "this instance trusts until then", and brings back the messages
// that the instance has not seen. So an append either precedes a grant, which applies it,
// or finds the grant on record. Its writer then waits until the trust has ended, or until
// the instance has acknowledged the message.
package journal

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

var (
	//go:embed holders.lua
	holdersLua string
	//go:embed log.lua
	logLua string
	//go:embed ack.lua
	ackLua string

	// Lua ends a script with an exchange; Append supplies its arguments.
	Lua = holdersLua + logLua

	syncScript = link.NewScript(DeleteFirst, Lua)
	ackScript  = link.NewScript(DeleteFirst, holdersLua, ackLua)
)

// DeleteFirst starts a script. It lets the rest run on a server that is out of memory, and fails on one that is read-only.
const DeleteFirst = "call('DEL', key())"

// MaxWindow is the longest window that an instance may use.
const MaxWindow = time.Second

// Journal is one instance's place in the log.
type Journal struct {
	// Rider travels with each check. It may be nil.
	Rider *Rider
	// Misdirected is called if appends may have gone to a server that was no longer the primary. It may be nil.
	Misdirected func()

	link   link.Link
	state  State
	window time.Duration
	keys   Keys

	caughtUp clock.Atomic // every append before this moment has been applied
	appended clock.Atomic // when an append last left or was answered
	longest  atomic.Int64 // the longest window that any instance is known to use
	// Redis's clock, in nanoseconds, is ahead of ours by an amount between these two.
	leastAhead, mostAhead atomic.Int64
	syncs                 atomic.Uint64
	flights               singleflight.Group
	listsHolders          atomic.Bool // the server and the client allow acknowledged trust

	mu    sync.Mutex
	epoch string
	seen  int64
	holder
	checker
	acknowledged acknowledged
}

// Keys names the log's keys, which share a slot.
type Keys struct{ Head, Log, EpochTag, Holders, Acks, Scratch string }

// New returns a journal that has seen nothing yet.
func New(l link.Link, keys Keys, window time.Duration, state State) *Journal {
	j := &Journal{link: l, state: state, window: window, keys: keys}
	j.name, j.renewer, j.follower = newName(), clock.NewBell(), clock.NewBell()
	j.longest.Store(int64(window))
	return j
}

// Instance names this process to an operator.
var Instance = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s:%d", host, os.Getpid())
})

func newName() string { return link.Nonce() + "@" + Instance() }

// AllowAcknowledgements says that scripts may call the commands that the list of holders needs.
func (j *Journal) AllowAcknowledgements() { j.listsHolders.Store(j.link.CanBlock()) }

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

// CatchUp applies every append that precedes t, without making writers wait.
func (j *Journal) CatchUp(ctx context.Context, t clock.Time) error {
	for t >= j.caughtUp.Load() {
		err := j.share(ctx, "catch up", func() error {
			_, err := j.sync(link.Quiet, j.link.Timeout(), request{action: "follow"})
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
	select {
	case outcome := <-j.flights.DoChan(name, func() (any, error) { return nil, work() }):
		return outcome.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// request is what one run of log.lua is asked. The script explains the fields.
type request struct {
	name            string // empty for the instance's present one
	action, message string
	span            int64
}

// reply is what it answers, besides the messages.
type reply struct {
	sent, received clock.Time
	current        bool // the state has all of the log, as far as last
	epoch          string
	last           int64

	sleep, acknowledgeBy time.Duration
	published            int64
	holders              int
	nodes                string
	nodesNamed           bool
}

func (j *Journal) sync(lane link.Lane, timeout time.Duration, r request) (reply, error) {
	j.syncs.Add(1)
	call := syncScript.Call().KeyAt(&j.keys.Scratch)
	sent := j.address(call, r)
	if err := j.link.Run(lane, timeout, call); err != nil {
		return reply{}, err
	}
	return j.absorb(call.Reply, sent)
}

// address adds the arguments of Lua to a call.
func (j *Journal) address(call *link.Call, r request) (sent clock.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if r.name == "" {
		r.name = j.name
	}
	call.KeyAt(&j.keys.Holders).KeyAt(&j.keys.Acks).KeyAt(&j.keys.Head).KeyAt(&j.keys.Log).KeyAt(&j.keys.EpochTag)
	call.Arg(&r.name, j.epoch, j.seen, j.Longest().Microseconds(), &r.action, &r.message, r.span)
	return clock.Now()
}

// absorb applies a reply. Replies may arrive in any order.
func (j *Journal) absorb(parts []string, sent clock.Time) (reply, error) {
	const head = 11
	if len(parts) < head {
		return reply{}, fmt.Errorf("the log's reply has %d parts", len(parts))
	}
	span := func(micros string) time.Duration {
		return min(time.Duration(link.Int(micros))*time.Microsecond, MaxWindow)
	}
	r := reply{
		sent: sent, received: clock.Now(), epoch: parts[0], last: link.Int(parts[1]), sleep: span(parts[4]), acknowledgeBy: span(parts[5]),
		published: link.Int(parts[6]), holders: int(link.Int(parts[7])), nodes: parts[8], nodesNamed: parts[9] == "1",
	}
	redisNow, from := link.Int(parts[2])*1e3, link.Int(parts[10])

	j.mu.Lock()
	defer j.mu.Unlock()
	j.leastAhead.Store(redisNow - int64(r.received))
	j.mostAhead.Store(redisNow - int64(sent))
	j.longest.Store(int64(max(j.Longest(), span(parts[3]))))
	switch {
	case r.epoch != j.epoch:
		j.state.Forget()
		j.epoch, j.seen = r.epoch, r.last
	case j.seen >= r.last:
	case from < 0 || from > j.seen:
		j.state.Forget()
		j.seen = r.last
	default:
		for i, message := range parts[head:] {
			j.take(from+int64(i)+1, message)
		}
	}
	if r.current = j.seen >= r.last; r.current {
		j.caughtUp.Raise(sent)
	}
	return r, nil
}

// take applies a message if it is the next. It needs j.mu.
func (j *Journal) take(number int64, message string) {
	if number == j.seen+1 {
		apply(j.state, message)
		j.seen++
	}
}
