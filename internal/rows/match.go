package rows

import (
	"iter"
	"slices"
)

// maxDrops bounds what one write does to one read. More cost as much as the read whole.
const maxDrops = 64

// A Drop picks out entries of a read: those that pass all of its tests. With none, it is the read whole.
type Drop struct {
	// Pairs lists the values that an entry must have. The first Parts of them are the first parts of its key.
	Pairs []Pair
	Parts int
	// Constants lists those of the read that the change's values must equal, or else nothing is dropped.
	Constants []Pair
	// Absences limits it to the entries that lack a row, and OwnTenant to those of the writer's tenant.
	Absences, OwnTenant bool
	// Adds says that the read may now find a row where it found none.
	Adds bool
	// Waits says that it is made only once the write is known to have changed a row, or may have.
	Waits bool

	Change     *Change
	Dependency *Dependency
}

// IsWhole reports whether it takes every entry of the read, or every one of a tenant.
func (drop Drop) IsWhole() bool { return len(drop.Pairs) == 0 && !drop.Absences }

// A Pair is one column, as a read has it and as a change has it.
type Pair struct{ Read, Change Known }

// Drops returns what a write's changes drop of a read, without those that others cover.
func Drops(changes []Change, dependencies []Dependency) (drops []Drop) {
	for i := range changes {
		for j := range dependencies {
			for _, drop := range Match(&changes[i], &dependencies[j]) {
				if !slices.ContainsFunc(drops, func(other Drop) bool { return other.covers(drop) }) {
					drops = append(slices.DeleteFunc(drops, drop.covers), drop)
				}
				if len(drops) > maxDrops {
					drops = []Drop{{Adds: true, Change: drop.Change, Dependency: drop.Dependency}}
				}
			}
		}
	}
	return drops
}

// Arrivals keeps the drops that matter to a via read. A pointer checks its own row, so only absences can go stale.
func Arrivals(drops []Drop) []Drop {
	return slices.DeleteFunc(drops, func(d Drop) bool { return !d.Adds })
}

// Match returns what one change drops through one dependency. An update is a row that leaves and one that arrives.
func Match(c *Change, d *Dependency) (drops []Drop) {
	if c.Table != d.Table || c.Table.Scope > Group {
		return nil
	}
	add := func(when When, held []Known, absences bool) {
		drop := Drop{Change: c, Dependency: d, Absences: absences, Adds: when == After || !d.Lookup}
		if drop.narrow(when, held) {
			drops = append(drops, drop)
		}
	}
	switch {
	case c.Op == Update && !c.Columns.Meets(d.Uses):
		return nil
	case c.Op == Update && !c.Columns.Meets(d.Tests):
		// The same rows reach the result, in the same order.
		add(Before, d.Held, false)
		return drops
	case c.Op != Insert && d.Plain:
		add(Before, d.Held, false)
	case c.Op != Insert:
		add(Before, nil, false)
	}
	if c.Op != Delete && mayArrive(c, d) {
		add(After, nil, d.Unique)
	}
	return drops
}

// mayArrive reports false if the rows that a change leaves cannot be the dependency's, as after a soft delete.
func mayArrive(c *Change, d *Dependency) bool {
	mustBeNull := func(column string) bool { return slices.Contains(d.Null, column) }
	isNull := func(k Known) bool { return slices.Contains(c.Null, k.Column) }
	isUnreferenced := c.New && d.Referenced
	return !isUnreferenced && !slices.ContainsFunc(c.Filled, mustBeNull) && !slices.ContainsFunc(d.Fixed, isNull)
}

// narrow gives the drop all that is known of the rows on one side of its change.
// It reports false if those rows cannot be the dependency's.
func (drop *Drop) narrow(when When, held []Known) bool {
	c, d := drop.Change, drop.Dependency
	drop.OwnTenant = sharesTenant(c, d)
	drop.add(Known{Column: Condition, Kind: Boolean, Constant: "true"}, when, false)
	for drop.addKeyPart(when) {
		drop.Parts++
	}
	columns := slices.Concat(d.Fixed, held)
	for _, column := range columns {
		drop.add(column, when, drop.Waits)
	}
	// A drop that waits is lost if the writer dies, so it waits only for a key, or to keep from being whole.
	if len(drop.Pairs) == 0 {
		for _, column := range columns {
			drop.add(column, when, true)
		}
	}
	drop.Waits = drop.Waits || c.Lone && len(drop.Pairs) == 0

	differs := func(p Pair) bool { return p.Change.Slot == 0 && p.Change.Constant != p.Read.Constant }
	return !slices.ContainsFunc(drop.Constants, differs)
}

