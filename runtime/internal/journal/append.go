package journal

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// Message is what one invalidation tells the other instances.
type Message struct {
	Ops, Notes string
	// Final is set after a commit, when the writer will wait for the holders. Before one it only warns them.
	Final bool
	// HarmlessTo is a digest of interests that the ops do not touch, or zero.
	HarmlessTo uint64
}

// Append is one message on its way to the log.
type Append struct {
	exchange
	message Message
}

// Receipt says how long others may still serve what a message invalidates.
type Receipt struct {
	// Nobody will acknowledge the trust that runs until SleepTo. The rest ends by AcknowledgedBy.
	SleepTo, AcknowledgedBy clock.Time

	epoch  string
	number int64
}

// acknowledged is the latest news of how far all holders have come.
type acknowledged struct {
	epoch  string
	number int64
	by     string // the holder that came last
}

// AppendTo adds the arguments of AppendLua to a call.
func (j *Journal) AppendTo(call *link.Call, m Message) Append {
	action, span := "warn", time.Duration(0)
	if m.Final {
		action = "append"
	}
	if j.listsHolders.Load() {
		span = j.Longest()/punctualShare + 2*j.roundTrip()
	}
	j.appended.Raise(clock.Now())
	x := j.start(call, action, "")
	x.KeyAt(&j.keys.holders).KeyAt(&j.keys.acks).Arg(m.Ops, m.Notes, span.Microseconds(), m.HarmlessTo)
	return Append{x, m}
}

// Done takes the call's reply, and applies the message to this instance's state.
func (a Append) Done() (receipt Receipt, err error) {
	j := a.journal
	sleep, wait, published := takeSpan(&a.Reply), takeSpan(&a.Reply), a.Reply.Int()
	at, err := a.finish()
	if err != nil {
		return receipt, err
	}
	j.appended.Raise(at.received)
	j.mu.Lock()
	defer j.mu.Unlock()
	// A warning may not be in the log yet, and a backlog is other writers' concern.
	if !a.message.Final || !at.current {
		apply(j.State, a.message.Ops, a.message.Notes)
	}
	if sleep > 0 {
		receipt.SleepTo = at.received.Add(sleep)
	}
	if wait > 0 {
		receipt.AcknowledgedBy, receipt.epoch, receipt.number = at.received.Add(wait), at.epoch, at.last
		j.learn(acknowledged{epoch: at.epoch, number: published})
	}
	return receipt, nil
}

// learn needs j.mu.
func (j *Journal) learn(news acknowledged) {
	if news.epoch != j.acknowledged.epoch || news.number > j.acknowledged.number {
		j.acknowledged = news
	}
}

// Await returns when no other instance can serve what the message invalidates. It calls
// blame, perhaps later, with the instance whose acknowledgement came last or never.
func (j *Journal) Await(receipt Receipt, blame func(instance string)) {
	instance := func(name string) {
		if _, host, ok := strings.Cut(name, "@"); ok {
			blame(host)
		}
	}
	if receipt.AcknowledgedBy > receipt.SleepTo {
		if by, ok := j.awaitHolders(receipt); ok {
			instance(by)
		} else {
			time.Sleep(receipt.AcknowledgedBy.Sub(clock.Now()))
			go func() { instance(j.straggler(receipt.epoch)) }()
		}
	}
	time.Sleep(receipt.SleepTo.Sub(clock.Now()))
}

// awaitHolders gives up at the receipt's deadline, or on any trouble. Concurrent writers share one blocking read.
func (j *Journal) awaitHolders(receipt Receipt) (by string, ok bool) {
	ctx, cancel := context.WithDeadline(context.Background(), receipt.AcknowledgedBy.Std())
	defer cancel()
	for {
		j.mu.Lock()
		known := j.acknowledged
		j.mu.Unlock()
		if known.epoch != receipt.epoch || known.number >= receipt.number {
			return known.by, known.epoch == receipt.epoch
		}
		if j.share(ctx, receipt.epoch, func() error { return j.readAcks(known) }) != nil {
			return "", false
		}
	}
}

func (j *Journal) readAcks(known acknowledged) error {
	began := clock.Now()
	entries, err := j.link.Tail(nil, j.keys.acks, known.number, j.Longest())
	if err == nil && len(entries) == 0 && clock.Now().Sub(began) < j.Longest()/2 {
		return errNoBlocking
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, entry := range entries {
		if entry.Field("e") != known.epoch || entry.Number <= known.number {
			return errors.New("the acknowledgements are of another epoch")
		}
		j.learn(acknowledged{known.epoch, entry.Number, entry.Field("by")})
	}
	return err
}

// straggler returns the name of the holder that is furthest behind, if Redis will say.
func (j *Journal) straggler(epoch string) string {
	call := j.acknowledgement("", epoch, 0)
	if j.link.Run(link.Quiet, j.link.Timeout(), call) != nil || len(call.Reply) == 0 {
		return ""
	}
	return call.Reply[0]
}
