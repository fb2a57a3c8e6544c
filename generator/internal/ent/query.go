package ent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// A selection is what the calls on one query have said.
type selection struct {
	*entity
	table table

	conditions, orders []string
	// selected are the columns that it may select, and chosen those that it surely does if it selects any.
	// narrowed says that it surely selects no others, and mayNarrow that it may not.
	selected, chosen    []string
	narrowed, mayNarrow bool
	aggregates          []string
	loads               []*orm.Call

	grouped, unique, limited, skips, locks bool
}

// read spells a query.
func (s *spelling) read(chain orm.Chain) {
	end := chain[len(chain)-1]
	name := strings.TrimSuffix(end.Func.Name(), "X")
	if s.starts(end) && name != "Get" {
		s.refuse(end)
		return
	} else if name != "Get" {
		chain = chain[:len(chain)-1]
	}
	s.add(func() string {
		q := s.selection(s.last(chain), s.newTable(), chain)
		switch name {
		case "Get", "First", "Only":
			q.limited = q.limited || name != "Get"
			return s.rows(q)
		case "All":
			return s.rows(q, orm.Each)
		case "Count":
			q.orders = nil
			return q.sql(q.table.of(q.entity.table), "count(*)", q.use())
		case "Exist":
			return "SELECT EXISTS (" + q.sql(q.table.of(q.entity.table), q.use()) + ")"
		}
		return s.scan(q, name, end)
	})
}

// last returns the entity that a chain ends with.
func (s *spelling) last(chain orm.Chain) (e *entity) {
	for _, c := range chain {
		if to := s.entity(s.body(c).result()); to != nil && (c.Sure || s.starts(c) && !chain[0].Sure) {
			e = to
		}
	}
	if e == nil {
		s.fail(errUnseen)
		return &entity{source: s.source}
	}
	return e
}

// selection reads the calls on the last query of a chain. Each traversal, such as QueryPosts, begins another.
func (s *spelling) selection(e *entity, t table, chain orm.Chain) *selection {
	q := &selection{entity: e, table: t}
	s.requireBare(e, interceptors)
	first := 0
	for i, c := range chain {
		if _, traverses := s.body(c).step(); traverses && c.Sure {
			first = i
		}
	}
	for i, c := range chain {
		switch owner := s.entity(receiver(c)); {
		case c.Sure && i < first:
		case s.traverses(q, c, chain[:i], chain[i+1:]):
		case owner == nil || owner == e: // a call that is not sure may be on any query of its type
			s.apply(q, c)
		}
	}
	return q
}

var (
	byClient  = shape(`START return _(r.config).NAME(r) END`)
	fromRow   = shape(`id := p0.NAME; step := ANY sqlgraph.Neighbors(`)
	fromQuery = shape(`sqlgraph.SetNeighbors(`)
)

// traverses reads a call that follows an edge, and reports whether it is one.
func (s *spelling) traverses(q *selection, c *orm.Call, before, after orm.Chain) bool {
	from, f, row := s.entity(receiver(c)), s.body(c), c.Receiver
	if m := f.match(byClient); m != nil && from != nil {
		f = s.functions[from.client+"."+m[1]]
	} else if len(c.Args) > 0 {
		row = c.Args[0]
	}
	e, ok := f.step()
	if !ok || from == nil {
		return false
	}
	var condition string
	if m := f.match(fromRow); m != nil {
		condition = s.neighbors(q.table, from, e, s.bind(row.Field(m[1])))
	} else if f.match(fromQuery) != nil && c.Sure {
		unsure := slices.DeleteFunc(slices.Clone(after), func(c *orm.Call) bool { return c.Sure })
		condition = s.reaches(q.table, e.reversed(from.table), func(t table) string {
			parent := s.selection(from, t, slices.Concat(before, unsure))
			parent.conditions = append(parent.conditions, uses(t.columns(parent.selected))...)
			return parent.clauses()
		})
	} else {
		s.fail(fmt.Errorf("calls %s on a query only at times", c.Func.Name()))
	}
	if !c.Sure {
		condition = tested(condition)
	}
	if s.entity(f.result()) == q.entity {
		q.conditions, q.unique = append(q.conditions, condition), true
	}
	return true
}

