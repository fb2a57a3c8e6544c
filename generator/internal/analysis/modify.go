package analysis

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A target is the table that a command changes, as the command sees it.
type target struct {
	catalog.Binding
	rows *relation
	// of is nil for a view, and for a table that is not known.
	of     *occurrence
	server *catalog.Server
}

func (a *analysis) target(name *ast.RangeVar) target {
	t := target{Binding: a.written(name), server: &a.catalog.Server}
	t.rows = a.table(name, t.Binding).as(name.Alias)
	if len(t.rows.tables) == 1 {
		t.of = t.rows.tables[0]
	}
	return t
}

// column returns the present name of the column that the command calls name.
func (t target) column(name string) string {
	if i := slices.IndexFunc(t.Names, func(own string) bool { return t.server.SameColumn(own, name) }); i >= 0 {
		return t.Columns[i].Name
	}
	return name
}

// matching returns what is fixed in the rows that satisfy conditions.
func (t target) matching(conditions []condition) []fixes {
	if t.of == nil {
		return []fixes{nil}
	}
	t.of.conditions = nil
	constrain([]*occurrence{t.of}, conditions)
	alternatives := t.of.solveBy(func(equalities []equality) fixes {
		return merged(t.of.fixed(equalities), t.of.borrowed(equalities))
	})
	t.of.conditions = nil
	return alternatives
}

// given returns what a row of values fixes in the listed columns.
func (t target) given(list []*ast.Node, row *relation, override ast.OverridingKind) fixes {
	if t.of == nil || row.open || list == nil && t.Table.Open || override == ast.OverridingKind_OVERRIDING_USER_VALUE {
		return nil
	}
	columns := t.Columns
	if list != nil {
		columns = make([]*catalog.Column, len(list))
		for i, node := range list {
			if named := node.GetResTarget(); named.Indirection == nil {
				columns[i] = t.Table.Column(t.column(named.Name))
			}
		}
	}
	fixed := fixes{}
	for i, column := range columns[:min(len(columns), len(row.fields))] {
		if column == nil || column.Kind() == summary.Inexact {
			continue
		}
		if value := cast(asKind(t.server, row.fields[i].term, column.Kind()), column.Type); value.values != nil {
			fixed[column.Name] = summary.Fix{Kind: value.kind, Values: value.values}
		} else if row.fields[i].source.GetAConst().GetIsnull() && column.Kind() == summary.Integer {
			// A NULL counts as zero, as it does in an argument. A server may even store that.
			zero := summary.Value{Source: summary.Constant, Name: "0"}
			fixed[column.Name] = summary.Fix{Kind: summary.Integer, Values: []summary.Value{zero}}
		}
	}
	return fixed
}

// omitted returns the columns that an insert leaves NULL by not listing them.
func (t target) omitted(list []*ast.Node) (columns summary.Columns) {
	if t.of == nil || list == nil || t.Table.Open || t.Table.Unknown != "" {
		return columns
	}
	for _, column := range t.Table.Columns {
		if column.StartsNull && !t.lists(list, column) {
			columns = columns.With(column.Name)
		}
	}
	return columns
}

// lists reports whether an insert's list of columns gives one a value.
func (t target) lists(list []*ast.Node, column *catalog.Column) bool {
	isListed := func(node *ast.Node) bool { return t.column(node.GetResTarget().Name) == column.Name }
	return list == nil || slices.ContainsFunc(list, isListed)
}

// numbered returns the columns for which the value that an insert gives may ask for a new one.
func (t target) numbered(insert *ast.InsertStmt) (columns summary.Columns) {
	for _, column := range t.Columns {
		if column.AutoIncrement && insert.Override != ast.OverridingKind_OVERRIDING_SYSTEM_VALUE {
			columns = columns.With(column.Name)
		}
	}
	return columns
}

// returned says which of t's columns the caller gets back.
func (t target) returned(rows *relation, top, single bool) fixes {
	if !top || t.of == nil || rows.open {
		return nil
	}
	fixed := fixes{}
	for i, f := range rows.fields {
		value := summary.Value{Source: summary.SomeRow, N: i, Name: f.name}
		if single {
			value.Source = summary.OnlyRow
		}
		if f.cell.of == t.of && f.kind != summary.Inexact {
			name := f.cell.column.Name
			fixed[name] = summary.Fix{Kind: f.kind, Values: append(fixed[name].Values, value)}
		}
	}
	return fixed
}

