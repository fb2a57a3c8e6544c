package journal

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/stats"
)

const (
	// No lease is worth renewing that lasts as little as this.
	shortestWindow = 5 * time.Millisecond
	// A holder has this part of a window to acknowledge a message in, besides the writer's own round trips.
	punctualShare = 5
	// A holder that is late twice within so long gives its lease up.
	lateTwiceWithin = 2 * time.Second
	forever         = time.Hour
)

var errLeaseEnded = errors.New("the lease has ended")

// holder is an instance's trust. The journal's mutex guards what is not atomic.
type holder struct {
	trustEnds clock.Atomic
	used      atomic.Bool // a read has relied on memory since the last renewal
	wanted    clock.Bell
	demand    demand
	lease     *lease // nil if the instance has none, and is not asking for one
}

// lease is one stay on the list of holders. A release may arrive late, so no name is used for two.
type lease struct {
	name  string
	began clock.Time
	life  context.Context
	stop  context.CancelFunc

	// The journal's mutex guards these.
	holders    int // when it was last granted; zero before the first grant
	unreadAcks int // acknowledgements since a read last relied on memory
	lastLate   clock.Time
}

// AllowLeases says that scripts may call the commands that the list of holders needs.
func (j *Journal) AllowLeases() { j.listsHolders.Store(j.link.CanBlock()) }

func (j *Journal) mayLease() bool { return j.listsHolders.Load() && j.Window > shortestWindow }

// earnsLease needs j.mu.
func (j *Journal) earnsLease() bool {
	return j.mayLease() && j.demand.earnsLease(j.roundTrip() > j.Window/punctualShare)
}

// Trusts reports whether the state is current for a read that began at the given time. Ask before looking anything up.
func (j *Journal) Trusts(began clock.Time) bool { return began < j.trustEnds.Load() }

// Relied notes that a read was answered from the state. Only such reads keep
// a lease alive, so an instance that gains nothing from it holds no writer up.
func (j *Journal) Relied() {
	if !j.used.Load() {
		j.used.Store(true)
	}
}

// Trust makes the state current for a read that began at the given time, and could be answered from it.
func (j *Journal) Trust(ctx context.Context, began clock.Time) error {
	j.mu.Lock()
	j.demand.note(began)
	if j.lease == nil && j.earnsLease() {
		j.wanted.Ring()
	}
	j.mu.Unlock()
	return j.CatchUp(ctx, began)
}

// SetInterests takes a digest of all that the state depends on. Writers that have the same digest do not wake
// a holder for what touches none of it. So a lease that was granted under another must end.
func (j *Journal) SetInterests(digest uint64) {
	j.mu.Lock()
	j.interests = strconv.FormatUint(digest, 10)
	j.mu.Unlock()
	j.Release()
}

// Hold takes a lease whenever reads have earned one, and keeps it while they use it. It ends with the context.
func (j *Journal) Hold(ctx context.Context, allowed func() bool) {
	var followers sync.WaitGroup
	defer followers.Wait()
	for j.wanted.Sleep(ctx, forever) {
		j.mu.Lock()
		earned := j.earnsLease() && !j.demand.idle(clock.Now())
		j.mu.Unlock()
		if !earned || !allowed() {
			continue
		}
		l := j.newLease(ctx)
		if j.grant(l) != nil {
			j.end(l, true)
			continue
		}
		followers.Go(func() { j.follow(l) })
		j.renew(l, allowed)
	}
}

func (j *Journal) newLease(ctx context.Context) *lease {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lease = &lease{name: link.Nonce() + "." + j.interests + "@" + Instance(), began: clock.Now()}
	j.lease.life, j.lease.stop = context.WithCancel(ctx)
	return j.lease
}

// renew asks again while the lease still runs, so that reads need not wait for Redis.
func (j *Journal) renew(l *lease, allowed func() bool) {
	for asked := l.began; clock.Sleep(l.life, asked.Add(j.Window/2).Sub(clock.Now())) == nil; {
		lapses := asked.Add(j.Window)
		asked = clock.Now()
		j.mu.Lock()
		j.noteUse(l)
		idle := j.demand.idle(asked)
		j.mu.Unlock()
		switch {
		case asked > lapses: // the process was frozen, and writers have had to wait for that
			j.end(l, true)
		case idle || !allowed():
			j.end(l, false)
		case j.grant(l) != nil || clock.Now() > lapses:
			j.end(l, true)
		}
	}
}

// noteUse counts the reads that have relied on the lease. It needs j.mu.
func (j *Journal) noteUse(l *lease) {
	if j.used.Swap(false) {
		j.demand.last, l.unreadAcks = clock.Now(), 0
	}
}

// grant asks for one window. Trust counts from the sending, and begins only once the reply is applied.
func (j *Journal) grant(l *lease) error {
	x, holders := j.leaseExchange("hold", l), 0
	at, err := x.run(link.Quiet, j.link.Timeout(), func(reply *link.Reply) { holders = int(reply.Int()) })
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lease != l || holders == 0 {
		return errLeaseEnded
	}
	l.holders = holders
	if at.current {
		j.trustEnds.Raise(x.sent.Add(j.Window))
	}
	return nil
}

func (j *Journal) leaseExchange(action string, l *lease) exchange {
	x := j.start(j.newCall(leaseScript), action, l.name)
	nonce, _, _ := strings.Cut(l.name, ".")
	x.KeyAt(&j.keys.holders).KeyAt(&j.keys.acks).Key(j.Prefix + "released:" + nonce).Arg(j.Window.Microseconds())
	return x
}

// wasLate forgives one late acknowledgement.
func (j *Journal) wasLate(l *lease) {
	j.mu.Lock()
	now := clock.Now()
	again := now.Sub(l.lastLate) < lateTwiceWithin
	l.lastLate = now
	j.mu.Unlock()
	if again {
		j.end(l, true)
	}
}

// end stops trusting, and then tells writers not to wait for the lease.
func (j *Journal) end(l *lease, late bool) {
	j.mu.Lock()
	current := j.lease == l
	if current {
		now := clock.Now()
		j.trustEnds.Store(0)
		j.lease = nil
		j.demand.leaseEnded(now.Sub(l.began), late, now)
	}
	j.mu.Unlock()
	if current {
		l.stop()
		skip := func(reply *link.Reply) { reply.Text() }
		_, _ = j.leaseExchange("release", l).run(link.Quiet, j.link.Timeout(), skip) // or else the lease lapses
	}
}

// Release ends the instance's lease, if it has one.
func (j *Journal) Release() {
	j.mu.Lock()
	l := j.lease
	j.mu.Unlock()
	if l != nil {
		j.end(l, false)
	}
}

// Standing returns the kind of trust that the instance has, and how many held a lease when it last renewed its own.
func (j *Journal) Standing() (kind stats.Trust, holders int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch now := clock.Now(); {
	case j.lease != nil && j.Trusts(now):
		return stats.TrustLease, j.lease.holders
	case !j.demand.idle(now) && (j.demand.penalized || !j.mayLease()):
		return stats.TrustShort, 0
	}
	return stats.TrustNone, 0
}
