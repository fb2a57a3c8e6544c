package fleet

import (
	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Item is one thing that an invalidation does, in Redis and in the log.
// Items are independent of each other, and safe to repeat.
type Item struct {
	Op     journal.Op
	Key    string         // in Redis; empty for what never reaches it
	Spared string         // the field of a tag that survives
	Filter *filter.Filter // for an item of a filter
	Extent Extent
}

// Extent is how much of a read an item drops, for the counters.
type Extent uint8

// The extents.
const (
	Other Extent = iota
	OneKey
	Prefix
	Whole
)

// Tag drops many entries at once.
type Tag struct {
	Key  string
	Hash uint64
}

// NewTag returns the namespace's tag of that name.
func (f *Fleet) NewTag(name string) Tag { return TagAt(f.ControlKey(name)) }

// TagAt returns the tag that is kept in the key.
func TagAt(key string) Tag { return Tag{key, xxhash.Sum64String(key)} }

// Drop returns the item that drops the tag.
func (t Tag) Drop() Item {
	return Item{Op: journal.Op{Action: journal.DropTag, Subject: t.Hash}, Key: t.Key}
}

// Feed has the log's news of a filter reach it.
func (f *Fleet) Feed(hash uint64, to *filter.Filter) { f.filters.Store(hash, to) }

// memory applies the log to the local tier and the filters.
type memory struct{ *Fleet }

func (m memory) Apply(op journal.Op) bool {
	switch op.Action {
	case journal.DropKey:
		m.Tier.Drop(op.Subject)
	case journal.DropTag:
		m.Tier.DropTag(op.Subject, op.Detail)
	case journal.FilterAdd:
		m.tell(op, func(to *filter.Filter) { to.Add(filter.Item(op.Detail)) })
	case journal.FilterRemove:
		m.tell(op, (*filter.Filter).Remove)
	case journal.FilterChanged:
		m.tell(op, (*filter.Filter).Changed)
	default:
		return false
	}
	return true
}

func (m memory) tell(op journal.Op, news func(*filter.Filter)) {
	if found, ok := m.filters.Load(op.Subject); ok {
		news(found.(*filter.Filter))
	}
}

func (m memory) Forget() {
	// The first contact with the log has nothing to forget.
	if m.Tier.All.Load() != 0 && !m.Closed() {
		m.resets.Add(1)
		m.Logger.Info("cachewright: Redis lost data or this instance fell behind its log; starting afresh")
	}
	m.Tier.All.Raise(clock.Now())
}

func (m memory) Sweep(s local.Sweep) {
	if m.Tier.StartSweep(s) && s.Until > clock.Now() {
		m.Logger.Warn("cachewright: an instance has fallen silent without Close; entries are reloaded within MaxLag")
	}
}

func (f *Fleet) applyHere(items []Item) {
	for _, it := range items {
		memory{f}.Apply(it.Op)
	}
}
