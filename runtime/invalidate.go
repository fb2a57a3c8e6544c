package runtime

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// item is one thing that an invalidation does, in Redis and in the log.
// Items are independent of each other, and safe to repeat.
type item struct {
	op     journal.Op
	key    string         // in Redis; empty for what never reaches it
	spared string         // the field of a tag that survives
	filter *filter.Filter // for an item of a filter
}

// tag drops many entries at once.
type tag struct {
	key  string
	hash uint64
}

func (c *Cache) newTag(name string) tag {
	key := c.controlKey(name)
	return tag{key, xxhash.Sum64String(key)}
}

func (t tag) drop() item {
	return item{op: journal.Op{Action: journal.DropTag, Subject: t.hash}, key: t.key}
}

// itemsPerScript keeps a large write from blocking the server.
const itemsPerScript = 256

// The order matters. Marks come first, so that an instance that learns of the write
// cannot fetch the old entry again; bits precede the log, so that a download has each
// item from one or the other.
var (
	invalidateScript = link.NewScript(store.DropLua, journal.Lua)
	feedingScript    = link.NewScript(store.DropLua, filter.FeedLua, journal.Lua)
)

var errDown = errors.New("it has not answered lately")

// briefTimeout is for a call that follows a failed one.
func (c *Cache) briefTimeout() time.Duration { return c.options.RedisTimeout / 9 }

// announce is the invalidation before a commit. Nobody needs to be waited for.
func (c *Cache) announce(items []item) error {
	_, err := c.publish(items, c.options.RedisTimeout)
	return err
}

// invalidate is the invalidation after a commit. When it returns nil, no instance
// will serve what the items touch. On an error they are queued.
func (c *Cache) invalidate(items []item, timeout time.Duration) error {
	others, err := c.publish(items, timeout)
	if err != nil {
		c.enqueue(items)
		// Now that reads avoid Redis, refuse what they fetched from it meanwhile.
		c.applyAll(items)
		if !errors.Is(err, errDown) {
			others = clock.Now().Add(c.journal.Longest())
		}
	}
	if wait := others.Sub(clock.Now()); wait > 0 {
		c.writerWaits.Observe(wait)
		time.Sleep(wait)
	}
	return err
}

// publish applies the items everywhere, and returns when other instances' trust ends.
func (c *Cache) publish(items []item, timeout time.Duration) (others clock.Time, err error) {
	switch {
	case c.link == nil:
		c.applyAll(items)
		return 0, nil
	case c.health.down.Load():
		err = errDown
	default:
		others, err = c.send(items, timeout)
	}
	if err != nil {
		c.applyAll(items)
		return 0, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return others, nil
}

func (c *Cache) send(items []item, timeout time.Duration) (others clock.Time, err error) {
	for piece := range slices.Chunk(items, itemsPerScript) {
		ends, err := c.sendPiece(sortItems(piece), timeout)
		if err != nil {
			return 0, err
		}
		others = max(others, ends)
	}
	return others, nil
}

// change is a list of items in the form that the script takes.
type change struct {
	entries []string
	tags    []store.Drop
	feeds   []filter.Feed
	message []byte
}

func sortItems(items []item) (ch change) {
	ch.message = make([]byte, 0, journal.OpBytes*len(items))
	for _, it := range items {
		ch.message = it.op.Append(ch.message)
		switch {
		case it.filter != nil:
			i := slices.IndexFunc(ch.feeds, func(f filter.Feed) bool { return f.Filter == it.filter })
			if i < 0 {
				i, ch.feeds = len(ch.feeds), append(ch.feeds, filter.Feed{Filter: it.filter})
			}
			if feed := &ch.feeds[i]; it.op.Action == journal.FilterAdd {
				feed.Added = append(feed.Added, filter.Item(it.op.Detail))
			} else {
				feed.Deleted++
			}
		case it.key == "":
		case it.op.Action == journal.DropKey:
			ch.entries = append(ch.entries, it.key)
		default:
			ch.tags = append(ch.tags, store.Drop{Key: it.key, Spared: it.spared})
		}
	}
	return ch
}

func (c *Cache) sendPiece(ch change, timeout time.Duration) (clock.Time, error) {
	var unmarked error
	if c.link.Sharded() {
		// If one shard is dead, the log should still tell the other instances.
		if unmarked = c.store.DropEach(timeout, c.options.Settle, ch.entries); unmarked != nil {
			timeout = c.briefTimeout()
		}
		ch.entries = nil
	}
	script := invalidateScript
	if len(ch.feeds) > 0 {
		script = feedingScript
	}
	for range 2*len(ch.feeds) + 2 {
		call := store.DropTo(script.Call(), c.health.scratch, c.options.Settle, ch.entries, ch.tags)
		if script == feedingScript {
			filter.FeedTo(call, ch.feeds)
		}
		sent := c.journal.AppendTo(call, ch.message)
		if err := c.link.Run(timeout, call); err != nil {
			return 0, err
		}
		if !filter.Corrected(call.Reply, ch.feeds) {
			others, err := c.journal.Appended(call.Reply, sent)
			return others, errors.Join(unmarked, err)
		}
	}
	return 0, errors.New("a filter's version keeps changing")
}

func (c *Cache) applyAll(items []item) {
	for _, it := range items {
		follower{c}.Apply(it.op)
	}
}

// follower applies the log to the cache's own state.
type follower struct{ *Cache }

func (f follower) Apply(op journal.Op) bool {
	switch op.Action {
	case journal.DropKey:
		f.tier.Drop(op.Subject)
	case journal.DropTag:
		f.tier.DropTag(op.Subject, op.Detail)
	case journal.FilterAdd:
		f.tell(op, func(to *filter.Filter) { to.Add(filter.Item(op.Detail)) })
	case journal.FilterRemove:
		f.tell(op, (*filter.Filter).Remove)
	case journal.FilterChanged:
		f.tell(op, (*filter.Filter).Changed)
	default:
		return false
	}
	return true
}

func (f follower) tell(op journal.Op, news func(*filter.Filter)) {
	if found, ok := f.filters.Load(op.Subject); ok {
		news(found.(*filter.Filter))
	}
}

func (f follower) Forget() {
	// The first contact with the log has nothing to forget.
	if f.tier.All.Load() != 0 {
		f.resets.Add(1)
		f.options.Logger.Info("cachewright: Redis lost data or this instance fell behind its log; starting afresh")
	}
	f.tier.All.Raise(clock.Now())
}
