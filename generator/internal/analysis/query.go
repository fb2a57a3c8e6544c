package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// query reads a SELECT. A column of its result is tied to a table's only if a condition on that
// column could as well be applied to the table.
func (a *analysis) query(q *ast.SelectStmt, outer *scope, top bool) *relation {
	if q.IntoClause != nil {
		a.unknown("creates a table")
	}
	if len(q.LockingClause) > 0 {
		a.hazard(summary.Volatile, "locks rows")
	}
	outer = a.with(q.WithClause, outer)
	a.expressions(outer, q.LimitCount, q.LimitOffset)
	if q.Larg != nil || q.ValuesLists != nil {
		rows := a.combination(q, outer)
		a.expressions(outer.with(itemOf(rows)), q.SortClause...)
		return rows
	}

	start := len(a.occurrences)
	s := a.from(q.FromClause, outer)
	where := a.conditions(q.WhereClause, s)
	var tested summary.Columns
	if len(a.occurrences) > start {
		tested = a.occurrences[start].used
	}
	list := selectList{occurrences: span{len(a.occurrences), 0}, tests: span{len(a.tests), 0}}
	windows, sets, aggregates := a.windows, a.sets, a.aggregates
	rows := a.selected(q.TargetList, s, q.GroupClause == nil)
	list.occurrences.to, list.tests.to = len(a.occurrences), len(a.tests)
	a.expressions(s, append(slices.Clip(q.WindowClause), q.HavingClause)...)
	list.order, list.ordersByMore = a.orderings(q, rows, s, top)
	constrain(a.occurrences[start:], where)

	own := a.occurrences[start:]
	a.forgetBare(q.GroupClause, rows, s)
	if a.windows == windows && a.sets == sets && !a.isOneGroup(q, aggregates) && keepsRows(q, rows, own, top) {
		for _, from := range s.unnamed {
			rows.flat = append(rows.flat, from.flat...)
		}
		if top {
			a.place(q, s, rows, list)
		}
	} else {
		rows.tested() // a column of an outer query may decide how many rows it has
	}
	if q.GroupClause != nil {
		for _, o := range own {
			o.mayBeNull = true // as in a ROLLUP
		}
	}
	if top {
		a.out.Lookup = a.lookupOf(q, s, rows, tested)
	}
	distinctOn := len(q.DistinctClause) > 0 && q.DistinctClause[0].GetNode() != nil
	if !top && (hasLimit(q) || distinctOn || a.windows > windows) {
		return rows.sealed(len(q.LockingClause) > 0)
	}
	return rows
}

// isOneGroup reports whether a query has no GROUP BY, and has added to the aggregates that there were.
func (a *analysis) isOneGroup(q *ast.SelectStmt, before int) bool {
	return q.GroupClause == nil && a.aggregates > before
}

func hasLimit(q *ast.SelectStmt) bool { return q.LimitCount != nil || q.LimitOffset != nil }

// combination reads a UNION or its like, or VALUES.
func (a *analysis) combination(q *ast.SelectStmt, s *scope) *relation {
	if q.Larg != nil {
		left := a.query(q.Larg, s, false)
		a.query(q.Rarg, s, false).tested()
		return left.opaque()
	}
	rows := a.values(q.ValuesLists, s)
	if len(rows) == 1 {
		return rows[0]
	}
	return rows[0].opaque()
}

func (a *analysis) values(lists []*ast.Node, s *scope) (rows []*relation) {
	for _, list := range lists {
		row := &relation{}
		for i, value := range list.GetList().GetItems() {
			row.open = row.open || isStar(value)
			row.fields = append(row.fields,
				field{name: fmt.Sprint("column", i+1), term: a.expression(value, s), source: value})
		}
		if row.open {
			row.fields = nil
		}
		rows = append(rows, row)
	}
	return rows
}

