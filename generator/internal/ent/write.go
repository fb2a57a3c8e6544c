package ent

import (
	"errors"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
	"github.com/cachewright/cachewright/generator/model"
)

// A mutation is what the calls on one builder of a write have said.
type mutation struct {
	*entity
	// start is the client's method that has made the builder.
	start string
	// self is the ID of its one row, or nil if that is not known.
	self    orm.Value
	effects []effect
	// wheres are its calls of Where, and conflicts those that make it an upsert.
	wheres, conflicts []*orm.Call
	// narrowed says that the entity which it returns may lack fields.
	narrowed bool
}

var writes = []string{
	"Create", "CreateBulk", "MapCreateBulk", "Update", "UpdateOne", "UpdateOneID", "Delete", "DeleteOne", "DeleteOneID",
}

func (s *spelling) isWrite(c *orm.Call) bool {
	return s.starts(c) && slices.Contains(writes, c.Func.Name())
}

// write spells a write.
func (s *spelling) write(e *entity, chain orm.Chain) {
	s.requireBare(e, hooks)
	end := chain[len(chain)-1]
	if !sends(end) {
		s.refuse(end)
	}
	m := s.mutation(e, chain[:len(chain)-1])
	result := strings.TrimSuffix(end.Func.Name(), "X")
	switch m.start {
	case "Create":
		s.create(m, result)
	case "CreateBulk", "MapCreateBulk":
		s.createBulk(m, chain[slices.IndexFunc(chain, s.isWrite)])
	case "Update", "UpdateOne":
		s.update(m, result == "Save" && m.start == "UpdateOne")
	case "Delete", "DeleteOne":
		s.add(func() string {
			t := s.newTable()
			return "DELETE FROM " + t.of(e.table) + where(s.matching(t, m, true))
		})
	}
}

func sends(c *orm.Call) bool {
	return slices.Contains([]string{"Save", "Exec", "ID"}, strings.TrimSuffix(c.Func.Name(), "X"))
}

var updatesItself = shape(`START return _(r.config).UpdateOne(r) END`)

func (s *spelling) mutation(e *entity, chain orm.Chain) *mutation {
	m := &mutation{entity: e}
	for _, c := range chain {
		switch name := c.Func.Name(); {
		case s.isWrite(c):
			s.begin(m, c)
		case sends(c):
		case name == "Where":
			m.wheres = append(m.wheres, c)
		case name == "Select":
			m.narrowed = true
		case name == "OnConflict", name == "OnConflictColumns", s.functions[receiver(c)+".UpdateNewValues"] != nil:
			m.conflicts = append(m.conflicts, c)
		default:
			m.effects = append(m.effects, s.setter(e, c)...)
		}
	}
	return m
}

func (s *spelling) begin(m *mutation, c *orm.Call) {
	start, self := c.Func.Name(), orm.Value(nil)
	switch {
	case s.body(c).match(updatesItself) != nil:
		start, self = "UpdateOne", c.Receiver.Field("ID")
	case receiver(c) != m.client:
		s.refuse(c)
	case strings.HasSuffix(start, "OneID"):
		start, self = strings.TrimSuffix(start, "ID"), c.Args[0]
	case strings.HasSuffix(start, "One"):
		self = c.Args[0].Field("ID")
	}
	if m.start == "" {
		m.start, m.self = start, self
		m.effects = append(m.effects, m.builder(s.body(c).result()).defaults()...)
	} else if m.self = nil; start != m.start || strings.HasSuffix(start, "Bulk") {
		s.fail(errors.New("begins one write in several ways"))
	}
}

func (s *spelling) setter(e *entity, c *orm.Call) []effect {
	values := c.Args
	if c.Func.Signature().Variadic() {
		values, _ = items(c.Args[len(c.Args)-1])
		if len(values) == 0 {
			values = []orm.Value{c.Args[len(c.Args)-1].Each()} // no values would mean all
		}
	}
	effects := e.builder(receiver(c)).effects(c.Func.Name(), values, c.Sure)
	if effects == nil {
		s.refuse(c)
	}
	return effects
}

