package analysis

import (
	"fmt"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A change is what a command, or a foreign key, asks of a table.
type change struct {
	table *catalog.Table
	op    summary.Op
	// columns are those that an update sets. cleared are those that it, or an insert, makes NULL.
	columns, cleared summary.Columns
	// fixed holds for the rows before an update or a delete, and for those proposed to an insert.
	fixed fixes
	// assigned holds the values that an update sets, before any trigger.
	assigned fixes
	// filled holds the columns that it sets to something other than NULL.
	filled fixes
	// returned holds for the rows as they end up.
	returned fixes
	// found and left are what policies fix in the rows before and after the change.
	found, left fixes
	sweeps      bool
	// silent says that it fires no trigger.
	silent bool
}

var (
	events = map[summary.Op]catalog.Event{
		summary.Insert: catalog.OnInsert, summary.Update: catalog.OnUpdate, summary.Delete: catalog.OnDelete,
	}
	allColumns = summary.Columns{All: true}
)

// apply records a change, and all that follows from it.
func (a *analysis) apply(c change, via step) {
	rows := []fixes{c.fixed, c.assigned, c.filled, c.returned, c.found, c.left}
	if !a.first("change", pointer(c.table), c.op, c.columns, c.cleared, c.silent, rows) || a.removals.skips(c) {
		return
	}
	direct := len(a.path) == 0
	a.within(via, &routine{}, func() {
		family := c.table.Family()
		if a.rules(family, events[c.op]) {
			c.returned = nil // a rule may answer in its place
		}
		if c.table.View != nil {
			a.changeView(c)
			return
		}
		byTriggers := a.setByTriggers(family, events[c.op])
		if a.Echoes {
			c.returned = except(c.returned, byTriggers)
		}
		changed, early, late := settle(c, family, byTriggers)
		access := &summary.Access{
			Op: c.op, Columns: changed, Fixed: late, Path: a.tell(), Direct: direct, Sweeps: c.sweeps,
		}
		access.Cleared = slices.DeleteFunc(slices.Clone(c.cleared.Names), byTriggers.Has)
		if c.op == summary.Update {
			access.Before, access.Filled = merged(c.fixed, late), except(c.filled, byTriggers)
			access.After = merged(early, except(c.assigned, byTriggers), c.returned, c.left)
		}
		a.record(c.table, access)
		for _, t := range family {
			if !c.silent {
				a.triggers(t, events[c.op], changed, early, late)
			}
			a.rowExpressions(t, c)
			for _, key := range t.Referrers {
				a.cascade(key, c.op, changed, late)
			}
			if c.op == summary.Update && changed.Meets(columnSet(t.PartitionKey)) {
				// The row may move, which is a delete from one partition and an insert into another.
				moved := func(op summary.Op) change { return change{table: c.table, op: op, fixed: early} }
				a.apply(moved(summary.Delete), step{"may move rows out of", "a partition"})
				a.apply(moved(summary.Insert), step{"may move rows into", "a partition"})
			}
		}
	})
}

// settle returns the columns that c really changes, what holds for the rows that BEFORE triggers see, and
// what holds for those that are changed.
func settle(c change, family []*catalog.Table, byTriggers summary.Columns) (
	changed summary.Columns, early, late fixes,
) {
	if c.op == summary.Delete {
		return allColumns, c.fixed, merged(c.fixed, c.returned)
	}
	if c.op == summary.Insert {
		early = except(c.fixed, byTriggers)
		return allColumns, early, merged(early, c.returned, c.left)
	}
	changed = c.columns.With(byTriggers.Names...)
	changed.All = changed.All || byTriggers.All
	for _, t := range family {
		for _, column := range t.Columns {
			if changed.Meets(columnSet(column.Inputs)) {
				changed = changed.With(column.Name)
			}
		}
	}
	lost := changed
	isOnlyCleared := func(name string) bool { return c.cleared.Has(name) && !byTriggers.Has(name) }
	lost.Names = slices.DeleteFunc(slices.Clone(lost.Names), isOnlyCleared)
	early = except(c.fixed, lost)
	return changed, early, merged(early, except(c.returned, changed), common(c.found, c.left))
}

// merged returns all that any of these fix.
func merged(parts ...fixes) fixes {
	all := fixes{}
	for _, part := range parts {
		for name, fix := range part {
			all[name] = summary.Fix{Kind: fix.Kind, Values: union(all[name].Values, fix.Values...)}
		}
	}
	return all
}

func columnSet(columns []*catalog.Column) summary.Columns {
	return summary.Columns{}.With(catalog.Names(columns)...)
}

// rowExpressions reads the defaults and checks that a change may evaluate, whose functions may write.
func (a *analysis) rowExpressions(t *catalog.Table, c change) {
	if c.op == summary.Delete {
		return
	}
	for _, column := range t.Columns {
		if c.op == summary.Insert || c.columns.Has(column.Name) {
			a.stored(t, step{"computes", column.Name}, append(slices.Clip(column.Type.Expressions), column.Default)...)
		}
	}
	for _, check := range t.Checks {
		a.stored(t, step{"evaluates", "a check"}, check.Expression)
	}
}

func (a *analysis) cascade(key *catalog.ForeignKey, op summary.Op, changed summary.Columns, fixed fixes) {
	action := key.OnDelete
	c := change{table: key.Table, op: summary.Update, columns: columnSet(key.Cleared), fixed: fixes{}}
	c.silent = a.catalog.CascadesAreSilent
	keepsKey := op == summary.Update && key.ToColumns != nil && !changed.Meets(columnSet(key.ToColumns))
	if op == summary.Insert || keepsKey {
		return
	}
	if op == summary.Update {
		action, c.columns = key.OnUpdate, columnSet(key.Columns)
	}
	for i, column := range key.ToColumns {
		if fix, ok := fixed[column.Name]; ok && fix.Kind == key.Columns[i].Kind() {
			c.fixed[key.Columns[i].Name] = fix
		}
	}
	switch {
	case action == catalog.Cascade && op == summary.Delete:
		c.op, c.columns, c.fixed = summary.Delete, summary.Columns{}, merged(c.fixed, a.removals.orphans(key))
	case action == catalog.SetNull:
		c.cleared = c.columns
	case action != catalog.Cascade && action != catalog.SetDefault:
		return
	}
	a.asOwner(true, func() { a.apply(c, step{"cascades to", fmt.Sprintf("%s (%s)", key.Table, key.Where)}) })
}

func (a *analysis) truncate(table *catalog.Table, via step, cascade bool) {
	if !a.first("truncate", pointer(table), cascade) {
		return
	}
	direct := len(a.path) == 0
	a.within(via, &routine{}, func() {
		a.record(table, &summary.Access{Op: summary.Delete, Columns: allColumns, Path: a.tell(), Direct: direct})
		for _, t := range table.Family() {
			a.triggers(t, catalog.OnTruncate, allColumns, nil, nil)
			for _, key := range t.Referrers {
				if cascade {
					a.truncate(key.Table, step{"cascades to", fmt.Sprintf("%s (%s)", key.Table, key.Where)}, true)
				}
			}
		}
	})
}

// rules follows the rules for an event, and reports whether there are any.
func (a *analysis) rules(family []*catalog.Table, event catalog.Event) (found bool) {
	for _, t := range family {
		for _, rule := range t.Rules {
			found = found || rule.Event == event
			if rule.Event != event || !a.first("rule", pointer(rule)) {
				continue
			}
			a.within(step{"applies", fmt.Sprintf("the rule %s (%s)", rule.Name, rule.Where)}, &routine{}, func() {
				a.asOwner(true, func() { a.rule(rule) })
			})
		}
	}
	return found
}

func (a *analysis) rule(rule *catalog.Rule) {
	rows := unknownRows("new", "old")
	a.codeOf(rule.Condition)
	a.codeOf(rule.Commands...)
	a.eachMeaning(rule.Condition, func() { a.expression(rule.Condition, rows) })
	for _, command := range rule.Commands {
		a.eachMeaning(command, func() { a.command(command, rows) })
	}
}

// changeView passes a change to the view's triggers, or to the tables under it.
func (a *analysis) changeView(c change) {
	view, event := c.table, events[c.op]
	a.triggers(view, event, allColumns, nil, nil)
	a.rowExpressions(view, change{op: c.op, columns: allColumns})
	if slices.ContainsFunc(view.Triggers, func(t *catalog.Trigger) bool { return t.Instead && t.Events&event != 0 }) {
		return
	}
	// Any other view refuses the change, unless a rule takes it.
	for _, query := range view.View.Queries() {
		for _, name := range a.updatable(query.GetSelectStmt().GetFromClause()) {
			a.eachMeaning(name, func() {
				under := target{Binding: a.written(name.GetRangeVar())}
				a.asOwner(!view.View.Invoker, func() { a.change(under, change{op: c.op, columns: allColumns}, nil) })
			})
		}
	}
}

// updatable returns the names in a view's FROM that a change of the view may reach.
func (a *analysis) updatable(from []*ast.Node) (names []*ast.Node) {
	if !a.catalog.UpdatesJoins && (len(from) != 1 || from[0].GetRangeVar() == nil) {
		return nil
	}
	for _, item := range from {
		syntax.Walk(item, func(node *ast.Node) {
			if node.GetRangeVar() != nil {
				names = append(names, node)
			}
		})
	}
	return names
}
