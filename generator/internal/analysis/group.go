package analysis

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// forgetBare unties each field from its column if that may differ within a group, since it shows only one row's.
func (a *analysis) forgetBare(groups []*ast.Node, rows *relation, s *scope) {
	if groups == nil || !a.catalog.BareColumns {
		return
	}
	var grouped []cell
	if !slices.ContainsFunc(groups, isGroupingSet) {
		for _, node := range groups {
			grouped = append(grouped, a.groupedBy(node, rows, s))
		}
	}
	for i, f := range rows.fields {
		isFree := func(c *catalog.Column) bool { return !slices.Contains(grouped, cell{f.cell.of, c}) }
		isGrouped := func(key *catalog.Key) bool { return key.Primary && !slices.ContainsFunc(key.Columns, isFree) }
		if f.cell.of != nil && isFree(f.cell.column) && !slices.ContainsFunc(f.cell.of.table.UniqueKeys(), isGrouped) {
			f.use()
			rows.fields[i].term = term{}
		}
	}
}

func isGroupingSet(node *ast.Node) bool { return node.GetGroupingSet() != nil }

// groupedBy returns the cell that an entry of GROUP BY surely means, or none.
func (a *analysis) groupedBy(node *ast.Node, rows *relation, s *scope) cell {
	names, place := syntax.Names(node.GetColumnRef().GetFields()), int(node.GetAConst().GetIval().GetIval())
	switch {
	case 0 < place && place <= len(rows.fields) && !rows.open:
		return rows.fields[place-1].cell
	case len(names) > 1:
		return a.expression(node, s).cell
	case len(names) == 0:
		return cell{}
	}
	var meanings []cell
	if t, found, sure := a.column(names[0], s); !sure || a.routine.mayHide(names[0]) {
		return cell{}
	} else if found {
		meanings = append(meanings, t.cell)
	}
	for _, f := range rows.fields {
		if a.catalog.SameColumn(f.name, names[0]) {
			meanings = union(meanings, f.cell)
		}
	}
	if len(meanings) != 1 {
		return cell{}
	}
	return meanings[0]
}
