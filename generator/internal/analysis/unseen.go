package analysis

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// changeAnyhow applies changes of which nothing is known but that their rows keep some values.
func (a *analysis) changeAnyhow(t *catalog.Table, fixed fixes, ops ...summary.Op) {
	var columns summary.Columns
	for _, column := range t.Columns {
		if _, isFixed := fixed[column.Name]; !isFixed {
			columns = columns.With(column.Name)
		}
	}
	if t.Open {
		columns = allColumns
	}
	for _, op := range ops {
		a.apply(change{table: t, op: op, columns: columns, fixed: fixed}, step{verbs[op], t.String()})
	}
}

// named returns each table or view that a directive may mean by a name.
func named(s *catalog.Catalog, name string) (*ast.RangeVar, []catalog.Binding) {
	at := &ast.RangeVar{Relname: name}
	if qualifier, bare, found := strings.Cut(name, "."); found && len(s.Resolve(at, nil)) == 0 {
		at = &ast.RangeVar{Schemaname: qualifier, Relname: bare}
	}
	return at, s.Resolve(at, nil)
}

// Table returns the table that a directive names, and the kinds of its columns. Those are nil if there is none.
func Table(s *catalog.Catalog, name string) (summary.Table, map[string]summary.Kind) {
	at, bindings := named(s, name)
	if len(bindings) == 0 {
		return summary.Table{}, nil
	}
	kinds := map[string]summary.Kind{}
	for _, f := range newAnalysis(s).table(at, bindings[0]).fields {
		kinds[f.name] = f.kind
	}
	return bindings[0].Table.Root(), kinds
}

// Unseen sums up statements of which only the operations, the table and some values of its rows are known.
// It returns nil if there is no such table.
func Unseen(s *catalog.Catalog, name string, fixed fixes, ops []summary.Op) *summary.Summary {
	at, bindings := named(s, name)
	if len(bindings) == 0 {
		return nil
	}
	a := newAnalysis(s)
	for _, binding := range bindings {
		start, kept := len(a.occurrences), fixes{}
		r := a.table(at, binding)
		r.useAll()
		var conditions []condition
		for _, f := range r.fields {
			if fix := fixed[f.name]; f.cell.of != nil && fix.Values != nil && fix.Kind == f.kind {
				value := term{values: fix.Values, kind: fix.Kind}
				conditions = append(conditions, equal(f.term, value))
				kept[f.name] = summary.Fix{Kind: fix.Kind, Values: cast(value, f.cell.column.Type).values}
			}
		}
		constrain(a.occurrences[start:], conditions)
		if ops[0] != summary.Read {
			a.changeAnyhow(binding.Table, kept, ops...)
		}
		if why := doubt(binding.Table); why != "" {
			a.unknown("uses " + name + why)
		}
	}
	a.recordReads()
	return a.out.Bind(func(v summary.Value, _ summary.Kind) (summary.Value, bool) {
		return v, v.Source != summary.Removed
	})
}
