package ent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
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

// create spells the insert of one row. If a column is set unless a pointer is nil, there is a statement for each case.
func (s *spelling) create(m *mutation, result string) {
	returning := s.returned(m, result)
	i := slices.IndexFunc(m.effects, func(e effect) bool { return e.ifGiven && e.column != "" && e.isEdge })
	if i < 0 {
		s.insert(m, []*mutation{m}, returning)
	} else {
		with, without := *m, *m
		with.effects, without.effects = slices.Clone(m.effects), slices.Delete(slices.Clone(m.effects), i, i+1)
		with.effects[i].sure = true
		for _, row := range []*mutation{&with, &without} {
			s.insert(m, []*mutation{row}, returning)
			s.If, s.IfZero = m.effects[i].values[0], row == &without
		}
	}
	s.newEdges(m, m)
}

// createBulk gives no outputs, since on MySQL ent only guesses the IDs of the later rows.
func (s *spelling) createBulk(m *mutation, start *orm.Call) {
	rows := s.bulk(m.entity, start)
	s.insert(m, rows, "")
	s.newEdges(m, rows...)
}

func (s *spelling) newEdges(m *mutation, rows ...*mutation) {
	for _, row := range rows {
		if m.conflicts == nil {
			row.self = row.value(m.id)
		}
		s.edges(row)
	}
}

// inserted is the alias of an insert's table.
const inserted table = "t0"

func (s *spelling) insert(m *mutation, rows []*mutation, returning string) {
	all := &mutation{}
	for _, row := range rows {
		all.effects = append(all.effects, row.effects...)
	}
	columns := all.changed()
	s.add(func() string {
		text := "INSERT INTO " + inserted.of(m.table) + s.values(columns, rows)
		if m.conflicts != nil {
			text += s.onConflict(m, columns, rows)
		}
		return text + returning
	})
}

// returned spells what the result of a method, such as Save, tells of a new row.
func (s *spelling) returned(m *mutation, result string) string {
	switch {
	case m.plain[m.id] == "" || m.conflicts != nil && slices.Contains(m.changed(), m.id):
		return "" // MySQL does not tell the ID of the row that was there
	case result == "ID":
		return " RETURNING " + s.output(inserted.column(m.id))
	case result == "Save":
		return s.returning(inserted, m, m.echoed())
	}
	return ""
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
		list = append(list, syntax.Quote(column))
	}
	return strings.Join(list, ", ")
}
