package check

import (
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/model"
)

func (r *repository) findTables() {
	r.hasTables = r.Find("schema") != nil || slices.ContainsFunc(r.methods, func(m *method) bool {
		d, _ := m.Nearest("tables")
		return d != nil
	})
}

// declareTables reads "tables NAME, NAME(column = EXPR, ...), ...".
func (m *method) declareTables() {
	if m.sql == nil && m.repo.hasTables && m.repo.Find("schema") == nil {
		m.sql = derive.Unread(m.Func, m.checked())
	}
	d, scope := m.inherited("tables")
	// An interface's list is for the methods whose code does not show theirs.
	if d == nil || m.sql == nil || m.Read == nil && !m.IsWrite() || d != m.Find("tables") && m.sql.IsUnderstood() {
		return
	}
	var items []derive.Listed
	before := len(m.repo.Problems)
	for _, text := range m.repo.List(d, "posts(member_id = member), members") {
		items = append(items, m.listed(text, scope))
	}
	if len(m.repo.Problems) == before {
		m.sql.List(items)
	}
	m.ByHand, m.broken = true, m.broken || len(m.repo.Problems) > before
}

func (m *method) listed(text directive.Text, scope *expr.Scope) derive.Listed {
	name, rest, hasColumns := text.Cut(token.LPAREN)
	item := derive.Listed{Pos: text.Pos, Table: m.plainWord(name, "table")}
	if !hasColumns {
		return item
	} else if !strings.HasSuffix(rest.Source, ")") {
		m.errorf(text.Pos, "must end a table with its bracket, but has %q: put commas between tables", text.Source)
		return item
	}
	pairs, err := rest.Slice(0, len(rest.Source)-1).List()
	if !m.repo.OK(err) {
		return item
	}
	for _, pair := range pairs {
		column, value, found := pair.Cut(token.ASSIGN)
		if !found || value.Source == "" {
			m.errorf(pair.Pos, "has %q in place of a column and its value: "+
				"write one = between them, as in id = post.ID", pair.Source)
			continue
		}
		given := derive.Given{Column: m.plainWord(column, "column"), Value: m.givenValue(value, scope)}
		if slices.ContainsFunc(item.Columns, func(other derive.Given) bool { return other.Column == given.Column }) {
			m.errorf(pair.Pos, "gives %s twice: list the table once for each value", given.Column)
		}
		item.Columns = append(item.Columns, given)
	}
	return item
}

func (m *method) givenValue(text directive.Text, scope *expr.Scope) *model.Expr {
	if m.IsWrite() {
		if e := m.value(scope, text, useContext|useValues|useEach); e != nil && m.repeatable(e) {
			return e
		}
		return nil
	}
	e := m.value(scope, text, useEach)
	if e != nil && slices.ContainsFunc(e.Loops, func(loop *model.Loop) bool { return loop.Kind != model.Collection }) {
		m.errorf(text.Pos, "cannot use %s here: on a read, each() takes a slice, an array or a map", text)
	}
	return e
}

// plainWord reads the name of a table or a column, which needs quotes if it has other than letters and digits.
func (m *method) plainWord(text directive.Text, what string) string {
	if directive.IsPlainName(text.Source) {
		return text.Source
	}
	name, err := strconv.Unquote(text.Source)
	switch {
	case text.Source == "*" || name == "*":
		m.errorf(text.Pos, "must name a %s here, but has *, and there are no wildcards: name each %[1]s", what)
	case err != nil || name == "":
		m.errorf(text.Pos, "must name a %s here, but has %q: put commas between %[1]ss, "+
			"and double quotes around a name with other than letters, digits, _ . and -", what, text.Source)
	}
	return name
}
