package read

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// Repository is what the methods of one wrapper share.
type Repository struct {
	Name     string // in keys
	Declared string // the interface's name, which is all that "on" knows
	// Shape digests the annotations. A write cannot name the entries of a release with another.
	Shape   uint64
	Limiter *limit.Limiter
	Reads   []*Method

	*Env // set when the wrapper is opened
}

// field is one of several tokens in a tag. A write spares its own, and drops the others.
type field uint64

const plain field = 0

func (f field) String() string {
	if f == plain {
		return store.PlainField
	}
	return strconv.FormatUint(uint64(f), 36)
}

func dropOthers(t fleet.Tag, own field) fleet.Item {
	it := t.Drop()
	it.Op.Detail, it.Spared = uint64(own), own.String()
	return it
}

// The repository's own tag has a field for each shape, and a table's tag one for each wrapper and shape.
func (r *Repository) tag() fleet.Tag    { return r.NewTag("repo:" + r.Name) }
func (r *Repository) tableField() field { return field(xxhash.Sum64String(r.Name) ^ r.Shape | 1) }

// writtenTag is dropped by every write through the named interface, for reads that are "on" it.
func (r *Repository) writtenTag(declared string) fleet.Tag { return r.NewTag("written:" + declared) }

// AllTables stands for every table in a list of them.
const AllTables = "*"

// A table has one tag for any change, and one for new keys, on which filters depend. Each kind also has
// a tag that stands for all tables, and a nameless one that a change to any table drops.
const changes, inserts = "table:", "keys:"

// DropOthers returns what every write does to the entries that it cannot name: those of other
// releases, and of other repositories that are "on" this one or read the tables.
func (r *Repository) DropOthers(changed, inserted []string) []fleet.Item {
	items := []fleet.Item{dropOthers(r.tag(), field(r.Shape)), r.writtenTag(r.Declared).Drop()}
	drop := func(kind string, tables []string) {
		if len(tables) > 0 {
			for _, table := range append(slices.Clip(tables), "") {
				items = append(items, dropOthers(r.NewTag(kind+table), r.tableField()))
			}
		}
	}
	drop(changes, changed)
	drop(inserts, inserted)
	return items
}

// DropAll returns the items that drop every entry, and suspend every filter.
func (r *Repository) DropAll(tables []string) []fleet.Item {
	items := r.DropOthers(tables, tables)
	items[0] = r.tag().Drop()
	return items
}

// dependencies are the tags whose drop voids something, in Redis and in this process.
type dependencies struct {
	tags   store.Tags
	stamps local.Deps // that of everything, and then those of the tags
}

// base returns the dependencies that void even what writes leave alone.
func (r *Repository) base() dependencies {
	d := dependencies{stamps: local.Deps{&r.Tier.All}}
	r.depend(&d, r.Epoch, plain)
	r.depend(&d, r.tag(), field(r.Shape))
	return d
}

func (r *Repository) depend(d *dependencies, t fleet.Tag, f field) {
	d.tags = append(d.tags, store.Tag{Key: t.Key, Field: f.String()})
	d.stamps = slices.Clip(append(d.stamps, r.Tier.FixedTag(t.Hash, uint64(f))))
}

func (r *Repository) dependOnTables(d *dependencies, kind string, tables []string) {
	if slices.Contains(tables, AllTables) {
		tables = []string{""}
	} else if len(tables) > 0 {
		tables = append(slices.Clip(tables), AllTables)
	}
	for _, table := range tables {
		r.depend(d, r.NewTag(kind+table), r.tableField())
	}
}
