package mysql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// harmlessAlterations change nothing that a catalog keeps. Partitions have no triggers or keys of their own.
var harmlessAlterations = []ast.AlterTableType{
	ast.AlterTableLock, ast.AlterTableAlgorithm, ast.AlterTableForce, ast.AlterTableEnableKeys,
	ast.AlterTableDisableKeys, ast.AlterTableWithValidation, ast.AlterTableWithoutValidation, ast.AlterTableAlterCheck,
	ast.AlterTableIndexInvisible, ast.AlterTableOrderByColumns, ast.AlterTablePartition, ast.AlterTableAddPartitions,
	ast.AlterTableCoalescePartitions, ast.AlterTableDropPartition, ast.AlterTableTruncatePartition,
	ast.AlterTableRemovePartitioning, ast.AlterTableRebuildPartition, ast.AlterTableReorganizePartition,
	ast.AlterTableCheckPartitions, ast.AlterTableExchangePartition, ast.AlterTableOptimizePartition,
	ast.AlterTableRepairPartition,
}

// An alteration is one clause of an ALTER TABLE, with the column that it named before any clause ran.
type alteration struct {
	*ast.AlterTableSpec
	column *catalog.Column
}

// alterTable runs the clauses in the server's order, which is not that of the text.
func (r *replay) alterTable(name *ast.TableName, specs ...*ast.AlterTableSpec) {
	t := r.need(name)
	if t == nil {
		return
	}
	var alterations []alteration
	for _, spec := range specs {
		if syntax.HasPlaceholder(alteredColumn(spec)) {
			r.refuse("the name of this column is filled in when the migration runs")
		}
		alterations = append(alterations, alteration{spec, columnOf(t.Table, alteredColumn(spec))})
	}
	highest := t.highestNumber()
	for _, a := range alterations {
		r.dropOrRename(t, a)
	}
	// Servers differ in whether a number that this statement frees is used again.
	t.hasUnsureNumbers = t.hasUnsureNumbers || t.highestNumber() != highest && r.tokens.mentions("references")
	for _, a := range alterations {
		r.alterColumns(t, a)
	}
	for _, spec := range specs {
		for _, constraint := range append(slices.Clip(spec.NewConstraints), spec.Constraint) {
			if constraint != nil && spec.Tp != ast.AlterTableDropCheck {
				r.addConstraint(t, constraint)
			}
		}
		if slices.ContainsFunc(spec.Options, converts) {
			t.convert(r.maybe)
		}
		if spec.Tp == ast.AlterTableRenameTable {
			r.renameTable(t, spec.NewTable)
		}
	}
}

func converts(option *ast.TableOption) bool {
	return option.Tp == ast.TableOptionCharset && option.UintValue == ast.TableOptionCharsetWithConvertTo
}

// alteredColumn returns the name of the existing column that a clause is about, or "".
func alteredColumn(spec *ast.AlterTableSpec) string {
	switch {
	case spec.OldColumnName != nil:
		return spec.OldColumnName.Name.O
	case spec.Tp != ast.AlterTableAddColumns && len(spec.NewColumns) == 1:
		return spec.NewColumns[0].Name.Name.O
	}
	return ""
}

func (r *replay) dropOrRename(t *table, a alteration) {
	switch name := strings.ToLower(a.Name); a.Tp {
	case ast.AlterTableOption:
		r.setOptions(t, a.Options)
	case ast.AlterTableDropColumn:
		r.dropColumn(t, a.column)
	case ast.AlterTableDropPrimaryKey:
		r.dropIndex(t, primary)
	case ast.AlterTableDropIndex:
		r.dropIndex(t, name)
	case ast.AlterTableDropForeignKey:
		r.dropReference(t, name)
	case ast.AlterTableDropCheck: // also DROP CONSTRAINT
		r.dropConstraint(t, strings.ToLower(a.Constraint.Name))
	case ast.AlterTableRenameIndex:
		r.renameIndex(t, a.FromKey.L, a.ToKey.L)
	case ast.AlterTableRenameColumn:
		r.renameColumn(t, a.column, a.NewColumnName.Name.O)
	case ast.AlterTableChangeColumn, ast.AlterTableModifyColumn:
		r.renameColumn(t, a.column, a.NewColumns[0].Name.Name.O)
	case ast.AlterTableAlterColumnVisibility:
		t.Open = true
	case ast.AlterTableAddColumns, ast.AlterTableAddConstraint, ast.AlterTableAlterColumn, ast.AlterTableRenameTable:
	default:
		if !slices.Contains(harmlessAlterations, a.Tp) {
			r.refuse("a clause of this ALTER TABLE is not replayed")
		}
	}
}

