package gorm

import (
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A conflict says what an upsert does to a row that it meets.
type conflict struct {
	// target has the columns in which that row equals the new one. It is nil if they are not known.
	target []string
	// columns are those that may change. Of those, copied surely get the new row's values.
	columns, copied []string
	// needsKey says that gorm inserts a row with no key plainly.
	needsKey bool
}

// conflictOf reads a clause.OnConflict. It returns nil for nil.
func (q *query) conflictOf(clause orm.Value) *conflict {
	if clause == nil {
		return nil
	}
	c := &conflict{}
	if all := clause.Field("UpdateAll"); !all.IsZero() {
		c = q.updatingAll(isSet(all))
	}
	if set := clause.Field("DoUpdates"); !set.IsZero() {
		columns, copied := assignedBy(set)
		c.columns, c.copied = append(c.columns, columns...), copied
	}
	columns, known := clause.Field("Columns").Items()
	if len(columns) > 0 || !known || !clause.Field("OnConstraint").IsZero() {
		c.target = nil
	}
	for _, column := range columns {
		names := column.Field("Name").Texts()
		if len(names) != 1 || !clause.Field("OnConstraint").IsZero() {
			c.target = nil
			break
		}
		c.target = append(c.target, names[0])
	}
	return c
}

// updatingAll returns the conflict of UpdateAll, which sets each column but the key.
func (q *query) updatingAll(surely bool) *conflict {
	if q.model == nil {
		return &conflict{columns: []string{anyColumn}}
	}
	c := &conflict{}
	for _, f := range q.model.columns {
		switch {
		case slices.Contains(q.model.primary, f):
			c.target = append(c.target, f.column)
		case !q.isSent(f) && !f.isStamped("Update") || !f.may("update"):
		case surely && !f.tags.has("DEFAULT") && !f.isStamped("Create") && !f.isStamped("Update"):
			c.columns, c.copied = append(c.columns, f.column), append(c.copied, f.column)
		default:
			c.columns = append(c.columns, f.column)
		}
	}
	return c
}

// assignedBy returns the columns of a clause.Set, and those of them that get the new row's values.
func assignedBy(set orm.Value) (columns, copied []string) {
	if args := madeBy(set, clausePath+".AssignmentColumns"); args != nil {
		items, known := args[0].Items()
		for _, item := range items {
			columns = append(columns, columnsIn(item)...)
		}
		switch {
		case known && len(columns) == len(items):
			return columns, columns
		case known:
			return columns, nil
		}
	}
	if args := madeBy(set, clausePath+".Assignments"); args != nil {
		entries, known := args[0].Entries()
		for _, entry := range entries {
			columns = append(columns, entry.Key)
		}
		if known {
			return columns, nil
		}
	}
	return []string{anyColumn}, nil
}

// upsert spells an insert that meets a row. It takes the row's key for given, even if the database numbers it.
func (q *query) upsert(row orm.Value, c *conflict, isGiven func(*field) bool) {
	overriding := ""
	if c.needsKey {
		overriding = " OVERRIDING SYSTEM VALUE" // the key is not zero, so it asks for no new one
	}
	spell := func(isGiven func(*field) bool) {
		q.add(func() string {
			sql, given := q.values(row, isGiven, overriding)
			return sql + q.onConflict(c, given)
		})
	}
	spell(isGiven)
	for _, key := range q.model.columns {
		// A zero asks for the next number, which PostgreSQL may have let a row take already.
		if q.model.isNumbered(key) && slices.Contains(c.target, key.column) && !c.needsKey {
			spell(func(f *field) bool { return isGiven(f) && f != key })
			q.statement.If, q.statement.IfZero = key.in(row), true
		}
	}
}

// onConflict spells the end of an upsert. c may be nil, and so may the values that the insert is given.
func (q *query) onConflict(c *conflict, given *assignments) string {
	if c == nil {
		return ""
	} else if c.columns == nil {
		return " ON CONFLICT DO NOTHING"
	}
	set := &assignments{}
	for _, column := range c.columns {
		if given != nil && slices.Contains(c.copied, column) && slices.Contains(given.columns, column) {
			set.set(column, given.values[slices.Index(given.columns, column)])
		} else {
			set.set(column, q.unknown())
		}
	}
	target := `ON CONSTRAINT "any"`
	if c.target != nil {
		var columns []string
		for _, column := range c.target {
			columns = append(columns, syntax.Quote(column))
		}
		target = "(" + strings.Join(columns, ", ") + ")"
	}
	return " ON CONFLICT " + target + " DO UPDATE SET " + set.String()
}
