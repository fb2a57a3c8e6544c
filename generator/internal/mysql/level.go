package mysql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
)

// A level is what is known of the names in one query, or in the tables of one change.
type level struct {
	outer   *level
	sources []source
	// queries lists the names of its WITH.
	queries []string
	// aliases holds the restated expressions of its select list by their aliases, once those can be used.
	aliases map[string][]string
	// takesAggregates says that the clause being read may have them, and isAggregated that one may be its own.
	takesAggregates, isAggregated bool
	// reordersStar says that MySQL gives the columns of its joins in another order than the analysis.
	reordersStar bool
}

// A source is a table or a subquery in a FROM.
type source struct {
	// alias is what qualifies its columns, in lower case.
	alias string
	// text restates it, and name only its name, if it is no subquery.
	text, name string
	// table is nil unless it is surely one table, all of whose columns are known.
	table *catalog.Table
}

// enter starts a level. The function that it returns ends that.
func (r *restater) enter() (leave func()) {
	r.level = &level{outer: r.level}
	return func() { r.level = r.level.outer }
}

// tableOf returns the table for a source.
func (r *restater) tableOf(name *ast.TableName) *catalog.Table {
	for at := r.level; at != nil; at = at.outer {
		if name.Schema.L == "" && slices.Contains(at.queries, name.Name.L) {
			return nil
		}
	}
	tables := catalog.InSchema(r.catalog.TablesByName[name.Name.L], name.Schema.L)
	if len(tables) != 1 || tables[0].Open || tables[0].View != nil {
		return nil
	}
	return tables[0]
}

// has reports whether a column is surely the source's, and mayHave whether it can be.
func (s source) has(c *ast.ColumnName) bool {
	if c.Table.L != "" {
		return c.Table.L == s.alias
	}
	return s.table != nil && columnOf(s.table, c.Name.O) != nil
}

func (s source) mayHave(c *ast.ColumnName) bool { return s.has(c) || c.Table.L == "" && s.table == nil }

// columnOf finds a column whatever its case, or returns nil.
func columnOf(t *catalog.Table, name string) *catalog.Column {
	i := slices.IndexFunc(t.Columns, func(c *catalog.Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return nil
	}
	return t.Columns[i]
}

func (r *restater) column(c *ast.ColumnName) string {
	name := c.Name.O
	if r.routine != nil {
		name = r.routine.spell(c.Table.L, name)
	}
	switch c.Table.L {
	case "":
		return r.unqualified(c, r.name(name))
	case r.rowAlias:
		return blur()
	}
	return r.qualifier(c.Schema) + r.name(c.Table.L) + "." + r.name(name)
}

// unqualified restates a name that may be an alias of a select list as all that it may mean.
func (r *restater) unqualified(c *ast.ColumnName, column string) string {
	var meanings []string
	mayBeColumn := r.routine != nil
	for at := r.level; at != nil; at = at.outer {
		meanings = append(meanings, at.aliases[c.Name.L]...)
		mayBeColumn = mayBeColumn || slices.ContainsFunc(at.sources, func(s source) bool { return s.mayHave(c) })
	}
	switch {
	case meanings == nil:
		return column
	case mayBeColumn:
		meanings = append(meanings, column)
	}
	return blur(meanings...)
}

// noteAggregate marks the queries that an aggregate may belong to. One that has only the columns of an outer query
// is that query's.
func (r *restater) noteAggregate(n *ast.AggregateFuncExpr) {
	columns := columnsIn(n)
	for at := r.level; at != nil; at = at.outer {
		at.isAggregated = at.isAggregated || at.takesAggregates
		isOwn := func(s source) bool { return slices.ContainsFunc(columns, s.has) }
		if columns == nil || slices.ContainsFunc(at.sources, isOwn) {
			return
		}
	}
}

// A visitor calls itself for each node of a tree.
type visitor func(ast.Node)

func (v visitor) Enter(node ast.Node) (_ ast.Node, skipChildren bool) {
	v(node)
	return node, false
}

func (visitor) Leave(node ast.Node) (_ ast.Node, ok bool) { return node, true }

// nodesIn returns the nodes of one type in a tree.
func nodesIn[T ast.Node](root ast.Node) (found []T) {
	root.Accept(visitor(func(node ast.Node) {
		if n, ok := node.(T); ok {
			found = append(found, n)
		}
	}))
	return found
}

func columnsIn(root ast.Node) []*ast.ColumnName { return nodesIn[*ast.ColumnName](root) }
