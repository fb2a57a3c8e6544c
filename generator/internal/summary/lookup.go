package summary

import (
	"maps"
	"slices"
)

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

// With returns the access with more that is fixed, both before and after a change.
func (a *Access) With(more map[string]Fix) *Access {
	with := *a
	for _, fixed := range []*map[string]Fix{&with.Fixed, &with.Before, &with.After} {
		own := maps.Clone(more)
		for column, fix := range *fixed {
			own[column] = Fix{fix.Kind, slices.Concat(fix.Values, more[column].Values)}
		}
		*fixed = own
	}
	if a.Op == Read {
		columns := sortedColumns(more)
		with.Columns, with.Tests = a.Columns.With(columns...), a.Tests.With(columns...)
	}
	return &with
}

// Unpaired reports whether two values run through collections that do not go together.
func (v Value) Unpaired(other Value) bool {
	return v.many() && other.many() && (v.Source == Element || other.Source == Element || v.Loop != other.Loop)
}

// WithNumbers returns the summary of a statement whose arguments, by their place from 1, may be numbers.
func (s *Summary) WithNumbers(mayBeNumber func(n int) bool) *Summary {
	isNumber := func(v Value) bool { return (v.Source == Argument || v.Source == Element) && mayBeNumber(v.N) }
	if !slices.ContainsFunc(s.AsText, isNumber) {
		return s
	}
	wider := s.Bind(func(v Value, _ Kind) (Value, bool) { return v, v.Source != OnlyRow })
	wider.Lookup = nil
	for _, a := range wider.Accesses {
		a.Single, a.Unique = false, nil
	}
	return wider
}
