package gorm

import (
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// saved returns the associations that a write of a row may save with it.
func (q *query) saved(m *model, row orm.Value) (list []*relation) {
	hooks := q.hooks(m, "BeforeSave", "BeforeCreate", "BeforeUpdate")
	for _, f := range m.others {
		if chosen, _ := q.isChosen(f); !chosen || f.isZeroIn(row) && !hooks.changes(f) || !f.may("create") && !f.may("update") {
			continue
		}
		rel, err := q.relationAt(m, f)
		if q.fail(err); err == nil {
			list = append(list, rel)
		}
	}
	return list
}

// linkedColumns returns those of a row that gorm may set to the keys of the parents that the row holds.
func (q *query) linkedColumns(m *model, row orm.Value) (columns []*field) {
	for _, rel := range q.saved(m, row) {
		if rel.isParent {
			columns = append(columns, rel.links[0].columns...)
		}
	}
	return columns
}

// saveAssociations spells what gorm does with the associations that a row holds, and with theirs in turn.
// Those statements know no values, but run only if the association is not empty.
func (q *query) saveAssociations(row orm.Value) {
	if _, isMany := rowType(row.Type()); isMany {
		row = row.Each()
	}
	hooks := q.hooks(q.model, "BeforeSave", "BeforeCreate", "BeforeUpdate")
	for _, rel := range q.saved(q.model, row) {
		start := len(q.Statements)
		q.saveAll(rel)
		for _, statement := range q.Statements[start:] {
			if !hooks.changes(rel.field) {
				statement.If = rel.in(row)
			}
		}
	}
}

// saveAll spells the saving of any rows of an association, and of all that they can lead to.
func (s *speller) saveAll(first *relation) {
	reached := []*relation{first}
	for i := 0; i < len(reached); i++ {
		rel := reached[i]
		s.Models = append(s.Models, rel.other.typ)
		s.insertAny(rel.other)
		switch {
		case s.savesInFull:
			s.updateAny(rel.other, []*field{{column: anyColumn}}, "true")
		case len(rel.links) == 1 && !rel.isParent:
			s.updateAny(rel.other, rel.links[0].all(), "true")
		}
		if len(rel.links) == 2 {
			s.insertAny(rel.links[0].child)
		}
		for _, f := range rel.other.others {
			next, err := s.relationAt(rel.other, f)
			isSeen := slices.ContainsFunc(reached, func(other *relation) bool { return other.field == f })
			if s.fail(err); err == nil && !isSeen {
				reached = append(reached, next)
			}
		}
	}
}

// all returns the child's columns that the link sets.
func (l link) all() []*field {
	if l.kind == nil {
		return l.columns
	}
	return append(slices.Clip(l.columns), l.kind)
}

func (s *speller) insertAny(m *model) {
	s.add(func() string { return "INSERT INTO " + quoted(m.table) + " DEFAULT VALUES" })
}

func (s *speller) updateAny(m *model, columns []*field, where string) {
	s.add(func() string {
		set := &assignments{}
		for _, f := range columns {
			set.set(f.column, s.statement.Bind(nil))
		}
		return "UPDATE " + quoted(m.table) + " SET " + set.String() + " WHERE " + where
	})
}

// ownedBy returns the query of the rows that refer to the owner of a relation.
func (q *query) ownedBy(rel *relation, owner orm.Value) (*query, func() string) {
	l := rel.links[0]
	child := &query{speller: q.speller, model: l.child}
	return child, func() string {
		sql := "true"
		for i, f := range l.columns {
			if _, isMany := rowType(owner.Type()); !isMany {
				sql += " AND " + orm.Quote(f.column) + " = " + q.valueOf(l.keys[i], owner)
			}
		}
		return sql
	}
}

// removeOwned spells the removal of an owner's rows from an association: by a delete, a soft one, or a NULL.
func (q *query) removeOwned(rel *relation, owner orm.Value, deletes bool) {
	child, where := q.ownedBy(rel, owner)
	table := quoted(child.model.table)
	if deletes || len(rel.links) == 2 {
		q.add(func() string { return "DELETE FROM " + table + " WHERE " + where() })
	}
	if len(rel.links) == 1 {
		q.add(func() string {
			set := &assignments{}
			for _, f := range child.model.columns {
				if slices.Contains(rel.links[0].all(), f) || f == child.model.deletedAt || f.isStamped("Update") {
					set.set(f.column, q.unknown())
				}
			}
			return "UPDATE " + table + " SET " + set.String() + " WHERE " + where()
		})
	}
}

// deleteAssociations spells the deletes of the associations that Select names.
func (q *query) deleteAssociations(row orm.Value) {
	if slices.ContainsFunc(q.names(q.arguments(q.selects)), func(name string) bool { return strings.Contains(name, ".") }) {
		q.refuse("deletes the associations of an association")
	}
	for _, f := range q.model.others {
		if _, named := q.isChosen(f); !named {
			continue
		}
		rel, err := q.relationAt(q.model, f)
		if q.fail(err); err == nil && !rel.isParent {
			q.Models = append(q.Models, rel.other.typ)
			q.removeOwned(rel, row, true)
		}
	}
}

// sendAssociation spells a call of gorm's Association.
func (q *query) sendAssociation(name string, args []orm.Value) {
	if q.row == nil || q.model == nil || q.table != nil {
		q.refuse("calls Association without a model")
		return
	}
	rel, err := q.relation(q.model, q.text(q.association))
	if q.fail(err); err != nil {
		return
	}
	q.Models = append(q.Models, rel.owner.typ, rel.other.typ)
	if name == "Find" || name == "Count" {
		q.readAssociation(rel, args)
		return
	}
	q.Into = q.row
	if name != "Append" || !rel.isList {
		if rel.isParent {
			q.updateAny(rel.owner, rel.links[0].columns, "true")
		} else {
			q.removeOwned(rel, q.row, q.unscoped)
		}
		if q.unscoped && rel.isParent {
			q.refuse("deletes a parent through Association")
		}
	}
	if name == "Append" || name == "Replace" {
		// It saves the owner with that one association.
		q.conditions, q.selects = nil, nil
		q.updateRow(q.row, func(set *assignments) {
			for _, f := range rel.links[0].columns {
				if rel.isParent {
					set.set(f.column, q.unknown())
				}
			}
		})
		q.saveAll(rel)
		q.Changes = nil
	}
}

// readAssociation spells Find or Count. Its conditions are for the other model, and are taken to fix nothing.
func (q *query) readAssociation(rel *relation, args []orm.Value) {
	owner, l := q.row, rel.links[len(rel.links)-1]
	q.model, q.row = rel.other, nil
	var into *model
	var path []string
	if len(args) > 0 {
		q.Into, into = args[0], q.modelOf(args[0].Type())
		q.conditions = append(q.conditions, condition{args[1:], "Where", false})
		if _, isMany := rowType(args[0].Type()); isMany {
			path = []string{orm.Each}
		}
	}
	q.add(func() string {
		q.from()
		other := whole(rel.other, q.alias, nil)
		own := source{columns: map[string]string{}}
		for _, f := range rel.owner.columns {
			if _, isMany := rowType(owner.Type()); !isMany {
				own.columns[f.column] = q.valueOf(f, owner)
			}
		}
		if q.link = &l; len(rel.links) == 2 {
			join := whole(l.child, l.child.table, nil)
			q.through = " JOIN " + quoted(l.child.table) + " ON " + on(l, join, other) + " AND " + on(rel.links[0], join, own)
		} else {
			q.through = " JOIN (SELECT 1) " + q.newAlias() + " ON " + rel.between(own, other)
		}
		return q.selection(into, path)
	})
}
