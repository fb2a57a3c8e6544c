package gorm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// change spells an update or a delete of the rows that the query's conditions, and the keys of some rows, pick out.
func (q *query) change(start func(table string) string, rows ...orm.Value) {
	if q.joins != nil || q.raw != nil {
		q.refuse("uses Joins or Raw in a write")
	}
	var tests []test
	spell := func() string {
		sql := start(q.from())
		tests = q.tests(q.conditions)
		for _, row := range rows {
			tests = append(tests, q.primaryTests(row)...)
		}
		return sql
	}
	// gorm leaves out a test whose value is zero, so there is a statement with the first such test and one without.
	first := q.add(spell)
	i := slices.IndexFunc(tests, func(t test) bool { return t.unless != nil && !t.loose })
	if i < 0 {
		first.SQL += " WHERE " + q.where(tests)
		return
	}
	// It refuses a write with no condition at all.
	if len(tests) > 1 || q.updatesAll {
		without := *first
		without.SQL += " WHERE " + q.where(tests)
		without.If, without.IfZero = tests[i].unless, true
		q.Statements = append(q.Statements, &without)
	}
	tests[i].unless = nil
	first.SQL += " WHERE " + q.where(tests)
}

// isChosen reports whether Select and Omit let a write have a field, and whether Select names it.
func (q *query) isChosen(f *field) (chosen, named bool) {
	means := func(name string) bool {
		name = strings.Trim(strings.TrimPrefix(name, q.alias+"."), "`\"")
		return name == f.name || f.column != "" && (name == f.column || name == "*") ||
			f.column == "" && name == allAssociations
	}
	if slices.ContainsFunc(q.omits, means) {
		return false, false
	} else if q.selects == nil {
		return true, false
	}
	selected := q.names(q.arguments(q.selects))
	named = slices.ContainsFunc(selected, means)
	return named || slices.Contains(selected, "*"), named
}

// anyColumn is the name under which the analysis takes every column to be set.
const anyColumn = summary.AnyColumn

// assignments holds the value of each column that an update may set.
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
		list = append(list, orm.Quote(column)+" = "+a.values[i])
	}
	return strings.Join(list, ", ")
}

// update spells Update and its like.
func (q *query) update(args []orm.Value) {
	if q.isGeneric && len(args) == 0 {
		q.refuse("calls Update after Set")
		return
	}
	row := q.row
	if len(args) == 1 && row == nil && q.modelOf(args[0].Type()) != nil {
		row, q.model = args[0], cmp.Or(q.model, q.modelOf(args[0].Type()))
	}
	q.updateRow(row, func(set *assignments) {
		switch {
		case len(args) == 2:
			for _, column := range q.columnsIn(args[0]) {
				q.assign(set, orm.Entry{Key: column, Value: args[1], Sure: len(args[0].Texts()) == 1})
			}
		case q.modelOf(args[0].Type()) != nil:
			q.assignRow(set, args[0], row == args[0])
		default:
			q.assignMap(set, args[0])
		}
	})
	if row != nil && q.model != nil {
		q.saveAssociations(row)
	}
}

func (q *query) columnsIn(name orm.Value) []string {
	if name.Texts() == nil {
		return []string{anyColumn} // gorm quotes it, so it is some column
	}
	return name.Texts()
}

// updateRow spells an update with all that gorm and the hooks add. row holds the key, and may be nil.
func (q *query) updateRow(row orm.Value, assign func(*assignments)) {
	before := q.hooks(q.model, "BeforeSave", "BeforeUpdate")
	keyed := row
	if q.model != nil && slices.ContainsFunc(q.model.primary, before.changes) {
		keyed = nil // its key is no longer the caller's
	}
	set := &assignments{}
	q.change(func(table string) string {
		assign(set)
		q.assignUnasked(set, before)
		if set.columns == nil {
			set.set(anyColumn, q.unknown())
		}
		return "UPDATE " + table + " SET " + set.String()
	}, keyed)
	// gorm also puts the new values in the row.
	q.Into, q.Changes = row, [][]string{}
	for _, column := range set.columns {
		if f := q.model.find(column); f != nil {
			q.Changes = append(q.Changes, f.path)
		}
	}
	after := q.hooks(q.model, "AfterSave", "AfterUpdate")
	if slices.Contains(set.columns, anyColumn) || q.returnsValues || after.all || after.paths != nil {
		q.Changes = nil
	}
}

