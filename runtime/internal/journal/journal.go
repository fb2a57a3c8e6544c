// Package journal follows a namespace's log of invalidations, and keeps the
// trust that lets a process answer from its own state.
//
// A sync tells Redis "this instance trusts for one window" and brings back the
// messages that the instance has not seen. A writer's append learns how long the
// others' trust still runs, and the write waits that long. So an append either
// precedes a sync, which applies it, or outlasts the trust that the sync granted.
package journal

import (
	_ "embed"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// Lua ends a script with an exchange; AppendTo supplies its arguments.
//
//go:embed log.lua
var Lua string

// Deleting first lets the rest run on a server that is out of memory, and fails on one that is read-only.
var syncScript = link.NewScript("call('DEL', key())", Lua)

// Journal is one instance's place in the log.
type Journal struct {
	link   link.Link
	state  State
	window time.Duration
	me     string
	keys   Keys

	trustEnds clock.Atomic
	caughtUp  clock.Atomic // every append before this moment has been applied
	longest   atomic.Int64 // the longest window that any instance is known to use
	// Redis's clock, in nanoseconds, is ahead of ours by an amount between these two.
	leastAhead, mostAhead atomic.Int64
	syncs                 atomic.Uint64
	flights               singleflight.Group

	mu    sync.Mutex
	epoch string
	seen  int64
}

// Keys names the log's keys, which share a slot.
type Keys struct{ Head, Log, EpochTag, Scratch string }

// New returns a journal that has seen nothing yet.
func New(l link.Link, keys Keys, window time.Duration, state State) *Journal {
	j := &Journal{link: l, state: state, window: window, me: link.Nonce(), keys: keys}
	j.longest.Store(int64(window))
	return j
}

// TrustEnds returns the end of the time for which the state is known to be current.
func (j *Journal) TrustEnds() clock.Time { return j.trustEnds.Load() }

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

// Trust syncs until the state is current for a read that began at the given time.
// Trust counts from the sending of a sync, so this ends however slow Redis is.
func (j *Journal) Trust(began clock.Time) error {
	return j.syncUntil("trust", func() bool { return began < j.trustEnds.Load() })
}

// CatchUp applies every append that precedes t, without making writers wait.
func (j *Journal) CatchUp(t clock.Time) error {
	return j.syncUntil("follow", func() bool { return t < j.caughtUp.Load() })
}

// Check catches up, and starts a new epoch if a primary has been replaced since the last check.
func (j *Journal) Check() error {
	began := clock.Now()
	nodes, err := j.link.RunIDs()
	if err != nil {
		return err
	}
	if err := j.sync("check", nodes); err != nil {
		return err
	}
	return j.CatchUp(began - 1)
}

func (j *Journal) syncUntil(action string, done func() bool) error {
	for !done() {
		_, err, _ := j.flights.Do(action, func() (any, error) {
			if done() {
				return nil, nil
			}
			return nil, j.sync(action, "")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) sync(action, message string) error {
	j.syncs.Add(1)
	call := syncScript.Call().Key(j.keys.Scratch)
	sent := j.exchange(call, action, message)
	if err := j.link.Run(j.link.Timeout(), call.Arg(j.window.Microseconds())); err != nil {
		return err
	}
	_, current, err := j.absorb(call.Reply, sent)
	if current && action == "trust" {
		j.trustEnds.Raise(sent.Add(j.window))
	}
	return err
}

// AppendTo adds the arguments that make Lua append a message. Pass the result to Appended.
func (j *Journal) AppendTo(call *link.Call, message []byte) (sent clock.Time) {
	return j.exchange(call, "append", message)
}

// Appended applies the log through the appended message, and returns when the
// other instances' trust ends.
func (j *Journal) Appended(reply []string, sent clock.Time) (clock.Time, error) {
	others, current, err := j.absorb(reply, sent)
	if err == nil && !current {
		err = j.CatchUp(clock.Now())
	}
	return others, err
}

func (j *Journal) exchange(call *link.Call, action string, message any) (sent clock.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	call.KeyAt(&j.keys.Head).KeyAt(&j.keys.Log).KeyAt(&j.keys.EpochTag)
	call.Arg(&j.me, j.epoch, j.seen, j.Longest().Microseconds(), action, message)
	return clock.Now()
}

// absorb applies a reply. Replies may arrive in any order.
func (j *Journal) absorb(reply []string, sent clock.Time) (others clock.Time, current bool, err error) {
	received := clock.Now()
	if len(reply) < 6 {
		return 0, false, fmt.Errorf("the log's reply has %d parts", len(reply))
	}
	epoch, last, from := reply[0], link.Int(reply[1]), link.Int(reply[5])
	redisNow, wait, longest := link.Int(reply[2])*1e3, link.Int(reply[3])*1e3, link.Int(reply[4])*1e3

	j.mu.Lock()
	defer j.mu.Unlock()
	j.leastAhead.Store(redisNow - int64(received))
	j.mostAhead.Store(redisNow - int64(sent))
	j.longest.Store(max(j.longest.Load(), min(longest, int64(MaxWindow))))
	switch {
	case epoch != j.epoch:
		j.state.Forget()
		j.epoch, j.seen = epoch, last
	case from < 0 || from > j.seen:
		j.state.Forget()
		j.seen = max(j.seen, last)
	default:
		for i, message := range reply[6:] {
			if from+int64(i) == j.seen {
				apply(j.state, message)
				j.seen++
			}
		}
	}
	if current = j.seen >= last; current {
		j.caughtUp.Raise(sent)
	}
	if wait > 0 {
		others = received.Add(min(time.Duration(wait), MaxWindow))
	}
	return others, current, nil
}

// MaxWindow is the longest window that an instance may use.
const MaxWindow = time.Second
