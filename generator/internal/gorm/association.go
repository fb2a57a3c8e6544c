package gorm

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/orm"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// mustRelate returns nil after it has failed.
func (s *speller) mustRelate(m *model, f *field) *relation {
	rel, err := s.relationAt(m, f)
	if err != nil {
		s.fail(err)
		return nil
	}
	return rel
}

// A saving is an association that a write may save with a row.
type saving struct {
	*relation
	// rows must not be empty for that. It is nil if nothing shows it.
	rows orm.Value
}

// savings returns those of a row of the query's model. row is nil if it is not known.
func (q *query) savings(row orm.Value) (list []saving) {
	hooks := q.hooks(q.model, "BeforeSave", "BeforeCreate", "BeforeUpdate")
	for _, f := range q.model.associations {
		if !q.isChosen(f) || f.isZeroIn(row) && !hooks.change(f) || !f.may("create") && !f.may("update") {
			continue
		}
		switch rel := q.mustRelate(q.model, f); {
		case rel == nil:
		case hooks.change(f):
			list = append(list, saving{rel, nil})
		default:
			list = append(list, saving{rel, f.in(row)})
		}
	}
	return list
}

// forParents spells a write of a row, which may be nil. It spells it again for each parent that the row may hold,
// with the columns that gorm then sets to the keys of the parents.
func (q *query) forParents(row orm.Value, spell func(linked []*field)) {
	spell(nil)
	if row == nil || q.model == nil {
		return
	}
	parents := slices.DeleteFunc(q.savings(row), func(s saving) bool { return !s.isParent })
	var linked []*field
	for _, parent := range parents {
		linked = append(linked, parent.links[0].columns...)
	}
	for _, parent := range parents {
		q.onlyIf(parent.rows, func() { spell(linked) })
	}
}

// saveAssociations spells what gorm does with the associations that some rows hold. rows is nil if it is not known.
func (q *query) saveAssociations(rows orm.Value) {
	for _, s := range q.savings(eachRow(rows)) {
		q.onlyIf(s.rows, func() { q.saveAll(s) })
		// They get their keys.
		if held := s.in(eachRow(rows)); held != nil {
			q.Lent = append(q.Lent, held)
		}
		q.changes(rows, s.field)
	}
}

// saveAssociationsIn does so for those that an argument of Attrs or Assign may put in a row.
func (q *query) saveAssociationsIn(v orm.Value) {
	entries, known := v.Entries()
	switch {
	case q.modelOf(v.Type()) == q.model:
		q.saveAssociations(v)
	case isString(v.Type()) && len(v.Texts()) == 1 && q.model.association(v.Texts()[0]) == nil:
	case gotypes.Is[*types.Basic](v.Type()) && !isString(v.Type()):
	case !known || slices.ContainsFunc(entries, q.model.mayHoldRows):
		q.saveAssociations(nil)
	}
}

// saveAll spells the saving of the rows of an association, and of all that they can lead to. It knows no values.
func (s *speller) saveAll(first saving) {
	s.sendsSeveral()
	reached := []saving{first}
	for i := 0; i < len(reached); i++ {
		rel, row := reached[i].relation, eachRow(reached[i].rows)
		s.saveAny(rel)
		hooks := s.hooks(rel.other, "BeforeSave", "BeforeCreate")
		for _, f := range rel.other.associations {
			// Beyond the first rows, any association may be set.
			isThis := func(other saving) bool { return other.field == f && other.rows == nil }
			if slices.ContainsFunc(reached, isThis) || f.isZeroIn(row) && !hooks.change(f) {
				continue
			}
			if next := s.mustRelate(rel.other, f); next != nil {
				reached = append(reached, saving{next, nil})
			}
		}
	}
}

// saveAny spells the upsert of some rows of one association.
func (s *speller) saveAny(rel *relation) {
	s.Models = append(s.Models, rel.other.typ)
	s.insertNew(rel.other)
	switch {
	case s.savesInFull:
		s.add(func() string { return s.updateUnknown(rel.other, []*field{{column: anyColumn}}) })
	case len(rel.links) == 1 && !rel.isParent:
		s.add(func() string { return s.updateUnknown(rel.other, rel.links[0].withKind()) })
	}
	if len(rel.links) == 2 {
		s.insertNew(rel.links[0].child)
	}
}

