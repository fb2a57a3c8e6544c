package journal

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/stats"
)

const (
	// shortTrust is the longest trust that an instance takes without acknowledging writes.
	shortTrust = 5 * time.Millisecond
	// idleAfter is how long after its last read from memory an instance stops renewing its lease.
	idleAfter = 10 * time.Second
	// An instance that is late twice within probation takes short trust until it has been punctual for as long.
	probation = 2 * time.Second
	forever   = time.Hour
)

// ErrBehind says that one exchange was not enough to catch up with the log.
var ErrBehind = errors.New("the instance is behind the log")

// holder is an instance's trust. The journal's mutex guards what is not atomic.
type holder struct {
	trustEnds         clock.Atomic
	used              atomic.Bool // a read has relied on memory since inUse last looked
	nextRing          clock.Atomic
	renewer, follower clock.Bell

	name       string     // changes with each release
	asked      clock.Time // when the latest grant was requested
	listedTo   clock.Time // Redis may list the instance as a holder until then
	holders    int
	lastUsed   clock.Time
	unreadAcks int // acknowledgements since then
	lastLate   clock.Time
	shortUntil clock.Time // the instance takes only short trust before then
}

// Trusts reports whether the state is current for a read that began at the given time. Ask before looking anything up.
func (j *Journal) Trusts(began clock.Time) bool { return began < j.trustEnds.Load() }

// Relied notes that a read was answered from the state. Only such reads keep
// trust alive, so an instance that gains nothing from it holds no writer up.
func (j *Journal) Relied(began clock.Time) {
	if !j.used.Load() {
		j.used.Store(true)
	}
	if half := min(j.window, shortTrust) / 2; !j.Trusts(began.Add(half)) && j.nextRing.Reserve(began, half) {
		j.renewer.Ring()
	}
}

// Trust makes the state current for a read that began at the given time, unless that takes more than one exchange of its own.
func (j *Journal) Trust(ctx context.Context, began clock.Time) error {
	j.used.Store(true)
	defer j.renewer.Ring()
	// A request that is under way may have left too early to cover this read.
	for range 2 {
		if err := j.share(ctx, "trust", j.ask); err != nil || j.Trusts(began) {
			return err
		}
	}
	return ErrBehind
}

// lease returns how long a grant would last now. It needs j.mu.
func (j *Journal) lease() time.Duration {
	if j.listsHolders.Load() && clock.Now() >= j.shortUntil {
		return j.window
	}
	return min(j.window, shortTrust)
}

// ask requests one grant. Trust counts from the sending, and begins only once the reply is applied.
func (j *Journal) ask() error {
	j.mu.Lock()
	lease := j.lease()
	grant := request{name: j.name, action: "trust", span: lease.Microseconds()}
	asked := clock.Now()
	j.asked = asked
	j.mu.Unlock()
	if lease > shortTrust {
		grant.action = "hold"
	}
	r, err := j.sync(link.Quiet, j.link.Timeout(), grant)
	// A starved instance gets its messages with its grants, and so never sees how late they are.
	if j.window > shortTrust && clock.Now().Sub(asked) > j.window/2 {
		defer j.wasLate()
	}
	if err != nil {
		return err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if grant.name != j.name {
		return nil // the release may have overtaken the request
	}
	if lease > shortTrust {
		j.listedTo, j.holders = r.received.Add(lease), r.holders
	}
	if j.window > shortTrust && j.listsHolders.Load() {
		j.follower.Ring()
	}
	if !r.current {
		return ErrBehind
	}
	j.trustEnds.Raise(r.sent.Add(lease))
	return nil
}

// inUse reports whether reads have lately relied on memory. It needs j.mu.
func (j *Journal) inUse() bool {
	now := clock.Now()
	if j.used.Swap(false) {
		j.lastUsed, j.unreadAcks = now, 0
	}
	return now.Sub(j.lastUsed) < idleAfter
}

// Renew asks for trust again while it still runs, so that reads need not wait for Redis: a lease
// while the instance is in use, and short trust when a read finds it half gone. It ends with the context.
func (j *Journal) Renew(ctx context.Context, allowed func() bool) {
	for pause := forever; j.renewer.Sleep(ctx, pause); {
		j.mu.Lock()
		lease, wanted := j.lease(), j.inUse()
		pause = j.asked.Add(lease / 2).Sub(clock.Now())
		j.mu.Unlock()
		if wanted = wanted && allowed(); wanted && pause <= 0 {
			began := clock.Now()
			_ = j.share(ctx, "trust", j.ask) // a read that needs it will try again
			pause = began.Add(lease / 2).Sub(clock.Now())
		}
		if !wanted || lease <= shortTrust {
			pause = forever
		}
	}
}

func (j *Journal) wasLate() {
	j.mu.Lock()
	now := clock.Now()
	again := now.Sub(j.lastLate) < probation || now < j.shortUntil
	j.lastLate = now
	j.mu.Unlock()
	if again {
		j.takeShortTrust()
	}
}

func (j *Journal) takeShortTrust() {
	j.mu.Lock()
	now := clock.Now()
	listed := now < j.listedTo
	j.shortUntil = now.Add(probation)
	j.mu.Unlock()
	if listed {
		j.Release()
	}
}

// Release stops trusting, and then tells writers not to wait for this instance.
// The release may arrive late, so the instance never asks again under the same name.
func (j *Journal) Release() {
	j.mu.Lock()
	name, listed := j.name, clock.Now() < j.listedTo
	j.trustEnds.Store(0)
	j.name, j.listedTo = newName(), 0
	j.mu.Unlock()
	if listed {
		_, _ = j.sync(link.Quiet, j.link.Timeout(), request{action: "release", message: name}) // or else the lease lapses
	}
}

// Standing returns the kind of trust that the instance has, and how many instances held a lease when it last renewed its own.
func (j *Journal) Standing() (kind stats.Trust, holders int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch now := clock.Now(); {
	case now < j.listedTo:
		return stats.TrustLease, j.holders
	case j.lease() <= shortTrust && j.inUse():
		return stats.TrustShort, 0
	}
	return stats.TrustNone, 0
}
