package ent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// bulk returns the kinds of row that a call of CreateBulk or MapCreateBulk may insert.
func (s *spelling) bulk(e *entity, c *orm.Call) (rows []*mutation) {
	if c.Func.Name() == "MapCreateBulk" {
		m := s.mutation(e, s.added(c.Args[1]))
		m.effects = append(m.effects, e.builder(s.functions[e.client+".Create"].result()).defaults()...)
		return []*mutation{m}
	}
	builders, _ := items(c.Args[0])
	for _, builder := range builders {
		for _, choice := range builder.Choices() {
			if choice.IsZero() {
				continue
			} else if chain := s.added(choice); s.start(chain) != nil {
				rows = append(rows, s.mutation(e, chain))
			}
		}
	}
	return rows
}

// insert spells the insert of some rows. result is the method whose result tells of the one row, or "".
func (s *spelling) insert(m *mutation, rows []*mutation, result string) {
	all := &mutation{entity: m.entity}
	for _, row := range rows {
		all.effects = append(all.effects, row.effects...)
	}
	columns := all.changed()
	s.add(func() string {
		t := s.newTable()
		text := "INSERT INTO " + t.of(m.table) + s.values(columns, rows)
		if m.conflicts != nil {
			text += s.onConflict(t, m, columns, rows)
		}
		switch {
		case m.id == "" || m.conflicts != nil && slices.Contains(columns, m.id):
			return text // MySQL does not tell the ID of the row that was there
		case result == "ID":
			return text + " RETURNING " + s.output(t.column(m.id))
		case result == "Save":
			return text + s.returning(t, m, m.echoed())
		}
		return text
	})
	for _, row := range rows {
		if m.conflicts == nil {
			row.self = row.value(m.id)
		}
		s.edges(row)
	}
}

// echoed returns the columns that a new entity has as its row does. ent does not read back what the database fills in.
func (m *mutation) echoed() []string {
	columns := []string{m.id}
	for _, e := range m.effects {
		if m.conflicts == nil && (e.sure || e.isDefault) && e.asIs && !slices.Contains(columns, e.column) {
			columns = append(columns, e.column)
		}
	}
	return columns
}

func (s *spelling) values(columns []string, rows []*mutation) string {
	if columns == nil {
		return " DEFAULT VALUES"
	}
	var lists []string
	for _, row := range rows {
		var list []string
		for _, column := range columns {
			list = append(list, s.bind(row.value(column)))
		}
		lists = append(lists, "("+strings.Join(list, ", ")+")")
	}
	return fmt.Sprintf(" (%s) VALUES %s", quoted(columns), strings.Join(lists, ", "))
}

func quoted(columns []string) string {
	var list []string
	for _, column := range columns {
		list = append(list, orm.Quote(column))
	}
	return strings.Join(list, ", ")
}

// An upsert is what an insert does with a row that is already there.
type upsert struct {
	// targets has the columns of each key that a call names, and nil for one that is not sure.
	targets [][]string
	// renews says that it may give the row the inserted values, and keeps that it may set each column to itself.
	renews, keeps bool
	// columns are those that it may give anything else.
	columns []string
}

func (s *spelling) onConflict(t table, m *mutation, inserted []string, rows []*mutation) string {
	u := &upsert{}
	for _, c := range m.conflicts {
		s.conflict(u, c)
	}
	text := " ON CONFLICT"
	if len(u.targets) == 1 && u.targets[0] != nil {
		text += " (" + quoted(u.targets[0]) + ")"
	}
	columns := u.columns
	if u.renews || u.keeps {
		columns = slices.Concat(columns, inserted)
	}
	var list []string
	for _, column := range slices.Compact(slices.Sorted(slices.Values(columns))) {
		value := "coalesce(" + t.column(column) + ", " + s.Bind(nil) + ")"
		if !u.keeps && len(u.targets) <= 1 && len(rows) == 1 && !slices.Contains(u.columns, column) {
			value = s.bind(rows[0].value(column))
		}
		list = append(list, orm.Quote(column)+" = "+value)
	}
	if list == nil {
		return text + " DO NOTHING"
	}
	return text + " DO UPDATE SET " + strings.Join(list, ", ")
}

var (
	keepsColumn   = shape(`s.SetIgnore(TEXT)`)
	upsertsBy     = shape(`START return r.Update(func(s *NAME) { s.NAME(MAYBE p0 DONE) }) END`)
	upsertsColumn = shape(`START r._(TEXT MAYBE , p0 DONE); return r END`)
)

// conflict reads a call on the builder of an upsert, or an option of package sql.
func (s *spelling) conflict(u *upsert, c *orm.Call) {
	f := s.body(c)
	if m := f.match(upsertsBy); m != nil {
		f = s.functions[m[1]+"."+m[2]]
	}
	if m := f.match(upsertsColumn); m != nil {
		u.columns = append(u.columns, m[1])
		return
	}
	name := c.Func.Name()
	if f == nil && !isOfSQL(c, name) {
		name = ""
	}
	switch name {
	case "DoNothing":
	case "OnConflict":
		all, sure := items(c.Args[0])
		for _, option := range all {
			choices := s.made(option, "an option of an upsert")
			for _, choice := range choices {
				choice.Sure = c.Sure && sure && len(choices) == 1
				s.conflict(u, choice)
			}
		}
	case "OnConflictColumns", "ConflictColumns":
		columns, sure, _ := names(c.Args[0])
		if !sure || !c.Sure {
			columns = nil
		}
		u.targets = append(u.targets, columns)
	case "ConflictConstraint":
		u.targets = append(u.targets, nil)
	case "UpdateNewValues", "ResolveWithNewValues":
		u.renews, u.keeps = true, u.keeps || !c.Sure
		for _, m := range keepsColumn.all(f.code()) {
			u.columns = append(u.columns, m[1])
		}
	case "Ignore", "ResolveWithIgnore":
		u.keeps = true
	case "Update":
		for _, inner := range s.added(c.Args[0]) {
			s.conflict(u, inner)
		}
	default:
		s.refuse(c)
	}
}
