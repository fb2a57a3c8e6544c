package derive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A pair is a write and a read that it may change.
type pair struct {
	Write, Read *Method
	summary.Drop
	// Unknown says why the write may change more of the read than the overlaps show.
	Unknown string
}

// relate returns what write can change of read, and nil if that is nothing.
func relate(write, read *Method) *pair {
	unknown, changesState, usesState := "", write.Code.First(origin.Changes), read.Code.First(origin.State)
	switch {
	case write.WritesAny != "":
		unknown = write.Name + " " + write.WritesAny
	case read.ReadsAny != "":
		unknown = read.Name + " " + read.ReadsAny
	case changesState != nil && usesState != nil:
		unknown = fmt.Sprintf("%s %s, and %s %s", write.Name, changesState.What, read.Name, usesState.What)
	case !slices.ContainsFunc(write.Accesses, func(w *summary.Access) bool {
		return slices.ContainsFunc(read.Accesses, w.Changes)
	}):
		return nil
	}
	changes := write.Summary
	if read.Read.Via != nil {
		changes = changes.Arrivals(read.Summary) // a pointer checks its own row, so only its absences can go stale
	}
	p := &pair{write, read, summary.Decide(changes, read.Summary, read.key()), unknown}
	if p.Whole = p.Whole || unknown != ""; p.Nothing() {
		return nil
	}
	return p
}

// canAdd reports whether the write can make a key of the read exist.
func (p *pair) canAdd() bool {
	return p.Unknown != "" || slices.ContainsFunc(p.Overlaps, func(o summary.Overlap) bool {
		return o.Write.CanAdd(p.Read.Summary)
	})
}

// path tells how the change of an overlap reaches the read, after the write's name.
func (p *pair) path(o summary.Overlap) string {
	path := o.Write.Path + ", which " + p.Read.Name + " reads"
	if o.Read.Path != "" {
		path += " through " + o.Read.Path
	}
	return path
}

// targets returns the keys that the write can name, or nil if it must drop the read whole.
func (p *pair) targets() (targets []*model.Target) {
	if p.Whole {
		return nil
	}
	for _, key := range p.Keys {
		target := p.target(key)
		if target == nil {
			return nil
		}
		targets = append(targets, target)
	}
	return targets
}

func (p *pair) target(key []summary.Value) *model.Target {
	read := p.Read.Read
	target := &model.Target{
		Read: read, Prefix: len(key) < len(read.Key), Late: slices.ContainsFunc(key, summary.Value.Returned),
	}
	var sources []string
	for i, v := range key {
		part := p.Write.convert(p.Write.cut(p.Write.values[v.Name], v.Limit), read.Key[i].Shape.Type)
		if part == nil {
			return nil
		}
		target.Parts, sources = append(target.Parts, part), append(sources, part.Source)
	}
	if target.Prefix {
		sources = append(sources, "_")
	}
	target.Source = read.Name + "(" + strings.Join(sources, ", ") + ")"
	return target
}

// reason says why the write drops what it does.
func (p *pair) reason() string {
	if p.Unknown != "" {
		return p.Unknown
	}
	// The widest overlap decides.
	o := slices.MinFunc(p.Overlaps, func(a, b summary.Overlap) int { return cmp.Compare(len(a.Key()), len(b.Key())) })
	reason, n := o.Write.Path, len(o.Key())
	if o.Read.Path != "" {
		reason += ", under " + o.Read.Path
	}
	key := p.Read.key()
	if n > 0 {
		var columns []string
		for _, part := range key[:n] {
			columns = append(columns, strings.Join(o.Read.FixedBy(part), " and "))
		}
		return reason + ", and both fix " + strings.Join(columns, ", ")
	}
	var columns []string
	if len(key) > 0 {
		columns = o.Read.FixedBy(key[0])
	}
	switch {
	case columns == nil:
		return reason + ", where the read's key fixes no column"
	case o.Write.Op == summary.Update && o.Write.Columns.Has(columns[0]):
		return reason + ", and may set " + columns[0]
	}
	return reason + ", and does not fix " + columns[0]
}

const (
	allTables = "*"
	// anyUpdate ends the name of a tag that every update of a table counts as adding keys to. A filter
	// depends on it if its read tests more than a key, since undeleting a row then makes a key exist.
	anyUpdate = ".updates"
)

// readTables returns the tags that a read depends on.
func (m *Method) readTables() (tables []string) {
	if m.ReadsAny != "" {
		return []string{allTables}
	}
	for _, access := range m.Accesses {
		tables = append(tables, access.Table.Name)
		if m.Read.Filter != nil && (m.Lookup == nil || !access.Keys.Holds(m.Lookup.Tested)) {
			tables = append(tables, access.Table.Name+anyUpdate)
		}
	}
	return sorted(tables)
}

// writtenTables returns the tags of the tables that a write changes, and of those that it may add keys to.
func (m *Method) writtenTables() (changed, inserted []string) {
	if m.WritesAny != "" {
		return []string{allTables}, []string{allTables}
	}
	for _, access := range m.Accesses {
		name := access.Table.Name
		if access.Op != summary.Read {
			changed = append(changed, name)
		}
		if access.Op == summary.Insert || access.Op == summary.Update && access.Columns.Meets(access.Keys) {
			inserted = append(inserted, name)
		} else if access.Op == summary.Update {
			inserted = append(inserted, name+anyUpdate)
		}
	}
	return sorted(changed), sorted(inserted)
}

func sorted(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
