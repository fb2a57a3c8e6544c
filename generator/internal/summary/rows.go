package summary

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cachewright/cachewright/internal/rows"
)

// A Slot is a value that generated code must give the runtime.
type Slot struct {
	Value
	Kind Kind
}

// Slots numbers the values of one method from 1.
type Slots []Slot

// known returns a column's value as package rows has it.
func (s *Slots) known(column string, kind Kind, v Value) rows.Known {
	if v.Source == Constant {
		text := []rune(v.Name)
		if v.Limit > 0 && v.Limit < len(text) {
			v.Name = string(text[:v.Limit])
		}
		return rows.Known{Column: column, Kind: kind, Constant: rows.Value(v.Name)}
	}
	v.Through = Column{}
	if !slices.Contains(*s, Slot{v, kind}) {
		*s = append(*s, Slot{v, kind})
	}
	return rows.Known{Column: column, Kind: kind, Slot: slices.Index(*s, Slot{v, kind}) + 1}
}

// Shared returns the table as package rows has it.
func (t Table) Shared() rows.Table {
	if t.Schema == "public" {
		t.Schema = ""
	}
	return rows.Table{Name: t.Name, Schema: t.Schema}
}

func sortedColumns(fixed map[string]Fix) []string { return slices.Sorted(maps.Keys(fixed)) }

// A Reader is what a read's statements do not show of it.
type Reader struct {
	// Key has the value of each part of the key, or zero if it is none of them.
	Key []Value
	// NeedsRow says that the read is an absence if its one statement finds no row.
	NeedsRow bool
	// Lists reports whether an output reaches a list that has nothing but the statement's rows.
	Lists func(Value) bool
	// Wanted reports whether it is worth holding a column that is not of the primary key.
	Wanted func(*Access, string) bool
}

// Dependencies returns one for each access of a read.
func (s *Summary) Dependencies(r Reader) (dependencies []rows.Dependency, slots Slots) {
	for _, a := range s.Accesses {
		d := rows.Dependency{
			Table: a.Table.Shared(), Uses: a.Columns, Tests: a.Tests, Null: a.Null, Plain: a.Plain,
			Lookup: s.Lookup != nil, Unique: a.Single && r.NeedsRow, Referenced: a.Referenced, Tenancy: a.Tenancy,
		}
		if s.Lookup != nil {
			d.Tests = d.Tests.With(s.Lookup.Tested.Names...)
			d.Tests.All = d.Tests.All || s.Lookup.Tested.All
		}
		slots.addFixed(&d, a, r.Key)
		slots.addHeld(&d, a, r)
		if slices.ContainsFunc(d.Held, func(k rows.Known) bool { return !r.Lists(slots[k.Slot-1].Value) }) {
			d.Tests = d.Tests.With(a.Orders.Names...)
		}
		dependencies = append(dependencies, d)
	}
	return dependencies, slots
}

func (s *Slots) addFixed(d *rows.Dependency, a *Access, key []Value) {
	for _, column := range sortedColumns(a.Fixed) {
		fix := a.Fixed[column]
		for _, v := range fix.Values {
			// A value that is cut to a length is not the one that the key has.
			if v.Source == Constant || v.Limit == 0 && (v.Source == Argument || v.Source == Element) {
				known := s.known(column, fix.Kind, v)
				known.Part = slices.Index(key, v) + 1
				d.Fixed = append(d.Fixed, known)
			}
		}
	}
	for _, column := range sortedColumns(a.Attached) {
		if fix := a.Attached[column]; !fixes(d, column) {
			d.Fixed = append(d.Fixed, s.known(column, fix.Kind, fix.Values[0]))
		}
	}
}

func fixes(d *rows.Dependency, column string) bool {
	return slices.ContainsFunc(d.Fixed, func(k rows.Known) bool { return k.Column == column })
}

