package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// itemsPerScript keeps a large write from blocking the server.
const itemsPerScript = 256

// The order matters. Marks come first, so that an instance that learns of the write
// cannot fetch the old entry again; bits precede the log, so that a download has each
// item from one or the other.
var (
	invalidateScript = link.NewScript(store.DropLua, journal.Lua)
	feedingScript    = link.NewScript(store.DropLua, filter.FeedLua, journal.Lua)
)

// Announce is the invalidation before a commit. Nobody needs to be waited for.
func (f *Fleet) Announce(items []Item) error {
	_, err := f.publish(items, false)
	return err
}

// Invalidate is the invalidation after a commit. When it returns nil, no instance
// will serve what the items touch. On an error they are queued.
func (f *Fleet) Invalidate(items []Item) error {
	receipt, err := f.publish(items, true)
	if receipt.SleepTo == 0 && receipt.AcknowledgedBy == 0 {
		return err
	}
	if began := clock.Now(); max(receipt.SleepTo, receipt.AcknowledgedBy) > began {
		f.Journal.Await(receipt, func(instance string) { f.waits.blame(instance, clock.Now().Sub(began)) })
		f.waits.durations.Observe(clock.Now().Sub(began))
	}
	return err
}

// dropEverything makes up for invalidations that may have been lost. It does not wait, and a failure is queued.
func (f *Fleet) dropEverything() {
	f.Go(func(context.Context) { _ = f.Invalidate([]Item{f.Epoch.Drop()}) })
}

// parcel is some of one caller's items, on their way to Redis.
type parcel struct {
	items   []Item
	waits   bool // the caller will wait for other instances
	receipt journal.Receipt
}

// publish returns once Redis has the items, or has been silent for so long that the other instances know.
func (f *Fleet) publish(items []Item, waits bool) (receipt journal.Receipt, err error) {
	if f.Alone() {
		f.applyHere(items)
		return receipt, nil
	}
	for rest := items; len(rest) > 0; {
		n := min(len(rest), itemsPerScript)
		// The trust that is outstanding at the last append covers the earlier ones.
		p := &parcel{items: rest[:n], waits: waits && n == len(rest)}
		if f.stillCutOff() {
			err = errCutOff
		} else {
			err = f.outbox.Do(context.Background(), []*parcel{p}, n)
		}
		if err != nil {
			since, queued := f.enqueue(rest, err)
			if !queued {
				continue
			}
			// Now that reads avoid Redis, refuse what they fetched from it meanwhile.
			f.applyHere(rest)
			return journal.Receipt{SleepTo: since.Add(f.Journal.Longest())}, fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		receipt, rest = p.receipt, rest[n:]
	}
	return receipt, nil
}

// deliver sends the parcels as one message.
func (f *Fleet) deliver(parcels []*parcel) error {
	items, waits := parcels[0].items, parcels[0].waits
	if len(parcels) > 1 {
		items = nil
		tags := map[Item]bool{} // most writes of a repository drop the same ones
		for _, p := range parcels {
			waits = waits || p.waits
			for _, it := range p.items {
				if it.Op.Action != journal.DropTag {
					items = append(items, it)
				} else if !tags[it] {
					items, tags[it] = append(items, it), true
				}
			}
		}
	}
	change := sortItems(items)
	receipt, err := persist(f.Link.Timeout(), func(timeout time.Duration) (journal.Receipt, error) { return f.send(change, waits, timeout) },
		func(silence time.Duration, _ error) bool {
			// A firewall may have dropped all the idle connections, which would take too long to try one by one.
			if silence >= attemptEvery && f.nextRedial.Reserve(clock.Now(), 2*writersPatience) {
				f.Link.Redial()
			}
			return silence >= writersPatience || f.current() == cutOff
		})
	for _, p := range parcels {
		p.receipt = receipt
	}
	return err
}

// change is a list of items in the form that the script takes.
type change struct {
	entries []string
	tags    []store.Drop
	feeds   []filter.Feed
	message string
}

func sortItems(items []Item) (ch change) {
	message := make([]byte, 0, journal.OpBytes*len(items))
	for _, it := range items {
		message = it.Op.Append(message)
		switch {
		case it.Filter != nil:
			i := slices.IndexFunc(ch.feeds, func(f filter.Feed) bool { return f.Filter == it.Filter })
			if i < 0 {
				i, ch.feeds = len(ch.feeds), append(ch.feeds, filter.Feed{Filter: it.Filter})
			}
			if feed := &ch.feeds[i]; it.Op.Action == journal.FilterAdd {
				feed.Added = append(feed.Added, filter.Item(it.Op.Detail))
			} else {
				feed.Deleted++
			}
		case it.Key == "":
		case it.Op.Action == journal.DropKey:
			ch.entries = append(ch.entries, it.Key)
		default:
			ch.tags = append(ch.tags, store.Drop{Key: it.Key, Spared: it.Spared})
		}
	}
	ch.message = string(message)
	return ch
}

// send makes one attempt.
func (f *Fleet) send(ch change, waits bool, timeout time.Duration) (journal.Receipt, error) {
	var unmarked error
	if f.Link.Sharded() {
		// If one shard is dead, the log should still tell the other instances.
		unmarked, ch.entries = f.Store.DropEach(timeout, f.Settle, ch.entries), nil
	}
	script := invalidateScript
	if len(ch.feeds) > 0 {
		script = feedingScript
	}
	for range 2*len(ch.feeds) + 2 {
		call := store.DropTo(script.CallFor(6+len(ch.entries)+len(ch.tags), 10+len(ch.tags)), f.scratch, f.Settle, ch.entries, ch.tags)
		if script == feedingScript {
			filter.FeedTo(call, ch.feeds)
		}
		appending := f.Journal.AppendTo(call, ch.message, waits)
		if err := f.Link.Run(link.Reserved, timeout, call); err != nil {
			return journal.Receipt{}, err
		}
		if !filter.Corrected(call.Reply, ch.feeds) {
			receipt, err := appending.Done(call.Reply)
			return receipt, errors.Join(unmarked, err)
		}
	}
	return journal.Receipt{}, errors.New("a filter's version keeps changing")
}
