package wrap

import "github.com/cachewright/cachewright/internal/rows"

// What a read depends on, and what a write changes.
type (
	Dependency = rows.Dependency
	Change     = rows.Change
	Table      = rows.Table
	Definition = rows.Definition
	Columns    = rows.Columns
	Known      = rows.Known
	Tenancy    = rows.Tenancy
	Value      = rows.Value
	Values     = rows.Values
)

// The values of their fields.
const (
	OfGroup, OfRepository, OfAny = rows.Group, rows.Repository, rows.Any
	Insert, Update, Delete       = rows.Insert, rows.Update, rows.Delete
	Before, After                = rows.Before, rows.After
	Integer, Boolean, UUID, Text = rows.Integer, rows.Boolean, rows.UUID, rows.Text
)

// Named returns the set of some columns, which are in order.
func Named(columns ...string) Columns { return Columns{Names: columns} }

// OrZero returns what p points to. A nil is a NULL, which facts take for zero.
func OrZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// Must returns a value that a directive names. On an error it panics, which leaves the value unknown.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Define tells the repository, before it has any write, what its schema says of a table.
//
//go:noinline
func (r *Repository) Define(table string, definition Definition) { r.core.Schema[table] = definition }
