package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// Announce is the invalidation before a commit. It waits for Redis, but for no other instance.
func (f *Fleet) Announce(items []Item) error {
	f.updateMembership()
	_, err := f.publish(items, parcel{})
	return err
}

// AnnounceBriefly is Announce for a caller who has the origin to call. It returns once the items have been written
// to a socket, since they then outlast this process, and goes on in the background. Its result waits for the answer.
// Neither wait takes more than a tenth of the time that the context has left.
func (f *Fleet) AnnounceBriefly(ctx context.Context, items []Item) (awaitAnswer func()) {
	if f.Alone() {
		f.applyHere(items)
	}
	// In a known outage, the invalidation after the commit is probe enough.
	if f.Alone() || f.isCutOff() {
		return func() {}
	}
	written, answered := clock.NewBell(), make(chan struct{})
	go func() {
		defer close(answered)
		defer written.Ring()
		f.updateMembership()
		_, _ = f.publish(items, parcel{written: written}) // a failure is queued
	}()
	f.awaitBriefly(ctx, written)
	return func() { f.awaitBriefly(ctx, answered) }
}

func (f *Fleet) awaitBriefly(ctx context.Context, event <-chan struct{}) {
	select {
	case <-event:
		return
	default:
	}
	longest := f.Link.Timeout()
	if deadline, ok := ctx.Deadline(); ok {
		longest = min(longest, time.Until(deadline)/10)
	}
	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-event:
	case <-timer.C:
	}
}

// Invalidate is the invalidation after a commit. When it returns nil, no instance
// will serve what the items touch. On an error they are queued.
func (f *Fleet) Invalidate(items []Item) error {
	receipt, err := f.publish(items, parcel{final: true})
	if receipt.SleepTo == 0 && receipt.AcknowledgedBy == 0 {
		return err
	}
	if began := clock.Now(); max(receipt.SleepTo, receipt.AcknowledgedBy) > began {
		f.Journal.Await(receipt, func(instance string) { f.waits.blame(instance, clock.Now().Sub(began)) })
		f.waits.durations.Observe(clock.Now().Sub(began))
	}
	return err
}

// dropEverything makes up for invalidations that may have been lost. A failure is queued.
func (f *Fleet) dropEverything() {
	drop := func(context.Context) { _ = f.Invalidate([]Item{f.Epoch.Drop()}) }
	if !f.Go(drop) {
		drop(f.life)
	}
}

// parcel is some of one caller's items, on their way to Redis.
type parcel struct {
	items   []Item
	final   bool       // the caller will wait for other instances
	written clock.Bell // rung when a socket has taken them; may be nil

	receipt journal.Receipt
	err     error
}

// publish returns once Redis has the items, or has been silent for so long that the other instances know.
// The last of them travel in the given parcel: the trust that is outstanding then covers the earlier ones.
func (f *Fleet) publish(items []Item, last parcel) (journal.Receipt, error) {
	if f.Alone() {
		f.applyHere(items)
		return journal.Receipt{}, nil
	}
	if _, weight := fitInScript(items); weight >= scriptWeight {
		items = tagsOnly(items)
	}
	for rest := items; len(rest) > 0; {
		p := &last
		n, weight := fitInScript(rest)
		if n < len(rest) {
			p = new(parcel)
		}
		p.items = rest[:n]
		_ = f.outbox.Do(context.Background(), []*parcel{p}, weight) // the parcel has the error
		if p.err != nil {
			return f.giveUp(rest, p.err)
		}
		rest = rest[n:]
	}
	return last.receipt, nil
}

// giveUp queues the items. Its receipt waits out the holders that are in the same outage.
func (f *Fleet) giveUp(items []Item, cause error) (journal.Receipt, error) {
	since := f.enqueue(tagsOnly(items), cause)
	// Now that reads avoid Redis, refuse what they fetched from it meanwhile.
	f.applyHere(items)
	if f.Closed() {
		f.replayAfterClose()
	}
	return journal.Receipt{SleepTo: since.Add(f.Journal.Longest())}, fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// deliver sends the parcels as one message. It never fails the trip, which would fail
// the parcels that wait for the next one, with no probe of their own.
func (f *Fleet) deliver(parcels []*parcel) error {
	ch := f.changeOf(itemsOf(parcels))
	var waiting []clock.Bell
	for _, p := range parcels {
		ch.message.Final = ch.message.Final || p.final
		if p.written != nil {
			waiting = append(waiting, p.written)
		}
	}
	if len(waiting) > 0 {
		ch.written = func() {
			for _, bell := range waiting {
				bell.Ring()
			}
		}
	}
	receipt, err := f.persist(ch)
	for _, p := range parcels {
		p.receipt, p.err = receipt, err
	}
	return nil
}

func itemsOf(parcels []*parcel) (items []Item) {
	if len(parcels) == 1 {
		return parcels[0].items
	}
	tags := map[Item]bool{} // most writes of a repository drop the same ones
	for _, p := range parcels {
		for _, it := range p.items {
			if it.Op.Action != journal.DropTag {
				items = append(items, it)
			} else if !tags[it] {
				items, tags[it] = append(items, it), true
			}
		}
	}
	return items
}

// persist gives up only after a probe has failed that began after the call did, on a new connection.
func (f *Fleet) persist(ch change) (journal.Receipt, error) {
	if f.isCutOff() {
		brief := patience{silence: min(max(f.Link.Timeout(), turn), writersPatience), once: true}
		// Another call may have reached Redis meanwhile. A failure would then start a new outage.
		if receipt, err := f.sendAnew(context.Background(), ch, brief); err == nil || f.isCutOff() {
			return receipt, err
		}
	}
	return f.sendPatiently(context.Background(), ch, writersPatience)
}

// sendPatiently tries the connections that there are, and then new ones until Redis has been silent for so long.
func (f *Fleet) sendPatiently(ctx context.Context, ch change, silence time.Duration) (journal.Receipt, error) {
	if receipt, err := f.send(ch, f.Link.Timeout()); err == nil {
		return receipt, nil
	}
	return f.sendAnew(ctx, ch, patience{silence: silence})
}

func (f *Fleet) sendAnew(ctx context.Context, ch change, p patience) (journal.Receipt, error) {
	return probe(ctx, f.Link.Reconnect, p, func(_ link.Lane, timeout time.Duration) (journal.Receipt, error) {
		return f.send(ch, timeout)
	})
}
