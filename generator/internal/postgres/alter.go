package postgres

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func (r *replay) alterTable(alter *ast.AlterTableStmt) {
	if !isTable(alter.Objtype) {
		return
	}
	r.with(alter.Relation, func(t *catalog.Table) {
		// PostgreSQL runs the drops of one statement first, wherever they stand.
		for _, first := range []bool{true, false} {
			for _, node := range alter.Cmds {
				if first != adds(node) {
					r.alter(t, node.GetAlterTableCmd(), alter.Relation.Inh)
				}
			}
		}
	})
}

func (r *replay) alter(t *catalog.Table, cmd *ast.AlterTableCmd, withHeirs bool) {
	switch cmd.Subtype {
	case ast.AlterTableType_AT_AddColumn:
		r.alterAddColumn(t, cmd)
	case ast.AlterTableType_AT_AddConstraint:
		r.addConstraint(t, nil, cmd.Def.GetConstraint())
	case ast.AlterTableType_AT_DropConstraint:
		r.dropConstraint(t, cmd.Name)
	case ast.AlterTableType_AT_ValidateConstraint, ast.AlterTableType_AT_AlterConstraint:
		r.alterForeignKeys(t, cmd)
	case ast.AlterTableType_AT_DisableTrigAll:
		t.Unguarded = true
	case ast.AlterTableType_AT_EnableRowSecurity:
		t.RowSecurity, t.Enforced = true, t.Enforced || !r.maybe
	case ast.AlterTableType_AT_DisableRowSecurity:
		t.RowSecurity, t.Enforced = t.RowSecurity && r.maybe, false
	case ast.AlterTableType_AT_SetRelOptions, ast.AlterTableType_AT_ResetRelOptions:
		if t.View != nil {
			r.setInvoker(t.View, cmd.Def.GetList().GetItems(), cmd.Subtype == ast.AlterTableType_AT_ResetRelOptions)
		}
	case ast.AlterTableType_AT_AttachPartition:
		name := cmd.Def.GetPartitionCmd().Name
		r.with(name, func(child *catalog.Table) { r.attach(child, t, isVague(name.Relname)) })
	case ast.AlterTableType_AT_DetachPartition:
		r.with(cmd.Def.GetPartitionCmd().Name, func(child *catalog.Table) { r.disinherit(child, t) })
	case ast.AlterTableType_AT_AddInherit:
		r.with(cmd.Def.GetRangeVar(), func(parent *catalog.Table) { r.inherit(t, parent) })
	case ast.AlterTableType_AT_DropInherit:
		r.with(cmd.Def.GetRangeVar(), func(parent *catalog.Table) { r.disinherit(t, parent) })
	case ast.AlterTableType_AT_DropColumn, ast.AlterTableType_AT_AlterColumnType,
		ast.AlterTableType_AT_ColumnDefault, ast.AlterTableType_AT_SetExpression, ast.AlterTableType_AT_AddIdentity,
		ast.AlterTableType_AT_SetNotNull:
		r.alterColumns(t, cmd, withHeirs)
	}
	// A trigger or a rule that is disabled still counts: any session can enable it.
}

func (r *replay) alterAddColumn(t *catalog.Table, cmd *ast.AlterTableCmd) {
	def := cmd.Def.GetColumnDef()
	if t.Column(def.Colname) != nil && cmd.MissingOk {
		return
	}
	for _, heir := range t.Heirs() {
		if column := heir.Column(def.Colname); column != nil && heir == t && !r.maybe {
			r.setType(column, def) // it was only assumed to be there
		}
		r.addColumn(heir, def)
	}
	for _, node := range def.Constraints {
		r.addConstraint(t, def, node.GetConstraint())
	}
}

// alterColumns alters a column of t, and that of each table that inherits it.
func (r *replay) alterColumns(t *catalog.Table, cmd *ast.AlterTableCmd, withHeirs bool) {
	isDrop := cmd.Subtype == ast.AlterTableType_AT_DropColumn
	isComputed := syntax.HasPlaceholder(cmd.Name) && t.Column(cmd.Name) == nil
	if isComputed && cmd.Subtype != ast.AlterTableType_AT_ColumnDefault {
		r.refuse("this statement changes a column whose name is computed")
		return
	}
	for _, heir := range t.Heirs() {
		if heir != t && !withHeirs || isDrop && heir.Column(cmd.Name) == nil {
			continue
		}
		// A child of plain inheritance keeps a dropped column if it declared it too.
		heir.Open = heir.Open || heir != t && !t.Partitioned && isDrop
		r.alterColumn(heir, heir.Find(cmd.Name)[0], cmd)
	}
}

func (r *replay) alterColumn(t *catalog.Table, column *catalog.Column, cmd *ast.AlterTableCmd) {
	switch cmd.Subtype {
	case ast.AlterTableType_AT_DropColumn:
		r.dropColumn(t, column)
	case ast.AlterTableType_AT_AlterColumnType:
		kind, limit := column.Kind(), column.Type.Limit
		r.setType(column, cmd.Def.GetColumnDef())
		if r.maybe && (column.Kind() != kind || column.Type.Limit != limit) {
			column.Type = &catalog.Type{}
		}
	case ast.AlterTableType_AT_ColumnDefault:
		r.setColumnDefault(column, cmd.Def)
	case ast.AlterTableType_AT_AddIdentity, ast.AlterTableType_AT_SetNotNull:
		column.StartsNull = false
	case ast.AlterTableType_AT_SetExpression:
		column.Generated, column.Inputs = cmd.Def, slices.Concat(column.Inputs, t.Mentioned(cmd.Def))
	}
}

func (r *replay) setColumnDefault(column *catalog.Column, value *ast.Node) {
	r.bind(value)
	if r.maybe {
		value = list(column.Default, value)
	}
	column.Default, column.StartsNull = value, false
}

func list(items ...*ast.Node) *ast.Node {
	return &ast.Node{Node: &ast.Node_List{List: &ast.List{Items: items}}}
}