func (q *query) assignUnasked(set *assignments, before hooked) {
	if before.all {
		set.set(anyColumn, q.unknown())
	}
	if q.model == nil {
		return
	}
	for _, f := range q.model.columns {
		if f.isStamped("Update") || before.changes(f) {
			set.set(f.column, q.unknown())
		}
	}
}

func (q *query) assignMap(set *assignments, values orm.Value) {
	entries, known := values.Entries()
	if !known && q.selects != nil && !slices.Contains(q.names(q.arguments(q.selects)), "*") {
		for _, name := range q.names(q.arguments(q.selects)) {
			entries = append(entries, orm.Entry{Key: name})
		}
	} else if !known {
		entries = []orm.Entry{{Key: anyColumn}}
	}
	for _, entry := range entries {
		q.assign(set, entry)
	}
}

func (q *query) assign(set *assignments, entry orm.Entry) {
	f := cmp.Or(q.model.find(entry.Key), &field{column: entry.Key[strings.LastIndex(entry.Key, ".")+1:]})
	if q.model != nil && slices.ContainsFunc(q.model.others, func(f *field) bool { return f.name == entry.Key }) {
		q.refuse("updates the association " + entry.Key)
	}
	if chosen, _ := q.isChosen(f); !chosen && f.column != anyColumn || !f.may("update") {
		return
	}
	// What an expression reads is of no account in a write, but one that is out of sight may be anything.
	value := q.unknown()
	if v := entry.Value; entry.Sure && !slices.Contains(set.columns, f.column) && isPlain(v) {
		value = q.argument(v)
	}
	set.set(f.column, value)
}

// isPlain reports whether a value of an update can be spelt as it is.
func isPlain(v orm.Value) bool {
	t := v.Type()
	if t == nil {
		return v.IsZero()
	}
	return !isList(t) && (!isGorms(t) || isOf(t, "/clause", "Expr") || isQuery(v))
}

// assignRow sets the fields of a struct that are not zero, and those that Select names.
func (q *query) assignRow(set *assignments, row orm.Value, hasKey bool) {
	own := q.modelOf(row.Type())
	linked := q.linkedColumns(own, row)
	for _, f := range own.columns {
		chosen, named := q.isChosen(f)
		switch v := f.in(row); {
		case !chosen || !f.may("update") || hasKey && slices.Contains(own.primary, f):
		case slices.Contains(linked, f):
			set.set(f.column, q.unknown())
		case q.model != nil && q.model.find(f.column) == nil:
		case named || q.savesZeros || v != nil && isSet(v):
			set.set(f.column, q.valueOf(f, row))
		case !f.isZeroIn(row):
			set.set(f.column, q.unknown()) // a zero would leave the old value
		}
	}
}

// save spells Save, which inserts a row that has no key, and otherwise updates it or else upserts it.
func (q *query) save(row orm.Value) {
	own := q.modelOf(row.Type())
	if own == nil || q.row != nil && q.model != own {
		q.refuse("gives Save something other than its model")
		return
	}
	q.model = own
	_, isMany := rowType(row.Type())
	hasNoKey := !isMany && slices.ContainsFunc(own.primary, func(f *field) bool { return f.isZeroIn(row) })
	if hasNoKey {
		q.create(row)
		return
	}
	if !isMany {
		q.savesZeros = true
		q.updateRow(cmp.Or(q.row, row), func(set *assignments) { q.assignRow(set, row, q.row == nil) })
	}
	q.upserts = true
	q.create(row)
	q.Into, q.Changes = row, nil
}

// delete spells Delete, which is an update if the model has a DeletedAt.
func (q *query) delete(args []orm.Value) {
	var row orm.Value
	if len(args) > 0 {
		row, q.conditions = args[0], append(q.conditions, condition{args[1:], "Where", true})
		q.model = cmp.Or(q.model, q.modelOf(row.Type()))
	}
	rows := []orm.Value{row, q.row}
	if q.model != nil && slices.ContainsFunc(q.model.primary, q.hooks(q.model, "BeforeDelete").changes) {
		rows = nil
	}
	q.change(func(table string) string {
		if q.model == nil || q.model.deletedAt == nil || q.unscoped {
			return "DELETE FROM " + table
		}
		return "UPDATE " + table + " SET " + orm.Quote(q.model.deletedAt.column) + " = now()"
	}, rows...)
	if q.selects != nil && q.model != nil {
		q.deleteAssociations(row)
	}
	if q.returnsValues || q.hooks(q.model, "BeforeDelete", "AfterDelete").paths != nil {
		q.Into = row
	}
}
