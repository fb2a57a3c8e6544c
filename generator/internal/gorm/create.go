package gorm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// create spells the insert of a struct, a list of them, or a map, with their associations.
func (q *query) create(rows orm.Value) {
	own := q.modelOf(rows.Type())
	q.model = cmp.Or(q.model, own)
	q.Into = rows
	if own == nil || own != q.model {
		q.add(func() string { return "INSERT INTO " + q.from() + " DEFAULT VALUES" + q.onConflict(nil) })
		return
	}
	row := rows
	_, isMany := rowType(rows.Type())
	if isMany {
		row = rows.Each()
	}
	before, linked := q.hooks(own, "BeforeSave", "BeforeCreate"), q.linkedColumns(own, row)
	var filled []*field
	q.add(func() string {
		sql, given := "INSERT INTO "+q.from(), &assignments{}
		for _, f := range own.columns {
			chosen, _ := q.isChosen(f)
			isKept := !own.hasDefault(f) || f.in(row) != nil && isSet(f.in(row)) && !f.isStamped("Update")
			if chosen && f.may("create") && !before.changes(f) && !slices.Contains(linked, f) && (isKept || own.isNumbered(f) && q.upserts) {
				given.set(f.column, q.valueOf(f, row))
			} else {
				given.set(f.column, q.unknown())
				filled = append(filled, f)
			}
		}
		var columns []string
		for _, column := range given.columns {
			columns = append(columns, orm.Quote(column))
		}
		sql += " (" + strings.Join(columns, ", ") + ") VALUES (" + strings.Join(given.values, ", ") + ")"
		if conflict := q.onConflict(given); conflict != "" || isMany {
			return sql + conflict
		}
		return sql + q.returning(filled, before, linked)
	})
	q.noteFilled(filled)
	q.saveAssociations(row)
}

// noteFilled records the parts of a new row that gorm and the hooks may change.
func (q *query) noteFilled(filled []*field) {
	hooks := q.hooks(q.model, "BeforeSave", "BeforeCreate", "AfterSave", "AfterCreate")
	if q.Changes = nil; q.returnsValues || q.conflict != nil {
		return
	}
	q.Changes = [][]string{}
	for _, f := range slices.Concat(q.model.columns, q.model.others) {
		if f.isOptional {
			q.Changes = nil
			return
		} else if f.column == "" || slices.Contains(filled, f) || hooks.changes(f) {
			q.Changes = append(q.Changes, f.path)
		}
	}
}

// returning spells the columns that were not known before the call, and that the row has afterwards.
func (q *query) returning(filled []*field, before hooked, linked []*field) string {
	after := q.hooks(q.model, "AfterSave", "AfterCreate")
	var list []string
	for _, f := range filled {
		chosen, _ := q.isChosen(f)
		isSent := chosen && f.may("create") && !q.model.hasDefault(f) && (before.changes(f) || slices.Contains(linked, f))
		isKey := q.model.isNumbered(f) && slices.Contains(q.model.primary, f) && chosen && f.may("create") && f.isRead()
		if (isSent || isKey) && f.kind() != summary.Inexact && !f.isOptional && !after.changes(f) {
			list = append(list, orm.Quote(f.column)+" AS "+q.output(f.path))
		}
	}
	if list == nil {
		return ""
	}
	return " RETURNING " + strings.Join(list, ", ")
}

// onConflict spells the end of an upsert, or returns "". given is nil if the insert's values are not known.
func (q *query) onConflict(given *assignments) string {
	switch {
	case q.conflict == nil && !q.upserts:
		return ""
	case q.conflict != nil && !q.upserts && q.conflict.Field("DoUpdates").IsZero() && q.conflict.Field("UpdateAll").IsZero():
		return " ON CONFLICT DO NOTHING"
	}
	set := &assignments{}
	if q.upserts || !q.conflict.Field("UpdateAll").IsZero() {
		q.updateAll(set, given)
	}
	if q.conflict != nil && !q.conflict.Field("DoUpdates").IsZero() {
		for _, column := range q.updatedColumns(q.conflict.Field("DoUpdates")) {
			set.set(column, q.unknown())
		}
	}
	if set.columns == nil {
		return " ON CONFLICT DO NOTHING"
	}
	return " ON CONFLICT " + q.conflictTarget() + " DO UPDATE SET " + set.String()
}

// updateAll sets each column but the key. One that gorm may leave out gets no known value.
func (q *query) updateAll(set, given *assignments) {
	if given == nil {
		set.set(anyColumn, q.unknown())
		return
	}
	for i, f := range q.model.columns {
		switch chosen, _ := q.isChosen(f); {
		case slices.Contains(q.model.primary, f):
		case chosen && f.may("update") && !f.tags.has("DEFAULT") && !f.isStamped("Create"):
			set.set(f.column, given.values[i])
		default:
			set.set(f.column, q.unknown())
		}
	}
}

// updatedColumns returns those of a clause.Set.
func (q *query) updatedColumns(set orm.Value) (columns []string) {
	if made := set.Made(); made != nil && made.Func.Name() == "AssignmentColumns" {
		if items, known := made.Args[0].Items(); known {
			for _, item := range items {
				columns = append(columns, q.columnsIn(item)...)
			}
			return columns
		}
	} else if made != nil && made.Func.Name() == "Assignments" {
		if entries, known := made.Args[0].Entries(); known {
			for _, entry := range entries {
				columns = append(columns, entry.Key)
			}
			return columns
		}
	}
	return []string{anyColumn}
}

// conflictTarget spells the columns in which the old row equals the new one.
func (q *query) conflictTarget() string {
	const unknown = `ON CONSTRAINT "any"`
	var columns []string
	if q.conflict != nil {
		items, known := q.conflict.Field("Columns").Items()
		if !known || !q.conflict.Field("OnConstraint").IsZero() {
			return unknown
		}
		for _, item := range items {
			if len(item.Field("Name").Texts()) != 1 {
				return unknown
			}
			columns = append(columns, orm.Quote(q.text(item.Field("Name"))))
		}
	}
	if columns == nil && q.model != nil {
		for _, f := range q.model.primary {
			columns = append(columns, orm.Quote(f.column))
		}
	}
	if columns == nil {
		return unknown
	}
	return "(" + strings.Join(columns, ", ") + ")"
}

// firstOrCreate spells a read, the insert of a row that is made of the conditions, and the update that Assign asks for.
func (q *query) firstOrCreate(args []orm.Value) {
	if q.model = cmp.Or(q.model, q.modelOf(args[0].Type())); q.model == nil {
		q.refuse("gives FirstOrCreate something other than a struct")
		return
	}
	q.find("FirstOrInit", q.model, args, nil)
	q.add(func() string { return "INSERT INTO " + q.from() + " DEFAULT VALUES" + q.onConflict(nil) })
	if q.hasAssigned {
		q.change(func(table string) string {
			return "UPDATE " + table + " SET " + orm.Quote(anyColumn) + " = " + q.unknown()
		})
	}
	q.saveAssociations(args[0])
	q.Into = args[0]
}