// neighbors spells that an edge leads to t from the row with an ID.
func (s *spelling) neighbors(t table, from *entity, e edge, id string) string {
	if e.from == from.id {
		return s.among(t, e.reversed(""), id)
	}
	return s.reaches(t, e.reversed(from.table), func(row table) string {
		return " WHERE " + row.column(from.id) + " = " + id
	})
}

// apply reads one call on a query.
func (s *spelling) apply(q *selection, c *orm.Call) {
	switch name := c.Func.Name(); name {
	case "Query", "Clone", "All", "AllX", "Count", "CountX", "Scan", "ScanX":
	case "Get", "GetX":
		q.conditions = append(q.conditions, q.table.column(q.id)+" = "+s.bind(c.Args[1]))
	case "Where":
		q.conditions = append(q.conditions, s.predicates(q.table, c.Args[0], c.Sure)...)
	case "Order":
		for _, option := range s.allMade(c.Args[0], "an order") {
			q.orders = append(q.orders, s.order(q.table, q.entity, option)...)
		}
	case "Limit", "First", "FirstX", "Only", "OnlyX":
		q.limited = true
	case "IDs", "IDsX", "FirstID", "FirstIDX", "OnlyID", "OnlyIDX", "Exist", "ExistX":
		q.limited, q.mayNarrow = true, true // these change a query that is used again
	case "Offset":
		q.skips = true
	case "Unique":
		q.unique = true
	case "ForUpdate", "ForShare":
		q.locks = true
	case "Select":
		q.choose(c.Args[0], c.Sure)
	case "GroupBy":
		q.grouped, q.selected = true, append(q.selected, q.named(c.Args[0].Texts())...)
		q.choose(c.Args[1], c.Sure)
		q.narrowed = c.Sure
	case "Aggregate":
		for _, function := range s.allMade(c.Args[0], "an aggregate") {
			q.aggregates = append(q.aggregates, s.aggregate(q, function)...)
		}
		all, sure := items(c.Args[0])
		q.narrowed = q.narrowed || c.Sure && sure && len(all) > 0
	default:
		if q.load(s.body(c)) == nil {
			s.refuse(c)
		}
		q.loads = append(q.loads, c)
	}
}

func (q *selection) choose(list orm.Value, always bool) {
	columns, sure, known := names(list)
	if !known {
		columns = q.named(nil)
	}
	q.selected, q.mayNarrow = append(q.selected, columns...), true
	if sure && always && len(columns) > 0 {
		q.chosen, q.narrowed = append(q.chosen, columns...), true
	}
}

var (
	renames    = shape(`START return func(s *sql.Selector) string { return sql.As(p0(s), p1) } END`)
	countsRows = shape(`START return func(s *sql.Selector) string { return sql.Count("*") } END`)
	ofColumn   = shape(`START return func(s *sql.Selector) string { ANY return sql._(s.C(p0)) } END`)
)

func (s *spelling) aggregate(q *selection, c *orm.Call) (list []string) {
	switch f := s.body(c); {
	case f.match(renames) != nil && s.spend():
		for _, inner := range s.made(c.Args[0], "an aggregate") {
			list = append(list, s.aggregate(q, inner)...)
		}
	case f.match(countsRows) != nil:
		return []string{"count(*)"}
	case f.match(ofColumn) != nil:
		for _, column := range q.table.columns(q.named(c.Args[0].Texts())) {
			list = append(list, "max("+column+")")
		}
	default:
		s.refuse(c)
	}
	return list
}

// clauses spells all that follows FROM.
func (q *selection) clauses() string {
	text := where(q.conditions)
	if q.grouped {
		text += " GROUP BY " + strings.Join(q.table.columns(q.selected), ", ")
	}
	if q.orders != nil {
		text += " ORDER BY " + strings.Join(q.orders, ", ")
	}
	// The numbers make no difference to what a query depends on.
	if q.limited {
		text += " LIMIT 2"
	}
	if q.skips {
		text += " OFFSET 2"
	}
	if q.locks {
		text += " FOR UPDATE"
	}
	return text
}

func (q *selection) sql(from string, list ...string) string {
	return "SELECT " + strings.Join(list, ", ") + " FROM " + from + q.clauses()
}

// use spells an aggregate of the columns that decide what Count and Exist find.
func (q *selection) use() string {
	columns := q.selected
	if q.id != "" {
		columns = append(slices.Clip(columns), q.id)
	} else if !q.narrowed {
		columns = q.columns
	}
	return "count((" + strings.Join(q.table.columns(columns), ", ") + "))"
}