// with reads the queries of a WITH. Each may be used twice, so no condition reaches into one.
func (a *analysis) with(with *ast.WithClause, outer *scope) *scope {
	if with == nil {
		return outer
	}
	s := &scope{outer: outer, queries: map[string]*relation{}}
	for _, node := range with.Ctes {
		if name := node.GetCommonTableExpr().Ctename; with.Recursive {
			s.queries[name] = &relation{name: name, open: true}
		}
	}
	for _, node := range with.Ctes {
		cte := node.GetCommonTableExpr()
		rows := a.command(cte.Ctequery, s).sealed(false).withNames(syntax.Names(cte.Aliascolnames))
		rows.name, rows.open = cte.Ctename, rows.open || cte.SearchClause != nil || cte.CycleClause != nil
		s.queries[cte.Ctename] = rows
	}
	return s
}

func (a *analysis) targets(list []*ast.Node, s *scope) *relation { return a.selected(list, s, false) }

// selected reads a select list. A column that only passes through is not yet tested. Nor is any, if each expression
// is worked out from one row.
func (a *analysis) selected(list []*ast.Node, s *scope, byRow bool) *relation {
	rows := &relation{}
	for _, node := range list {
		target := node.GetResTarget()
		if !isStar(target.Val) {
			tests := len(a.tests)
			f := field{name: cmp.Or(target.Name, outputName(target.Val)), term: a.expression(target.Val, s)}
			if f.cell.of == nil {
				f.source, f.inputs = target.Val, union(nil, a.tests[tests:]...)
			}
			if byRow || f.cell.of != nil {
				a.tests = a.tests[:tests]
			}
			rows.fields = append(rows.fields, f)
			continue
		}
		expanded := s.unnamed
		if fields := target.Val.GetColumnRef().GetFields(); len(fields) != 1 {
			expanded = s.relations(syntax.Name(fields[:max(0, len(fields)-1)]))
		}
		if expanded == nil {
			a.expression(target.Val, s)
			rows.open = true
		}
		for _, r := range expanded {
			rows.open = rows.open || r.open
			tests := len(a.tests)
			for _, f := range r.fields {
				rows.fields = append(rows.fields, field{name: f.name, term: f.use(), inputs: f.inputs})
			}
			a.tests = a.tests[:tests]
		}
	}
	return rows
}

func isStar(node *ast.Node) bool {
	path := slices.Concat(node.GetColumnRef().GetFields(), node.GetAIndirection().GetIndirection())
	return len(path) > 0 && path[len(path)-1].GetAStar() != nil
}

// outputName returns the name of a result column that has no alias, where that is a column's or a function's.
func outputName(node *ast.Node) string {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		return syntax.Bare(n.ColumnRef.Fields)
	case *ast.Node_FuncCall:
		return syntax.Bare(n.FuncCall.Funcname)
	case *ast.Node_AIndirection:
		return cmp.Or(syntax.Bare(n.AIndirection.Indirection), outputName(n.AIndirection.Arg))
	case *ast.Node_TypeCast:
		return cmp.Or(outputName(n.TypeCast.Arg), syntax.Bare(n.TypeCast.TypeName.Names))
	case *ast.Node_CollateClause:
		return outputName(n.CollateClause.Arg)
	case *ast.Node_CaseExpr:
		return outputName(n.CaseExpr.Defresult)
	case *ast.Node_CoalesceExpr:
		return "coalesce"
	case *ast.Node_SubLink:
		if targets := n.SubLink.Subselect.GetSelectStmt().GetTargetList(); len(targets) > 0 {
			return cmp.Or(targets[0].GetResTarget().Name, outputName(targets[0].GetResTarget().Val))
		}
	}
	return ""
}

// orderings reads ORDER BY, GROUP BY and DISTINCT ON. It returns the tests of the first,
// and whether any entry is more than a column.
func (a *analysis) orderings(q *ast.SelectStmt, rows *relation, s *scope, top bool) (order span, byMore bool) {
	order = span{len(a.tests), len(a.tests)}
	for i, node := range slices.Concat(q.SortClause, q.GroupClause, q.DistinctClause) {
		a.operator(node.GetSortBy().GetUseOp())
		isColumn := a.ordering(cmp.Or(node.GetSortBy().GetNode(), node), rows, s, top)
		byMore = byMore || !isColumn
		if i < len(q.SortClause) {
			order.to = len(a.tests)
		}
	}
	return order, byMore
}

