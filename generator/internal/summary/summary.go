// Package summary says what statements do to tables, in no dialect, and turns
// that into the dependencies and the changes of package rows.
//
// A summary may claim more than happens, and never less: more tables, more
// columns, and fewer fixed values.
package summary

import (
	"cmp"
	"slices"

	"github.com/cachewright/cachewright/internal/rows"
)

// A Summary is all that one statement, or all of a method's, can read and change.
type Summary struct {
	Accesses []*Access
	// ReadsAny and WritesAny say why it may touch tables beyond those. They follow a method's name.
	ReadsAny, WritesAny string
	Hazards             []Hazard
	// Comparisons lists the values that match more than the rows that hold those very values.
	Comparisons []Comparison
	// Lookup is set if the whole is one plain selection of columns from one table.
	Lookup *Lookup
	// Code holds the canonical text of each statement, and of each definition that it goes through.
	// Comments, spacing and the places of definitions make no difference to it.
	Code []string
	// Notifies says how it sends a notification, or is "". It follows a method's name.
	Notifies string
	// Sets lists the settings of the session that it may change.
	Sets []Assignment
	// Qualified says that it names a table whose schema the session's search path does not choose.
	Qualified bool
	// TablesRead and TablesChanged hold the names that it mentions, if there is no schema.
	TablesRead, TablesChanged []string
	// AsText lists the values that it takes to be text. A number in the place of one may match several rows of a key.
	AsText []Value
	// Clamps says that it stores an integer that is too large for an int64 as the largest one.
	Clamps bool
	// Lone says that it is one update or delete, and changes nothing at all if that matches no row.
	Lone bool
}

// An Assignment is a change to a setting of the session.
type Assignment struct {
	// Name is in lower case. It is "" if it may be any.
	Name string
	// Value is the argument that the setting gets, and zero if it gets anything else.
	Value Value
}

// Op is what an [Access] does.
type Op = rows.Op

// The operations.
const (
	Read   Op = 0
	Insert    = rows.Insert
	Update    = rows.Update
	Delete    = rows.Delete
)

// An Access is one occurrence of a table. One whose condition has an OR is an Access for each side.
type Access struct {
	Table Table
	Op    Op
	// Columns are those that are read or can change.
	Columns Columns
	// Fixed holds, by column, what every row that counts has there unless it has NULL.
	// That is so both before and after a change.
	Fixed map[string]Fix
	// Before and After are Fixed for the rows as an update finds and leaves them, so they may have
	// columns that it sets.
	Before, After map[string]Fix
	// Filled holds the columns that an update surely makes other than NULL, or does if their values are not NULL.
	Filled map[string]Fix
	// Cleared holds the columns that are NULL after an insert or an update.
	Cleared []string
	// Path says how a write gets here, as in "deletes from users, which cascades to tokens (2.sql:4)",
	// or what a read looks through, as in "the view active".
	Path string
	// Keys are the table's columns that are part of a unique key.
	Keys Columns
	// Primary are those of its primary key, or else of another, and Refers those of its foreign keys.
	Primary, Refers Columns
	// Direct says that the statement itself names the table.
	Direct bool
	// Sweeps says that the statement's condition tests no part of a unique key, so that it finds any number of rows.
	Sweeps bool
	// Tenancy is filled in by whoever knows the method's tenant.
	Tenancy rows.Tenancy
	Reading
}

// A Reading says how the rows of an access reach a statement's result. [rows.Dependency] explains the fields.
type Reading struct {
	// Orders holds the columns that only order the result. They count as tests unless the caller takes every row.
	Tests, Orders Columns
	Null          []string
	// Held holds the outputs that each row reaches the result with.
	// Attached holds those that a row must equal to matter at all.
	Held, Attached    map[string]Fix
	Plain, Referenced bool
	// Single says that it finds at most one row, and that the statement has none without it.
	Single bool
	// Unique lists the columns that are a unique key by themselves, and that a held row has a value in.
	Unique []string
}

// A Table is a table, or the root of a tree of partitions.
type Table struct{ Schema, Name string }

// Columns is a set of the columns of one table.
type Columns = rows.Columns

// Kind is a type whose equal values are the same value, so that they have one key.
type Kind = rows.Kind

// The kinds. Nothing of an Inexact type is ever fixed.
const (
	Inexact = rows.Inexact
	Integer = rows.Integer
	Boolean = rows.Boolean
	UUID    = rows.UUID
	Text    = rows.Text
	// NotNull is only in [Access.Filled], where it asks for a value that cannot be NULL.
	NotNull = Text + 1
)

// A Fix is the value of a column, under each name that it has.
type Fix struct {
	Kind   Kind
	Values []Value
}

// Source is where a [Value] comes from.
type Source uint8

// The sources, from the best for a key to the worst.
const (
	Constant Source = iota + 1 // the text in Name, as package rows spells it
	Argument                   // the argument N, from 1
	Element                    // some element of the argument N
	Session                    // the setting Name of the caller's session, read as a value of the column's kind
	OnlyRow                    // the column N, from 0, of the one row that the statement can return
	SomeRow                    // that column of some row that it returns
	Removed                    // the key of a row that the statement has deleted, which only the analysis knows
)

