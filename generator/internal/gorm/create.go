package gorm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// create spells the insert of a struct, a list of them, or a map, with their associations.
func (q *query) create(rows orm.Value) {
	own := q.modelOf(rows.Type())
	q.model = cmp.Or(q.model, own)
	if own == nil || own != q.model {
		q.insertUnknown()
		q.Lent = append(q.Lent, rows)
		return
	}
	q.insert(rows, q.conflictOf(q.clauses["OnConflict"]), q.hooks(own, "BeforeSave", "BeforeCreate"))
	q.saveAssociations(rows)
}

// insertUnknown spells an insert that knows no values.
func (q *query) insertUnknown() {
	q.add(func() string {
		return "INSERT INTO " + q.from() + " DEFAULT VALUES" + q.onConflict(q.conflictOf(q.clauses["OnConflict"]), nil)
	})
}

// insert spells the insert of rows of the query's model. c may be nil.
func (q *query) insert(rows orm.Value, c *conflict, before hooks) {
	row, after := eachRow(rows), q.hooks(q.model, "AfterSave", "AfterCreate")
	q.forParents(row, func(linked []*field) {
		isFilled := func(f *field) bool { return before.change(f) || slices.Contains(linked, f) }
		isCallers := func(f *field) bool { return q.isSent(f) && !isFilled(f) }
		isGiven := func(f *field) bool { return isCallers(f) && !q.model.mayReplace(f, row) }
		isUpsert := c != nil && c.columns != nil
		if isUpsert {
			q.upsert(row, c, func(f *field) bool { return isGiven(f) || isCallers(f) && q.model.isNumbered(f) })
		}
		if !isUpsert || slices.ContainsFunc(q.model.columns, q.model.isNumbered) {
			q.add(func() string {
				sql, _ := q.values(row, isGiven, "")
				if !isUpsert {
					sql += q.onConflict(c, nil)
				}
				return sql + q.returning(rows, isFilled, after)
			})
		}
		q.changes(rows, slices.DeleteFunc(slices.Clone(q.model.columns), func(f *field) bool {
			isReturned := q.clauses["Returning"] != nil || c != nil && q.model.mayReplace(f, nil)
			return isGiven(f) && !isReturned && !after.change(f)
		})...)
	})
}

func (q *query) isSent(f *field) bool { return q.isChosen(f) && f.may("create") }

// values spells an insert, and returns its values too. Only those of the columns that are given are known.
// overriding goes before VALUES.
func (q *query) values(row orm.Value, isGiven func(*field) bool, overriding string) (string, *assignments) {
	all := &assignments{}
	var columns []string
	for _, f := range q.model.columns {
		columns = append(columns, syntax.Quote(f.column))
		if isGiven(f) {
			all.set(f.column, q.valueOf(f, row))
		} else {
			all.set(f.column, q.unknown())
		}
	}
	sql := "INSERT INTO " + q.from() + " (" + strings.Join(columns, ", ") + ")"
	return sql + overriding + " VALUES (" + strings.Join(all.values, ", ") + ")", all
}

// returning spells the columns that were not known before the call, and that the row has afterwards: the new key,
// and those that a hook or a parent has filled.
func (q *query) returning(rows orm.Value, isFilled func(*field) bool, after hooks) string {
	if isMany(rows.Type()) || q.clauses["OnConflict"] != nil || q.clauses["Returning"] != nil {
		return ""
	}
	var list []string
	for _, f := range q.model.columns {
		isKey := q.model.isNumbered(f) && slices.Equal(q.model.primary, []*field{f}) && f.isRead()
		isShown := q.isSent(f) && (isKey || isFilled(f) && !q.model.mayReplace(f, nil)) && !after.change(f)
		if isShown && f.kind() != summary.Inexact && !f.isOptional {
			list = append(list, syntax.Quote(f.column)+" AS "+q.output(f.path))
		}
	}
	if list == nil {
		return ""
	}
	return " RETURNING " + strings.Join(list, ", ")
}

// save spells Save, which inserts a row that has no key, and otherwise updates it or else upserts it.
func (q *query) save(rows orm.Value) {
	own := q.modelOf(rows.Type())
	q.model = cmp.Or(q.model, own)
	switch hasConflict := q.clauses["OnConflict"] != nil; {
	case own == nil || own != q.model:
		q.refuse("gives Save something other than its model")
	case slices.ContainsFunc(own.primary, func(f *field) bool { return f.isZeroIn(rows) }):
		q.create(rows)
	case hasConflict && isMany(rows.Type()):
		q.create(rows)
	case hasConflict:
		q.refuse("gives Save one row and an OnConflict")
	case isMany(rows.Type()):
		q.insert(rows, q.updatingAll(true), q.hooks(own, "BeforeSave", "BeforeCreate"))
		q.saveAssociations(rows)
	default:
		q.saveOne(rows)
	}
}

func (q *query) saveOne(row orm.Value) {
	if q.row == nil {
		q.updateRow(row, func(set *assignments) { q.assignRow(set, row, q.model.primary, true) })
	} else {
		q.updateRow(q.row, func(set *assignments) { q.assignRow(set, row, nil, true) })
		q.saveAssociations(q.row)
		q.Lent = append(q.Lent, q.row)
	}
	// If the update has matched no row, and Select has not limited it, an upsert follows.
	var c *conflict
	if q.texts(q.last("Select")) == nil {
		c = q.updatingAll(true)
		c.needsKey = true
	}
	q.insert(row, c, q.hooks(q.model, "BeforeSave", "BeforeCreate", "BeforeUpdate", "AfterUpdate", "AfterSave"))
	q.saveAssociations(row)
}

// firstOrCreate spells a read, the insert of a row that is made of the conditions, and the update that Assign asks for.
func (q *query) firstOrCreate(args []orm.Value) {
	own := q.modelOf(args[0].Type())
	q.model = cmp.Or(q.model, own)
	if own == nil || own != q.model || q.has("Joins") || q.has("Preload") || q.has("Raw") {
		q.refuse("uses FirstOrCreate for other than one plain row")
		return
	}
	if q.has("Assign") {
		// The key of the row that it has found is a condition too, so gorm needs no other.
		q.add(func() string {
			set := " SET " + syntax.Quote(anyColumn) + " = " + q.unknown()
			return "UPDATE " + q.from() + set + " WHERE " + q.where(q.tests(q.conditions))
		})
	}
	q.find("FirstOrCreate", q.selectionInto(args[0].Type()), args)
	q.insertUnknown()
	q.saveAssociations(args[0])
	for _, c := range slices.Concat(q.calls["Attrs"], q.calls["Assign"]) {
		for _, v := range q.arguments(c) {
			q.saveAssociationsIn(v)
		}
	}
	q.fills(args[0])
}
