package check

import (
	"cmp"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

// planDrops decides what each write drops whole. Reads that always go together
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

	type class struct {
		droppedBy string
		tenant    *model.Tenant
		local     bool
	}
	namedBy := map[*model.Read][]int{}
	for i, w := range writes {
		for _, target := range w.Write.Targets {
			namedBy[target.Read] = append(namedBy[target.Read], i)
		}
	}
	classes := map[class]*model.Read{}
	byName := func(a, b *model.Read) int { return cmp.Compare(a.Name, b.Name) }
	// A class is named after its first read by name, so that reordering methods changes no key.
	for _, read := range slices.SortedFunc(slices.Values(r.Reads), byName) {
		alone := read.Via != nil || read.Lag > 0 || read.Filter != nil || len(read.On) > 0 ||
			r.byName[read.Name].pointedTo || len(namedBy[read]) > 0
		droppedBy := dropsOf(read, writes)
		for _, i := range namedBy[read] {
			droppedBy[i] = 0
		}
		c := class{string(droppedBy), read.Tenant, read.Tier == "local"}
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

// dropsOf has a byte for each write: 1 if that drops the read, 2 if it does for all tenants, and otherwise 0.
func dropsOf(read *model.Read, writes []*model.Method) []byte {
	droppedBy := make([]byte, len(writes))
	for i, w := range writes {
		switch {
		case read.Lag != 0, !model.ShareGroup(w.Groups, read.Groups):
		case slices.Contains(w.Write.Keeps, read), w.Write.Spares(read):
		case slices.Contains(w.Write.AllTenants, read):
			droppedBy[i] = 2
		default:
			droppedBy[i] = 1
		}
	}
	return droppedBy
}