// A Value is something that the caller of a statement knows.
type Value struct {
	Source Source
	N      int
	// Name is that of a returned column, or that of a setting in lower case.
	// [Summary.Bind] lets a caller put its own name in the place of N.
	Name string
	// Loop names the collection whose elements a bound value runs through, if there is one.
	Loop string
	// Limit, unless it is 0, says that only this many characters of the value count, as in a varchar(n).
	Limit int
	// Through, unless it is zero, is a column of a row that a subquery has found without locking it.
	// The value counts only if no other write changes that column meanwhile.
	Through Column
}

// InsertID is the name under which an insert returns the key that a driver gives as LastInsertId.
const InsertID = "#insertId"

// AnyColumn is the name under which a spelt update sets columns that are not known.
const AnyColumn = "#any"

// A Column is one column of a table.
type Column struct {
	Table Table
	Name  string
}

// Returned reports whether the value is known only once the statement has run.
func (v Value) Returned() bool { return v.Source == OnlyRow || v.Source == SomeRow }

// HazardKind says why the same statement can give another result on the same rows, or must really run.
type HazardKind uint8

// The kinds of hazard.
const (
	Volatile HazardKind = iota // also a lock, a sequence or a notification
	Setting                    // also row-level security
	Time
)

// A Hazard is a reason not to cache a statement.
type Hazard struct {
	Kind HazardKind
	What string // follows a method's name, as in "calls random"
}

// A Comparison is a test of a column against a value that is no exact equality.
type Comparison struct {
	Value  Value
	Column string
	// Caseless says that it is an equality under which different strings can be equal. Otherwise it is a range.
	// Collated says that a collation decides which those are.
	Caseless, Collated bool
}

// A Lookup describes SELECT columns FROM table WHERE condition.
type Lookup struct {
	// Outputs holds each result column.
	Outputs []Output
	// Tested are the columns that decide which rows it finds.
	Tested Columns
	// Unique says that its arguments fix a unique key, and Primary that they fix the primary one.
	Unique, Primary bool
}

// An Output is a column of a table, and its name in the result.
type Output struct{ Column, Name string }

// Change returns the first access that changes a table, or nil.
func (s *Summary) Change() *Access {
	if i := slices.IndexFunc(s.Accesses, func(a *Access) bool { return a.Op != Read }); i >= 0 {
		return s.Accesses[i]
	}
	return nil
}

// Bind returns s with its values renamed. It forgets those that name refuses, or gives without their Limit.
func (s *Summary) Bind(name func(Value, Kind) (Value, bool)) *Summary {
	rename := func(value Value, kind Kind) (Value, bool) {
		if value.Source == Constant {
			return value, true
		}
		renamed, ok := name(value, kind)
		renamed.Through = value.Through
		return renamed, ok && renamed.Limit == value.Limit
	}
	bound := *s
	bound.Accesses, bound.Comparisons, bound.Sets = nil, nil, nil
	for _, access := range s.Accesses {
		renamed := *access
		for _, fixed := range []*map[string]Fix{
			&renamed.Fixed, &renamed.Before, &renamed.After, &renamed.Filled, &renamed.Held, &renamed.Attached,
		} {
			*fixed = renameAll(*fixed, rename)
		}
		bound.Accesses = append(bound.Accesses, &renamed)
	}
	for _, comparison := range s.Comparisons {
		if value, ok := rename(comparison.Value, Inexact); ok {
			comparison.Value = value
			bound.Comparisons = append(bound.Comparisons, comparison)
		}
	}
	for _, set := range s.Sets {
		renamed := Assignment{Name: set.Name}
		if set.Value != (Value{}) {
			if value, ok := rename(set.Value, Inexact); ok {
				renamed.Value = value
			}
		}
		bound.Sets = append(bound.Sets, renamed)
	}
	return &bound
}

func renameAll(fixed map[string]Fix, rename func(Value, Kind) (Value, bool)) map[string]Fix {
	if len(fixed) == 0 {
		return nil
	}
	renamed := map[string]Fix{}
	for column, fix := range fixed {
		for _, value := range fix.Values {
			if value, ok := rename(value, fix.Kind); ok {
				renamed[column] = Fix{fix.Kind, append(renamed[column].Values, value)}
			}
		}
	}
	return renamed
}

// Join sums up several statements, whose values have been bound to common names.
func Join(parts ...*Summary) *Summary {
	if len(parts) == 1 {
		return parts[0]
	}
	all := &Summary{}
	for _, part := range parts {
		all.Accesses = append(all.Accesses, part.Accesses...)
		all.Hazards = append(all.Hazards, part.Hazards...)
		all.Comparisons = append(all.Comparisons, part.Comparisons...)
		all.Code = append(all.Code, part.Code...)
		all.TablesRead = append(all.TablesRead, part.TablesRead...)
		all.TablesChanged = append(all.TablesChanged, part.TablesChanged...)
		all.Sets = append(all.Sets, part.Sets...)
		all.Qualified = all.Qualified || part.Qualified
		all.Notifies = cmp.Or(all.Notifies, part.Notifies)
		all.ReadsAny, all.WritesAny = cmp.Or(all.ReadsAny, part.ReadsAny), cmp.Or(all.WritesAny, part.WritesAny)
	}
	return all
}
