package check

import (
	"cmp"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// planDrops decides what each write drops whole in Redis. Reads that always go together
// share a tag, so a write costs as much for a hundred lists as for one.
func (r *repository) planDrops() {
	var writes []*model.Method
	var pointers []*model.Read
	for _, m := range r.Methods {
		switch {
		case m.Write != nil:
			writes = append(writes, m)
		case m.Read != nil && m.Read.Via != nil:
			pointers = append(pointers, m.Read)
		case m.Read != nil:
			r.Reads = append(r.Reads, m.Read)
		}
	}
	r.Reads = append(r.Reads, pointers...)

	named := map[*model.Read]bool{}
	for _, w := range writes {
		r.match(w, named)
	}
	r.planClasses(writes, named)
}

// match finds what a write drops of each read, and notes those whose keys it names.
func (r *repository) match(w *model.Method, named map[*model.Read]bool) {
	write := w.Write
	write.Matches = map[*model.Read][]rows.Drop{}
	for _, read := range r.Reads {
		drops := rows.Drops(write.Changes, read.Depends)
		if read.Via != nil {
			drops = rows.Arrivals(drops)
		}
		crossesTenants := slices.ContainsFunc(drops, func(d rows.Drop) bool { return !d.OwnTenant })
		if crossesTenants && w.Tenant != nil && w.Tenant == read.Tenant {
			write.AllTenants = append(write.AllTenants, read)
		}
		switch {
		case write.Names(read):
			named[read] = true
		case len(drops) > 0 && !slices.Contains(write.Keeps, read):
			write.Matches[read] = drops
			named[read] = named[read] || slices.ContainsFunc(drops, func(d rows.Drop) bool { return d.Parts > 0 })
		}
	}
}

func (r *repository) planClasses(writes []*model.Method, named map[*model.Read]bool) {
	type class struct {
		droppedBy      string
		tenant         *model.Tenant
		local, precise bool
	}
	classes := map[class]*model.Read{}
	byName := func(a, b *model.Read) int { return cmp.Compare(a.Name, b.Name) }
	// A class is named after its first read by name, so that reordering methods changes no key.
	for _, read := range slices.SortedFunc(slices.Values(r.Reads), byName) {
		alone := read.Via != nil || read.Lag > 0 || read.Filter != nil || len(read.On) > 0 ||
			r.byName[read.Name].pointedTo || named[read]
		droppedBy := dropsOf(read, writes)
		c := class{string(droppedBy), read.Tenant, read.Tier == "local", rows.Precise(read.Depends)}
		if first := classes[c]; first != nil && !alone {
			read.Tag = first
			continue
		}
		if !alone {
			classes[c] = read
		}
		read.Tag, r.Tags = read, append(r.Tags, read)
		for i, w := range writes {
			if droppedBy[i] != 0 {
				w.Write.Drops = append(w.Write.Drops, read)
			}
		}
	}
}

// dropsOf has a byte for each write: 1 if that drops the read's tag, 2 if it does for all tenants, and otherwise 0.
func dropsOf(read *model.Read, writes []*model.Method) []byte {
	namesNoKey := func(d rows.Drop) bool { return d.Parts == 0 }
	droppedBy := make([]byte, len(writes))
	for i, w := range writes {
		switch {
		case read.Lag != 0 || !slices.ContainsFunc(w.Write.Matches[read], namesNoKey):
		case slices.Contains(w.Write.AllTenants, read):
			droppedBy[i] = 2
		default:
			droppedBy[i] = 1
		}
	}
	return droppedBy
}
