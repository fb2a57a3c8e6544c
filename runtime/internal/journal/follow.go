package journal

import (
	"context"
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

const (
	// The holders together read the log about once in each pacePerHolder, however
	// frequent writes are. Each saves up for a few rounds, so a lone write is not delayed.
	pacePerHolder = 200 * time.Microsecond
	savedRounds   = 8
	// After so many acknowledgements with no read between, a lease costs more than it saves.
	maxUnreadAcks = 16
	errorPause    = 250 * time.Millisecond
)

var errNoBlocking = errors.New("a blocking read returned at once")

// follower is the goroutine that applies messages as they are appended.
type follower struct {
	*Journal
	// It has read the log of this epoch up to here, and owes an acknowledgement for it or not.
	readEpoch string
	read      int64
	owes      bool

	loaded bool // the server knows the script
	due    clock.Time
}

// Follow applies and acknowledges messages while the instance holds a lease, or hopes for one. It ends with the context.
func (j *Journal) Follow(ctx context.Context) {
	f := &follower{Journal: j}
	for j.follower.Sleep(ctx, forever) {
		for f.readEpoch = ""; ctx.Err() == nil && f.needed(); {
			if err := f.round(ctx); err != nil && ctx.Err() == nil {
				f.loaded = false
				f.takeShortTrust()
				_ = clock.Sleep(ctx, errorPause)
			}
		}
	}
}

func (f *follower) needed() bool {
	f.mu.Lock()
	now, used := clock.Now(), f.inUse()
	needed, unread := now < f.listedTo || now < f.shortUntil && used, f.unreadAcks > maxUnreadAcks
	if unread {
		f.lastUsed, f.unreadAcks = 0, 0
	}
	f.mu.Unlock()
	if unread {
		f.Release()
	}
	return needed && !unread
}

// pace returns the time between a holder's rounds while writes are frequent. It needs j.mu.
func (j *Journal) pace() time.Duration {
	return min(time.Duration(max(j.holders-2, 0))*pacePerHolder, j.window/8)
}

// round acknowledges what has been applied, and then waits for more and applies it.
func (f *follower) round(ctx context.Context) error {
	f.mu.Lock()
	now, pace, epoch, seen := clock.Now(), f.pace(), f.epoch, f.seen
	var ack *link.Call
	// Messages that came in another exchange's reply may have a writer waiting too.
	if (f.owes || epoch != f.readEpoch || seen != f.read) && now < f.listedTo {
		ack = f.acknowledgement(f.name, epoch, seen)
		f.unreadAcks++
	}
	f.mu.Unlock()
	f.readEpoch, f.read, f.owes = epoch, seen, false

	f.due = max(f.due, now.Add(-savedRounds*pace)).Add(pace)
	if ack != nil && (f.due > now || !f.loaded) {
		if err := f.link.Run(link.Quiet, f.link.Timeout(), ack); err != nil {
			return err
		}
		ack, f.loaded = nil, true
	}
	if pause := f.due.Sub(now); pause > 0 && clock.Sleep(ctx, f.due.Sub(clock.Now())) != nil {
		return nil
	}
	// The wait is short because a new epoch numbers its messages anew, and would not end it.
	began := clock.Now()
	entries, err := f.link.Tail(ack, f.keys.Log, seen, f.window)
	switch {
	case err != nil:
		return err
	case len(entries) == 0 && clock.Now().Sub(began) < f.window/2:
		return errNoBlocking
	case !f.applyAll(entries):
		return f.CatchUp(ctx, clock.Now())
	}
	return nil
}

func (j *Journal) acknowledgement(name, epoch string, seen int64) *link.Call {
	j.syncs.Add(1)
	return ackScript.CallFor(3, 3).KeyAt(&j.keys.Scratch).KeyAt(&j.keys.Holders).KeyAt(&j.keys.Acks).Arg(name, epoch, seen)
}

// applyAll fails at a gap, and at an entry that does not name the journal's epoch, as the first release's do not.
func (f *follower) applyAll(entries []link.Entry) (whole bool) {
	var late bool
	f.mu.Lock()
	// An acknowledgement that left now would arrive at about this time on Redis's clock.
	arrival := (int64(clock.Now()) + f.mostAhead.Load()) / 1e3
	whole = f.epoch == f.readEpoch
	for _, entry := range entries {
		if whole = whole && entry.Number == f.read+1 && entry.Field("e") == f.epoch; !whole {
			break
		}
		f.take(entry.Number, entry.Field("m"))
		f.read++
		if due := entry.Field("due"); due != "" {
			f.owes, late = true, late || arrival > link.Int(due)
		}
	}
	f.mu.Unlock()

	if late {
		f.wasLate()
	}
	return whole
}
