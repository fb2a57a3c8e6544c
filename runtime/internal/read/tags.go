package read

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// field is one of several tokens in a tag. A write spares those whose entries it has named, and drops the others.
type field uint64

const plain field = 0

func (f field) String() string {
	if f == plain {
		return store.PlainField
	}
	return strconv.FormatUint(uint64(f), 36)
}

func sparing(t fleet.Tag, own field) fleet.Item {
	it := t.Drop()
	it.Op.Detail, it.Spared = uint64(own), own.String()
	return it
}

// The repository's own tag has a field for each shape, and a table's tag one for each wrapper and shape.
func (r *Repository) tag() fleet.Tag { return r.NewTag("repo:" + r.Name) }

func (r *Repository) tableField(table string) field {
	return field((xxhash.Sum64String(r.Name) ^ r.Shape | 1) + r.Fields[table])
}

// writtenTag is dropped by every write through the named interface, for reads that are "on" it.
func (r *Repository) writtenTag(declared string) fleet.Tag { return r.NewTag("written:" + declared) }

// A table has one tag for any change, and one for new keys, on which filters depend. Each kind also has
// a tag that stands for all tables, and a nameless one that a change to any table drops.
const changes, inserts = "table:", "keys:"

// updates ends the name of a tag for new keys that every update drops.
const updates = ".updates"

// tagNames returns those of the tags that a reader of some tables depends on.
func tagNames(tables []string) []string {
	switch {
	case len(tables) == 0:
		return nil
	case slices.Contains(tables, rows.AllTables):
		return []string{""}
	}
	return append(slices.Clip(tables), rows.AllTables)
}

// dropOthers returns what a write does to the entries that it cannot name: those of other releases, and of other
// repositories that are "on" this one or read the tables. It does name those of the repositories beside it.
func (r *Repository) dropOthers(all []rows.Change, beside []*Repository) []fleet.Item {
	var inserted []string
	for _, c := range all {
		if c.Op == rows.Update && !c.Rekeys {
			c.Table.Name += updates
		}
		if c.Op != rows.Delete {
			inserted = c.Table.AppendName(inserted)
		}
	}
	if !rows.Complete(all) {
		return r.dropTags(rows.TablesChanged(all), inserted, nil)
	}
	items := r.dropTags(rows.TablesChanged(all), inserted, beside)
	for i := range items {
		items[i].Covered = items[i].Spared != ""
	}
	return items
}

// DropTables returns what goes with any invalidation of rows in these tables, whatever has become of them.
func (r *Repository) DropTables(tables []string) []fleet.Item {
	return r.dropTags(tables, tables, nil)
}

// DropAll returns the items that drop every entry, and suspend every filter.
func (r *Repository) DropAll(tables []string) []fleet.Item {
	items := r.DropTables(tables)
	items[0] = r.tag().Drop()
	return items
}

func (r *Repository) dropTags(changed, inserted []string, beside []*Repository) []fleet.Item {
	items := []fleet.Item{sparing(r.tag(), field(r.Shape)), r.writtenTag(r.Declared).Drop()}
	withNameless := func(tables []string) []string {
		if len(tables) == 0 {
			return nil
		}
		return append(slices.Clip(tables), "")
	}
	for _, table := range withNameless(changed) {
		it := sparing(r.NewTag(changes+table), r.tableField(table))
		for _, other := range beside {
			if _, reads := other.Fields[table]; reads && other != r {
				it.Spared += store.Between + other.tableField(table).String()
			}
		}
		items = append(items, it)
	}
	for _, table := range withNameless(inserted) {
		items = append(items, sparing(r.NewTag(inserts+table), r.tableField("")))
	}
	return items
}
