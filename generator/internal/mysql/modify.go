package mysql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func (r *restater) insert(n *ast.InsertStmt) string {
	defer r.enter()()
	r.from(n.Table.TableRefs)
	if len(r.level.sources) != 1 {
		return r.refuseNode(n)
	}
	target, adjusts := r.level.sources[0], n.IgnoreErr || r.isLenient
	columns := r.names(each(n.Columns, func(c *ast.ColumnName) ast.CIStr { return c.Name }))
	var rows string
	switch {
	case n.Select != nil && adjusts:
		rows = "(" + r.query(n.Select) + ") UNION SELECT" // of which no value is known
	case n.Select != nil:
		rows = "(" + r.query(n.Select) + ")"
	default:
		listed := listedColumns(target.table, n.Columns)
		rows = "VALUES " + commas(each(n.Lists, func(row []ast.ExprNode) string { return r.row(row, listed, adjusts) }))
	}
	text := "INSERT INTO " + target.text + columns + " " + rows
	if n.RowAlias != nil {
		r.rowAlias = n.RowAlias.L
		defer func() { r.rowAlias = "" }()
	}
	switch {
	case n.IsReplace:
		text += " ON CONFLICT DO UPDATE SET " + syntax.Quote(analysis.WholeRow) + " = DEFAULT"
	case len(n.OnDuplicate) > 0:
		text += " ON CONFLICT DO UPDATE SET " + r.assignments(n.OnDuplicate, adjusts)
	}
	if key := r.insertID(n, target.table); key != nil {
		return text + " RETURNING " + r.name(key.Name) + " AS " + syntax.Quote(summary.InsertID)
	}
	return text + r.returned()
}

// listedColumns returns the columns that an insert's values go to, with nil for one that is not known.
func listedColumns(t *catalog.Table, list []*ast.ColumnName) []*catalog.Column {
	if t == nil {
		return nil
	} else if len(list) == 0 {
		return t.Columns
	}
	return each(list, func(c *ast.ColumnName) *catalog.Column { return columnOf(t, c.Name.O) })
}

// row keeps an argument for a BIGINT even if values are adjusted. A NULL becomes 0, which is its key anyway.
func (r *restater) row(values []ast.ExprNode, columns []*catalog.Column, adjusts bool) string {
	if len(values) == 0 {
		return "(DEFAULT)"
	}
	var texts []string
	for i, value := range values {
		_, isArgument := value.(*ast.ParamMarkerExprBase)
		fits := isArgument && i < len(columns) && columns[i] != nil && columns[i].Type.Wide
		texts = append(texts, r.stored(value, adjusts && !fits))
	}
	return "(" + commas(texts) + ")"
}

// stored restates a value for a column. If the server adjusts values, the column may get another.
func (r *restater) stored(value ast.ExprNode, adjusts bool) string {
	if adjusts {
		return r.opaque(value)
	}
	return r.expression(value)
}

// insertID returns the column whose value in the one new row is surely the driver's LastInsertId, or nil.
func (r *restater) insertID(n *ast.InsertStmt, t *catalog.Table) *catalog.Column {
	if t == nil || len(n.Lists) != 1 || len(n.OnDuplicate) > 0 || r.returning != nil || r.routine != nil ||
		r.mayMoveInsertID {
		return nil
	}
	i := slices.IndexFunc(t.Columns, func(c *catalog.Column) bool { return c.AutoIncrement })
	if i < 0 {
		return nil
	}
	// Where the server has made no value, it reports one that a trigger may have made.
	isKey := func(c *ast.ColumnName) bool { return columnOf(t, c.Name.O) == t.Columns[i] }
	if t.Triggers != nil && (len(n.Columns) == 0 || slices.ContainsFunc(n.Columns, isKey)) {
		return nil
	}
	return t.Columns[i]
}

func (r *restater) returned() string {
	if r.returning == nil {
		return ""
	}
	return clause("RETURNING", r.fields(r.returning)...)
}

