package fleet

import (
	"errors"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// The order matters. Marks come first, so that an instance that learns of the write
// cannot fetch the old entry again; bits precede the log, so that a download has each
// item from one or the other.
var (
	invalidateScript = link.NewScript(store.DropLua, journal.AppendLua)
	feedingScript    = link.NewScript(store.DropLua, filter.FeedLua, journal.AppendLua)
)

const (
	// scriptWeight keeps a large write from blocking the server for more than a millisecond or two.
	scriptWeight = 1024
	// An item weighs one, but a new key of a filter sets several bits.
	filterAddWeight = 7
	// A fact weighs one more for so many bytes.
	factBytesPerWeight = 128
)

// fitInScript returns how many of the first items one script takes, and their weight.
func fitInScript(items []Item) (n, weight int) {
	for ; n < len(items) && weight < scriptWeight; n++ {
		if items[n].Op.Action == journal.FilterAdd {
			weight += filterAddWeight
		} else if fact := items[n].Fact; fact != "" {
			weight += 1 + (len(fact)+len(items[n].Write))/factBytesPerWeight
		} else {
			weight++
		}
	}
	return n, weight
}

// tagsOnly returns items that need no facts, and so can travel apart. Facts go only in one message with all that they
// cover: an instance that applied one before Redis had the marks could fetch the old entry again, and keep it.
func tagsOnly(items []Item) []Item {
	items = slices.DeleteFunc(slices.Clone(items), func(it Item) bool { return it.Fact != "" })
	for i := range items {
		items[i].Covered = false
	}
	return items
}

// change is a list of items in the form that the script takes.
type change struct {
	entries []string
	tags    []store.Drop
	feeds   []filter.Feed
	message journal.Message
	written func() // may be nil
}

func (f *Fleet) changeOf(items []Item) (ch change) {
	ch.entries = make([]string, 0, len(items))
	for _, it := range items {
		switch {
		case it.Filter != nil:
			ch.feed(it)
		case it.Key == "":
		case it.Op.Action == journal.DropKey:
			ch.entries = append(ch.entries, it.Key)
		default:
			ch.tags = append(ch.tags, store.Drop{Key: it.Key, Spared: it.Spared})
		}
	}
	// The digest is read first, so that it does not stand for a wrapper that opens during the search.
	ch.message = journal.NewMessage(messageOf(items))
	ch.message.HarmlessTo = f.Tier.Interests()
	if slices.ContainsFunc(items, f.matters) {
		ch.message.HarmlessTo = 0
	}
	return ch
}

// matters reports whether an item may touch something that this instance caches.
func (f *Fleet) matters(it Item) bool {
	if it.Fact != "" {
		return f.Matcher.Matters(it.Write)
	}
	return it.Extent != Other || it.Op.Action != journal.DropTag || f.Tier.Interested(it.tagDrop())
}

func (ch *change) feed(it Item) {
	i := slices.IndexFunc(ch.feeds, func(f filter.Feed) bool { return f.Filter == it.Filter })
	if i < 0 {
		i, ch.feeds = len(ch.feeds), append(ch.feeds, filter.Feed{Filter: it.Filter})
	}
	if feed := &ch.feeds[i]; it.Op.Action == journal.FilterAdd {
		feed.Added = append(feed.Added, filter.Item(it.Op.Detail))
	} else {
		feed.Deleted++
	}
}

// send makes one attempt. If it succeeds, the instance is no longer cut off.
func (f *Fleet) send(ch change, timeout time.Duration) (journal.Receipt, error) {
	var unmarked error
	if f.Link.Sharded() {
		// If one shard is dead, the log should still tell the other instances.
		unmarked, ch.entries = f.Store.DropEach(timeout, f.Settle, ch.entries), nil
	}
	receipt, err := f.runScript(ch, timeout)
	err = errors.Join(unmarked, err)
	if err == nil && f.isCutOff() {
		f.cutOffAt.Store(0)
		f.Wake()
	}
	return receipt, err
}

// runScript tries again for each filter whose versions are not those that this instance had in mind.
func (f *Fleet) runScript(ch change, timeout time.Duration) (journal.Receipt, error) {
	script := invalidateScript
	if len(ch.feeds) > 0 {
		script = feedingScript
	}
	for range 2*len(ch.feeds) + 2 {
		call := script.CallFor(6+len(ch.entries)+len(ch.tags), 12+len(ch.tags)).OnWritten(ch.written)
		store.DropTo(call, f.scratch, f.Settle, ch.entries, ch.tags)
		if script == feedingScript {
			filter.FeedTo(call, ch.feeds)
		}
		appending := f.Journal.AppendTo(call, ch.message)
		if err := f.Link.Run(link.Reserved, timeout, call); err != nil {
			return journal.Receipt{}, err
		}
		if !filter.Corrected(call.Reply, ch.feeds) {
			return appending.Done()
		}
	}
	return journal.Receipt{}, errors.New("a filter's version keeps changing")
}