// matching spells which rows an update or a delete finds. fixes says whether its predicates still hold by then.
func (s *spelling) matching(t table, m *mutation, fixes bool) (conditions []string) {
	if m.id != "" && strings.HasSuffix(m.start, "One") {
		conditions = append(conditions, t.column(m.id)+" = "+s.bind(m.self))
	}
	for _, c := range m.wheres {
		conditions = append(conditions, s.predicates(t, c.Args[0], c.Sure && fixes)...)
	}
	return conditions
}

// changed returns those of its own table that it may set.
func (m *mutation) changed() (columns []string) {
	for _, e := range m.effects {
		if e.column != "" && !slices.Contains(columns, e.column) {
			columns = append(columns, e.column)
		}
	}
	return columns
}

// only returns the effect that alone decides a column, or nil.
func (m *mutation) only(column string) *effect {
	isOther := func(e effect) bool { return e.column != column || e.isDefault }
	effects := slices.DeleteFunc(slices.Clone(m.effects), isOther)
	if len(effects) != 1 || !effects[0].sure {
		return nil
	}
	return &effects[0]
}

// value returns what a column surely gets, or nil.
func (m *mutation) value(column string) orm.Value {
	if e := m.only(column); e != nil && e.kind == sets && e.asIs && len(e.values) == 1 {
		return e.values[0]
	}
	return nil
}

// returning spells the clause that gives the caller some columns in an entity. It leaves out those that a later
// statement of the write may change.
func (s *spelling) returning(t table, m *mutation, columns []string) string {
	var list []string
	for _, column := range columns {
		changes := func(e effect) bool { return e.edge != nil && e.edge.table == m.table && e.edge.to == column }
		if field := m.plain[column]; field != "" && !slices.ContainsFunc(m.effects, changes) {
			list = append(list, s.output(t.column(column), field))
		}
	}
	if list == nil {
		return ""
	}
	return " RETURNING " + strings.Join(list, ", ")
}

// keyColumn matches a key of two columns, which an update of one row sets again.
var keyColumn = shape(`sqlgraph.NewUpdateSpec(ANY sqlgraph.NewFieldSpec(TEXT, field._), sqlgraph.NewFieldSpec(TEXT`)

func (s *spelling) update(m *mutation, returnsRow bool) {
	// With edges in other rows, ent first selects the IDs, and then changes those whatever has become of them.
	isDirect := m.start == "UpdateOne" || !slices.ContainsFunc(m.effects, func(e effect) bool { return e.edge != nil })
	if m.id == "" && m.start == "UpdateOne" {
		save := m.functions[m.functions[m.client+".UpdateOne"].result()+".sqlSave"]
		for _, key := range keyColumn.all(save.code()) {
			for _, column := range key[1:] {
				m.effects = append(m.effects, effect{change: &change{column: column}})
			}
		}
	}
	s.add(func() string {
		t := s.newTable()
		var list []string
		for _, column := range m.changed() {
			list = append(list, syntax.Quote(column)+" = "+s.assigned(t, m, column))
		}
		matching := where(s.matching(t, m, isDirect))
		if list == nil {
			return "SELECT 1 FROM " + t.of(m.table) + matching
		} else if returnsRow && !m.narrowed {
			matching += s.returning(t, m, m.columns)
		}
		return "UPDATE " + t.of(m.table) + " SET " + strings.Join(list, ", ") + matching
	})
	s.edges(m)
}

// assigned spells what an update gives a column.
func (s *spelling) assigned(t table, m *mutation, column string) string {
	if e := m.only(column); e != nil && e.kind == clears {
		return "NULL"
	} else if v := m.value(column); v == nil {
		return "coalesce(" + t.column(column) + ", " + s.Bind(nil) + ")"
	} else if v.Type() != nil && v.Type() == model.Pointee(v.Type()) && model.IsNamed(v.Type(), "time", "Time") {
		return "now()" // all that counts of a time is that it is not NULL, as in a soft delete
	}
	return s.bind(m.value(column))
}
