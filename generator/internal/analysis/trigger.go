package analysis

import (
	"fmt"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// triggers follows t's triggers for an event.
// early holds for the rows that BEFORE triggers see, and late for the others.
func (a *analysis) triggers(t *catalog.Table, event catalog.Event, changed summary.Columns, early, late fixes) {
	for _, trigger := range t.Triggers {
		isForOthers := event == catalog.OnUpdate && trigger.Columns != nil && !changed.Meets(columnSet(trigger.Columns))
		if trigger.Events&event == 0 || isForOthers {
			continue
		}
		a.removals.deferred = a.removals.deferred || trigger.Deferrable
		via := step{"fires", fmt.Sprintf("the trigger %s (%s)", trigger.Name, trigger.Where)}
		a.stored(t, via, trigger.When)
		callees := a.catalog.Callees(trigger.Call)
		if len(callees) == 0 && a.catalog.Class(trigger.Call.Funcname) != catalog.Fired {
			a.within(via, &routine{}, func() { a.unknownFunction(trigger.Call) })
		}
		for _, f := range callees {
			r := bindArguments(f, nil)
			r.variables["new"], r.variables["old"], r.transitions = term{}, term{}, trigger.Transitions
			if trigger.Row && trigger.Before {
				r.row = except(early, assigned(f.Body()))
			} else if trigger.Row {
				r.row = except(late, assigned(f.Body()))
			}
			a.enter(f, via, r)
		}
	}
}

// setByTriggers returns the columns that BEFORE triggers, or the server itself, can set in a row on its way in.
func (a *analysis) setByTriggers(family []*catalog.Table, event catalog.Event) (set summary.Columns) {
	for _, t := range family {
		for _, column := range t.Columns {
			if column.SetOnUpdate && event == catalog.OnUpdate {
				set = set.With(column.Name)
			}
		}
		for _, trigger := range t.Triggers {
			if !trigger.Row || !trigger.Before || trigger.Events&event == 0 {
				continue
			}
			callees := a.catalog.Callees(trigger.Call)
			if len(callees) == 0 {
				arguments := syntax.Names(trigger.Call.Args)
				set = set.With(arguments[:min(1, len(arguments))]...)
			}
			for _, f := range callees {
				own := assigned(f.Body())
				set = set.With(own.Names...)
				set.All = set.All || own.All || slices.ContainsFunc(f.Body().Returns, isAnotherRow)
			}
		}
	}
	return set
}

func isRow(name string) bool { return name == "new" || name == "old" }

func isAnotherRow(name string) bool { return !isRow(name) && name != "null" }

// assigned returns the columns of NEW or OLD that a body can set.
func assigned(body *syntax.Body) (set summary.Columns) {
	set.All = body.Problem != "" || len(body.Dynamic) > 0 || slices.ContainsFunc(body.Declared, isRow)
	for _, v := range body.Assigned {
		if isRow(v.Name) && v.Field == "" {
			set.All = true
		} else if isRow(v.Name) {
			set = set.With(v.Field)
		}
	}
	return set
}