var verbs = map[summary.Op]string{
	summary.Insert: "inserts into", summary.Update: "updates", summary.Delete: "deletes from",
}

// change applies c to t once for each alternative.
func (a *analysis) change(t target, c change, alternatives ...fixes) {
	if t.Table == nil {
		return
	}
	c.table = t.Table
	c.found, c.left = a.confined(t.Table, c.op)
	for _, fixed := range alternatives {
		c.fixed = merged(fixed, c.found)
		a.apply(c, step{verbs[c.op], t.Table.String()})
	}
}

func (a *analysis) insert(insert *ast.InsertStmt, outer *scope, top bool) *relation {
	outer = a.with(insert.WithClause, outer)
	t, sets := a.target(insert.Relation), a.sets
	source, rows, single := insert.SelectStmt.GetSelectStmt(), []*relation{{}}, true
	switch {
	case source == nil:
	case isPlainValues(source):
		rows = a.values(source.ValuesLists, outer)
		single = len(rows) == 1 && a.sets == sets
	default:
		rows, single = []*relation{a.query(source, outer, false)}, false
	}
	if len(rows) > maxAlternatives {
		rows = []*relation{{}}
	}
	s := outer.with(itemOf(t.rows))
	result := a.targets(insert.ReturningClause.GetExprs(), s)
	returned := t.returned(result, top, single)

	var proposed, inserted []fixes
	for _, row := range rows {
		given := t.given(insert.Cols, row, insert.Override)
		proposed, inserted = append(proposed, given), append(inserted, except(given, t.numbered(insert)))
	}
	a.change(t, change{op: summary.Insert, returned: returned, cleared: t.omitted(insert.Cols)}, inserted...)
	if conflict := insert.OnConflictClause; conflict.GetAction() == ast.OnConflictAction_ONCONFLICT_UPDATE {
		s.named = append(s.named, &relation{name: "excluded", open: true})
		a.expression(conflict.WhereClause, s)
		c := change{op: summary.Delete}
		if conflict.TargetList[0].GetResTarget().Name != WholeRow {
			c = a.assignments(t, conflict.TargetList, s)
			c.returned = returned
		}
		a.change(t, c, a.conflicting(t, insert, proposed)...)
	} else if conflict != nil && a.catalog.AnyKeyConflicts && t.of != nil && t.Table.Triggers != nil {
		// Such a server has no DO NOTHING, so an ORM sets a column to itself, which fires the triggers.
		a.change(t, change{op: summary.Update}, a.conflicting(t, insert, proposed)...)
	}
	return result
}

func isPlainValues(q *ast.SelectStmt) bool {
	return q.ValuesLists != nil && q.WithClause == nil && q.SortClause == nil && !hasLimit(q)
}

// assignments reads the SET of an update.
func (a *analysis) assignments(t target, list []*ast.Node, s *scope) change {
	c, row := change{op: summary.Update}, &relation{}
	for _, node := range list {
		set := node.GetResTarget()
		a.expressions(s, set.Indirection...)
		c.columns = c.columns.With(t.column(set.Name))
		c.columns.All = c.columns.All || set.Name == summary.AnyColumn
		row.fields = append(row.fields, field{term: a.expression(set.Val, s)})
		if set.Val.GetAConst().GetIsnull() && set.Indirection == nil {
			c.cleared = c.cleared.With(t.column(set.Name))
		}
		if value, ok := a.filling(set.Val); ok && set.Indirection == nil {
			c.filled = merged(c.filled,
				fixes{t.column(set.Name): {Kind: summary.NotNull, Values: []summary.Value{value}}})
		}
	}
	c.assigned = t.given(list, row, ast.OverridingKind_OVERRIDING_NOT_SET)
	if c.columns.All {
		c.assigned, c.filled, c.cleared = nil, nil, summary.Columns{}
	}
	return c
}

