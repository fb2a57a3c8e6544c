package read

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/rows"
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
	// Schema holds the tables that it uses, and those whose changes can reach them.
	Schema map[string]rows.Definition
	// Spared holds, by write, the reads for which a directive takes the place of matching.
	Spared map[string][]*Method
	// Fields holds its field in the tag of each table that it reads. That digests how it reads the table,
	// since a writer that spares the field must know every read that depends on it.
	Fields map[string]uint64

	*Env // set when the wrapper is opened
}

// Attach prepares the reads to run in a cache.
func (r *Repository) Attach(env *Env) error {
	r.Env, r.Fields = env, map[string]uint64{}
	for _, m := range r.Reads {
		for _, d := range m.Depends {
			if d.Table.Scope == rows.Shared {
				r.Fields[d.Table.Name] += xxhash.Sum64(fmt.Appendf(nil, "%s %+v", m.Name, d)) << 1
			}
		}
	}
	for _, m := range r.Reads {
		if err := m.attach(); err != nil {
			return fmt.Errorf("%s: %w", m.FullName(), err)
		}
	}
	return nil
}

func (r *Repository) schemaDigest() uint64 { return xxhash.Sum64(fmt.Append(nil, r.Name, r.Schema)) }

// dependencies are the tags whose drop voids something, in Redis and in this process.
type dependencies struct {
	tags    store.Tags
	stamps  local.Deps // that of everything, and then those of the tags
	precise bool
}

// base returns the dependencies that void even what writes leave alone.
func (r *Repository) base(precise bool) dependencies {
	d := dependencies{stamps: local.Deps{&r.Tier.All}, precise: precise}
	r.depend(&d, r.Epoch, plain)
	r.depend(&d, r.tag(), field(r.Shape))
	return d
}

func (r *Repository) depend(d *dependencies, t fleet.Tag, f field) *local.Stamp {
	stamp := r.Tier.FixedTag(t.Hash, uint64(f), d.precise)
	if tag := (store.Tag{Key: t.Key, Field: f.String()}); !slices.Contains(d.tags, tag) {
		d.tags, d.stamps = append(d.tags, tag), slices.Clip(append(d.stamps, stamp))
	}
	return stamp
}

// dependOnTables adds the tags by which other repositories, and other releases, drop a read.
func (r *Repository) dependOnTables(d *dependencies, on []rows.Dependency) {
	for _, dependency := range on {
		if dependency.Table.Scope == rows.Repository {
			r.depend(d, r.writtenTag(dependency.Table.Name), plain)
		}
	}
	for _, table := range tagNames(rows.TablesRead(on)) {
		r.depend(d, r.NewTag(changes+table), r.tableField(table))
	}
}

// dependOnKeys adds the tags by which they suspend a filter.
func (r *Repository) dependOnKeys(d *dependencies, tables []string, anyUpdate bool) {
	for _, table := range tagNames(tables) {
		r.depend(d, r.NewTag(inserts+table), r.tableField(""))
		if anyUpdate && table != "" && table != rows.AllTables {
			r.depend(d, r.NewTag(inserts+table+updates), r.tableField(""))
		}
	}
}

// Tables returns the names of those that the read shares with other repositories.
func (m *Method) Tables() []string { return rows.TablesRead(m.Depends) }
