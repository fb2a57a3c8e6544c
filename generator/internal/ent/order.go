package ent

import (
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

var (
	byField  = shape(`START return sql.OrderByField(TEXT, p0...).ToFunc() END`)
	byFields = shape(`START return func(s *sql.Selector) { for _, f := range p0 { ANY s.OrderBy(sql._(s.C(f))) } } END`)
	byCount  = shape(`START return func(s *sql.Selector) { sqlgraph.OrderByNeighborsCount(s, _(), p0...) } END`)
	byEdge   = shape(`sqlgraph.OrderByNeighborTerms(s, _(), sql.OrderByField(p0, p1...)) } END`)
	byTerms  = shape(`sqlgraph.OrderByNeighborTerms(s, _(), append([]sql.OrderTerm{p0}, p1...)...) } END`)
)

// order spells what an option of Order depends on.
func (s *spelling) order(t table, of *entity, c *orm.Call) []string {
	f := s.body(c)
	if m := f.match(byField); m != nil {
		return []string{t.column(m[1])}
	} else if f.match(byFields) != nil {
		columns, _, _ := names(c.Args[0])
		return t.columns(of.named(columns))
	} else if isOfSQL(c, "OrderFieldTerm.ToFunc") {
		if columns := s.terms(s.made(c.Receiver, "an order")); arePlain(columns) {
			return t.columns(columns)
		}
	}
	e, ok := f.step()
	var columns []string
	switch {
	case !ok:
	case f.match(byCount) != nil:
		columns = []string{e.to}
	case f.match(byEdge) != nil:
		columns = c.Args[0].Texts()
	case f.match(byTerms) != nil:
		columns = s.terms(append(s.made(c.Args[0], "an order"), s.allMade(c.Args[1], "an order")...))
	}
	if !arePlain(columns) {
		s.refuse(c)
	}
	return []string{s.reaches(t, e, func(far table) string { return where(uses(far.columns(columns))) })}
}

// terms returns the columns in some terms of an order, or nil unless each is known.
func (s *spelling) terms(terms []*orm.Call) (columns []string) {
	for _, c := range terms {
		if !isOfSQL(c, "OrderByField", "OrderBySum", "OrderByCount") || c.Args[0].Texts() == nil {
			return nil
		}
		columns = append(columns, c.Args[0].Texts()...)
	}
	return columns
}

// arePlain reports whether there are some names, and ent takes none of them for SQL.
func arePlain(columns []string) bool {
	return columns != nil && !strings.ContainsAny(strings.Join(columns, ""), "(*` \"")
}

// uses spells conditions that test some expressions, and say nothing of them.
func uses(expressions []string) (conditions []string) {
	for _, expression := range expressions {
		conditions = append(conditions, tested("("+expression+") IS NULL"))
	}
	return conditions
}
