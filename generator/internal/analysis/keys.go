package analysis

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// loneKeys returns the columns that are a unique key by themselves.
func loneKeys(t *catalog.Table) (columns []string) {
	for _, key := range t.UniqueKeys() {
		if len(key.Columns) == 1 {
			columns = append(columns, key.Columns[0].Name)
		}
	}
	return columns
}

// pin notes the columns that a predicate compares with an argument. That finds one row of a
// unique key even if the type is citext, of which nothing is fixed.
func (a *analysis) pin(predicate *ast.Node, s *scope) {
	lowers := len(a.catalog.Functions("", "lower")) == 0
	for _, part := range syntax.Conjuncts(predicate) {
		left, right := syntax.Equated(part)
		if left.GetColumnRef() != nil && right.GetParamRef() != nil {
			if c := a.reference(left.GetColumnRef(), s).cell; c.of != nil {
				c.of.pinned = append(c.of.pinned, c.column)
			}
		}
		isArgument := syntax.AsText(right).GetParamRef() != nil || syntax.Lowered(right).GetParamRef() != nil
		if column := syntax.Lowered(left).GetColumnRef(); column != nil && isArgument && lowers {
			if c := a.reference(column, s).cell; c.of != nil {
				c.of.pinnedLower = append(c.of.pinnedLower, c.column)
			}
		}
	}
}

// isSingle reports whether an access finds its row by a unique key, and requires all that a partial one does.
func (o *occurrence) isSingle(access *summary.Access) bool {
	fixed := []fixes{access.Fixed}
	isUnmet := func(r catalog.Requirement) bool {
		if r.Kind == summary.Inexact {
			return !slices.Contains(access.Null, r.Column.Name)
		}
		fix := access.Fixed[r.Column.Name]
		return fix.Kind != r.Kind || !slices.Contains(fix.Values, literal(r.Literal).values[0])
	}
	return slices.ContainsFunc(o.table.SureKeys(), func(key *catalog.Key) bool {
		isFree := func(c *catalog.Column) bool {
			if slices.Contains(key.Lowered, c) {
				return c.Caseless && !c.Type.Caseless || !slices.Contains(o.pinnedLower, c) && !isFixed(c, fixed)
			}
			return !slices.Contains(o.pinned, c) && !isFixed(c, fixed) && !isConstant(c, fixed)
		}
		return !slices.ContainsFunc(key.Columns, isFree) && !slices.ContainsFunc(key.Only, isUnmet)
	})
}

// referrers holds, for each occurrence, all those whose foreign keys lead to it in some alternative.
type referrers map[*occurrence][]*occurrence

// guard reports whether a row of o matters only if some row refers to it. In a cycle, new rows may refer to each other.
func (r referrers) guard(o *occurrence, equalities []equality) bool {
	return slices.ContainsFunc(o.referrers(equalities), func(child *occurrence) bool {
		reached := []*occurrence{child}
		for i := 0; i < len(reached); i++ {
			reached = union(reached, r.of(reached[i])...)
		}
		return !slices.Contains(reached, o)
	})
}

func (r referrers) of(o *occurrence) []*occurrence {
	if _, done := r[o]; !done {
		r[o] = nil
		for _, equalities := range all(o.conditions) {
			r[o] = union(r[o], o.referrers(equalities)...)
		}
	}
	return r[o]
}

// referrers returns the occurrences that some equalities join to o along a whole foreign key.
func (o *occurrence) referrers(equalities []equality) (children []*occurrence) {
	for _, key := range o.table.Referrers {
		if len(equalities) == 0 || key.ToColumns == nil {
			continue
		}
		for _, first := range equalCells(cell{o, key.ToColumns[0]}, equalities) {
			joins := first.of.table == key.Table && key.Holds()
			for i := 0; joins && i < len(key.Columns); i++ {
				joins = slices.Contains(equalCells(cell{o, key.ToColumns[i]}, equalities),
					cell{first.of, key.Columns[i]})
			}
			if joins {
				children = append(children, first.of)
			}
		}
	}
	return children
}

// A foundRow is a row that a subquery has found, as one of its unique keys names it.
type foundRow struct {
	key    *catalog.Column
	table  *catalog.Table
	fixed  fixes
	locked bool
}

// sealed returns r for a query that no condition from outside reaches into. What holds in each of its rows is kept.
func (r *relation) sealed(locked bool) *relation {
	bare, solved := &relation{name: r.name, open: r.open}, map[*occurrence][]fixes{}
	for _, f := range r.tested().fields {
		kept := term{values: f.values, kind: f.kind, row: f.row}
		if o, column := f.cell.of, f.cell.column; o != nil {
			if solved[o] == nil {
				solved[o] = o.solve()
			}
			fixed := common(solved[o]...)
			kept.values = fixed[column.Name].Values
			if slices.Contains(loneKeys(o.table), column.Name) {
				kept.row = &foundRow{column, o.table, fixed, locked}
			}
		}
		if kept.kind == summary.Inexact {
			kept = term{}
		}
		bare.fields = append(bare.fields, field{name: f.name, term: kept})
	}
	return bare
}

// borrowed returns what a subquery has fixed in the very rows of o that some equalities pick out.
func (o *occurrence) borrowed(equalities []equality) (fixed fixes) {
	for _, e := range equalities {
		row := e[1].row
		if row == nil || row.table != o.table || !slices.Contains(equalCells(e[0].cell, equalities), cell{o, row.key}) {
			continue
		}
		for name, fix := range row.fixed {
			fix.Values = slices.Clone(fix.Values)
			for i := range fix.Values {
				if !row.locked && name != row.key.Name {
					fix.Values[i].Through = summary.Column{Table: o.table.Root(), Name: name}
				}
			}
			fixed = merged(fixed, fixes{name: fix})
		}
	}
	return fixed
}

// subquery reads one that gives a value, and returns what is known of its first column.
func (a *analysis) subquery(link *ast.SubLink, s *scope) term {
	a.operator(link.OperName)
	q := link.Subselect.GetSelectStmt()
	rows := a.query(q, s, false).sealed(len(q.LockingClause) > 0)
	if rows.open || len(rows.fields) != 1 {
		return term{}
	}
	return rows.fields[0].term
}

// picksOne reports whether a predicate requires a unique key of t to equal a subquery that runs once.
func (a *analysis) picksOne(t target, predicate *ast.Node, s *scope) bool {
	return len(s.unnamed) == 1 && slices.ContainsFunc(syntax.Conjuncts(predicate), func(part *ast.Node) bool {
		left, right := syntax.Equated(part)
		if left.GetColumnRef() == nil || right.GetSubLink().GetSubLinkType() != ast.SubLinkType_EXPR_SUBLINK {
			return false
		}
		key := a.expression(left, s).cell
		used := t.of.used
		t.of.used = summary.Columns{}
		a.expression(right, s)
		isCorrelated := !t.of.used.IsEmpty()
		t.of.used = used
		return key.of == t.of && slices.Contains(loneKeys(t.Table), key.column.Name) && !isCorrelated
	})
}