func (drop *Drop) addKeyPart(when When) bool {
	for _, column := range drop.Dependency.Fixed {
		if column.Part == drop.Parts+1 && drop.add(column, when, true) {
			return true
		}
	}
	return false
}

// add pairs a column of the read with the change's best value for it, and reports whether there is one.
func (drop *Drop) add(column Known, when When, mayWait bool) bool {
	list := &drop.Pairs
	if column.Slot == 0 {
		list = &drop.Constants
	}
	if slices.ContainsFunc(*list, func(p Pair) bool { return p.Read == column }) {
		return false
	}
	for _, value := range drop.Change.Known {
		isSame := value.Column == column.Column && value.Kind == column.Kind
		holdsThen := value.When == Throughout || value.When == when
		if isSame && holdsThen && (mayWait || !value.Late) && drop.goesWith(value) {
			value.When = Throughout // so that the two sides of an update compare equal
			*list, drop.Waits = append(*list, Pair{column, value}), drop.Waits || value.Late
			return true
		}
	}
	return false
}

// goesWith reports whether a value can stand in one row with the drop's others.
func (drop *Drop) goesWith(value Known) bool {
	isOtherList := func(p Pair) bool { return p.Change.List != 0 && p.Change.List != value.List }
	return value.List == 0 ||
		!slices.ContainsFunc(drop.Pairs, isOtherList) && !slices.ContainsFunc(drop.Constants, isOtherList)
}

// sharesTenant reports whether all the rows that a change touches are seen only by its caller's tenant.
func sharesTenant(c *Change, d *Dependency) bool {
	write, read := c.Tenancy, d.Tenancy
	if write.Claimed || read.Claimed || c.Table.Scope == Group {
		return write.Insists || !write.Ignores && !read.Ignores
	}
	return slices.ContainsFunc(write.Places, func(place string) bool { return slices.Contains(read.Places, place) })
}

// covers reports whether drop leaves nothing for other to do, in Redis or in memory.
func (drop Drop) covers(other Drop) bool {
	within := func(some, all []Pair) bool {
		return !slices.ContainsFunc(some, func(p Pair) bool { return !slices.ContainsFunc(all, p.isLike) })
	}
	// Only the drops through shared tables reach other instances as facts.
	return drop.Change.Table.Scope == other.Change.Table.Scope && drop.Parts <= other.Parts &&
		within(drop.Pairs, other.Pairs) && within(drop.Constants, other.Constants) &&
		(other.Absences || !drop.Absences) && (other.OwnTenant || !drop.OwnTenant) &&
		(other.Waits || !drop.Waits) && (drop.Adds || !other.Adds)
}

// isLike reports whether two pairs compare the same values, whatever their columns.
func (p Pair) isLike(other Pair) bool {
	p.Read.Column, p.Change.Column = other.Read.Column, other.Change.Column
	return p == other
}

// Each gives the number of each row of a call's values to which the drop applies.
func (drop *Drop) Each(values *Values) iter.Seq[int] {
	return func(yield func(int) bool) {
		for row := range drop.rows(values) {
			differs := func(p Pair) bool { return values.Hash(p.Change, row) != p.Read.Constant.Hash() }
			if !slices.ContainsFunc(drop.Constants, differs) && !yield(row) {
				return
			}
		}
	}
}

// rows counts the rows that have all of the drop's values.
func (drop *Drop) rows(values *Values) int {
	rows, isList := 1, false
	for _, pairs := range [...][]Pair{drop.Pairs, drop.Constants} {
		for _, p := range pairs {
			switch n := len(values.Hashes(p.Change.Slot)); {
			case p.Change.Slot == 0:
			case n == 0:
				return 0
			case p.Change.List != 0 && (!isList || n < rows):
				rows, isList = n, true
			}
		}
	}
	return rows
}
