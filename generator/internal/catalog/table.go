package catalog

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A Table is a table, a view or a materialized view.
type Table struct {
	Name  string
	Where string // as in "0002_tokens.sql:4"
	Homes
	// IsBare says that it was made with no qualifier, and Doubtful that it may not exist.
	IsBare, Doubtful, Dropped bool
	// Unknown says what may have changed it in ways that are not known, and follows "which".
	Unknown string
	// Unsteady says how the server changes its rows unasked, and follows "which".
	Unsteady string

	Columns []*Column
	// Open says that it has columns besides those, as after CREATE TABLE AS.
	Open bool
	View *View
	// Filled is the query that fills a materialized view.
	Filled *ast.Node

	Parents, Children []*Table
	Partitioned       bool
	PartitionKey      []*Column

	Keys []*Key
	// Referrers are the foreign keys that point here.
	ForeignKeys, Referrers []*ForeignKey
	Triggers               []*Trigger
	Rules                  []*Rule
	Checks                 []*Check
	Policies               []*Policy
	// RowSecurity says that its policies may apply, and Enforced that they do.
	RowSecurity, Enforced bool
	// Unguarded says that the triggers which check foreign keys have been disabled at some time.
	Unguarded bool
}

// A View is a stored query.
type View struct {
	Query *ast.Node
	// Earlier holds the queries that it may still have instead.
	Earlier []*ast.Node
	// Aliases name its first columns, and Renames, from and to, came later.
	Aliases []string
	Renames [][2]string
	// Invoker says that the caller's policies apply to its tables.
	Invoker bool
	// Source is its canonical text, if Query only restates that.
	Source string
}

// Queries returns each query that the view may have.
func (v *View) Queries() []*ast.Node { return append(slices.Clip(v.Earlier), v.Query) }

// A Column is a column of a table.
type Column struct {
	Name    string
	Type    *Type
	Default *ast.Node
	// Generated is the expression of a generated column, and Inputs are the columns in it.
	Generated *ast.Node
	Inputs    []*Column
	// StartsNull says that it may be NULL, and surely has no default of any kind.
	StartsNull bool
	// AutoIncrement says that it gets a new value if an insert gives it none, NULL or 0.
	AutoIncrement bool
	// SetOnUpdate says that any update of its row may change it.
	SetOnUpdate bool
	// ZeroIsNull says that IS NULL also holds for its zero value.
	ZeroIsNull bool
	// Caseless says that its collation makes different strings equal, and LooseIndex that a unique index may.
	Caseless, LooseIndex bool
}

// Kind says how the column can be fixed.
func (c *Column) Kind() summary.Kind {
	if c.Caseless {
		return summary.Inexact
	}
	return c.Type.Kind
}

// Column returns the column with this name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Family returns the tables that partitioning or inheritance ties to t, with t itself.
func (t *Table) Family() []*Table {
	return closure(t, func(t *Table) []*Table { return slices.Concat(t.Parents, t.Children) })
}

// Heirs returns t and all that inherit from it.
func (t *Table) Heirs() []*Table { return closure(t, func(t *Table) []*Table { return t.Children }) }

func closure(t *Table, next func(*Table) []*Table) []*Table {
	found, seen := []*Table{t}, map[*Table]bool{t: true}
	for i := 0; i < len(found); i++ {
		for _, other := range next(found[i]) {
			if !seen[other] {
				found, seen[other] = append(found, other), true
			}
		}
	}
	return found
}

// Root names the family. Of several tables with no parent, it takes the first by name.
func (t *Table) Root() summary.Table {
	var root *Table
	order := func(t *Table) string { return t.Name + "." + t.Schema() }
	for _, member := range t.Family() {
		if len(member.Parents) == 0 && (root == nil || order(member) < order(root)) {
			root = member
		}
	}
	return summary.Table{Schema: root.Schema(), Name: root.Name}
}

// UniqueKeys returns the keys that no two rows in t's whole family share.
func (t *Table) UniqueKeys() []*Key {
	return slices.DeleteFunc(t.SureKeys(), func(k *Key) bool { return k.Lowered != nil || k.Only != nil })
}

// SureKeys is UniqueKeys with those too that are partial, or in lower case.
func (t *Table) SureKeys() []*Key {
	return slices.DeleteFunc(slices.Clone(t.Keys), func(k *Key) bool { return k.Weak || !t.isWhole() })
}

// isWhole reports whether t's constraints cover all the rows of its family.
func (t *Table) isWhole() bool { return len(t.Parents) == 0 && (len(t.Children) == 0 || t.Partitioned) }

// String returns the name that a statement would use.
func (t *Table) String() string {
	if t.Schema() == Default {
		return t.Name
	}
	return t.Schema() + "." + t.Name
}

// Schema returns the schema that t is most likely in.
func (t *Table) Schema() string { return t.Homes[0] }

// Names returns the names of columns.
func Names(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// Find finds columns by name. One that is not known is made, and nothing is assumed of it.
func (t *Table) Find(names ...string) (found []*Column) {
	for _, name := range names {
		if name == "" {
			continue
		}
		if t.Column(name) == nil {
			t.Open, t.Columns = true, append(t.Columns, &Column{Name: name, Type: &Type{}})
		}
		found = append(found, t.Column(name))
	}
	return found
}

// Mentioned returns the columns in an expression.
func (t *Table) Mentioned(expression *ast.Node) (found []*Column) {
	syntax.Walk(expression, func(node *ast.Node) {
		if column := t.Column(syntax.Bare(node.GetColumnRef().GetFields())); column != nil {
			found = append(found, column)
		}
	})
	return found
}

// Without returns a copy of a list that lacks an item.
func Without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}