// filling returns a value that is not NULL if an expression is not: the time, or an argument.
func (a *analysis) filling(node *ast.Node) (_ summary.Value, ok bool) {
	if conversion := node.GetTypeCast(); conversion != nil && len(a.catalog.Casts) == 0 {
		node = conversion.Arg
	}
	call, function := node.GetFuncCall(), node.GetSqlvalueFunction()
	switch {
	case call != nil && len(call.Args) == 0 && len(a.catalog.Callees(call)) == 0:
		return summary.Value{Source: summary.Constant}, a.catalog.Class(call.Funcname) == catalog.Time
	case function != nil:
		return summary.Value{Source: summary.Constant}, function.Op <= ast.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP_N
	}
	return summary.Value{Source: summary.Argument, N: int(node.GetParamRef().GetNumber())},
		node.GetParamRef() != nil && a.routine == nil
}

func (a *analysis) update(update *ast.UpdateStmt, outer *scope, top bool) *relation {
	outer = a.with(update.WithClause, outer)
	t := a.target(update.Relation)
	s := a.from(update.FromClause, outer, itemOf(t.rows))
	return a.changeWhere(t, clauses{update.TargetList, update.WhereClause, update.ReturningClause}, s, top)
}

func (a *analysis) delete(del *ast.DeleteStmt, outer *scope, top bool) *relation {
	outer = a.with(del.WithClause, outer)
	t := a.target(del.Relation)
	s := a.from(del.UsingClause, outer, itemOf(t.rows))
	return a.changeWhere(t, clauses{nil, del.WhereClause, del.ReturningClause}, s, top)
}

// clauses are those of an update, or with no SET of a delete.
type clauses struct {
	set       []*ast.Node
	where     *ast.Node
	returning *ast.ReturningClause
}

func (a *analysis) changeWhere(t target, of clauses, s *scope, top bool) *relation {
	alternatives := t.matching(a.conditions(of.where, s))
	sweeps := t.of != nil && !t.of.used.Meets(keyColumns(t.Table))
	c := change{op: summary.Delete}
	if of.set != nil {
		c = a.assignments(t, of.set, s)
	}
	result := a.targets(of.returning.GetExprs(), s)
	single := top && t.of != nil && (isOneRow(t.Table, alternatives) || a.picksOne(t, of.where, s))
	c.returned, c.sweeps = t.returned(result, top, single), sweeps
	if top {
		reacts := func(t *catalog.Table) bool { return len(t.Triggers)+len(t.Rules) > 0 }
		// The row may have its values from a write that has yet to drop its entries.
		mayMatchUnseen := of.set != nil && a.catalog.CountsOnlyChanges
		a.out.Lone = t.of != nil && a.out.Change() == nil && !slices.ContainsFunc(t.Table.Family(), reacts) &&
			!mayMatchUnseen
	}
	a.change(t, c, alternatives...)
	return result
}

func (a *analysis) merge(merge *ast.MergeStmt, outer *scope) *relation {
	outer = a.with(merge.WithClause, outer)
	t, source := a.target(merge.Relation), a.item(merge.SourceRelation, outer, outer)
	both := outer.with(itemOf(t.rows), source)
	matched := t.matching(a.conditions(merge.JoinCondition, both))
	for _, node := range merge.MergeWhenClauses {
		when, alternatives := node.GetMergeWhenClause(), []fixes{nil}
		if when.MatchKind == ast.MergeMatchKind_MERGE_WHEN_MATCHED {
			alternatives = matched
		}
		a.expression(when.Condition, both)
		switch when.CommandType {
		case ast.CmdType_CMD_INSERT:
			list := &ast.Node{Node: &ast.Node_List{List: &ast.List{Items: when.Values}}}
			row := a.values([]*ast.Node{list}, outer.with(source))[0]
			a.change(t, change{op: summary.Insert}, t.given(when.TargetList, row, when.Override))
		case ast.CmdType_CMD_UPDATE:
			a.change(t, a.assignments(t, when.TargetList, both), alternatives...)
		case ast.CmdType_CMD_DELETE:
			a.change(t, change{op: summary.Delete}, alternatives...)
		}
	}
	return a.targets(merge.ReturningClause.GetExprs(), both)
}
