package ent

import (
	"fmt"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// tested spells a condition that may be missing, so that it fixes nothing.
func tested(condition string) string { return "coalesce(" + condition + ", TRUE)" }

func joined(operator string, conditions []string) string {
	if len(conditions) == 0 {
		return "TRUE" // ent then adds no condition, even for Or
	}
	return "(" + strings.Join(conditions, " "+operator+" ") + ")"
}

// predicates spells each of a list.
func (s *spelling) predicates(t table, list orm.Value, sure bool) (conditions []string) {
	all, known := items(list)
	for _, item := range all {
		condition := s.predicate(t, item)
		if !sure || !known {
			condition = tested(condition)
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

var (
	onField = shape(`START ANY return predicate._(sql.NAME(TEXT MAYBE , NAME MAYBE ... DONE DONE)
		MAYBE , err DONE) END`)
	converts   = shape(`START vc := _(p0); return`)
	convertsIn = shape(`START v := make([]any, len(p0)); for i := range v { v[i] = _(p0[i]) }; return`)
	combines   = shape(`START return predicate._(sql.NAME(p0 MAYBE ... DONE)) END`)
	hasEdge    = shape(`START return predicate._(func(s *sql.Selector) { ANY sqlgraph.HasNeighbors(s, step) }) END`)
	hasWith    = shape(`START return predicate._(func(s *sql.Selector) { ANY sqlgraph.HasNeighborsWith(s, step,
		func(s *sql.Selector) { for _, p := range p0 { p(s) } }) }) END`)
)

func (s *spelling) predicate(t table, v orm.Value) string {
	var choices []string
	for _, c := range s.made(v, "a predicate") {
		if !s.spend() {
			break
		}
		condition := s.condition(t, c)
		if condition == "" {
			s.refuse(c)
		}
		choices = append(choices, condition)
	}
	return joined("OR", choices)
}

// condition spells what a generated function's predicate means, or returns "".
func (s *spelling) condition(t table, c *orm.Call) string {
	f := s.body(c)
	if m := f.match(onField); m != nil {
		var operand orm.Value
		if m[3] == "p0" || f.match(converts) != nil || f.match(convertsIn) != nil {
			operand = c.Args[0]
		}
		return s.comparison(t.column(m[2]), m[1], operand)
	}
	if m := f.match(combines); m != nil {
		switch m[1] {
		case "AndPredicates":
			return joined("AND", s.predicates(t, c.Args[0], true))
		case "OrPredicates":
			return joined("OR", s.predicates(t, c.Args[0], true))
		case "NotPredicates":
			return "NOT " + s.predicate(t, c.Args[0])
		}
	}
	switch e, ok := f.step(); {
	case ok && f.match(hasWith) != nil:
		return s.reaches(t, e, func(far table) string { return where(s.predicates(far, c.Args[0], true)) })
	case !ok || f.match(hasEdge) == nil:
		return ""
	case e.join != "":
		return s.reaches(t, edge{from: e.from, table: e.join, to: e.near}, nil)
	case e.table == "":
		return t.column(e.from) + " IS NOT NULL"
	default:
		return s.reaches(t, e, nil)
	}
}

var operators = map[string]string{
	"FieldEQ": "=", "FieldNEQ": "<>", "FieldGT": ">", "FieldGTE": ">=", "FieldLT": "<", "FieldLTE": "<=",
	"FieldContains": "LIKE", "FieldHasPrefix": "LIKE", "FieldHasSuffix": "LIKE",
	"FieldEqualFold": "ILIKE", "FieldContainsFold": "ILIKE",
}

// comparison spells one of package sql's predicates, or returns "". The operand is nil if it is not known.
func (s *spelling) comparison(column, function string, operand orm.Value) string {
	switch function {
	case "FieldIsNull":
		return column + " IS NULL"
	case "FieldNotNull":
		return column + " IS NOT NULL"
	case "FieldNotIn":
		return "NOT (" + s.comparison(column, "FieldIn", operand) + ")"
	case "FieldIn":
		var list []string
		if operand != nil {
			all, _ := operand.Items()
			for _, item := range all {
				list = append(list, s.bind(item))
			}
		}
		if list == nil {
			return column + " = ANY(" + s.Bind(operand) + ")"
		}
		return column + " IN (" + strings.Join(list, ", ") + ")"
	}
	if operators[function] == "" {
		return ""
	}
	return column + " " + operators[function] + " " + s.bind(operand)
}

func where(conditions []string) string { return " WHERE " + joined("AND", conditions) }

// reaches spells that an edge leads from t to some row. clauses, unless it is nil, spells which rows count.
func (s *spelling) reaches(t table, e edge, clauses func(far table) string) string {
	far := s.newTable()
	rows := "SELECT " + far.column(e.to) + " FROM " + far.of(e.table)
	if clauses != nil {
		rows += clauses(far)
	}
	return s.among(t, e, rows)
}

// among spells that an edge leads from t to one of some values, which are a list or a query.
func (s *spelling) among(t table, e edge, values string) string {
	if e.join != "" {
		join := s.newTable()
		values = fmt.Sprintf("SELECT %s FROM %s WHERE %s IN (%s)",
			join.column(e.near), join.of(e.join), join.column(e.far), values)
	}
	return t.column(e.from) + " IN (" + values + ")"
}
