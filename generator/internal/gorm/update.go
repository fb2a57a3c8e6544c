package gorm

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// anyColumn is the name under which the analysis takes every column to be set.
const anyColumn = summary.AnyColumn

// assignments holds the value of each column that a write may set.
type assignments struct{ columns, values []string }

// set gives a column a value, in the place of any that it has.
func (a *assignments) set(column, value string) {
	if i := slices.Index(a.columns, column); i >= 0 {
		a.values[i] = value
	} else {
		a.columns, a.values = append(a.columns, column), append(a.values, value)
	}
}

func (a *assignments) String() string {
	var list []string
	for i, column := range a.columns {
		list = append(list, syntax.Quote(column)+" = "+a.values[i])
	}
	return strings.Join(list, ", ")
}

// setUnknown gives some fields values that are not known.
func (s *speller) setUnknown(set *assignments, fields ...*field) {
	for _, f := range fields {
		set.set(f.column, s.unknown())
	}
}

// maxSplits bounds the statements that tests which may be left out add to a write. Further tests fix nothing.
const maxSplits = 2

// change spells an update or a delete of the rows that the query's conditions, and the keys of some rows, pick out.
// start spells what comes before the WHERE, or returns "" if there is nothing to send.
func (q *query) change(start func() string, rows ...orm.Value) {
	q.add(func() string {
		sql := start()
		if sql == "" {
			return ""
		}
		tests := q.tests(q.conditions)
		for _, row := range rows {
			tests = append(tests, q.primaryTests(row)...)
		}
		// gorm leaves out a test whose value is zero. So each such test adds a statement for when it is the first.
		split := 0
		for i, t := range tests {
			if t.unless == nil || t.loose || split == maxSplits {
				continue
			}
			// It refuses a write with no condition at all.
			if len(tests) > 1 || q.updatesAll {
				without := &orm.Statement{SQL: sql + " WHERE " + q.where(tests), If: t.unless, IfZero: true}
				without.Args, q.Statements = q.statement.Args, append(q.Statements, without)
			}
			tests[i].unless, split = nil, split+1
		}
		return sql + " WHERE " + q.where(tests)
	})
}

// update spells Update and its like.
func (q *query) update(args []orm.Value) {
	row, values := q.row, args[len(args)-1]
	switch own := q.modelOf(values.Type()); {
	case len(args) == 2:
		q.updateEntries(entriesFor(args[0], values))
	case own == nil:
		q.updateEntries(q.entriesOf(values))
	case row != nil:
		q.updateFrom(row, values)
	case gotypes.Is[*types.Pointer](values.Type()) && !q.has("G"):
		row, q.model = values, own
		q.updateRow(row, func(set *assignments) { q.assignRow(set, row, own.primary, false) })
	default:
		row, q.model = values, cmp.Or(q.model, own)
		q.updateFrom(row, values)
	}
	if row != nil && q.model != nil {
		q.saveAssociations(row)
	}
}

// updateFrom spells an update that takes the key among its values for one like any other.
func (q *query) updateFrom(row, values orm.Value) {
	own := q.modelOf(values.Type())
	if len(own.primary) != 1 || q.has("Select") || own != q.model {
		q.updateRow(row, func(set *assignments) { q.assignRow(set, values, nil, false) })
		return
	}
	// The key is mostly zero or the same. As two statements, the new one is known in either case.
	key := own.primary[0]
	q.updateRow(row, func(set *assignments) { q.assignRow(set, values, own.primary, false) })
	if key.isZeroIn(values) || !q.isUpdated(key) {
		return
	}
	q.onlyIf(key.in(values), func() {
		q.updateRow(row, func(set *assignments) {
			q.assignRow(set, values, own.primary, false)
			set.set(key.column, q.valueOf(key, values))
		})
	})
}

