package analysis

import (
	"reflect"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A placement says how the rows of an occurrence reach the statement's result. The zero one says nothing.
type placement struct {
	// side holds the occurrences that the nearest outer join may make NULL together with this one.
	// The tests from the place joinedAt on are outside that join's ON.
	side     []*occurrence
	joinedAt int
	// mayBeNull says that its columns may read as NULL where no row has that.
	mayBeNull bool

	// outputs are the fields of the result, if the occurrence isFlat or isAttached.
	outputs []field
	// isFlat says that each row of the result is made from one of its rows. isHeld says that only those rows show.
	isFlat, isHeld bool
	// isAttached says that its rows change only the rows of the result that they join, and never which those are.
	isAttached bool
	isPlain    bool
	// pinned lists the columns that the statement's WHERE compares with an argument, as they are or in lower case.
	pinned, pinnedLower []*catalog.Column
}

type span struct{ from, to int }

// selectList is what the select list of a query has added to the analysis.
type selectList struct {
	occurrences, tests span
	// order holds the tests of its ORDER BY.
	order span
	// ordersByMore says that the query is ordered or grouped by something other than columns.
	ordersByMore bool
}

// nullable notes a side of an outer join, whose ON has been read. It returns the occurrences that stay flat.
func (a *analysis) nullable(side *relation, occurrences []*occurrence) (flat []*occurrence) {
	for _, o := range occurrences {
		o.mayBeNull = true
		if o.side == nil {
			o.side, o.joinedAt = slices.Clip(occurrences), len(a.tests)
		}
	}
	// A test of any other field could tell whether the side has a row, and would go unseen.
	isComputed := func(f field) bool { return !slices.Contains(occurrences, f.cell.of) }
	if side.open || slices.ContainsFunc(side.fields, isComputed) {
		return nil
	}
	return side.flat
}

// keepsRows reports whether each row of a query is made from one row of its FROM, or at the top from one group.
func keepsRows(q *ast.SelectStmt, rows *relation, own []*occurrence, top bool) bool {
	// With a plain column and no GROUP BY, it has no aggregate.
	hasColumn := slices.ContainsFunc(rows.fields, func(f field) bool { return slices.Contains(own, f.cell.of) })
	hasSets := slices.ContainsFunc(q.GroupClause, isGroupingSet)
	return hasColumn && !rows.open && !hasSets && q.DistinctClause == nil &&
		(top || q.GroupClause == nil && !hasLimit(q))
}

// place records how each occurrence reaches the result of the statement's own query, which keeps its rows.
func (a *analysis) place(q *ast.SelectStmt, s *scope, rows *relation, list selectList) {
	for _, o := range a.occurrences[list.occurrences.from:list.occurrences.to] {
		o.outputs, o.isAttached = rows.fields, true
	}
	lastTest, lastOutsideList := map[*occurrence]int{}, map[*occurrence]int{}
	for i, test := range a.tests {
		lastTest[test.of] = i + 1
		if i < list.tests.from || i >= list.tests.to {
			lastOutsideList[test.of] = i + 1
		}
	}
	grouped := q.GroupClause != nil
	// A row more or less on a nullable side must not decide which rows of the other side are returned.
	keepsPlaces := grouped && q.HavingClause == nil && !list.ordersByMore || !grouped && q.LimitOffset == nil
	for _, o := range rows.flat {
		isTested := func(last map[*occurrence]int) bool {
			return slices.ContainsFunc(o.side, func(other *occurrence) bool { return last[other] > o.joinedAt })
		}
		o.outputs, o.isFlat, o.isHeld = rows.fields, true, !isTested(lastTest)
		o.isAttached = o.side != nil && keepsPlaces && !isTested(lastOutsideList)
		o.isPlain = !grouped && q.LimitOffset == nil
	}
	if !hasLimit(q) {
		a.orders = append(a.orders, a.tests[list.order.from:list.order.to]...)
		a.tests = slices.Delete(a.tests, list.order.from, list.order.to)
	}
	a.pin(q.WhereClause, s)
}

// recordReads adds the accesses of the occurrences, once all their uses are known.
func (a *analysis) recordReads() {
	tested, ordered, referrers := byOccurrence(a.tests), byOccurrence(a.orders), referrers{}
	for _, o := range a.occurrences {
		reading := summary.Reading{Tests: o.used, Plain: o.isPlain}
		if o.isFlat && !o.table.Open && !o.table.RowSecurity && !tested[o].All && !ordered[o].All {
			reading.Tests, reading.Orders = tested[o], ordered[o]
		}
		a.recordRead(o, reading, referrers)
	}
}

func byOccurrence(tests []cell) map[*occurrence]summary.Columns {
	columns := map[*occurrence]summary.Columns{}
	for _, test := range tests {
		if test.column == nil {
			columns[test.of] = allColumns
		} else {
			columns[test.of] = columns[test.of].With(test.column.Name)
		}
	}
	return columns
}

func (a *analysis) recordRead(o *occurrence, reading summary.Reading, referrers referrers) {
	alternatives, before := all(o.conditions), len(a.out.Accesses)
	for _, equalities := range alternatives {
		access := &summary.Access{
			Op: summary.Read, Columns: o.used, Fixed: merged(o.fixed(equalities), o.confined),
			Path: through(o.path), Direct: len(o.path) == 0, Reading: reading,
		}
		access.Null, access.Referenced = o.nulls(equalities), referrers.guard(o, equalities)
		o.hold(access, equalities)
		if o.isFlat && o.side == nil {
			access.Single, access.Unique = len(alternatives) == 1 && o.isSingle(access), loneKeys(o.table)
		}
		a.record(o.table, access)
		isSame := func(other *summary.Access) bool { return reflect.DeepEqual(other, access) }
		if last := len(a.out.Accesses) - 1; slices.ContainsFunc(a.out.Accesses[before:last], isSame) {
			a.out.Accesses = a.out.Accesses[:last]
		}
	}
	a.codeOf(o.table.Filled)
	for _, column := range o.table.Columns {
		if o.used.Has(column.Name) {
			a.codeOf(column.Generated)
		}
	}
}

// hold finds the outputs that the occurrence's columns are equal to.
func (o *occurrence) hold(access *summary.Access, equalities []equality) {
	if !o.isHeld && !o.isAttached {
		return
	}
	access.Held, access.Attached = fixes{}, fixes{}
	for _, column := range o.table.Columns {
		equal := equalCells(cell{o, column}, equalities)
		for i, output := range o.outputs {
			if column.Kind() == summary.Inexact || !slices.Contains(equal, output.cell) {
				continue
			}
			to := access.Held
			if o.isAttached && !slices.Contains(o.side, output.cell.of) {
				to = access.Attached
			} else if !o.isHeld {
				continue
			}
			value := summary.Value{Source: summary.OnlyRow, N: i, Name: output.name}
			to[column.Name] = summary.Fix{Kind: column.Kind(), Values: append(to[column.Name].Values, value)}
		}
	}
}
