package schema

import (
	"maps"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

func isTable(kind ast.ObjectType) bool {
	return kind == ast.ObjectType_OBJECT_TABLE || kind == ast.ObjectType_OBJECT_VIEW ||
		kind == ast.ObjectType_OBJECT_MATVIEW || kind == ast.ObjectType_OBJECT_FOREIGN_TABLE
}

func isFunction(kind ast.ObjectType) bool {
	return kind == ast.ObjectType_OBJECT_FUNCTION || kind == ast.ObjectType_OBJECT_PROCEDURE ||
		kind == ast.ObjectType_OBJECT_ROUTINE || kind == ast.ObjectType_OBJECT_AGGREGATE
}

func isType(kind ast.ObjectType) bool {
	return kind == ast.ObjectType_OBJECT_TYPE || kind == ast.ObjectType_OBJECT_DOMAIN
}

func (r *replay) allTables() []*Table { return slices.Concat(slices.Collect(maps.Values(r.tables))...) }

func (r *replay) named(names []*ast.Node) *Table {
	qualifier, name := syntax.Name(names)
	return r.find(qualifier, name, r.path)
}

func (r *replay) drop(drop *ast.DropStmt) {
	for _, object := range drop.Objects {
		switch kind, names := drop.RemoveType, object.GetList().GetItems(); {
		case isTable(kind):
			// With IF EXISTS, a table in another schema is not the one meant.
			if t := r.named(names); t != nil && (len(names) > 1 || !drop.MissingOk || slices.Contains(r.path, t.Schema)) {
				r.dropExisting(t)
			}
		case isFunction(kind):
			r.dropFunction(object.GetObjectWithArgs())
		case isType(kind):
			r.dropType(syntax.Bare(object.GetTypeName().GetNames()))
		case kind == ast.ObjectType_OBJECT_INDEX:
			for _, t := range r.allTables() {
				r.dropKey(t, syntax.Bare(names), drop.MissingOk)
			}
		case kind == ast.ObjectType_OBJECT_SCHEMA:
			for _, t := range r.allTables() {
				if t.Schema == object.GetString_().GetSval() {
					r.dropExisting(t)
				}
			}
		case len(names) > 1:
			if t := r.named(names[:len(names)-1]); t != nil {
				r.dropPart(t, kind, syntax.Bare(names))
			}
		}
	}
}

func (r *replay) dropKey(t *Table, name string, ifExists bool) {
	if !ifExists && !t.hasConstraint(name) {
		t.doubtKeys(name)
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(k *Key) bool { return k.Name == name })
}

func (r *replay) dropExisting(t *Table) {
	if r.maybe && slices.ContainsFunc(t.Referrers, func(k *ForeignKey) bool { return k.Table != t }) {
		r.refuse("this block may or may not drop " + t.String() + ", which other tables refer to")
	}
	r.dropTable(t)
}

func (r *replay) dropTable(t *Table) {
	for _, heir := range t.heirs() {
		r.tables[heir.Name] = without(r.tables[heir.Name], heir)
		for _, key := range slices.Concat(heir.ForeignKeys, heir.Referrers) {
			key.unlink()
		}
		for _, parent := range heir.Parents {
			parent.Children = without(parent.Children, heir)
		}
	}
}

// dropPart drops a trigger, a rule or a policy.
func (r *replay) dropPart(t *Table, kind ast.ObjectType, name string) {
	switch {
	case r.maybe && kind == ast.ObjectType_OBJECT_POLICY:
		t.doubtPolicy(name)
	case r.maybe:
	case kind == ast.ObjectType_OBJECT_TRIGGER:
		t.Triggers = slices.DeleteFunc(t.Triggers, func(trigger *Trigger) bool { return trigger.Name == name })
	case kind == ast.ObjectType_OBJECT_RULE:
		t.Rules = slices.DeleteFunc(t.Rules, func(rule *Rule) bool { return rule.Name == name })
	case kind == ast.ObjectType_OBJECT_POLICY:
		t.Policies = slices.DeleteFunc(t.Policies, func(policy *Policy) bool { return policy.Name == name })
	}
}
