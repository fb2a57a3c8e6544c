package postgres

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func (r *replay) createTrigger(t *catalog.Table, create *ast.CreateTrigStmt) {
	const before, instead = 2, 64
	r.bind(create.WhenClause)
	trigger := &catalog.Trigger{
		Name: create.Trigname, Where: r.where(0), Events: catalog.Event(create.Events), When: create.WhenClause,
		Row: create.Row, Before: create.Timing&before != 0, Instead: create.Timing&instead != 0,
		Deferrable: create.Deferrable || create.Initdeferred,
		Call:       r.bindCall(&ast.FuncCall{Funcname: create.Funcname, Args: create.Args}),
	}
	if columns := syntax.Names(create.Columns); !slices.ContainsFunc(columns, syntax.HasPlaceholder) {
		trigger.Columns = t.Find(columns...)
	}
	for _, node := range create.TransitionRels {
		trigger.Transitions = append(trigger.Transitions, node.GetTriggerTransition().GetName())
	}
	r.dropPart(t, ast.ObjectType_OBJECT_TRIGGER, trigger.Name)
	t.Triggers = append(t.Triggers, trigger)
}

var ruleEvents = map[ast.CmdType]catalog.Event{
	ast.CmdType_CMD_INSERT: catalog.OnInsert, ast.CmdType_CMD_UPDATE: catalog.OnUpdate,
	ast.CmdType_CMD_DELETE: catalog.OnDelete,
}

func (r *replay) createRule(t *catalog.Table, create *ast.RuleStmt) {
	r.bind(create.WhereClause)
	r.bind(create.Actions...)
	if create.Event == ast.CmdType_CMD_SELECT && len(create.Actions) == 1 {
		// That is how old dumps spell a view.
		t.View = &catalog.View{Query: create.Actions[0], Aliases: catalog.Names(t.Columns)}
		return
	}
	r.dropPart(t, ast.ObjectType_OBJECT_RULE, create.Rulename)
	t.Rules = append(t.Rules, &catalog.Rule{
		Name: create.Rulename, Where: r.where(0), Event: ruleEvents[create.Event],
		Condition: create.WhereClause, Commands: create.Actions,
	})
}
