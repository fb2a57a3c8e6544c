package schema

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
)

func (r *replay) alterTable(alter *ast.AlterTableStmt, in *source) {
	if kind := alter.Objtype; kind == ast.ObjectType_OBJECT_INDEX || kind == ast.ObjectType_OBJECT_SEQUENCE || kind == ast.ObjectType_OBJECT_TYPE ||
		alter.MissingOk && r.table(alter.Relation) == nil {
		return
	}
	r.with(alter.Relation, func(t *Table) {
		// PostgreSQL runs the drops of one statement first, wherever they stand.
		for _, drops := range []bool{true, false} {
			for _, node := range alter.Cmds {
				cmd := node.GetAlterTableCmd()
				if drops == (cmd.Subtype == ast.AlterTableType_AT_DropConstraint || cmd.Subtype == ast.AlterTableType_AT_DropColumn) {
					r.alter(t, cmd, alter.Relation.Inh, in)
				}
			}
		}
	})
}

func (r *replay) alter(t *Table, cmd *ast.AlterTableCmd, withHeirs bool, in *source) {
	relative := func(name *ast.RangeVar, step func(*Table)) {
		if other := r.table(name); other != nil {
			step(other)
		} else {
			r.undefined(name)
		}
	}
	switch cmd.Subtype {
	case ast.AlterTableType_AT_AddColumn:
		def := cmd.Def.GetColumnDef()
		if t.Column(def.Colname) != nil && cmd.MissingOk {
			return
		}
		for _, heir := range t.heirs() {
			r.addColumn(heir, def)
		}
		for _, node := range def.Constraints {
			r.addConstraint(t, def, node.GetConstraint(), in)
		}
	case ast.AlterTableType_AT_AddConstraint:
		r.addConstraint(t, nil, cmd.Def.GetConstraint(), in)
	case ast.AlterTableType_AT_DropConstraint:
		r.dropConstraint(t, cmd.Name, cmd.MissingOk)
	case ast.AlterTableType_AT_EnableRowSecurity:
		t.RowSecurity, t.Enforced = true, t.Enforced || !r.maybe
	case ast.AlterTableType_AT_DisableRowSecurity:
		t.RowSecurity, t.Enforced = t.RowSecurity && r.maybe, false
	case ast.AlterTableType_AT_SetRelOptions, ast.AlterTableType_AT_ResetRelOptions:
		if t.View != nil {
			r.setInvoker(t.View, cmd.Def.GetList().GetItems(), cmd.Subtype == ast.AlterTableType_AT_ResetRelOptions)
		}
	case ast.AlterTableType_AT_AttachPartition:
		relative(cmd.Def.GetPartitionCmd().Name, func(child *Table) { r.inherit(child, t) })
	case ast.AlterTableType_AT_DetachPartition:
		relative(cmd.Def.GetPartitionCmd().Name, func(child *Table) { r.disinherit(child, t) })
	case ast.AlterTableType_AT_AddInherit:
		relative(cmd.Def.GetRangeVar(), func(parent *Table) { r.inherit(t, parent) })
	case ast.AlterTableType_AT_DropInherit:
		relative(cmd.Def.GetRangeVar(), func(parent *Table) { r.disinherit(t, parent) })
	case ast.AlterTableType_AT_DropColumn, ast.AlterTableType_AT_AlterColumnType, ast.AlterTableType_AT_ColumnDefault, ast.AlterTableType_AT_SetExpression:
		for _, heir := range t.heirs() {
			if (heir == t || withHeirs) && (heir.Column(cmd.Name) != nil || cmd.Subtype != ast.AlterTableType_AT_DropColumn) {
				// A child of plain inheritance keeps a dropped column if it declared it too.
				heir.Open = heir.Open || heir != t && !t.Partitioned && cmd.Subtype == ast.AlterTableType_AT_DropColumn
				r.alterColumn(heir, heir.columns(cmd.Name)[0], cmd)
			}
		}
	}
	// A trigger or a rule that is disabled still counts: any session can enable it.
}

func (r *replay) alterColumn(t *Table, column *Column, cmd *ast.AlterTableCmd) {
	switch cmd.Subtype {
	case ast.AlterTableType_AT_DropColumn:
		r.dropColumn(t, column)
	case ast.AlterTableType_AT_AlterColumnType:
		old := column.Kind()
		if r.setType(column, cmd.Def.GetColumnDef()); r.maybe && column.Kind() != old {
			column.Type = &Type{}
		}
	case ast.AlterTableType_AT_ColumnDefault:
		r.setDefault(column, cmd.Def)
	case ast.AlterTableType_AT_SetExpression:
		column.Generated, column.Inputs = cmd.Def, slices.Concat(column.Inputs, t.mentioned(cmd.Def))
	}
}

func (r *replay) setDefault(column *Column, value *ast.Node) {
	r.bind(value)
	if r.maybe {
		value = list(column.Default, value)
	}
	column.Default = value
}

func list(items ...*ast.Node) *ast.Node {
	return &ast.Node{Node: &ast.Node_List{List: &ast.List{Items: items}}}
}
