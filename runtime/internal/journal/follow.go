package journal

import (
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
)

var errNoBlocking = errors.New("a blocking read returned at once")

// follower applies and acknowledges messages for one lease.
type follower struct {
	*Journal
	held *lease
	// It has read the log of this epoch up to here, and owes an acknowledgement for it or not.
	readEpoch string
	read      int64
	owes      bool

	loaded bool // the server knows the script
	due    clock.Time
}

// follow starts after the lease's first grant, since an acknowledgement makes no record. It ends with the lease.
func (j *Journal) follow(l *lease) {
	f := &follower{Journal: j, held: l}
	for l.life.Err() == nil {
		if err := f.round(); err != nil && l.life.Err() == nil {
			j.end(l, true)
		}
	}
}

// pace returns the time between a holder's rounds while writes are frequent. It needs j.mu.
func (f *follower) pace() time.Duration {
	return min(time.Duration(max(f.held.holders-2, 0))*pacePerHolder, f.Window/8)
}

// round acknowledges what has been applied, and then waits for more and applies it.
func (f *follower) round() error {
	f.mu.Lock()
	now, pace, epoch, seen := clock.Now(), f.pace(), f.epoch, f.seen
	var ack *link.Call
	// Messages that came in another exchange's reply may have a writer waiting too.
	if f.owes || epoch != f.readEpoch || seen != f.read {
		ack = f.acknowledgement(f.held.name, epoch, seen)
		f.noteUse(f.held)
		f.held.unreadAcks++
	}
	unread := f.held.unreadAcks > maxUnreadAcks
	f.mu.Unlock()
	if unread {
		f.end(f.held, false)
		return nil
	}
	f.readEpoch, f.read, f.owes = epoch, seen, false

	f.due = max(f.due, now.Add(-savedRounds*pace)).Add(pace)
	if ack != nil && (f.due > now || !f.loaded) {
		if err := f.link.Run(link.Quiet, f.link.Timeout(), ack); err != nil {
			return err
		}
		ack, f.loaded = nil, true
	}
	if f.due > now && clock.Sleep(f.held.life, f.due.Sub(clock.Now())) != nil {
		return nil
	}
	return f.awaitMessages(ack)
}

// awaitMessages sends the acknowledgement, if there is one, in the same round trip.
func (f *follower) awaitMessages(ack *link.Call) error {
	// The wait is short because a new epoch numbers its messages anew, and would not end it.
	began := clock.Now()
	entries, err := f.link.Tail(ack, f.keys.log, f.read, f.Window)
	switch {
	case err != nil:
		return err
	case len(entries) == 0 && clock.Now().Sub(began) < f.Window/2:
		return errNoBlocking
	case !f.applyAll(entries):
		return f.CatchUp(f.held.life, clock.Now())
	}
	return nil
}

func (j *Journal) acknowledgement(name, epoch string, seen int64) *link.Call {
	j.syncs.Add(1)
	call := ackScript.CallFor(3, 3).KeyAt(&j.keys.scratch).KeyAt(&j.keys.holders).KeyAt(&j.keys.acks)
	return call.Arg(name, epoch, seen)
}

// applyAll fails at a gap, and at an entry that does not name the journal's epoch, as format 1's do not.
func (f *follower) applyAll(entries []link.Entry) (whole bool) {
	var late bool
	f.mu.Lock()
	// An acknowledgement that left now would arrive at about this time on Redis's clock.
	arrival := (int64(clock.Now()) + f.mostAhead.Load()) / 1e3
	whole = f.epoch == f.readEpoch
	for _, entry := range entries {
		whole = whole && entry.Number == f.read+1 && entry.Field("e") == f.epoch
		if !whole {
			break
		}
		f.take(entry.Number, entry.Field("m"), entry.Field("f"))
		f.read++
		if due := entry.Field("due"); due != "" {
			f.owes, late = true, late || arrival > link.Int(due)
		}
	}
	f.mu.Unlock()

	if late {
		f.wasLate(f.held)
	}
	return whole
}
