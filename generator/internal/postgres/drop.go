package postgres

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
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

func (r *replay) drop(drop *ast.DropStmt) {
	for _, object := range drop.Objects {
		switch kind, names := drop.RemoveType, object.GetList().GetItems(); {
		case isTable(kind):
			r.dropNamed(rangeVar(names), drop.MissingOk)
		case isFunction(kind):
			r.withFunctions(object.GetObjectWithArgs(), r.dropFunction)
		case isType(kind):
			r.dropType(syntax.Bare(object.GetTypeName().GetNames()))
		case kind == ast.ObjectType_OBJECT_INDEX:
			r.dropIndex(syntax.Bare(names))
		case kind == ast.ObjectType_OBJECT_SCHEMA:
			r.dropSchema(object.GetString_().GetSval())
		case len(names) > 1:
			r.with(rangeVar(names[:len(names)-1]), func(t *catalog.Table) { r.dropPart(t, kind, syntax.Bare(names)) })
		}
	}
}

func (r *replay) dropNamed(name *ast.RangeVar, ifExists bool) {
	r.with(name, func(t *catalog.Table) {
		// With IF EXISTS, a table that is not on the path may not be the one meant.
		isElsewhere := ifExists && len(catalog.Along([]*catalog.Table{t}, name.Schemaname, r.paths)) == 0
		if r.maybe || isElsewhere {
			t.Doubtful = true
		} else {
			r.Drop(t)
		}
	})
}

func (r *replay) dropSchema(name string) {
	for _, t := range catalog.InSchema(r.Tables(), name) {
		if r.maybe || !t.Same(catalog.Homes{name}) {
			t.Doubtful = true
		} else {
			r.Drop(t)
		}
	}
}

// dropPart drops a trigger, a rule or a policy.
func (r *replay) dropPart(t *catalog.Table, kind ast.ObjectType, name string) {
	switch {
	case r.maybe && kind == ast.ObjectType_OBJECT_POLICY:
		doubtPolicy(t, name)
	case r.maybe:
	case kind == ast.ObjectType_OBJECT_TRIGGER:
		t.Triggers = slices.DeleteFunc(t.Triggers, func(trigger *catalog.Trigger) bool { return trigger.Name == name })
	case kind == ast.ObjectType_OBJECT_RULE:
		t.Rules = slices.DeleteFunc(t.Rules, func(rule *catalog.Rule) bool { return rule.Name == name })
	case kind == ast.ObjectType_OBJECT_POLICY:
		t.Policies = slices.DeleteFunc(t.Policies, func(policy *catalog.Policy) bool { return policy.Name == name })
	}
}
