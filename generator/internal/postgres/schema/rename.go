package schema

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// rename applies a rename whenever the old name exists, even in a block: such a block tests just that.
func (r *replay) rename(rename *ast.RenameStmt) {
	from, to := rename.Subname, rename.Newname
	switch kind, t := rename.RenameType, r.table(rename.Relation); {
	case isFunction(kind):
		for _, f := range r.overloads(rename.Object.GetObjectWithArgs()) {
			r.functions[f.Name] = without(r.functions[f.Name], f)
			f.Name, r.functions[to] = to, append(r.functions[to], f)
		}
	case isType(kind):
		renameKey(r.types, syntax.Word(rename.Object), to)
	case kind == ast.ObjectType_OBJECT_COLLATION:
		renameKey(r.collations, syntax.Word(rename.Object), to)
	case kind == ast.ObjectType_OBJECT_SCHEMA:
		r.renameSchema(from, to)
	case t != nil && (isTable(kind) || kind == ast.ObjectType_OBJECT_INDEX):
		if r.find(t.Schema, to, nil) == nil {
			r.tables[t.Name] = without(r.tables[t.Name], t)
			t.Name, r.tables[to] = to, append(r.tables[to], t)
		}
	case isTable(kind) || kind == ast.ObjectType_OBJECT_INDEX:
		for _, t := range r.allTables() {
			t.renamePart(ast.ObjectType_OBJECT_TABCONSTRAINT, rename.Relation.GetRelname(), to)
		}
	case t != nil:
		t.renamePart(kind, from, to)
	}
}

func renameKey[V any](m map[string]V, from, to string) {
	if value, ok := m[from]; ok {
		delete(m, from)
		m[to] = value
	}
}

func (r *replay) renameSchema(from, to string) {
	for _, t := range r.allTables() {
		if t.Schema == from {
			t.Schema = to
		}
	}
	for _, overloads := range r.functions {
		for _, f := range overloads {
			if f.schema == from {
				f.schema = to
			}
		}
	}
}

func (t *Table) renamePart(kind ast.ObjectType, from, to string) {
	set := func(name *string) {
		if *name == from {
			*name = to
		}
	}
	switch kind {
	case ast.ObjectType_OBJECT_COLUMN:
		if t.View != nil {
			t.View.Renames = append(t.View.Renames, [2]string{from, to})
		}
		for _, heir := range t.heirs() {
			if column := heir.Column(from); column != nil && heir.Column(to) == nil {
				column.Name = to
			}
		}
	case ast.ObjectType_OBJECT_TABCONSTRAINT:
		for _, key := range t.Keys {
			set(&key.Name)
		}
		for _, key := range t.ForeignKeys {
			set(&key.Name)
		}
	case ast.ObjectType_OBJECT_TRIGGER:
		for _, trigger := range t.Triggers {
			set(&trigger.Name)
		}
	case ast.ObjectType_OBJECT_RULE:
		for _, rule := range t.Rules {
			set(&rule.Name)
		}
	case ast.ObjectType_OBJECT_POLICY:
		for _, policy := range t.Policies {
			set(&policy.Name)
		}
	}
}

// move runs SET SCHEMA.
func (r *replay) move(move *ast.AlterObjectSchemaStmt) {
	if t := r.table(move.Relation); t != nil && isTable(move.ObjectType) &&
		!slices.ContainsFunc(r.tables[t.Name], func(other *Table) bool { return other.Schema == move.Newschema }) {
		t.Schema = move.Newschema
	}
	if isFunction(move.ObjectType) {
		for _, f := range r.overloads(move.Object.GetObjectWithArgs()) {
			f.schema = move.Newschema
		}
	}
}
