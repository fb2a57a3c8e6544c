package schema

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// define enters t under name. It returns false if the name is taken.
func (r *replay) define(name *ast.RangeVar, t *Table) bool {
	t.Schema, t.Name, t.Where = cmp.Or(name.Schemaname, r.path[0]), name.Relname, r.where(nil, 0)
	if name.Relpersistence == "t" {
		return false
	}
	old := r.find(t.Schema, t.Name, nil)
	if old != nil && old.View == nil {
		return false
	}
	if old != nil {
		r.dropTable(old) // a view that went with what it read
	}
	r.tables[t.Name] = append(r.tables[t.Name], t)
	return true
}

func (r *replay) createTable(create *ast.CreateStmt, in *source) {
	var models []*ast.RangeVar
	for _, node := range slices.Concat(create.InhRelations, create.TableElts) {
		if name := cmp.Or(node.GetRangeVar(), node.GetTableLikeClause().GetRelation()); name != nil {
			models = append(models, name)
		}
	}
	if i := slices.IndexFunc(models, func(name *ast.RangeVar) bool { return r.table(name) == nil }); i >= 0 {
		if r.lastChance {
			r.undefined(models[i])
		} else {
			r.later(func() { r.createTable(create, in) })
		}
		return
	}
	t := &Table{Open: create.OfTypename != nil}
	if !r.define(create.Relation, t) {
		if !create.IfNotExists && !r.maybe && create.Relation.Relpersistence != "t" {
			r.errorf("the table %s is already defined at %s: give cache:schema either one dump or the migrations", t, r.find(t.Schema, t.Name, nil).Where)
		}
		return
	}
	if name := r.definer(r.eventTriggers, map[*Function]bool{}); name != "" {
		r.refuse("the event trigger's function " + name + " may change this table")
	}
	for _, node := range create.InhRelations {
		parent := r.table(node.GetRangeVar())
		copyColumns(t, parent)
		r.inherit(t, parent)
	}
	for _, element := range create.TableElts {
		if like := element.GetTableLikeClause(); like != nil {
			copyColumns(t, r.table(like.Relation))
		} else if def := element.GetColumnDef(); def != nil {
			r.addColumn(t, def)
		}
	}
	// A foreign key may point to a key of this very table that is declared after it.
	for _, foreign := range []bool{false, true} {
		for _, element := range create.TableElts {
			def := element.GetColumnDef()
			for _, node := range append(slices.Clip(def.GetConstraints()), element) {
				if c := node.GetConstraint(); c != nil && (c.Contype == ast.ConstrType_CONSTR_FOREIGN) == foreign {
					r.addConstraint(t, def, c, in)
				}
			}
		}
	}
	for _, node := range create.Partspec.GetPartParams() {
		part := node.GetPartitionElem()
		t.Partitioned, t.PartitionKey = true, slices.Concat(t.PartitionKey, t.columns(part.Name), t.mentioned(part.Expr))
	}
}

func (r *replay) undefined(name *ast.RangeVar) {
	r.errorf("the table %s is not defined: add the file that creates it to cache:schema", name.Relname)
}

func (r *replay) inherit(child, parent *Table) {
	if slices.Contains(child.heirs(), parent) {
		r.errorf("%s would inherit from itself: remove this statement", child)
		return
	}
	child.Parents, parent.Children = append(child.Parents, parent), append(parent.Children, child)
}