// updateRow spells an update with all that gorm and the hooks add. row holds the key, and may be nil.
func (q *query) updateRow(row orm.Value, assign func(*assignments)) {
	before, after := q.hooks(q.model, "BeforeSave", "BeforeUpdate"), q.hooks(q.model, "AfterSave", "AfterUpdate")
	keyed, columns := row, q.model.allColumns()
	if q.model != nil && slices.ContainsFunc(q.model.primary, before.change) {
		keyed = nil // its key is no longer the caller's
	}
	set := &assignments{}
	q.forParents(eachRow(row), func(linked []*field) {
		if q.model != nil && slices.ContainsFunc(linked, q.model.isPrimary) {
			keyed = nil
		}
		q.change(func() string {
			*set = assignments{}
			assign(set)
			q.setUnknown(set, linked...)
			for _, f := range columns {
				if f.isStamped("Update") || before.change(f) {
					q.setUnknown(set, f)
				}
			}
			if before.all {
				set.set(anyColumn, q.unknown())
			}
			if set.columns == nil {
				return ""
			}
			return "UPDATE " + q.from() + " SET " + set.String()
		}, keyed)
	})
	// gorm also puts the new values in the row.
	isAny := slices.Contains(set.columns, anyColumn) || q.clauses["Returning"] != nil
	for _, f := range columns {
		if isAny || slices.Contains(set.columns, f.column) || after.change(f) {
			q.changes(row, f)
		}
	}
}

func (q *query) isUpdated(f *field) bool { return q.isChosen(f) && f.may("update") }

// assignRow sets the fields of a struct that are not zero, and those that Select names, but for some that it skips.
func (q *query) assignRow(set *assignments, row orm.Value, skipped []*field, withZeros bool) {
	for _, f := range q.modelOf(row.Type()).columns {
		target := q.model.find(f.column)
		switch {
		case target == nil || !q.isUpdated(target) || !f.may("update") || slices.Contains(skipped, f):
		case f.isStamped("Update") || target.column != f.column:
			q.setUnknown(set, target)
		case withZeros || q.isSelected(target) || isSet(f.in(row)):
			set.set(f.column, q.valueOf(f, row))
		case !f.isZeroIn(row):
			q.setUnknown(set, f) // a zero would leave the old value
		}
	}
}

// columnsIn returns the columns that a name may mean. gorm quotes it, so it is some column.
func columnsIn(name orm.Value) []string {
	if name.Texts() == nil {
		return []string{anyColumn}
	}
	return name.Texts()
}

// entriesFor returns the map that Update makes of a name and a value.
func entriesFor(name, v orm.Value) (entries []orm.Entry) {
	for _, column := range columnsIn(name) {
		entries = append(entries, orm.Entry{Key: column, Value: v, Sure: len(name.Texts()) == 1})
	}
	return entries
}

// entriesOf returns what a map may hold, as far as Select lets it count. Where that is not known, a Value is nil.
func (q *query) entriesOf(values orm.Value) []orm.Entry {
	entries, known := values.Entries()
	if known {
		return entries
	}
	for _, name := range q.texts(q.last("Select")) {
		if q.model.find(name) == nil {
			return []orm.Entry{{Key: anyColumn}}
		}
		entries = append(entries, orm.Entry{Key: name})
	}
	if entries == nil {
		return []orm.Entry{{Key: anyColumn}}
	}
	return entries
}

// updateEntries spells an update from a map.
func (q *query) updateEntries(entries []orm.Entry) {
	q.updateRow(q.row, func(set *assignments) {
		for _, entry := range entries {
			q.assignEntry(set, entry)
		}
	})
	if q.model != nil && slices.ContainsFunc(entries, q.model.mayHoldRows) {
		q.saveAssociations(nil)
	}
}

func (q *query) assignEntry(set *assignments, entry orm.Entry) {
	f, v := q.model.find(entry.Key), entry.Value
	switch {
	case q.model.association(entry.Key) != nil:
		q.refuse("updates the association " + entry.Key)
	case f == nil && (q.model != nil || q.has("Select") || q.has("Omit") || strings.Contains(entry.Key, ".")):
		set.set(unquoted(entry.Key[strings.LastIndex(entry.Key, ".")+1:]), q.unknown())
	case f == nil:
		set.set(unquoted(entry.Key), q.newValue(v, entry.Sure))
	case q.isUpdated(f):
		set.set(f.column, q.newValue(v, entry.Sure && !slices.Contains(set.columns, f.column)))
	}
}

// newValue spells what an update gives a column. v is nil if that is not known.
func (q *query) newValue(v orm.Value, sure bool) string {
	switch {
	case v == nil || v.Type() == nil && !v.IsZero() || isList(v.Type()):
	case isQuery(v.Type()) || clauseName(v.Type()) == "Expr":
		// It may call a function. But its value is not known, since MySQL gives it the columns that are set before it.
		return "coalesce((" + q.argument(v) + "), " + q.unknown() + ")"
	case sure && (v.Type() == nil || !isSQL(v.Type())):
		return q.argument(v)
	}
	return q.unknown()
}
