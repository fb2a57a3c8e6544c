package derive

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/skim"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// A Listed is one item of cache:tables.
type Listed struct {
	Pos     token.Pos
	Table   string
	Columns []Given
}

// A Given is a value that all the rows of a listed table have.
type Given struct {
	Column string
	Value  *model.Expr
}

// Unread returns a method whose code is not looked at. It touches every table until it is given some.
func Unread(method *types.Func, checked Checked) *Method {
	m := Read(method, &origin.Method{}, dialect.Dialect{})
	m.Bind(checked)
	m.Distrust("has no cache:tables")
	return m
}

// TablesMentioned returns the names in the statements of a method with no schema, and in the pieces of them.
func (m *Method) TablesMentioned() []string {
	parts := []*summary.Summary{m.Summary, m.fragments}
	for _, start := range m.Code.Fragments {
		// One that ends in WHERE, AND or ORDER BY can be read only with something after it.
		parts = append(parts, skim.Fragment(start+" true"))
	}
	all := summary.Join(parts...)
	if all.TablesChanged != nil {
		return all.TablesChanged
	}
	return all.TablesRead
}

// IsUnderstood reports whether the method's statements show all that it does to tables.
func (m *Method) IsUnderstood() bool {
	if m.IsWrite() {
		return m.WritesAny == "" && m.Change() != nil
	}
	return m.ReadsAny == "" && len(m.Code.Statements) > 0
}

// List takes a directive's word for the tables that the method's code does not show, and for the values of any.
func (m *Method) List(items []Listed) {
	understood, seen, listed := m.IsUnderstood(), m.Accesses, map[summary.Table]bool{}
	m.Accesses, m.ReadsAny, m.WritesAny, m.claimed = nil, "", "", true
	for _, item := range items {
		table, fixed := m.valuesOf(item)
		listed[table] = true
		counts := func(a *summary.Access) bool { return a.Table == table && (a.Op != summary.Read) == m.IsWrite() }
		if !understood || !slices.ContainsFunc(seen, counts) {
			m.addUnseen(item.Table, table, fixed)
			continue
		}
		for _, a := range seen {
			if counts(a) {
				m.checkValuesStay(a, item, items)
				m.Accesses = append(m.Accesses, a.With(fixed))
			}
		}
	}
	for _, a := range seen {
		if !listed[a.Table] {
			m.Accesses = append(m.Accesses, a)
		}
	}
}

// addUnseen adds whatever the method's verb may do to a table, and with a schema all that follows from that.
func (m *Method) addUnseen(name string, table summary.Table, fixed map[string]summary.Fix) {
	ops := []summary.Op{summary.Read}
	if m.Verb == "write" {
		ops = []summary.Op{summary.Insert, summary.Update, summary.Delete}
	} else if m.IsWrite() {
		ops = []summary.Op{summary.Update, summary.Delete}
	}
	var s *summary.Summary
	if m.dialect.HasSchema() {
		s = analysis.Unseen(m.dialect.Catalog, name, fixed, ops)
	}
	if s == nil {
		s = &summary.Summary{}
		for _, op := range ops {
			access := &summary.Access{Table: table, Op: op, Columns: summary.Columns{All: true}, Fixed: fixed}
			access.Tests = access.Columns
			if op != summary.Read {
				access.Path = "changes " + name
			}
			s.Accesses = append(s.Accesses, access)
		}
	}
	for _, a := range s.Accesses {
		a.Tenancy = rows.Tenancy{Claimed: m.Tenant != nil}
	}
	m.Accesses, m.Lookup, m.Lone = append(m.Accesses, s.Accesses...), nil, false
	if m.IsWrite() && s.WritesAny != "" {
		m.Distrust(s.WritesAny)
	} else if !m.IsWrite() && s.ReadsAny != "" {
		m.Distrust(s.ReadsAny)
	}
}

// checkValuesStay refuses one value for a column that a statement is seen to change.
func (m *Method) checkValuesStay(a *summary.Access, item Listed, items []Listed) {
	isOther := func(other Listed) bool { return other.Table == item.Table && other.Pos != item.Pos }
	if a.Op != summary.Update || slices.ContainsFunc(items, isOther) {
		return
	}
	for _, given := range item.Columns {
		if slices.Contains(a.Columns.Names, given.Column) {
			m.errorf(given.Value.Pos, "%s and may set %s, so a row has two values there: "+
				"list %s twice, with the old value and with the new, or leave %[2]s out",
				a.Path, given.Column, item.Table)
		}
	}
}

