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

// An item is one entry of a FROM, which may be a join.
type item struct {
	whole *relation
	named []*relation
}

func itemOf(r *relation) item { return item{r, []*relation{r}} }

// from reads a list of items that follow those in before.
func (a *analysis) from(list []*ast.Node, outer *scope, before ...item) *scope {
	for _, node := range list {
		before = append(before, a.item(node, outer, outer.with(before...)))
	}
	return outer.with(before...)
}

// item reads one item. lateral also has the names of those to its left.
func (a *analysis) item(node *ast.Node, outer, lateral *scope) item {
	switch n := node.GetNode().(type) {
	case *ast.Node_RangeVar:
		return itemOf(a.named(n.RangeVar, outer).as(n.RangeVar.Alias))
	case *ast.Node_JoinExpr:
		return a.join(n.JoinExpr, outer, lateral)
	case *ast.Node_RangeSubselect:
		if n.RangeSubselect.Lateral {
			outer = lateral
		}
		return itemOf(a.command(n.RangeSubselect.Subquery, outer).as(n.RangeSubselect.Alias))
	case *ast.Node_RangeFunction:
		return itemOf(a.function(n.RangeFunction, lateral))
	case *ast.Node_RangeTableSample:
		a.hazard(summary.Volatile, "samples a table")
		a.expressions(lateral, append(slices.Clip(n.RangeTableSample.Args), n.RangeTableSample.Repeatable)...)
		return a.item(n.RangeTableSample.Relation, outer, lateral)
	}
	a.expression(node, lateral)
	alias := cmp.Or(node.GetJsonTable().GetAlias(), node.GetRangeTableFunc().GetAlias())
	return itemOf((&relation{open: true}).as(alias))
}

func (a *analysis) named(name *ast.RangeVar, s *scope) *relation {
	if r := s.query(name.Relname); r != nil && name.Schemaname == "" {
		return r
	}
	binding := a.resolve(name)
	if a.Skims {
		a.skimTable(name, summary.Read)
	} else if why := doubt(binding.Table); why != "" {
		a.out.ReadsAny = cmp.Or(a.out.ReadsAny, a.tell("reads "+name.Relname+why))
	}
	r := a.table(name, binding)
	if len(r.tables) == 1 {
		r.tables[0].confined, _ = a.confined(binding.Table, summary.Read)
	}
	return r
}

// table starts an occurrence, or one for each table of a view.
func (a *analysis) table(name *ast.RangeVar, binding catalog.Binding) *relation {
	t := binding.Table
	if t == nil || !a.spend() {
		return &relation{name: name.Relname, open: true}
	}
	r := &relation{qualifier: t.Schema(), name: name.Relname, open: t.Open}
	if t.View != nil {
		rows := a.view(t)
		r.fields, r.open, r.flat = rows.fields, rows.open, rows.flat
		return r
	}
	o := &occurrence{table: t, path: a.path, tests: &a.tests, used: summary.Columns{All: t.Open || t.RowSecurity}}
	a.occurrences, r.tables = append(a.occurrences, o), []*occurrence{o}
	r.flat = r.tables
	for i, column := range binding.Columns {
		r.fields = append(r.fields,
			field{name: binding.Names[i], term: term{cell: cell{o, column}, kind: column.Kind()}})
	}
	if t.Unsteady != "" {
		a.hazard(summary.Volatile, "reads "+t.String()+", which "+t.Unsteady)
	}
	if t.RowSecurity {
		a.hazard(summary.Setting, "is under the row-level security of "+t.String())
		for _, policy := range t.Policies {
			a.code(policy.Code())
			a.stored(t, step{"applies", "a policy of " + t.String()}, policy.Using.Expression, policy.Check.Expression)
		}
	}
	return r
}

func (a *analysis) view(t *catalog.Table) *relation {
	rows := &relation{open: true}
	a.code(fmt.Sprint("view ", t.Name, t.View.Aliases, t.View.Renames, t.View.Invoker))
	if t.View.Source != "" {
		a.code(t.View.Source)
	}
	readings := 0
	read := func() {
		for _, query := range t.View.Queries() {
			a.codeOf(query)
			a.eachMeaning(query, func() {
				rows = a.command(query, nil).withNames(t.View.Aliases)
				readings++
			})
		}
	}
	a.within(step{"uses", "the view " + t.String()}, &routine{}, func() { a.asOwner(!t.View.Invoker, read) })
	if readings > 1 {
		return &relation{open: true}
	}
	for _, rename := range t.View.Renames {
		if i := slices.IndexFunc(rows.fields, func(f field) bool { return f.name == rename[0] }); i >= 0 {
			rows.fields[i].name = rename[1]
		}
	}
	return rows
}

