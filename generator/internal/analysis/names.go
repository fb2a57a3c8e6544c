package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A choice is some names whose tables are in the same schemas. Any search path picks the same schema for all.
type choice struct {
	schemas string
	tables  map[*ast.RangeVar][]catalog.Binding
	// fails says, for each schema, that the statement names a column which the table there lacks.
	fails []bool
}

// eachMeaning calls read once for each way in which the names of tables in node may be meant.
func (a *analysis) eachMeaning(node *ast.Node, read func()) {
	if !a.catalog.HasNamesakes {
		read()
		return
	}
	outer := a.chosen
	a.chosen = map[*ast.RangeVar]catalog.Binding{}
	a.choose(a.choices(node), read)
	a.chosen = outer
}

func (a *analysis) choices(root *ast.Node) (choices []choice) {
	m := mentionsIn(root)
	for _, name := range m.tables {
		bindings := a.catalog.Resolve(name, a.searchPath)
		if len(bindings) < 2 {
			continue
		}
		schemas := schemasOf(bindings)
		i := slices.IndexFunc(choices, func(c choice) bool { return c.schemas == schemas })
		if i < 0 {
			i = len(choices)
			tables := map[*ast.RangeVar][]catalog.Binding{}
			choices = append(choices, choice{schemas, tables, make([]bool, len(bindings))})
		}
		choices[i].tables[name] = bindings
		for _, column := range m.columnsOf(name, a.routine == nil) {
			has := func(b catalog.Binding) bool { return slices.Contains(b.Names, column) }
			for j, b := range bindings {
				lacks := !has(b) && !b.Table.Open && b.Table.View == nil
				choices[i].fails[j] = choices[i].fails[j] || lacks && slices.ContainsFunc(bindings, has)
			}
		}
	}
	return choices
}

func schemasOf(bindings []catalog.Binding) string {
	var schemas []string
	for _, binding := range bindings {
		schemas = append(schemas, binding.Table.Schema())
	}
	key := strings.Join(schemas, "\x00")
	if len(slices.Compact(schemas)) < len(bindings) {
		key += "\x00" + bindings[0].Table.Name // it is in doubt within one schema, whatever the path
	}
	return key
}

func (a *analysis) choose(choices []choice, read func()) {
	if len(choices) == 0 {
		read()
		return
	}
	canRun := slices.Contains(choices[0].fails, false)
	for i, fails := range choices[0].fails {
		if fails && canRun || !a.spend() {
			continue
		}
		for name, bindings := range choices[0].tables {
			a.chosen[name] = bindings[i]
		}
		a.choose(choices[1:], read)
	}
}

// mentions are the names in one command.
type mentions struct {
	tables []*ast.RangeVar
	// set holds the columns that it gives values to, and read those that it reads, by qualifier.
	set  map[*ast.RangeVar][]string
	read map[string][]string
	// labels are the names of its result columns.
	labels []string
	// hasOtherRows says that it has rows which are no table's, whose names could hide a table's.
	hasOtherRows bool
}

func mentionsIn(root *ast.Node) *mentions {
	m := &mentions{set: map[*ast.RangeVar][]string{}, read: map[string][]string{}}
	syntax.Walk(root, func(node *ast.Node) {
		name := cmp.Or(node.GetRangeVar(), syntax.Target(node),
			node.GetRefreshMatViewStmt().GetRelation(), node.GetCopyStmt().GetRelation())
		if name != nil {
			m.tables = append(m.tables, name)
			m.hasOtherRows = m.hasOtherRows || name.Alias.GetColnames() != nil
		}
		for _, column := range slices.Concat(node.GetInsertStmt().GetCols(), node.GetUpdateStmt().GetTargetList()) {
			m.set[name] = append(m.set[name], column.GetResTarget().GetName())
		}
		switch n := node.GetNode().(type) {
		case *ast.Node_ColumnRef:
			qualifier, column := syntax.Name(n.ColumnRef.Fields)
			m.read[qualifier] = append(m.read[qualifier], column)
		case *ast.Node_ResTarget:
			m.labels = append(m.labels, n.ResTarget.Name)
			if n.ResTarget.Val.GetColumnRef() == nil {
				m.labels = append(m.labels, outputName(n.ResTarget.Val))
			}
		case *ast.Node_RangeSubselect, *ast.Node_RangeFunction, *ast.Node_RangeTableFunc, *ast.Node_JsonTable,
			*ast.Node_CommonTableExpr:
			m.hasOtherRows = true
		case *ast.Node_JoinExpr:
			m.hasOtherRows = m.hasOtherRows || n.JoinExpr.Alias != nil
		}
	})
	return m
}

// columnsOf returns columns that can only be those of the table with this name. Only in the statement
// itself can a name not be a variable's, or that of an outer query.
func (m *mentions) columnsOf(name *ast.RangeVar, isStatement bool) []string {
	columns := m.set[name]
	if m.hasOtherRows || !isStatement {
		return columns
	}
	alias := func(name *ast.RangeVar) string { return cmp.Or(name.Alias.GetAliasname(), name.Relname) }
	hides := func(other *ast.RangeVar) bool { return other != name && alias(other) == alias(name) }
	if !slices.ContainsFunc(m.tables, hides) {
		columns = slices.Concat(columns, m.read[alias(name)])
	}
	for _, column := range m.read[""] {
		if len(m.tables) == 1 && !slices.Contains(m.labels, column) {
			columns = append(slices.Clip(columns), column)
		}
	}
	return columns
}

// resolve finds the table that a name means this time. The binding has none if it is not in the schema.
func (a *analysis) resolve(name *ast.RangeVar) catalog.Binding {
	a.out.Qualified = a.out.Qualified || name.Schemaname != "" || a.searchPath != nil
	if binding, ok := a.chosen[name]; ok {
		return binding
	}
	if bindings := a.catalog.Resolve(name, a.searchPath); len(bindings) == 1 {
		return bindings[0]
	}
	return catalog.Binding{}
}

// doubt says why nothing is known of a table, to follow its name. It is "" for one that is known.
func doubt(t *catalog.Table) string {
	switch {
	case t == nil:
		return ", which is not in the schema"
	case t.Unknown != "":
		return ", which " + t.Unknown
	}
	return ""
}

// written finds the table that a command changes.
func (a *analysis) written(name *ast.RangeVar) catalog.Binding {
	binding := a.resolve(name)
	if a.Skims {
		a.skimTable(name, summary.Insert)
	} else if why := doubt(binding.Table); why != "" {
		a.unknown("changes " + name.Relname + why)
	}
	return binding
}

// serverSchemas are those whose tables the server changes by itself.
var serverSchemas = []string{"pg_catalog", "information_schema", "performance_schema", "mysql", "sys"}

// skimTable accounts for a table of a store that has no schema.
func (a *analysis) skimTable(name *ast.RangeVar, op summary.Op) {
	isCatalog := slices.Contains(serverSchemas, name.Schemaname) || strings.HasPrefix(name.Relname, "pg_")
	switch {
	case op != summary.Read:
		a.out.Accesses = append(a.out.Accesses, &summary.Access{Op: op, Path: "changes " + name.Relname})
		a.out.TablesChanged = append(a.out.TablesChanged, strings.ToLower(name.Relname))
	case isCatalog || strings.HasPrefix(name.Relname, "sqlite_"):
		a.hazard(summary.Volatile, "reads the server's own "+name.Relname)
	default:
		a.out.TablesRead = append(a.out.TablesRead, strings.ToLower(name.Relname))
	}
}