func (r *replay) disinherit(child, parent *Table) {
	if r.maybe || !slices.Contains(child.Parents, parent) {
		return
	}
	// A partition that is detached keeps its copies of the foreign keys.
	for _, key := range parent.ForeignKeys {
		if parent.Partitioned {
			own := *key
			own.Table, own.Columns, own.Cleared = child, child.columns(Names(key.Columns)...), child.columns(Names(key.Cleared)...)
			own.link()
		}
	}
	child.Parents, parent.Children = without(child.Parents, parent), without(parent.Children, child)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

func copyColumns(to, from *Table) {
	to.Open = to.Open || from.Open || from.View != nil
	for _, column := range from.Columns {
		if to.Column(column.Name) == nil {
			own := *column
			to.Columns = append(to.Columns, &own)
		}
	}
	for _, column := range from.Columns {
		own := to.Column(column.Name)
		own.Inputs = to.columns(Names(own.Inputs)...)
	}
}

// columns finds columns by name. One that is not known is made, and nothing is assumed of it.
func (t *Table) columns(names ...string) (found []*Column) {
	for _, name := range names {
		if name == "" {
			continue
		}
		if t.Column(name) == nil {
			t.Open, t.Columns = true, append(t.Columns, &Column{Name: name, Type: &Type{}})
		}
		found = append(found, t.Column(name))
	}
	return found
}

// mentioned returns the columns in an expression.
func (t *Table) mentioned(expression *ast.Node) (found []*Column) {
	syntax.Walk(expression, func(node *ast.Node) {
		if column := t.Column(syntax.Bare(node.GetColumnRef().GetFields())); column != nil {
			found = append(found, column)
		}
	})
	return found
}

func (r *replay) addColumn(t *Table, def *ast.ColumnDef) {
	if t.Column(def.Colname) == nil {
		column := &Column{Name: def.Colname}
		r.setType(column, def)
		t.Columns = append(t.Columns, column)
	}
}

func (r *replay) dropColumn(t *Table, column *Column) {
	t.Columns = without(t.Columns, column)
	t.Keys = slices.DeleteFunc(t.Keys, func(k *Key) bool { return slices.Contains(k.Columns, column) })
	if r.maybe {
		t.Open = true // the places of the later columns are not known
		return
	}
	for _, key := range slices.Concat(t.ForeignKeys, t.Referrers) {
		if slices.Contains(key.Columns, column) || slices.Contains(key.ToColumns, column) {
			key.unlink()
		}
	}
	for _, other := range t.Columns {
		if slices.Contains(other.Inputs, column) {
			r.dropColumn(t, other)
		}
	}
}

func (r *replay) createView(create *ast.ViewStmt) {
	r.bind(create.Query)
	view := &View{Query: create.Query, Aliases: syntax.Names(create.Aliases)}
	r.setInvoker(view, create.Options, false)
	old := r.find(cmp.Or(create.View.Schemaname, r.path[0]), create.View.Relname, nil)
	switch {
	case old != nil && r.maybe:
		r.refuse("this block may or may not replace the view " + old.String())
	case old != nil && old.View != nil && create.Replace:
		old.View, old.Where = view, r.where(nil, 0)
	default:
		if old != nil {
			r.dropTable(old)
		}
		r.define(create.View, &Table{View: view})
	}
}

func (r *replay) createTrigger(t *Table, create *ast.CreateTrigStmt) {
	const before, instead = 2, 64
	r.bind(create.WhenClause)
	trigger := &Trigger{
		Name: create.Trigname, Where: r.where(nil, 0), Events: Event(create.Events), Columns: t.columns(syntax.Names(create.Columns)...),
		Row: create.Row, Before: create.Timing&before != 0, Instead: create.Timing&instead != 0, When: create.WhenClause,
		Call: r.bindCall(&ast.FuncCall{Funcname: create.Funcname, Args: create.Args}),
	}
	for _, node := range create.TransitionRels {
		trigger.Transitions = append(trigger.Transitions, node.GetTriggerTransition().GetName())
	}
	r.dropPart(t, ast.ObjectType_OBJECT_TRIGGER, trigger.Name)
	t.Triggers = append(t.Triggers, trigger)
}

var ruleEvents = map[ast.CmdType]Event{ast.CmdType_CMD_INSERT: OnInsert, ast.CmdType_CMD_UPDATE: OnUpdate, ast.CmdType_CMD_DELETE: OnDelete}

func (r *replay) createRule(t *Table, create *ast.RuleStmt) {
	r.bind(create.WhereClause)
	r.bind(create.Actions...)
	if create.Event == ast.CmdType_CMD_SELECT && len(create.Actions) == 1 {
		t.View = &View{Query: create.Actions[0], Aliases: Names(t.Columns)} // how old dumps spell a view
		return
	}
	r.dropPart(t, ast.ObjectType_OBJECT_RULE, create.Rulename)
	t.Rules = append(t.Rules, &Rule{create.Rulename, r.where(nil, 0), ruleEvents[create.Event], create.WhereClause, create.Actions})
}