// valuesOf returns an item's table, and what it fixes there.
func (m *Method) valuesOf(item Listed) (summary.Table, map[string]summary.Fix) {
	table, kinds := summary.Table{Schema: "public", Name: item.Table}, map[string]summary.Kind(nil)
	// A repository that has a schema knows billing.invoices as invoices, in billing.
	if qualifier, name, _ := strings.Cut(item.Table, "."); qualifier != "" && name != "" {
		table = summary.Table{Schema: qualifier, Name: name}
	}
	if m.dialect.HasSchema() {
		var found summary.Table
		if found, kinds = analysis.Table(m.dialect.Catalog, item.Table); kinds != nil {
			table = found
		} else {
			m.Warnf(item.Pos, "%s lists %s, which is not in the schema, so only other directives can name it",
				m.Name, item.Table)
		}
	}
	fixed := map[string]summary.Fix{}
	for _, given := range item.Columns {
		if fix, ok := m.fixOf(given, item.Table, kinds); ok {
			fixed[given.Column] = fix
		}
	}
	return table, fixed
}

var kindNames = map[summary.Kind]string{
	summary.Integer: "an integer", summary.Boolean: "a bool", summary.UUID: "a [16]byte", summary.Text: "a string",
}

// fixOf checks a value. kinds holds those of the table's columns, and is nil if it is not in a schema.
func (m *Method) fixOf(given Given, table string, kinds map[string]summary.Kind) (_ summary.Fix, ok bool) {
	e := given.Value
	if value := e.Fallible(); value != nil {
		e = m.call("Must", value, e)
	}
	kind := summary.KindOf(types.Default(e.Type))
	wanted, exists := kinds[given.Column]
	switch {
	case kinds != nil && !exists:
		m.errorf(given.Value.Pos, "gives a value for %s, but %s has no such column: use %s",
			given.Column, table, diag.Choices(slices.Sorted(maps.Keys(kinds))))
	case kinds != nil && wanted == summary.Inexact:
		m.errorf(given.Value.Pos, "gives a value for %s, but only a column of integers, bools, UUIDs or exact text "+
			"has one spelling for each value: leave %[1]s out", given.Column)
	case kinds == nil && kind == summary.Inexact:
		m.errorf(given.Value.Pos, "gives %s, of type %s, for the column %s, but only an integer, a bool, a [16]byte "+
			"or a string has one spelling for each value: leave %[3]s out",
			e.Source, model.TypeName(m.Package, e.Type), given.Column)
	case kinds != nil && kind != wanted:
		m.errorf(given.Value.Pos, "gives %s, of type %s, for the column %s: use %s",
			e.Source, model.TypeName(m.Package, e.Type), given.Column, kindNames[wanted])
	case kind == summary.Text && kinds == nil && m.Read != nil && !m.comparesExactly(given):
	default:
		return summary.Fix{Kind: kind, Values: []summary.Value{m.valueOf(e)}}, true
	}
	return summary.Fix{}, false
}

// comparesExactly reports whether a read says so of its strings. Facts have only hashes, which cannot be folded.
func (m *Method) comparesExactly(given Given) bool {
	if !m.Read.FoldGiven {
		m.errorf(given.Value.Pos, "gives a string for %s, so it must say how the database compares strings: "+
			"add fold=exact if byte for byte, and otherwise leave %[1]s out", given.Column)
	}
	return m.Read.FoldGiven && m.Read.Fold == nil
}

func (m *Method) valueOf(e *model.Expr) summary.Value {
	switch {
	case e.Constant == nil:
	case e.Constant.Kind() == constant.String:
		return summary.Value{Source: summary.Constant, Name: constant.StringVal(e.Constant)}
	default:
		return summary.Value{Source: summary.Constant, Name: e.Constant.ExactString()}
	}
	v := summary.Value{Source: summary.Argument, Name: m.plainName(e)}
	var loops []string
	for _, loop := range e.Loops {
		loops = append(loops, loop.Over.Source)
	}
	v.Loop = strings.Join(loops, " and ")
	switch {
	case e.UsesResults():
		v.Source = summary.OnlyRow
	case m.Read != nil && loops != nil:
		v.Source = summary.Element
	}
	if m.values[v.Name] == nil {
		m.values[v.Name] = e
	}
	return v
}
