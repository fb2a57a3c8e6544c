// Package rows decides what a write drops of a read. A read has a [Dependency] for each mention of a table,
// a write has a [Change] for each, and [Match] compares the two. The generator and the runtime both call it.
//
// Whatever either side leaves out only makes a drop wider.
package rows

import "slices"

// A Table is something that reads depend on and writes change.
type Table struct {
	Name string
	// Schema is empty for the default one.
	Schema string
	Scope  Scope
}

// Scope says who knows a table.
type Scope uint8

// The scopes.
const (
	// Shared is a table of the database, which every repository knows by its name.
	Shared Scope = iota
	// Group is a table that only its repository knows. It ties together the methods whose tables are not known.
	Group
	// Repository stands for all the tables of the repository with that name.
	Repository
	// Any stands for all the tables that other repositories use.
	Any
)

// A repository has a table for each of its groups, and these two. A write with no group changes the first,
// on which every read depends. A read with no group depends on the second too, which every other write changes.
const NoGroup, EveryGroup = "", "*"

// Columns is a set of the columns of one table.
type Columns struct {
	All   bool
	Names []string // sorted
}

// Has reports whether the set holds name.
func (c Columns) Has(name string) bool {
	_, found := slices.BinarySearch(c.Names, name)
	return c.All || found
}

// With returns the set with more names.
func (c Columns) With(names ...string) Columns {
	for _, name := range names {
		if i, found := slices.BinarySearch(c.Names, name); !found {
			c.Names = slices.Insert(slices.Clip(c.Names), i, name)
		}
	}
	return c
}

// Holds reports whether the set has every column of other.
func (c Columns) Holds(other Columns) bool {
	return c.All || !other.All && !slices.ContainsFunc(other.Names, func(name string) bool { return !c.Has(name) })
}

// Meets reports whether two sets have a column in common.
func (c Columns) Meets(other Columns) bool {
	return c.All && !other.IsEmpty() || slices.ContainsFunc(c.Names, other.Has)
}

// IsEmpty reports whether the set has no column.
func (c Columns) IsEmpty() bool { return !c.All && len(c.Names) == 0 }

// A Known says where the value of a column is found.
type Known struct {
	Column string
	Kind   Kind
	// Slot numbers the method's [Values] from 1. It is 0 for a Constant.
	Slot     int
	Constant Value

	// Part numbers the parts of a read's key from 1, not counting the tenant. It is 0 if the value is none of them.
	Part int

	// When limits a change's value to the rows before it, or after.
	When When
	// List is not 0 if a change has many values in the slot. Those of one List go together, place by place.
	List int
	// Late says that the value is known only once the write has succeeded.
	Late bool
}

// When is a side of a change.
type When uint8

// The sides.
const (
	Throughout When = iota
	Before
	After
)

// Tenancy says how a method keeps a table's rows to its caller's tenant.
type Tenancy struct {
	// Places lists where its statement puts the tenant, such as in a column.
	Places []string
	// Claimed says that the statement was not read, so that the directive is believed.
	Claimed bool
	// Ignores says that the code is seen not to take the tenant. A write Insists if its own directive overrules that.
	Ignores, Insists bool
}

// A Dependency is one mention of a table in a read. A condition with an OR gives one for each side.
type Dependency struct {
	Table Table
	// Uses holds the columns that matter at all. Tests holds those that do more than pass into the result.
	Uses, Tests Columns
	// Fixed holds the values that a row must have to matter, and Null the columns that must be NULL.
	Fixed []Known
	Null  []string
	// Held lists the columns with which every row that contributes reaches the result.
	Held []Known
	// Plain says that the loss of a row that is not held changes nothing: there is no OFFSET or aggregate.
	Plain bool
	// Lookup says that the read only selects from this table, so that only a row's arrival can make it find one.
	Lookup bool
	// Unique says that a row's arrival can change only the entries that lack a row. An absence does. So does a list
	// with a value in the slot Asked that is not in the slot Found.
	Unique       bool
	Asked, Found int
	// Referenced says that a row matters only if another refers to it by a foreign key.
	Referenced bool
	Tenancy    Tenancy
}

// Op is what a [Change] does to rows.
type Op uint8

// The operations. Their values are stored in Redis.
const (
	Insert Op = iota + 1
	Update
	Delete
)

// Condition is the column under which a change has a Boolean that is false if the change was not made.
const Condition = "#if"

// A Change is something that a write may do to one table. With the values of one call, it is a fact.
type Change struct {
	Table Table
	Op    Op
	// Columns are those that an update can change.
	Columns Columns
	// Filled lists columns that are not NULL afterwards, and Null some that are.
	Filled, Null []string
	// Known has the best value for a column first.
	Known []Known
	// Rekeys says that an update can change a unique key.
	Rekeys bool
	// New says that no row can refer to an inserted one yet: the write neither deletes from the table nor rekeys it.
	New bool
	// Lone says that the write can tell when it has matched no row, and has then changed nothing.
	Lone    bool
	Tenancy Tenancy
}

// A Definition is what a repository's schema says of a table.
type Definition struct {
	// Digest covers its columns, their types, and its triggers and cascades.
	Digest string
	// Reaches lists the other tables that a change to it can change. ReachesAny says that those are not known.
	Reaches    []string
	ReachesAny bool
}

// Unread returns the dependency of a read whose tables are not known, on the writes of a group.
func Unread(group string) Dependency {
	return Dependency{Table: Table{Name: group, Scope: Group}, Uses: Columns{All: true}, Tests: Columns{All: true}}
}

// Unseen returns the change of a write whose tables are not known, to the reads of a group.
func Unseen(group string) Change { return Change{Table: Table{Name: group, Scope: Group}, Op: Insert} }

// Precise reports whether facts tell a read of all that can change it. Otherwise it obeys every tag.
func Precise(dependencies []Dependency) bool {
	isShared := func(d Dependency) bool { return d.Table.Scope == Shared }
	isVague := func(d Dependency) bool { return d.Table.Scope == Any || d.Table.Scope == Group && !d.Uses.IsEmpty() }
	return slices.ContainsFunc(dependencies, isShared) && !slices.ContainsFunc(dependencies, isVague)
}

// Complete reports whether a write's changes are all that it can do to tables.
func Complete(changes []Change) bool {
	isVague := func(c Change) bool { return c.Table.Scope == Any || c.Table.Scope == Group && c.Op == Insert }
	return !slices.ContainsFunc(changes, isVague)
}

// AllTables stands for every table in a list of names.
const AllTables = "*"

// TablesRead returns the names by which other repositories know the tables in a read's dependencies.
func TablesRead(dependencies []Dependency) (names []string) {
	for _, d := range dependencies {
		names = d.Table.AppendName(names)
	}
	return names
}

// TablesChanged is TablesRead for a write's changes.
func TablesChanged(changes []Change) (names []string) {
	for _, c := range changes {
		names = c.Table.AppendName(names)
	}
	return names
}

// AppendName adds the name that other repositories know the table by, if they do.
func (t Table) AppendName(names []string) []string {
	if t.Scope == Any {
		t = Table{Name: AllTables}
	}
	if t.Scope != Shared || slices.Contains(names, t.Name) {
		return names
	}
	return append(names, t.Name)
}
