package analysis

import (
	"slices"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// removals notes the deletes that can find no row. A trigger may delete the parent of a deleted row,
// so that the two always go together. When a cascade fires it, that parent has gone already.
type removals struct {
	// ignored turns the reasoning off. used says that some access may have a removed key among its values.
	ignored, used bool
	// skipped lists the tables of those deletes.
	skipped []summary.Table
	// deferred says that a trigger may run after later statements.
	deferred bool
}

// removedKey is the value of a unique column in a row that the statement has deleted.
func removedKey(column *catalog.Column) summary.Value {
	return summary.Value{Source: summary.Removed, Name: pointer(column)}
}

// orphans returns what is fixed in the rows that a cascade deletes, since their parents have gone.
func (r *removals) orphans(key *catalog.ForeignKey) fixes {
	if r.ignored || len(key.ToColumns) != 1 {
		return nil
	}
	from, to := key.Columns[0], key.ToColumns[0]
	if from.Kind() == summary.Inexact || from.Kind() != to.Kind() {
		return nil
	}
	r.used = true
	return fixes{from.Name: {Kind: from.Kind(), Values: []summary.Value{removedKey(to)}}}
}

// skips reports whether a change deletes only a row that has gone, and so sets nothing off.
func (r *removals) skips(c change) bool {
	t := c.table
	isRemoved := func(column *catalog.Column) bool {
		return slices.Contains(c.fixed[column.Name].Values, removedKey(column))
	}
	firesAnyway := func(trigger *catalog.Trigger) bool { return trigger.Events&catalog.OnDelete != 0 && !trigger.Row }
	if c.op != summary.Delete || !slices.ContainsFunc(t.Columns, isRemoved) ||
		len(t.Family()) > 1 || len(t.Rules) > 0 || slices.ContainsFunc(t.Triggers, firesAnyway) {
		return false
	}
	r.skipped = append(r.skipped, t.Root())
	return true
}

// mayBeWrong reports whether a row can have taken the key of one that had gone.
func (r *removals) mayBeWrong(s *summary.Summary) bool {
	return len(r.skipped) > 0 && (r.deferred || slices.ContainsFunc(s.Accesses, func(a *summary.Access) bool {
		return (a.Op == summary.Insert || a.Op == summary.Update) && slices.Contains(r.skipped, a.Table)
	}))
}
