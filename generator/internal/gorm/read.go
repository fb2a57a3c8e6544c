package gorm

import (
	"cmp"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A selection is what the last call, or a preload, adds to a query.
type selection struct {
	// into is the model that the rows fill, or nil. path leads to them.
	into *model
	path []string
	// only takes the place of the model's columns, and also goes with them.
	only, also []string
	// joins, tests and order go with the query's own. isLimited asks for one row.
	joins     string
	tests     []test
	order     []*field
	isLimited bool
	// preloads are those that the query of the rows' owner hands on.
	preloads []preload
}

// selectionInto returns the one that fills a t.
func (q *query) selectionInto(t types.Type) selection {
	if isMany(t) {
		return selection{into: q.modelOf(t), path: []string{orm.Each}}
	}
	return selection{into: q.modelOf(t)}
}

// read spells a call that only reads.
func (q *query) read(name string, args []orm.Value) {
	into := q.end.Result
	switch {
	case q.isGeneric() && name != "Scan":
		q.fills(nil)
	case name == "Pluck":
		q.fills(args[1])
	case len(args) > 0:
		q.fills(args[0])
	}
	if q.Into != nil {
		into = q.Into.Type()
	}
	switch name {
	case "First", "Take", "Last", "Find", "FirstOrInit":
		q.find(name, q.selectionInto(into), args)
	case "Scan":
		q.addSelect(func() selection { return q.selectionInto(into) })
	case "Pluck":
		q.addSelect(func() selection { return selection{only: q.plucked(args[0], into)} })
	case "Count":
		q.addSelect(func() selection { return selection{only: q.counted(args)} })
	case "Row", "Rows":
		q.addSelect(func() selection { return selection{} })
	default:
		q.refuse("calls gorm's " + name)
	}
}

// find spells Find and its like.
func (q *query) find(name string, s selection, args []orm.Value) {
	q.model = cmp.Or(q.model, s.into)
	q.addWhere(args, true)
	s.isLimited = name != "Find"
	if name != "Find" && name != "Take" && q.model != nil {
		s.order = q.model.sortKey()
	}
	if name == "FirstOrInit" || name == "FirstOrCreate" {
		s.path = nowhere // it may make up a row
	}
	q.addSelect(func() selection {
		if len(args) > 0 && !isMany(args[0].Type()) {
			s.tests = q.primaryTests(args[0])
		}
		return s
	})
}

// counted spells the select list of Count.
func (q *query) counted(args []orm.Value) []string {
	if q.isGeneric() {
		return []string{"count(" + q.selected(q.text(args[0])) + ")"}
	}
	return []string{"count(*)"}
}

// plucked spells the select list of Pluck.
func (q *query) plucked(name orm.Value, into types.Type) []string {
	column := q.selected(q.text(name))
	switch {
	case q.has("Select") || !isMany(into):
		return []string{"count(*)", column} // which of them reach the result is not known
	case plainColumn.MatchString(column) && (&field{typ: rowType(into)}).kind() != summary.Inexact:
		return []string{column + " AS " + q.output([]string{orm.Each})}
	}
	return []string{column}
}

// addSelect spells the statement that reads.
func (q *query) addSelect(choose func() selection) {
	if !q.has("Raw") {
		q.add(func() string { return q.spell(choose()) })
		return
	}
	if q.has("Preload") || len(q.Statements) > 0 {
		q.refuse("uses Raw with Preload, or in a branch")
	}
	q.statement = &orm.Statement{} // what choose binds is not sent
	s := choose()
	q.addWritten(q.last("Raw"))
	// gorm gives a column that stands twice to either field, or to both.
	if s.into == nil || mayRepeat.MatchString(q.statement.SQL) {
		return
	}
	for _, f := range q.held(s.into) {
		q.Outputs = append(q.Outputs, orm.Output{Name: f.column, Path: slices.Concat(s.path, f.path)})
	}
}

// mayRepeat matches SQL with two tables, or with a star among other columns.
var mayRepeat = regexp.MustCompile(`(?i)\bjoin\b|\bfrom\s+[^\s,]+(\s+\w+){0,2}\s*,|\*\s*,|,\s*(\S+\.)?\*`)

// spell spells the query as a SELECT.
func (q *query) spell(s selection) string {
	from := q.from() + s.joins
	own := source{s.into, s.path, map[string]string{}}
	list := q.selectList(s, own)
	joined := map[string]source{}
	for _, c := range q.calls["Joins"] {
		from += " " + q.join(c, own, joined, &list)
	}
	switch preloads := append(q.ownPreloads(), s.preloads...); {
	case s.into != nil && s.into == q.model:
		from += q.preloadAll(preloads, own, joined, &list)
	case preloads != nil && s.only == nil && q.Into != nil:
		q.refuse("uses Preload for another struct than its model")
	}
	sql := "SELECT "
	if q.has("Distinct") {
		sql += "DISTINCT "
	}
	sql += strings.Join(list, ", ") + " FROM " + from
	return sql + " WHERE " + q.where(append(q.tests(q.conditions), s.tests...)) + q.grouping() + q.ending(s)
}

// grouping spells GROUP BY and HAVING.
func (q *query) grouping() (sql string) {
	var groups []string
	for _, c := range q.calls["Group"] {
		groups = append(groups, q.byName(q.text(c.Args[0])))
	}
	if groups != nil {
		sql += " GROUP BY " + strings.Join(groups, ", ")
	}
	var having []condition
	for _, c := range q.calls["Having"] {
		having = append(having, condition{q.arguments(c), "Where", false})
	}
	if having != nil {
		sql += " HAVING " + join(q.tests(having))
	}
	return sql
}

// ending spells ORDER BY and what follows it.
func (q *query) ending(s selection) (sql string) {
	var order []string
	for _, c := range q.calls["Order"] {
		order = append(order, q.ordering(c.Args[0])...)
	}
	for _, f := range s.order {
		order = append(order, q.own(f.column))
	}
	if order != nil {
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	if s.isLimited || q.has("Limit") {
		sql += " LIMIT 1"
	}
	if q.has("Offset") {
		sql += " OFFSET 1"
	}
	if q.clauses["Locking"] != nil {
		sql += " FOR UPDATE"
	}
	return sql
}

// ordering returns all that an argument of Order may sort by.
func (q *query) ordering(v orm.Value) (list []string) {
	if clauseName(v.Type()) == "OrderByColumn" {
		column := v.Field("Column")
		if len(column.Field("Name").Texts()) != 1 && column.Field("Raw").IsZero() && !q.has("Joins") {
			// gorm quotes the name, so it is some column. One that the table lacks stands for them all.
			return []string{q.own("any column")}
		}
		return []string{q.columnName(column)}
	}
	if v.Texts() == nil || !isString(v.Type()) {
		q.fail(errBuilt)
	}
	for _, text := range v.Texts() {
		if text != "" {
			list = append(list, q.byName(text))
		}
	}
	return list
}

var position = regexp.MustCompile(`(^|,)\s*\d`)

// byName refuses to sort or group by a place in the select list, since that is not gorm's.
func (q *query) byName(text string) string {
	if position.MatchString(flatten(text)) {
		q.refuse("sorts or groups by a column's number")
	}
	return q.unnumbered(text)
}