// insertNew spells the insert of those rows that are not there yet. It knows no values.
func (s *speller) insertNew(m *model) {
	s.add(func() string { return "INSERT INTO " + quoted(m.table) + " DEFAULT VALUES ON CONFLICT DO NOTHING" })
}

// updateUnknown spells an update as far as its WHERE.
func (s *speller) updateUnknown(m *model, columns []*field) string {
	set := &assignments{}
	s.setUnknown(set, columns...)
	return "UPDATE " + quoted(m.table) + " SET " + set.String()
}

// sendAssociation spells a call of gorm's Association.
func (q *query) sendAssociation(name string, args []orm.Value) {
	if q.row == nil || q.model == nil || q.has("Table") || q.has("Raw") {
		q.refuse("calls Association without a model")
		return
	}
	rel, err := q.relation(q.model, q.text(q.last("Association")[0]))
	if err != nil {
		q.fail(err)
		return
	}
	q.Models = append(q.Models, rel.owner.typ, rel.other.typ)
	switch {
	case name == "Find" || name == "Count":
		q.readAssociation(rel, args)
	case q.conditions != nil || q.has("Select") || q.has("Joins") || q.has("Scopes"):
		q.refuse("changes an association under conditions")
	case q.scope != scoped && rel.isParent:
		q.refuse("deletes a parent through Association")
	default:
		q.changeAssociation(name, rel)
		q.Lent = append(q.Lent, args...)
	}
}

// changeAssociation spells Append, Replace, Delete or Clear.
func (q *query) changeAssociation(name string, rel *relation) {
	q.MayFailPartway = true // each of its steps has a transaction of its own
	saves := name == "Append" || name == "Replace"
	if saves || rel.isParent {
		// gorm updates the owner, but for its other associations.
		owner := q.newQuery(nil)
		owner.model, owner.scope = q.model, q.scope
		row, columns := q.row, rel.savedColumns()
		if slices.ContainsFunc(columns, q.model.isPrimary) {
			row = nil // gorm changes its key first
			q.fills(q.row)
		}
		owner.updateRow(row, func(set *assignments) {
			q.setUnknown(set, columns...)
			if q.savesInFull {
				set.set(anyColumn, q.unknown())
			}
		})
	}
	if saves {
		q.saveAll(saving{rel, nil})
	}
	// It saves those too in the updates for which it selects no columns.
	if saves && q.savesInFull || rel.isParent && (name == "Clear" || name == "Replace") {
		q.saveAssociations(q.row)
	}
	if !rel.isParent && (name != "Append" || !rel.isList) {
		owner := q.row
		hooks := q.hooks(q.model, "BeforeSave", "BeforeUpdate", "AfterSave", "AfterUpdate")
		if slices.ContainsFunc(rel.links[0].keys, hooks.change) {
			owner = nil
		}
		q.removeOwned(rel, owner, q.scope != scoped)
	}
	q.changes(q.row, rel.field)
}

// readAssociation spells Find or Count. The query's conditions are for the other model.
func (q *query) readAssociation(rel *relation, args []orm.Value) {
	owner, near := eachRow(q.row), rel.links[0]
	q.model, q.row = rel.other, nil
	q.addWhere(args, false) // they come after gorm's own
	s := selection{only: []string{"count(*)"}}
	if len(args) > 0 {
		q.fills(args[0])
		s = q.selectionInto(args[0].Type())
	}
	q.addSelect(func() selection {
		own, other := source{columns: map[string]string{}}, whole(rel.other, q.qualifier(), nil)
		for _, f := range slices.Concat(near.columns, near.keys) {
			if slices.Contains(rel.owner.columns, f) {
				own.columns[f.column] = q.valueOf(f, owner)
			}
		}
		if len(rel.links) == 1 {
			s.tests = append(q.kindTests(near), test{sql: rel.on(own, other)})
		} else {
			through := whole(near.child, near.child.table, nil)
			s.joins = " JOIN " + quoted(through.table) + " ON " + rel.links[1].on(through, other) + " AND " +
				near.on(through, own)
		}
		if len(args) > 0 && !isMany(args[0].Type()) {
			s.tests = append(s.tests, q.primaryTests(args[0])...)
		}
		return s
	})
}