func (r *replay) alterColumns(t *table, a alteration) {
	if a.column == nil { // MariaDB also finds one that this statement has added
		a.column = columnOf(t.Table, alteredColumn(a.AlterTableSpec))
	}
	switch a.Tp {
	case ast.AlterTableAddColumns:
		for _, definition := range a.NewColumns {
			r.addColumn(t, definition, a.Position)
		}
	case ast.AlterTableChangeColumn, ast.AlterTableModifyColumn:
		if a.column != nil {
			r.renameColumn(t, a.column, a.NewColumns[0].Name.Name.O)
			r.redefine(t, a.column, a.NewColumns[0], a.Position)
		} else if t.Open {
			r.addColumn(t, a.NewColumns[0], nil)
		}
	case ast.AlterTableAlterColumn:
		if a.column != nil {
			a.column.StartsNull = false
		}
	}
	isMissing := a.column == nil && alteredColumn(a.AlterTableSpec) != "" && a.Tp != ast.AlterTableDropColumn
	if isMissing && !t.Open && !r.isGuarded && !r.maybe {
		r.refuse("%s has no column %s", t.Name, alteredColumn(a.AlterTableSpec))
	}
}

func (r *replay) addColumn(t *table, definition *ast.ColumnDef, position *ast.ColumnPosition) {
	name := definition.Name.Name.O
	column := columnOf(t.Table, name)
	switch {
	case column == nil:
		column = &catalog.Column{Name: name}
		t.Columns = append(t.Columns, column)
		t.Open = t.Open || r.maybe || syntax.HasPlaceholder(name)
		r.redefine(t, column, definition, position)
	case t.Open || r.maybe: // it may have been dropped
		maybe := r.maybe
		r.maybe = true
		r.redefine(t, column, definition, position)
		r.maybe = maybe
	case !r.isGuarded:
		r.refuse("%s already has a column %s", t.Name, name)
	}
}

// place moves a column as FIRST or AFTER says.
func (r *replay) place(t *table, column *catalog.Column, position *ast.ColumnPosition) {
	if position == nil || position.Tp == ast.ColumnPositionNone {
		return
	}
	others, at := catalog.Without(t.Columns, column), 0
	if position.Tp == ast.ColumnPositionAfter {
		at = slices.Index(others, columnOf(t.Table, position.RelativeColumn.Name.O)) + 1
		t.Open = t.Open || at == 0
	}
	t.Columns, t.Open = slices.Insert(others, at, column), t.Open || r.maybe
}

func (r *replay) dropColumn(t *table, column *catalog.Column) {
	if column == nil {
		return
	}
	for _, key := range slices.Clone(t.Keys) {
		if slices.Contains(key.Columns, column) {
			key.Weak = true // MySQL keeps the key on its other columns
			if len(key.Columns) == 1 && !r.maybe {
				t.removeKey(key)
			}
		}
	}
	if r.maybe {
		t.Open = true
		return
	}
	t.Columns = catalog.Without(t.Columns, column)
	t.references = slices.DeleteFunc(t.references, func(key *reference) bool {
		return slices.Contains(key.Columns, column)
	})
}

// renameColumn takes a rename to have run if the old name exists.
func (r *replay) renameColumn(t *table, column *catalog.Column, to string) {
	if column == nil {
		return
	}
	if syntax.HasPlaceholder(to) {
		r.refuse("the name of this column is filled in when the migration runs")
	}
	for _, key := range r.referencesTo(t) {
		key.resolve(t)
	}
	t.resolveInputs()
	column.Name = to
}
