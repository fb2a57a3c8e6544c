package postgres

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// rename applies a rename whenever the old name exists, even in a block: such a block tests just that.
func (r *replay) rename(rename *ast.RenameStmt) {
	from, to := rename.Subname, rename.Newname
	switch kind := rename.RenameType; {
	case kind == ast.ObjectType_OBJECT_TABCONSTRAINT:
		r.with(rename.Relation, func(t *catalog.Table) { r.renameConstraint(t, from, to) })
	case kind == ast.ObjectType_OBJECT_SEQUENCE:
		r.others[to] = true
	case kind == ast.ObjectType_OBJECT_INDEX && len(r.TablesByName[rename.Relation.Relname]) == 0,
		isTable(kind) && len(r.meanings(rename.Relation)) == 0:
		r.renameIndex(rename.Relation.Relname, to)
	case isVague(from + to + rename.Relation.GetRelname()):
		r.refuse("this statement renames something whose name is computed")
	case isFunction(kind):
		r.withFunctions(rename.Object.GetObjectWithArgs(), func(f *catalog.Function) {
			r.FunctionsByName[f.Name] = catalog.Without(r.FunctionsByName[f.Name], f)
			f.Name, r.FunctionsByName[to] = to, append(r.FunctionsByName[to], f)
		})
	case isType(kind):
		renameEntry(r.Types, syntax.Word(rename.Object), to)
	case kind == ast.ObjectType_OBJECT_COLLATION:
		renameEntry(r.collations, syntax.Word(rename.Object), to)
	case kind == ast.ObjectType_OBJECT_SCHEMA:
		r.renameSchema(from, to)
	case isTable(kind) || kind == ast.ObjectType_OBJECT_INDEX:
		r.renameTable(rename.Relation, to)
	case rename.Relation != nil:
		if t := r.only(rename.Relation); t != nil {
			renamePart(t, kind, from, to)
		}
	}
}

func (r *replay) renameIndex(from, to string) {
	r.others[to] = r.others[to] || r.others[from] || generatedName.MatchString(from)
	r.withIndex(from, func(t *catalog.Table) { r.renameKey(t, from, to) })
}

func (r *replay) renameTable(name *ast.RangeVar, to string) {
	t := r.only(name)
	if t == nil || !r.makeRoom(t.Homes, to, false) {
		return
	}
	r.Rename(t, to)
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
	rename := func(h catalog.Homes) catalog.Homes {
		if i := slices.Index(h, from); i >= 0 {
			return slices.Replace(slices.Clone(h), i, i+1, to)
		}
		return h
	}
	for _, t := range r.Tables() {
		t.Homes = rename(t.Homes)
	}
	for _, overloads := range r.FunctionsByName {
		for _, f := range overloads {
			f.Homes = rename(f.Homes)
		}
	}
}

func renamePart(t *catalog.Table, kind ast.ObjectType, from, to string) {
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
		for _, heir := range t.Heirs() {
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
	moved := func(from catalog.Homes) catalog.Homes {
		if r.maybe {
			return append(catalog.Homes{move.Newschema}, catalog.Without(from, move.Newschema)...)
		}
		return catalog.Homes{move.Newschema}
	}
	switch kind := move.ObjectType; {
	case isTable(kind):
		r.with(move.Relation, func(t *catalog.Table) { t.Homes, t.IsBare = moved(t.Homes), t.IsBare && r.maybe })
	case isFunction(kind):
		r.withFunctions(move.Object.GetObjectWithArgs(), func(f *catalog.Function) { f.Homes = moved(f.Homes) })
	case kind == ast.ObjectType_OBJECT_EXTENSION:
		r.extended[move.Newschema] = true
	}
}