func (s *Slots) addHeld(d *rows.Dependency, a *Access, r Reader) {
	for _, column := range sortedColumns(a.Held) {
		fix := a.Held[column]
		i := slices.IndexFunc(d.Fixed, func(k rows.Known) bool { return k.Column == column })
		switch {
		case i < 0 && (a.Primary.Has(column) || r.Wanted(a, column)):
			d.Held = append(d.Held, s.known(column, fix.Kind, fix.Values[0]))
		case i >= 0 && !d.Unique && d.Fixed[i].Slot != 0 && slices.Contains(a.Unique, column) && r.Lists(fix.Values[0]):
			d.Unique, d.Asked, d.Found = true, d.Fixed[i].Slot, s.known(column, fix.Kind, fix.Values[0]).Slot
		}
	}
}

// A Writer is what a write's statements do not show of it.
type Writer struct {
	// SeesUnmatched says that its results tell when its one statement has matched no row.
	SeesUnmatched bool
	// Wanted reports whether some read fixes a column. Otherwise its text is not worth knowing, unless it is in a key.
	Wanted func(Column) bool
	// Steady reports whether no write changes a column.
	Steady func(Column) bool
}

// Changes returns one for each access of a write that is no read, and those accesses.
func (s *Summary) Changes(w Writer) (changes []rows.Change, accesses []*Access, slots Slots) {
	var removed []Table
	for _, a := range s.Accesses {
		if a.Op == Delete || a.Op == Update && a.Columns.Meets(a.Keys) {
			removed = append(removed, a.Table)
		}
	}
	for _, a := range s.Accesses {
		c := rows.Change{Table: a.Table.Shared(), Op: a.Op, Lone: s.Lone && w.SeesUnmatched, Tenancy: a.Tenancy}
		switch a.Op {
		case Read:
			continue
		case Insert:
			c.New = !slices.Contains(removed, a.Table)
		case Update:
			c.Columns, c.Rekeys, c.Filled = a.Columns, a.Columns.Meets(a.Keys), sortedColumns(a.Filled)
		}
		c.Null = slices.DeleteFunc(slices.Clone(a.Cleared), func(column string) bool {
			return !a.Refers.Has(column) && !w.Wanted(Column{a.Table, column})
		})
		c.Known = slots.ofChange(a, w)
		changes, accesses = append(changes, c), append(accesses, a)
	}
	return changes, accesses, slots
}

// ofChange lists what is known of each column, as far as the first value that is always at hand.
func (s *Slots) ofChange(a *Access, w Writer) (list []rows.Known) {
	var lists lists
	add := func(fixed map[string]Fix, when rows.When) {
		for _, column := range sortedColumns(fixed) {
			fix := fixed[column]
			for _, v := range a.usable(column, fix, w) {
				if when != rows.Throughout && slices.Contains(a.Fixed[column].Values, v) {
					continue
				}
				known := s.known(column, fix.Kind, v)
				known.When, known.Late = when, v.Returned()
				known.List = lists.number(v)
				list = append(list, known)
			}
		}
	}
	add(a.Fixed, rows.Throughout)
	if a.Op == Update {
		add(a.Before, rows.Before)
		add(a.After, rows.After)
	}
	return list
}

// lists numbers the collections that the values of one change run through.
type lists []string

func (l *lists) number(v Value) int {
	switch {
	case !v.many():
		return 0
	case v.Source == Element:
		// The elements of an array that a statement gets are not paired with any others, nor with its own.
		*l = append(*l, "")
		return len(*l)
	case !slices.Contains(*l, "each "+v.Loop):
		*l = append(*l, "each "+v.Loop)
	}
	return slices.Index(*l, "each "+v.Loop) + 1
}

func (v Value) many() bool { return v.Source == Element || v.Source == SomeRow || v.Loop != "" }

// usable returns the values of a column that are worth a slot, the best first.
func (a *Access) usable(column string, fix Fix, w Writer) []Value {
	isWanted := fix.Kind != Text || a.Keys.Has(column) || a.Refers.Has(column) || w.Wanted(Column{a.Table, column})
	values := slices.DeleteFunc(slices.Clone(fix.Values), func(v Value) bool {
		return v.Source == Session || !isWanted && v.Source != Constant || v.Through != Column{} && !w.Steady(v.Through)
	})
	slices.SortFunc(values, func(a, b Value) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.N, b.N), cmp.Compare(a.Name, b.Name))
	})
	if i := slices.IndexFunc(values, func(v Value) bool { return !v.many() }); i >= 0 {
		return values[:i+1]
	}
	return values
}
