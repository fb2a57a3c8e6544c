package summary

import (
	"cmp"
	"slices"
)

// maxKeys bounds the keys that one write names for one read. More cost as much as the read whole.
const maxKeys = 16

// An Overlap is a change that can show in one occurrence of a table in a read.
type Overlap struct {
	Write, Read *Access
	// Parts is the start of the keys whose entries it can change. Each part has every name that the write has for it.
	Parts [][]Value
}

// A Drop is what a write can change of a read.
type Drop struct {
	Overlaps []Overlap
	// Whole says that any entry can change.
	Whole bool
	// Keys, if the drop is not whole, are the keys or the starts of keys that can.
	Keys [][]Value
}

// Nothing reports whether the write leaves the read alone.
func (d Drop) Nothing() bool { return !d.Whole && len(d.Keys) == 0 }

// Decide says what write drops of read. Each part of key is the read's value, or zero if it is none of them.
func Decide(write, read *Summary, key []Value) Drop {
	drop := Drop{Whole: write.WritesAny != "" && (len(read.Accesses) > 0 || read.ReadsAny != "") ||
		read.ReadsAny != "" && write.Change() != nil}
	for _, w := range write.Accesses {
		for _, r := range read.Accesses {
			if w.Changes(r) {
				drop.add(Overlap{w, r, sharedParts(w, r, key)})
			}
		}
	}
	if drop.Whole {
		drop.Keys = nil
	}
	return drop
}

// Changes reports whether a can change what read sees, in some row.
func (a *Access) Changes(read *Access) bool {
	return a.Op != Read && read.Op == Read && a.Table == read.Table && (a.Op != Update || a.Columns.Meets(read.Columns))
}

// sharedParts returns the write's values for the first parts of the key, for as long as both fix a column by them.
func sharedParts(write, read *Access, key []Value) (parts [][]Value) {
	for _, part := range key {
		var values []Value
		for _, column := range read.FixedBy(part) {
			if written := write.Fixed[column]; written.Kind == read.Fixed[column].Kind {
				values = append(values, written.Values...)
			}
		}
		if len(values) == 0 {
			break
		}
		slices.SortFunc(values, func(a, b Value) int {
			return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.N, b.N), cmp.Compare(a.Name, b.Name))
		})
		parts = append(parts, values)
	}
	return parts
}

func (d *Drop) add(overlap Overlap) {
	d.Overlaps = append(d.Overlaps, overlap)
	key := overlap.Key()
	if d.Whole = d.Whole || len(key) == 0; d.Whole || slices.ContainsFunc(d.Keys, overlap.Within) {
		return
	}
	d.Keys = slices.DeleteFunc(d.Keys, func(other []Value) bool {
		return len(other) > len(key) && slices.Equal(other[:len(key)], key)
	})
	d.Keys = append(d.Keys, key)
	d.Whole = len(d.Keys) > maxKeys
}

// Key picks a name for each part. It ends early rather than run through two collections: the
// elements of one array are not paired with those of another, nor with its own.
func (o Overlap) Key() (key []Value) {
	for _, values := range o.Parts {
		i := slices.IndexFunc(values, func(v Value) bool { return !slices.ContainsFunc(key, v.unpaired) })
		if i < 0 {
			break
		}
		key = append(key, values[i])
	}
	return key
}

// Within reports whether dropping the keys that start with prefix covers the overlap.
func (o Overlap) Within(prefix []Value) bool {
	for i, value := range prefix {
		if i >= len(o.Parts) || !slices.Contains(o.Parts[i], value) {
			return false
		}
	}
	return true
}

func (v Value) many() bool { return v.Source == Element || v.Source == SomeRow || v.Loop != "" }

func (v Value) unpaired(other Value) bool {
	return v.many() && other.many() && (v.Source == Element || other.Source == Element || v.Loop != other.Loop)
}

// CanAdd reports whether a, if it changes what read sees, can make it find a row where it found none.
func (a *Access) CanAdd(read *Summary) bool {
	return read.Lookup == nil || a.Op == Insert || a.Op == Update && a.Columns.Meets(read.Lookup.Tested)
}

// Arrivals returns the part of a write that can make read find a row where it found none.
// For a lookup only the new rows count.
func (s *Summary) Arrivals(read *Summary) *Summary {
	arrivals := *s
	arrivals.Accesses = nil
	for _, access := range s.Accesses {
		arrival := *access
		if access.Op == Update && read.Lookup != nil {
			arrival.Fixed = access.After
		}
		if access.CanAdd(read) {
			arrivals.Accesses = append(arrivals.Accesses, &arrival)
		}
	}
	return &arrivals
}

// FixedBy returns the columns that a value fixes, in order.
func (a *Access) FixedBy(value Value) (columns []string) {
	for column, fix := range a.Fixed {
		if slices.Contains(fix.Values, value) {
			columns = append(columns, column)
		}
	}
	slices.Sort(columns)
	return columns
}

// CanPointTo reports whether a row that read found is still its answer for as long as target
// returns the same row. kept says whether target's caller sees the output with this index.
func CanPointTo(read, target *Summary, kept func(int) bool) bool {
	if read.Lookup == nil || target.Lookup == nil || !read.Lookup.Unique || read.Lookup.Primary ||
		!target.Lookup.Primary ||
		read.Accesses[0].Table != target.Accesses[0].Table {
		return false
	}
	var selected, seen Columns
	for i, output := range target.Lookup.Outputs {
		if selected = selected.With(output.Column); kept(i) {
			seen = seen.With(output.Column)
		}
	}
	return selected.Holds(read.Accesses[0].Columns) && seen.Holds(read.Lookup.Tested)
}
