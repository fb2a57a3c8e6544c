package gorm

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// delete spells Delete, which is an update if the model has a DeletedAt.
func (q *query) delete(args []orm.Value) {
	var row orm.Value
	if len(args) > 0 {
		row, q.model = args[0], cmp.Or(q.model, q.modelOf(args[0].Type()))
	}
	q.addWhere(args, true)
	keyed := q.keyedRows(row)
	isSoft := q.model != nil && q.model.deletedAt != nil
	if isSoft && q.scope != unscoped {
		set := " SET " + syntax.Quote(q.model.deletedAt.column) + " = now()"
		q.change(func() string { return "UPDATE " + q.from() + set }, keyed...)
	}
	if !isSoft || q.scope != scoped {
		q.change(func() string { return "DELETE FROM " + q.from() }, keyed...)
	}
	hooks := q.hooks(q.model, "BeforeDelete", "AfterDelete")
	for _, f := range q.model.allColumns() {
		if f == q.model.deletedAt || hooks.change(f) || q.clauses["Returning"] != nil {
			q.changes(row, f)
		}
	}
	if q.model != nil && q.has("Select") {
		q.deleteAssociations(row)
	}
}

// keyedRows returns the rows whose keys Delete adds to its condition.
func (q *query) keyedRows(row orm.Value) []orm.Value {
	switch {
	case row == nil || q.model == nil || slices.ContainsFunc(q.model.primary, q.hooks(q.model, "BeforeDelete").change):
		return nil
	case gotypes.Is[*types.Pointer](row.Type()):
		return []orm.Value{row, q.row}
	}
	return []orm.Value{row} // gorm then pays no heed to the key of Model
}

// deleteAssociations spells the deletes of the associations that Select names. row may be nil.
func (q *query) deleteAssociations(row orm.Value) {
	before := q.hooks(q.model, "BeforeDelete")
	if row != nil && (q.modelOf(row.Type()) != q.model || slices.ContainsFunc(q.model.columns, before.change)) {
		row = nil
	}
	for _, f := range q.model.associations {
		if !q.isSelected(f) {
			continue
		}
		if rel := q.mustRelate(q.model, f); rel != nil && !rel.isParent {
			q.sendsSeveral()
			q.removeOwned(rel, row, true)
		}
	}
}

// removeOwned spells the removal of an owner's rows from an association: by a NULL, a soft delete, or a delete.
// owner may be nil, or a list.
func (s *speller) removeOwned(rel *relation, owner orm.Value, deletes bool) {
	l := rel.links[0]
	s.Models = append(s.Models, rel.other.typ)
	where := func() string {
		sql := " WHERE true"
		for i, f := range l.columns {
			sql += " AND " + syntax.Quote(f.column) + " = " + s.valueOf(l.keys[i], eachRow(owner))
		}
		return sql
	}
	if deletes || len(rel.links) == 2 {
		s.add(func() string { return "DELETE FROM " + quoted(l.child.table) + where() })
	}
	if len(rel.links) == 2 {
		return
	}
	changed := slices.Clone(l.columns)
	if deletes && l.child.deletedAt != nil {
		changed = append(changed, l.child.deletedAt)
	}
	s.add(func() string { return s.updateUnknown(l.child, changed) + where() })
}
