package fleet

import (
	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Item is one thing that an invalidation does, in Redis and in the log.
// Items are safe to repeat.
type Item struct {
	Op     journal.Op
	Key    string         // in Redis; empty for what never reaches it
	Spared string         // the fields of a tag that survive
	Filter *filter.Filter // for an item of a filter
	Extent Extent

	// Write is the encoded description of the write that it comes from, or empty.
	Write string
	// Fact is encoded too. An item that has one has no Op.
	Fact string
	// Covered says that a fact of the same write says more exactly what this item drops.
	Covered bool
}

func (it Item) tagDrop() local.TagDrop {
	return local.TagDrop{Hash: it.Op.Subject, Spared: it.Op.Detail, Covered: it.Covered}
}

// Extent is how much of a read an item drops, for the counters.
type Extent uint8

// The extents.
const (
	Other Extent = iota
	OneKey
	Prefix
	Rows // the entries that have certain values, for which Redis drops more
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