// assignments restates a SET. Nothing is known of a column that it sets twice.
func (r *restater) assignments(list []*ast.Assignment, adjusts bool) string {
	times := map[string]int{}
	for _, set := range list {
		times[set.Column.Name.L]++
	}
	return commas(each(list, func(set *ast.Assignment) string {
		return r.name(set.Column.Name.O) + " = " + r.stored(set.Expr, adjusts || times[set.Column.Name.L] > 1)
	}))
}

// update returns a command for each table that is set, in which the others are only joined.
func (r *restater) update(n *ast.UpdateStmt) (commands []string) {
	defer r.enter()()
	with, where := r.with(n.With), r.filter(n.TableRefs.TableRefs, n.Where, n.Order)
	sets := make([][]*ast.Assignment, len(r.level.sources))
	for _, set := range n.List {
		for _, i := range r.owners(set.Column) {
			sets[i] = append(sets[i], set)
		}
	}
	var tables []*catalog.Table
	for i, s := range r.level.sources {
		if sets[i] == nil {
			continue
		}
		if s.table != nil && slices.Contains(tables, s.table) {
			r.refuse("updates " + s.table.String() + " under two names")
		}
		tables = append(tables, s.table)
		commands = append(commands, with+"UPDATE "+s.text+" SET "+r.assignments(sets[i], n.IgnoreErr || r.isLenient)+
			clause("FROM", r.others(i)...)+where)
	}
	return commands
}

// owners returns the places of the sources that a column which is set may belong to.
func (r *restater) owners(c *ast.ColumnName) (places []int) {
	isSure := slices.ContainsFunc(r.level.sources, func(s source) bool { return s.has(c) })
	for i, s := range r.level.sources {
		if s.name != "" && (s.has(c) || !isSure && s.mayHave(c)) {
			places = append(places, i)
		}
	}
	if places == nil {
		r.refuse("sets " + c.Name.O + ", a column that is not in the schema")
	}
	return places
}

func (r *restater) delete(n *ast.DeleteStmt) (commands []string) {
	defer r.enter()()
	with, where := r.with(n.With), r.filter(n.TableRefs.TableRefs, n.Where, n.Order)
	for i, s := range r.level.sources {
		isNamed := func(name *ast.TableName) bool { return name.Name.L == s.alias }
		if n.Tables == nil || slices.ContainsFunc(n.Tables.Tables, isNamed) {
			commands = append(commands,
				with+"DELETE FROM "+s.text+clause("USING", r.others(i)...)+where+r.returned())
		}
	}
	if commands == nil {
		r.refuse("deletes from a table that it does not join")
	}
	return commands
}

func (r *restater) others(i int) []string {
	return each(slices.Delete(slices.Clone(r.level.sources), i, i+1), func(s source) string { return s.text })
}

// filter adds the sources of an update or a delete to the level, and returns one WHERE for all their conditions.
// A LIMIT is left out, since it only spares rows.
func (r *restater) filter(from *ast.Join, where ast.ExprNode, order *ast.OrderByClause) string {
	conditions := append(r.flatten(from, true), r.expressions(where)...)
	for _, key := range sortKeys(order) {
		if _, isColumn := key.(*ast.ColumnNameExpr); !isColumn {
			conditions = append(conditions, r.opaque(key))
		}
	}
	if len(r.level.sources) > maxJoined {
		r.refuse("joins too many tables")
		r.level.sources = nil
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// flatten returns the conditions of a join. Only those that hold in all its rows keep their meaning.
func (r *restater) flatten(node ast.ResultSetNode, holds bool) []string {
	join, ok := node.(*ast.Join)
	if !ok {
		r.source(node)
		return nil
	}
	conditions := r.flatten(join.Left, holds && join.Tp != ast.RightJoin)
	if join.Right != nil {
		conditions = append(conditions, r.flatten(join.Right, holds && join.Tp != ast.LeftJoin)...)
	}
	switch {
	case join.On == nil:
		return conditions
	case holds && join.Tp == ast.CrossJoin:
		return append(conditions, r.expression(join.On.Expr))
	}
	return append(conditions, r.opaque(join.On.Expr))
}
