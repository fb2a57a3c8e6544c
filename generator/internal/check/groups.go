package check

import (
	"reflect"
	"slices"

	"github.com/cachewright/cachewright/internal/rows"
)

// A group's table has two columns. A write whose tables are known changes the first, and perhaps the second.
const someTable, originState = "tables", "state"

// addGroups adds the dependencies and the changes that the SQL does not show.
func (r *repository) addGroups() {
	var dependencies []rows.Dependency
	var changes []rows.Change
	r.hasGroups = slices.ContainsFunc(r.methods, func(m *method) bool { return m.Write != nil && len(m.Groups) > 0 })
	for _, m := range r.methods {
		if m.Read != nil {
			dependencies = appendNew(dependencies, m.groupDependencies())
		} else if m.Write != nil {
			changes = appendNew(changes, m.groupChanges())
		}
	}
	// Those that nothing meets are left out, unless they say that the method's tables are not known.
	for _, m := range r.methods {
		if m.Read != nil {
			m.Read.Depends = append(m.Read.Depends,
				slices.DeleteFunc(m.groupDependencies(), func(d rows.Dependency) bool {
					return d.Uses.IsEmpty() && len(rows.Drops(changes, []rows.Dependency{d})) == 0
				})...)
			m.dependOnOthers()
		} else if m.Write != nil {
			m.Write.Changes = append(m.Write.Changes, slices.DeleteFunc(m.groupChanges(), func(c rows.Change) bool {
				return c.Op == rows.Update && len(rows.Drops([]rows.Change{c}, dependencies)) == 0
			})...)
			if m.sql != nil && m.sql.WritesAny != "" {
				m.Write.Changes = append(m.Write.Changes,
					rows.Change{Table: rows.Table{Scope: rows.Any}, Op: rows.Insert})
			}
		}
	}
	if r.definitions != nil {
		r.Schema = r.store().Definitions(r.definitions())
	}
}

func appendNew[T rows.Dependency | rows.Change](list, more []T) []T {
	for _, item := range more {
		if !slices.ContainsFunc(list, func(other T) bool { return reflect.DeepEqual(item, other) }) {
			list = append(list, item)
		}
	}
	return list
}

func (m *method) groupDependencies() (list []rows.Dependency) {
	groups := append([]string{rows.NoGroup}, m.Groups...)
	if len(m.Groups) == 0 && m.repo.hasGroups {
		groups = append(groups, rows.EveryGroup)
	}
	for _, group := range groups {
		d := rows.Unread(group)
		if m.sql != nil && m.sql.ReadsAny == "" {
			d.Uses = rows.Columns{}
			if m.sql.UsesState() != nil {
				d.Uses = d.Uses.With(originState)
			}
			d.Tests = d.Uses
		}
		list = append(list, d)
	}
	return list
}

func (m *method) groupChanges() (list []rows.Change) {
	groups := []string{rows.NoGroup}
	if len(m.Groups) > 0 {
		groups = append(slices.Clip(m.Groups), rows.EveryGroup)
	}
	for _, group := range groups {
		c := rows.Unseen(group)
		if m.sql != nil && m.sql.WritesAny == "" {
			c.Op, c.Columns = rows.Update, rows.Columns{}.With(someTable)
			if m.sql.ChangesState() != nil {
				c.Columns = c.Columns.With(originState)
			}
		}
		list = append(list, c)
	}
	return list
}

// dependOnOthers adds the dependencies on other repositories that no table names.
func (m *method) dependOnOthers() {
	read := m.Read
	for _, other := range read.On {
		read.Depends = append(read.Depends, rows.Dependency{Table: rows.Table{Name: other, Scope: rows.Repository}})
	}
	if m.sql != nil && m.sql.ReadsAny != "" {
		read.Depends = append(read.Depends, rows.Dependency{Table: rows.Table{Scope: rows.Any}})
	}
}