// stored reads expressions over a row of t of which nothing is known.
func (a *analysis) stored(t *catalog.Table, via step, expressions ...*ast.Node) {
	for _, expression := range expressions {
		if expression != nil && a.first("stored", pointer(expression)) {
			a.codeOf(expression)
			a.within(via, &routine{}, func() {
				a.eachMeaning(expression, func() { a.expression(expression, unknownRows(t.Name, "new", "old")) })
			})
		}
	}
}

func unknownRows(names ...string) *scope {
	s := &scope{}
	for _, name := range names {
		s.named = append(s.named, &relation{name: name, open: true})
	}
	return s
}

func (a *analysis) function(from *ast.RangeFunction, s *scope) *relation {
	r := &relation{open: true}
	for _, node := range from.Functions {
		call := node.GetList().GetItems()[0]
		a.expression(call, s)
		r.name = cmp.Or(r.name, outputName(call))
		if f := call.GetFuncCall(); len(from.Functions) == 1 && a.isBuiltin(f, "unnest") {
			r = a.unnested(f.Args, from)
		}
	}
	return r.as(from.Alias)
}

// unnested gives a column for each array, if all are arguments.
func (a *analysis) unnested(arrays []*ast.Node, from *ast.RangeFunction) *relation {
	r := &relation{name: "unnest"}
	for _, array := range arrays {
		elements := a.elements(array)
		if elements.kind == summary.Inexact {
			return &relation{name: r.name, open: true} // its elements may be rows
		}
		r.fields = append(r.fields, field{name: r.name, term: elements})
	}
	if len(arrays) == 1 && from.Alias != nil {
		r.fields[0].name = from.Alias.Aliasname
	}
	if from.Ordinality {
		r.fields = append(r.fields, field{name: "ordinality"})
	}
	return r
}

func (a *analysis) join(join *ast.JoinExpr, outer, lateral *scope) item {
	start := len(a.occurrences)
	left := a.item(join.Larg, outer, lateral)
	middle := len(a.occurrences)
	right := a.item(join.Rarg, outer, lateral.with(left))
	end := len(a.occurrences)
	whole, on := a.joined(join, left.whole, right.whole)
	on = append(on, a.conditions(join.Quals, outer.with(left, right))...)

	// A row of an outer join's preserved side counts whether or not it has a match.
	switch join.Jointype {
	case ast.JoinType_JOIN_INNER:
		constrain(a.occurrences[start:end], on)
		whole.flat = slices.Concat(left.whole.flat, right.whole.flat)
	case ast.JoinType_JOIN_LEFT:
		constrain(a.occurrences[middle:end], on)
		whole.flat = slices.Concat(left.whole.flat, a.nullable(right.whole, a.occurrences[middle:end]))
	case ast.JoinType_JOIN_RIGHT:
		// A lateral item cannot see the left side of a right join, so only the join depends on it.
		constrain(a.occurrences[start:middle], on)
		whole.flat = slices.Concat(a.nullable(left.whole, a.occurrences[start:middle]), right.whole.flat)
	default:
		a.nullable(whole, a.occurrences[start:end])
	}
	if join.Alias != nil {
		return itemOf(whole.as(join.Alias))
	}
	named := slices.Concat(left.named, right.named)
	if join.JoinUsingAlias != nil {
		named = append(named, (&relation{open: true}).as(join.JoinUsingAlias))
	}
	return item{whole, named}
}

// joined returns the columns of a join, and the equalities of its USING.
func (a *analysis) joined(join *ast.JoinExpr, left, right *relation) (whole *relation, on []condition) {
	whole = &relation{open: left.open || right.open, tables: slices.Concat(left.tables, right.tables)}
	shared := syntax.Names(join.UsingClause)
	if join.IsNatural {
		for _, f := range left.fields {
			isSame := func(other field) bool { return a.catalog.SameColumn(other.name, f.name) }
			if slices.ContainsFunc(right.fields, isSame) {
				shared = append(shared, f.name)
			}
		}
		if whole.open {
			left.useAll()
			right.useAll()
		}
	}
	for _, name := range shared {
		side := func(r *relation) term {
			if t, found, _ := a.lookup([]*relation{r}, name); found {
				return t
			}
			r.useAll()
			return term{}
		}
		l, r := side(left), side(right)
		on = append(on, equal(l, r))
		switch {
		case join.Jointype == ast.JoinType_JOIN_FULL || l.kind != r.kind:
			l = term{}
		case join.Jointype == ast.JoinType_JOIN_RIGHT:
			l = r
		}
		whole.fields = append(whole.fields, field{name: name, term: l})
	}
	for _, f := range slices.Concat(left.fields, right.fields) {
		if !slices.ContainsFunc(shared, func(name string) bool { return a.catalog.SameColumn(name, f.name) }) {
			whole.fields = append(whole.fields, f)
		}
	}
	return whole, on
}
