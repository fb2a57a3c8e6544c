package schema

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// rename applies a rename whenever the old name exists, even in a block: such a block tests just that.
func (r *replay) rename(rename *ast.RenameStmt) {
	from, to := rename.Subname, rename.Newname
	switch kind := rename.RenameType; {
	case kind == ast.ObjectType_OBJECT_TABCONSTRAINT:
		r.with(rename.Relation, func(t *Table) { r.renameConstraint(t, from, to) })
	case kind == ast.ObjectType_OBJECT_SEQUENCE:
		r.others[to] = true
	case kind == ast.ObjectType_OBJECT_INDEX && len(r.tables[rename.Relation.Relname]) == 0,
		isTable(kind) && len(r.meanings(rename.Relation)) == 0:
		r.renameIndex(rename.Relation.Relname, to)
	case isVague(from + to + rename.Relation.GetRelname()):
		r.refuse("this statement renames something whose name is computed")
	case isFunction(kind):
		r.withFunctions(rename.Object.GetObjectWithArgs(), func(f *Function) {
			r.functions[f.Name] = without(r.functions[f.Name], f)
			f.Name, r.functions[to] = to, append(r.functions[to], f)
		})
	case isType(kind):
		renameEntry(r.types, syntax.Word(rename.Object), to)
	case kind == ast.ObjectType_OBJECT_COLLATION:
		renameEntry(r.collations, syntax.Word(rename.Object), to)
	case kind == ast.ObjectType_OBJECT_SCHEMA:
		r.renameSchema(from, to)
	case isTable(kind) || kind == ast.ObjectType_OBJECT_INDEX:
		r.renameTable(rename.Relation, to)
	case rename.Relation != nil:
		if t := r.only(rename.Relation); t != nil {
			t.renamePart(kind, from, to)
		}
	}
}

func (r *replay) renameIndex(from, to string) {
	r.others[to] = r.others[to] || r.others[from] || generatedName.MatchString(from)
	r.withIndex(from, func(t *Table) { r.renameKey(t, from, to) })
}

func (r *replay) renameTable(name *ast.RangeVar, to string) {
	t := r.only(name)
	if t == nil || !r.makeRoom(t.homes, to, false) {
		return
	}
	r.tables[t.Name] = without(r.tables[t.Name], t)
	t.Name, r.tables[to] = to, append(r.tables[to], t)
}

func renameEntry[V any](m map[string]V, from, to string) {
	if value, ok := m[from]; ok {
		delete(m, from)
		m[to] = value
	}
}

func (r *replay) renameSchema(from, to string) {
	renameEntry(r.schemas, from, to)
	renameEntry(r.extended, from, to)
	rename := func(h homes) homes {
		if i := slices.Index(h, from); i >= 0 {
			return slices.Replace(slices.Clone(h), i, i+1, to)
		}
		return h
	}
	for _, t := range r.Tables() {
		t.homes = rename(t.homes)
	}
	for _, overloads := range r.functions {
		for _, f := range overloads {
			f.homes = rename(f.homes)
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

// move runs SET SCHEMA. What may not have moved may be in either schema.
func (r *replay) move(move *ast.AlterObjectSchemaStmt) {
	moved := func(from homes) homes {
		if r.maybe {
			return append(homes{move.Newschema}, without(from, move.Newschema)...)
		}
		return homes{move.Newschema}
	}
	switch kind := move.ObjectType; {
	case isTable(kind):
		r.with(move.Relation, func(t *Table) { t.homes, t.isBare = moved(t.homes), t.isBare && r.maybe })
	case isFunction(kind):
		r.withFunctions(move.Object.GetObjectWithArgs(), func(f *Function) { f.homes = moved(f.homes) })
	case kind == ast.ObjectType_OBJECT_EXTENSION:
		r.extended[move.Newschema] = true
	}
}
