package gorm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A source is the rows that fill one struct: where they go, and the expression for each of its columns.
type source struct {
	*model
	path    []string
	columns map[string]string
}

// nowhere is the path of columns that may not reach their fields as they are.
var nowhere = []string{""}

// selectList spells the columns of the query's own table, and notes in a source which fields they are sure to fill.
func (q *query) selectList(s selection, own source) (list []string) {
	switch {
	case q.selectsExpression():
		list = []string{q.expression(q.last("Select"))}
	case q.texts(q.last("Select")) != nil:
		for _, name := range q.texts(q.last("Select")) {
			list = append(list, q.selected(name))
		}
		q.noteSelected(list, own)
	case s.only != nil:
	case s.into == nil || s.into != q.model && (q.has("Joins") || q.has("Omit")):
		list = []string{"*"}
	default:
		for _, f := range s.into.columns {
			if q.isChosen(f) {
				own.columns[f.column] = q.own(f.column)
			}
		}
		if len(own.columns) == 0 {
			list = []string{"*"} // as gorm does if Omit leaves no column
		}
	}
	return slices.Concat(list, s.only, s.also, q.outputs(own))
}

// selectsExpression reports whether Select was given SQL with arguments, and not a list of columns.
func (q *query) selectsExpression() bool {
	args := q.last("Select")
	return len(args) > 1 && isString(args[0].Type()) && strings.ContainsAny(q.text(args[0]), "?@")
}

// selected spells an entry of a select list, which may be the name of a field.
func (q *query) selected(name string) string {
	if f := q.model.find(name); f != nil {
		return quoted(f.column)
	}
	return q.unnumbered(name)
}

var (
	// plainColumn has the table, and the column unless that is a star.
	plainColumn = regexp.MustCompile("^(?:[\"`]?(\\w+)[\"`]?\\.)?(?:\\*|[\"`]?([a-zA-Z_]\\w*)[\"`]?)$")
	// aliased has an expression and its name.
	aliased = regexp.MustCompile("^(.*?)(?:\\s+[aA][sS])?\\s+[\"`]?(\\w+)[\"`]?$")
)

// noteSelected notes each column of a source that just one entry of a select list fills, with a plain column.
func (q *query) noteSelected(list []string, own source) {
	if own.model == nil {
		return
	}
	filledBy := map[*field][]string{}
	for entry := range strings.SplitSeq(flatten(strings.Join(list, ",")), ",") {
		sql, name := strings.TrimSpace(entry), ""
		if match := aliased.FindStringSubmatch(sql); match != nil {
			sql, name = match[1], match[2]
		}
		switch match := plainColumn.FindStringSubmatch(sql); {
		case match == nil && name == "", strings.EqualFold(sql, "distinct"):
			return // its name is not known
		case match == nil:
			own.fill(filledBy, name, "")
		case match[2] != "":
			own.fill(filledBy, cmp.Or(name, match[2]), sql)
		case match[1] != q.qualifier() && (match[1] != "" || q.has("Joins")):
			return // it has the columns of another table
		default:
			for _, f := range own.model.columns {
				own.fill(filledBy, f.column, q.own(f.column))
			}
		}
	}
	for f, by := range filledBy {
		if f != nil && len(by) == 1 {
			own.columns[f.column] = by[0]
		}
	}
}

// fill notes that a column of the result goes to a field. Only under the field's own column does it surely do so,
// since databases differ in the case that they give a name.
func (m *model) fill(filledBy map[*field][]string, name, sql string) {
	f := cmp.Or(m.find(name), m.find(strings.ToLower(name)))
	if f != nil && f.column != name {
		sql = ""
	}
	filledBy[f] = append(filledBy[f], sql)
}

// outputs spells the columns of a source, each under the name of its place if it gets there unchanged.
func (q *query) outputs(of source) (list []string) {
	if of.model == nil {
		return nil
	}
	held := q.held(of.model)
	for _, f := range of.model.columns {
		sql := of.columns[f.column]
		switch isNeeded := q.end.Needs(f.owner, f.name) || q.has("Distinct") || slices.Contains(of.primary, f); {
		case sql == "" || !isNeeded:
		case slices.Contains(held, f):
			list = append(list, sql+" AS "+q.output(slices.Concat(of.path, f.path)))
		default:
			list = append(list, sql+" AS "+q.newAlias())
		}
	}
	return list
}

// held returns the columns whose fields have just what the database gave.
func (s *speller) held(m *model) []*field {
	hooks := s.hooks(m, "AfterFind")
	return slices.DeleteFunc(slices.Clone(m.columns), func(f *field) bool {
		return f.kind() == summary.Inexact || !f.isRead() || f.isOptional || hooks.change(f)
	})
}

// output returns the name for the column that ends up at a path.
func (s *speller) output(path []string) string {
	i := slices.IndexFunc(s.Outputs, func(o orm.Output) bool { return slices.Equal(o.Path, path) })
	if i < 0 {
		i = len(s.Outputs)
		s.Outputs = append(s.Outputs, orm.Output{Name: fmt.Sprint("output ", i), Path: path})
	}
	return syntax.Quote(s.Outputs[i].Name)
}
