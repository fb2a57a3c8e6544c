package analysis

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// WholeRow is the column that an upsert sets to say that it deletes the rows which it runs into, as REPLACE does.
const WholeRow = "#row"

// conflicting returns what is known of each row that the proposed ones may run into.
func (a *analysis) conflicting(t target, insert *ast.InsertStmt, proposed []fixes) (alternatives []fixes) {
	if t.of == nil {
		return []fixes{nil}
	}
	byTriggers := a.setByTriggers(t.Table.Family(), catalog.OnInsert)
	for _, names := range a.conflictKeys(t, insert, byTriggers) {
		for _, row := range proposed {
			fixed := fixes{}
			for name, fix := range except(row, byTriggers) {
				if slices.Contains(names, name) && !t.Table.Column(name).LooseIndex {
					fixed[name] = fix
				}
			}
			alternatives = append(alternatives, fixed)
		}
	}
	return alternatives
}

// conflictKeys returns the columns of each key by which an upsert may meet a row.
func (a *analysis) conflictKeys(t target, insert *ast.InsertStmt, byTriggers summary.Columns) (keys [][]string) {
	var named []string
	on := insert.OnConflictClause.Infer
	for _, node := range on.GetIndexElems() {
		named = append(named, t.column(node.GetIndexElem().Name))
	}
	isNew := func(c *catalog.Column) bool {
		return c.AutoIncrement && !t.lists(insert.Cols, c) && !byTriggers.Has(c.Name)
	}
	for _, key := range t.Table.Keys {
		if on != nil && key.Name == on.Conname && key.Name != "" {
			named = catalog.Names(key.Columns)
		} else if a.catalog.AnyKeyConflicts && (key.Weak || !slices.ContainsFunc(key.Columns, isNew)) {
			keys = append(keys, sureColumns(key))
		}
	}
	if on != nil || !a.catalog.AnyKeyConflicts || t.Table.Open {
		keys = append(keys, named)
	}
	return keys
}

// sureColumns returns the columns in which two rows that share a key are equal.
func sureColumns(key *catalog.Key) []string {
	if key.Weak || key.Lowered != nil {
		return nil
	}
	return catalog.Names(key.Columns)
}
