package gorm

import (
	"cmp"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// read spells a call that only reads.
func (q *query) read(c *orm.Call, args []orm.Value) {
	name, into := c.Func.Name(), c.Result
	switch {
	case q.isGeneric && name != "Scan" && name != "Count":
	case name == "Pluck":
		q.Into = args[1]
	case len(args) > 0 && (!q.isGeneric || name == "Scan"):
		q.Into = args[0]
	}
	if q.Into != nil {
		into = q.Into.Type()
	}
	var path []string
	if _, isMany := rowType(into); isMany {
		path = []string{orm.Each}
	}
	switch name {
	case "First", "Take", "Last", "Find", "FirstOrInit":
		q.find(name, q.modelOf(into), args, path)
	case "Scan":
		q.addSelect(q.modelOf(into), path, nil)
	case "Pluck", "Count":
		q.selectOne(name, args, path)
	case "Row", "Rows":
		q.addSelect(nil, nil, nil)
	default:
		q.refuse("calls gorm's " + name)
	}
}

func (q *query) find(name string, into *model, args []orm.Value, path []string) {
	q.model, q.limited = cmp.Or(q.model, into), q.limited || name != "Find"
	var row orm.Value
	if len(args) > 0 {
		q.conditions = append(q.conditions, condition{args[1:], "Where", true})
		if path == nil {
			row = args[0]
		}
	}
	if name != "Find" && name != "Take" && q.model != nil {
		q.sorted = q.model.primary
	}
	if name == "FirstOrInit" {
		into = nil // it may make up a row
	}
	q.addSelect(into, path, row)
}

// selectOne spells Pluck or Count.
func (q *query) selectOne(name string, args []orm.Value, path []string) {
	q.preloads, q.extra = nil, "count(*)"
	if name == "Pluck" || q.isGeneric {
		q.extra += ", " + q.selected(q.text(args[0]))
	}
	if name == "Pluck" && q.selects == nil && path != nil {
		q.extra = strings.TrimPrefix(q.extra, "count(*), ")
		if into, _ := rowType(args[1].Type()); into != nil && plainColumn.MatchString(q.extra) &&
			(&field{typ: into}).kind() != summary.Inexact {
			q.extra += " AS " + q.output(path)
		}
	}
	q.addSelect(nil, nil, nil)
}

// addSelect spells the statement that fills a struct, or with a path a list of them. row may hold a key to look for.
func (q *query) addSelect(into *model, path []string, row orm.Value) {
	if q.raw != nil {
		q.addRaw(into, path)
		return
	}
	q.add(func() string {
		q.keyed = row
		return q.selection(into, path)
	})
}

func (q *query) addRaw(into *model, path []string) {
	if q.preloads != nil {
		q.refuse("uses Preload with Raw")
	}
	q.add(q.rawText).Written = true
	// gorm gives a column that stands twice to either field, or to both.
	if into == nil || len(q.Statements) > 1 || strings.Contains(strings.ToLower(q.statement.SQL), "join") {
		return
	}
	for _, f := range q.held(into) {
		q.Outputs = append(q.Outputs, orm.Output{Name: f.column, Path: slices.Concat(path, f.path)})
	}
}

// held returns the columns whose fields have just what the database gave.
func (q *query) held(m *model) []*field {
	changed := q.hooks(m, "AfterFind")
	return slices.DeleteFunc(slices.Clone(m.columns), func(f *field) bool {
		return f.kind() == summary.Inexact || !f.isRead() || f.isOptional || changed.changes(f)
	})
}

// output returns the name for the column that ends up at a path.
func (s *speller) output(path []string) string {
	i := slices.IndexFunc(s.Outputs, func(o orm.Output) bool { return slices.Equal(o.Path, path) })
	if i < 0 {
		i = len(s.Outputs)
		s.Outputs = append(s.Outputs, orm.Output{Name: fmt.Sprint("output ", i), Path: path})
	}
	return orm.Quote(s.Outputs[i].Name)
}

// A source is the rows that fill one struct: what is selected for it, and the expression for each of its columns.
type source struct {
	*model
	path    []string
	columns map[string]string
}

// selection spells the query as a SELECT whose rows go into a model, which may be nil.
func (q *query) selection(into *model, path []string) string {
	from := q.from() + q.through
	list, own := q.selectList(into, path)
	joined := map[string]source{}
	for _, c := range q.joins {
		from += " " + q.join(c, own, joined, &list)
	}
	if into != nil && into == q.model {
		from += q.preload(own, joined, &list)
	} else if q.preloads != nil && q.Into != nil {
		q.refuse("uses Preload for another struct than its model")
	}
	sql := "SELECT "
	if q.distinct {
		sql += "DISTINCT "
	}
	sql += strings.Join(slices.Concat(list, q.linked()), ", ") + " FROM " + from
	tests := slices.Concat(q.tests(q.conditions), q.primaryTests(q.keyed))
	if q.link != nil {
		tests = append(tests, q.kindTests(*q.link)...)
	}
	sql += " WHERE " + q.where(tests)
	return sql + q.ending()
}

// ending spells what follows the WHERE.
func (q *query) ending() (sql string) {
	if q.groups != nil {
		sql += " GROUP BY " + strings.Join(q.groups, ", ")
	}
	if q.having != nil {
		sql += " HAVING " + join(q.tests(q.having))
	}
	var order []string
	for _, c := range q.orders {
		order = append(order, q.ordering(c.Args[0])...)
	}
	for _, f := range q.sorted {
		order = append(order, q.own(f.column))
	}
	if order = slices.DeleteFunc(order, func(by string) bool { return by == "" }); len(order) > 0 {
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	if q.limited {
		sql += " LIMIT 1"
	}
	if q.offset {
		sql += " OFFSET 1"
	}
	if q.locks {
		sql += " FOR UPDATE"
	}
	return sql
}

// ordering returns all that an argument of Order may sort by.
func (q *query) ordering(v orm.Value) []string {
	switch t := v.Type(); {
	case isOf(t, "/clause", "OrderByColumn") && v.Field("Column").Field("Name").Texts() == nil &&
		v.Field("Column").Field("Raw").IsZero():
		return []string{"ROW(" + q.own("any column") + ")"} // gorm quotes the name, so it is some column
	case isOf(t, "/clause", "OrderByColumn"):
		return []string{q.columnName(v.Field("Column"))}
	case v.Texts() == nil || !types.Identical(t, types.Typ[types.String]):
		q.fail(errBuilt)
	}
	return v.Texts()
}

// selectList spells the columns of the query's own table.
func (q *query) selectList(into *model, path []string) (list []string, own source) {
	own = source{into, path, map[string]string{}}
	switch {
	case q.selects != nil:
		list = q.chosen(own)
	case q.extra != "":
	case into == nil || q.alias == "" || q.joins != nil && (q.model == nil || into != q.model):
		list = []string{"*"}
	default:
		for _, f := range into.columns {
			if !slices.Contains(q.omits, f.name) && !slices.Contains(q.omits, f.column) {
				own.columns[f.column] = q.own(f.column)
			}
		}
	}
	if q.extra != "" {
		list = append(list, q.extra)
	}
	return append(list, q.outputs(own)...), own
}

// outputs spells the columns of a source, each under the name of its place if it gets there unchanged.
func (q *query) outputs(of source) (list []string) {
	if of.model == nil {
		return nil
	}
	held := q.held(of.model)
	for _, f := range of.model.columns {
		if !q.needs(f.owner, f.name) && !q.distinct && !slices.Contains(of.primary, f) {
			continue
		}
		if sql := of.columns[f.column]; sql != "" && slices.Contains(held, f) {
			list = append(list, sql+" AS "+q.output(slices.Concat(of.path, f.path)))
		} else if sql != "" {
			list = append(list, sql+" AS "+q.newAlias())
		}
	}
	return list
}

func (s *speller) newAlias() string {
	s.aliases++
	return orm.Quote(fmt.Sprint("part ", s.aliases))
}

// selected spells an entry of a select list, which may be the name of a field.
func (q *query) selected(name string) string {
	if f := q.model.find(name); f != nil {
		return quoted(f.column)
	}
	return name
}

var (
	plainColumn = regexp.MustCompile("^(?:[\"`]?(\\w+)[\"`]?\\.)?(?:\\*|[\"`]?([a-zA-Z_]\\w*)[\"`]?)$")
	lastName    = regexp.MustCompile("^(.*?)(?:\\s+[aA][sS])?\\s+[\"`']?(\\w+)[\"`']?$")
	brackets    = regexp.MustCompile(`\([^()]*\)|'[^']*'`)
)

// chosen spells the arguments of Select, and notes which columns of a struct they are sure to fill.
func (q *query) chosen(own source) (list []string) {
	args := q.arguments(q.selects)
	if len(args) > 1 && !isList(args[0].Type()) && strings.ContainsAny(q.text(args[0]), "?@") {
		return []string{q.fill(q.text(args[0]), args[1:])}
	}
	for _, name := range q.names(args) {
		list = append(list, q.selected(name))
	}
	flat := strings.Join(list, ",")
	for brackets.MatchString(flat) {
		flat = brackets.ReplaceAllString(flat, "#")
	}
	filledBy := map[string][]string{}
	for item := range strings.SplitSeq(flat, ",") {
		sql, name := strings.TrimSpace(item), ""
		if match := lastName.FindStringSubmatch(sql); match != nil {
			sql, name = match[1], match[2]
		}
		switch match := plainColumn.FindStringSubmatch(sql); {
		case match == nil && name == "" || strings.EqualFold(sql, "distinct") || own.model == nil:
			return list // its name is not known
		case match == nil:
			filledBy[name] = append(filledBy[name], "")
		case match[2] != "":
			filledBy[cmp.Or(name, match[2])] = append(filledBy[cmp.Or(name, match[2])], sql)
		case match[1] != q.alias && (match[1] != "" || q.joins != nil):
			return list // it has the columns of another table
		default:
			for _, f := range own.model.columns {
				filledBy[f.column] = append(filledBy[f.column], q.own(f.column))
			}
		}
	}
	for name, by := range filledBy {
		if len(by) == 1 {
			own.columns[name] = by[0]
		}
	}
	return list
}
