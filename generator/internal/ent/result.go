package ent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// rows spells a query for whole entities, which are at a path of the result.
func (s *spelling) rows(q *selection, path ...string) string {
	from, list := s.joins(q, q, len(q.loads) > 0, append([]string{}, path...))
	if q.id == "" && q.unique && q.mayNarrow {
		list[0] = "DISTINCT " + list[0]
	}
	return q.sql(from, list...)
}

// joins spells q's table with those that it loads, and their columns. path is nil if the caller cannot see them.
// ent sends a query for each edge, but a join shows which rows belong together.
func (s *spelling) joins(top, q *selection, withKeys bool, path []string) (from string, list []string) {
	columns := q.columns
	if q.narrowed {
		isLeftOut := func(column string) bool { return column != q.id && !slices.Contains(q.selected, column) }
		columns = slices.DeleteFunc(q.named(nil), isLeftOut)
	}
	if withKeys {
		columns = slices.Concat(columns, q.hidden)
	}
	for _, column := range columns {
		isThere := !q.mayNarrow || column == q.id || slices.Contains(q.chosen, column)
		if field := q.plain[column]; path != nil && isThere && field != "" {
			list = append(list, s.output(q.table.column(column), append(slices.Clip(path), field)...))
		} else {
			list = append(list, q.table.column(column))
		}
	}
	from = q.table.of(q.entity.table)
	for _, c := range q.loads {
		if l := q.load(s.body(c)); s.spend() {
			joined, more := s.join(top, q, l, c, path)
			from, list = from+joined, append(list, more...)
		}
	}
	if list == nil {
		s.fail(errors.New("selects no column of its table"))
		return from, []string{""}
	}
	return from, list
}

func (s *spelling) join(top, q *selection, l *loading, with *orm.Call, path []string) (from string, list []string) {
	var chain orm.Chain
	options, sure := items(with.Args[len(with.Args)-1])
	for _, option := range options {
		for _, c := range s.added(option) {
			chain = append(chain, &orm.Call{Func: c.Func, Receiver: c.Receiver, Args: c.Args, Sure: c.Sure && sure})
		}
	}
	loaded := s.selection(l.target, s.newTable(), chain)
	if path != nil && l.path != nil {
		path = slices.Concat(path, l.path)
	} else {
		path = nil
	}
	from, list = s.joins(top, loaded, true, path)
	top.skips, top.locks = top.skips || loaded.skips, top.locks || loaded.locks
	// As tests, the columns of its order also cover a limit.
	conditions, end := slices.Concat(loaded.conditions, uses(loaded.orders)), loaded.table.column(l.to)
	if l.join != "" {
		join := s.newTable()
		from = fmt.Sprintf("%s JOIN %s ON %s = %s", from, join.of(l.join), join.column(l.far), end)
		end = join.column(l.near)
	}
	if l.join != "" || loaded.loads != nil {
		from = "(" + from + ")"
	}
	return " LEFT JOIN " + from + " ON " + joined("AND", append(conditions, end+" = "+q.table.column(l.from))), list
}

// scan spells a query for some columns.
func (s *spelling) scan(q *selection, name string, end *orm.Call) string {
	var path []string
	switch name {
	case "IDs", "FirstID", "OnlyID":
		q.selected, q.chosen, q.narrowed = append(q.selected, q.id), []string{q.id}, true
		q.limited = q.limited || name != "IDs"
	case "Scan":
		s.Into = end.Args[1]
	case "Strings", "Ints", "Float64s", "Bools", "String", "Int", "Float64", "Bool":
	default:
		s.refuse(end)
	}
	if strings.HasSuffix(name, "s") {
		path = []string{orm.Each}
	}
	if !q.narrowed {
		q.selected = append(q.selected, q.columns...)
	}
	list := append(q.table.columns(q.selected), q.aggregates...)
	// Int and its like fail on a second row, as if they had a limit.
	q.limited = q.limited || path == nil && s.Into == nil
	if len(list) == 1 && len(q.chosen) == 1 && q.plain[q.chosen[0]] != "" && s.Into == nil && !q.grouped {
		list[0] = s.output(list[0], path...)
	}
	if q.unique && !slices.Contains(q.chosen, q.id) && list != nil {
		list[0] = "DISTINCT " + list[0]
	}
	return q.sql(q.table.of(q.entity.table), list...)
}