// ordering reads an entry of ORDER BY, GROUP BY or DISTINCT ON, which may name a column of the result.
// It reports whether that is just a column of a table.
func (a *analysis) ordering(node *ast.Node, rows *relation, s *scope, top bool) (isColumn bool) {
	names, place := syntax.Names(node.GetColumnRef().GetFields()), node.GetAConst().GetIval().GetIval()
	isColumn, isOutput := true, false
	for i, f := range rows.fields {
		if int(place) != i+1 && (len(names) != 1 || !a.catalog.SameColumn(f.name, names[0])) {
			continue
		}
		// The select list has not counted it as a test.
		isColumn, isOutput = f.use().cell.of != nil && isColumn, true
		if top {
			a.expression(f.source, s)
		}
	}
	if !isOutput {
		return a.expression(node, s).cell.of != nil
	} else if len(names) == 1 {
		a.column(names[0], s)
	}
	return isColumn
}

// lookupOf describes q if it only selects columns of one table.
func (a *analysis) lookupOf(q *ast.SelectStmt, s *scope, rows *relation, tested summary.Columns) *summary.Lookup {
	isOneTable := len(q.FromClause) == 1 && q.FromClause[0].GetRangeVar() != nil && len(s.unnamed[0].tables) == 1
	dropsRows := q.GroupClause != nil || q.HavingClause != nil || q.DistinctClause != nil || q.LimitOffset != nil
	if !isOneTable || dropsRows || rows.open || len(rows.fields) == 0 {
		return nil
	}
	o, found := s.unnamed[0].tables[0], &summary.Lookup{Tested: tested}
	for _, f := range rows.fields {
		if f.cell.of != o {
			return nil
		}
		found.Outputs = append(found.Outputs, summary.Output{Column: f.cell.column.Name, Name: f.name})
	}
	alternatives := o.solve()
	isFree := func(c *catalog.Column) bool { return !isFixed(c, alternatives) && !a.isEquated(c, q.WhereClause, s) }
	for _, key := range o.table.UniqueKeys() {
		if !slices.ContainsFunc(key.Columns, isFree) {
			found.Unique, found.Primary = true, found.Primary || key.Primary
		}
	}
	return found
}

// isEquated reports whether a predicate requires column = $n. That argument takes the column's
// type, so it finds one row of a unique key even if the type is citext, of which nothing is fixed.
func (a *analysis) isEquated(column *catalog.Column, predicate *ast.Node, s *scope) bool {
	if logic := predicate.GetBoolExpr(); logic.GetBoolop() == ast.BoolExprType_AND_EXPR {
		return slices.ContainsFunc(logic.Args, func(part *ast.Node) bool { return a.isEquated(column, part, s) })
	}
	test := predicate.GetAExpr()
	if test.GetKind() != ast.A_Expr_Kind_AEXPR_OP || qualified(test.Name) != "=" || test.Rexpr.GetParamRef() == nil {
		return false
	}
	t, _, _ := a.column(syntax.Bare(test.Lexpr.GetColumnRef().GetFields()), s)
	return t.cell.column == column
}

// isFixed reports whether a column has one value in all the rows that alternatives allow.
func isFixed(column *catalog.Column, alternatives []fixes) bool {
	isArgument := func(v summary.Value) bool { return v.Source == summary.Argument }
	return !slices.ContainsFunc(alternatives, func(fixed fixes) bool {
		i := slices.IndexFunc(alternatives[0][column.Name].Values, isArgument)
		return i < 0 || !slices.Contains(fixed[column.Name].Values, alternatives[0][column.Name].Values[i])
	})
}

// isConstant is isFixed for a constant.
func isConstant(column *catalog.Column, alternatives []fixes) bool {
	isConstant := func(v summary.Value) bool { return v.Source == summary.Constant }
	return len(alternatives) == 1 && slices.ContainsFunc(alternatives[0][column.Name].Values, isConstant)
}

// isOneRow reports whether alternatives fix a unique key.
func isOneRow(t *catalog.Table, alternatives []fixes) bool {
	isFree := func(c *catalog.Column) bool { return !isFixed(c, alternatives) && !isConstant(c, alternatives) }
	return slices.ContainsFunc(t.UniqueKeys(), func(key *catalog.Key) bool {
		return !slices.ContainsFunc(key.Columns, isFree)
	})
}
