package postgres

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// makeRoom reports whether a table can take this name. It forgets those that must have gone for that.
// With ifNotExists or in a block, one that may have gone stays, and the name then stands for both.
func (r *replay) makeRoom(h catalog.Homes, name string, ifNotExists bool) bool {
	for _, old := range r.TablesByName[name] {
		switch {
		case !old.Same(h), isVague(name):
		case old.View != nil: // it went with what it read
			r.Drop(old)
		case !old.Doubtful && old.Filled == nil:
			return false
		case !ifNotExists && !r.maybe:
			r.Drop(old)
		}
	}
	return true
}

// define enters t under name. It returns false if the name is taken, or the table is temporary.
func (r *replay) define(name *ast.RangeVar, t *catalog.Table, ifNotExists bool) bool {
	if name.Relpersistence == "t" || name.Schemaname == "pg_temp" {
		r.others[name.Relname] = true
		return false
	}
	t.Homes, t.Name, t.Where = r.homes(name.Schemaname), name.Relname, r.where(0)
	t.IsBare, t.Doubtful = name.Schemaname == "", r.maybe
	if r.makeRoom(t.Homes, t.Name, ifNotExists) {
		r.Add(t)
		if isVague(t.Name) && strings.ReplaceAll(t.Name, syntax.Anything, "") != "" {
			r.computed = append(r.computed, computed{t, syntax.Matcher(t.Name)})
		}
		return true
	}
	if !ifNotExists && !r.maybe {
		r.errorf("the table %s is already defined at %s: give cache:schema either one dump or the migrations",
			t, r.namesakes(name)[0].Where)
	}
	return false
}

// namesakes returns the tables that stand where a new one of this name would.
func (r *replay) namesakes(name *ast.RangeVar) []*catalog.Table {
	h := r.homes(name.Schemaname)
	isElsewhere := func(t *catalog.Table) bool { return !t.Same(h) }
	return slices.DeleteFunc(slices.Clone(r.TablesByName[name.Relname]), isElsewhere)
}

func (r *replay) createTableAs(create *ast.CreateTableAsStmt) {
	t := &catalog.Table{Open: true}
	if create.Objtype == ast.ObjectType_OBJECT_MATVIEW {
		t.Filled = create.Query
	}
	r.define(create.Into.Rel, t, create.IfNotExists)
}

func (r *replay) createTable(create *ast.CreateStmt) {
	t := &catalog.Table{Open: create.OfTypename != nil}
	var parents []*catalog.Table
	for _, node := range create.InhRelations {
		if parent := r.only(node.GetRangeVar()); parent != nil {
			copyColumns(t, parent)
			parents = append(parents, parent)
		} else {
			t.Open = true
		}
	}
	for _, element := range create.TableElts {
		if like := element.GetTableLikeClause(); like != nil {
			r.copyLike(t, like.Relation)
		} else if def := element.GetColumnDef(); def != nil {
			r.addColumn(t, def)
		}
	}
	if !r.define(create.Relation, t, create.IfNotExists) {
		return
	}
	for _, call := range r.eventTriggers {
		if r.isUnseen(call) || r.mayDefine(r.Callees(call), true) {
			r.refuse("the event trigger's function " + syntax.Bare(call.Funcname) + " may change this table")
		}
	}
	for _, parent := range parents {
		r.inherit(t, parent)
	}
	outer := r.maybe
	r.maybe = false // if the table exists, so do these
	r.addConstraints(t, create.TableElts)
	r.maybe = outer
	for _, node := range create.Partspec.GetPartParams() {
		part := node.GetPartitionElem()
		t.Partitioned = true
		t.PartitionKey = slices.Concat(t.PartitionKey, t.Find(part.Name), t.Mentioned(part.Expr))
	}
}

func (r *replay) copyLike(t *catalog.Table, model *ast.RangeVar) {
	if models := r.meanings(model); len(models) == 1 {
		copyColumns(t, models[0])
	} else {
		t.Open = true
	}
}

// addConstraints adds those of a new table.
func (r *replay) addConstraints(t *catalog.Table, elements []*ast.Node) {
	// A foreign key may point to a key of this very table that is declared after it.
	for _, foreign := range []bool{false, true} {
		for _, element := range elements {
			def := element.GetColumnDef()
			for _, node := range append(slices.Clip(def.GetConstraints()), element) {
				if c := node.GetConstraint(); c != nil && (c.Contype == ast.ConstrType_CONSTR_FOREIGN) == foreign {
					r.addConstraint(t, def, c)
				}
			}
		}
	}
	// Of keys with the same columns, PostgreSQL makes only one.
	for i, key := range t.Keys {
		for _, other := range t.Keys[:i] {
			if slices.Equal(key.Columns, other.Columns) {
				key.Weak, other.Weak = key.Weak || !key.Primary, other.Weak || !other.Primary
			}
		}
	}
}

func (r *replay) inherit(child, parent *catalog.Table) {
	if slices.Contains(child.Heirs(), parent) {
		r.errorf("%s would inherit from itself: remove this statement", child)
		return
	}
	child.Parents, parent.Children = append(child.Parents, parent), append(parent.Children, child)
}

// attach makes child a partition. Of the tables that a computed name may mean, only one like its parent can be.
func (r *replay) attach(child, parent *catalog.Table, isComputed bool) {
	isLike := child.Open || parent.Open || columnNames(child) == columnNames(parent)
	isFree := child.View == nil && len(child.Parents) == 0 && !slices.Contains(child.Heirs(), parent)
	if !isComputed || isLike && isFree && parent.Partitioned {
		r.inherit(child, parent)
	}
}

func columnNames(t *catalog.Table) string {
	return strings.Join(slices.Sorted(slices.Values(catalog.Names(t.Columns))), ",")
}

func (r *replay) disinherit(child, parent *catalog.Table) {
	if r.maybe || !slices.Contains(child.Parents, parent) {
		return
	}
	// A partition that is detached keeps its copies of the foreign keys.
	for _, key := range parent.ForeignKeys {
		if parent.Partitioned {
			own := *key
			own.Table = child
			own.Columns = child.Find(catalog.Names(key.Columns)...)
			own.Cleared = child.Find(catalog.Names(key.Cleared)...)
			own.Link()
			r.hold(child, own.Name)
		}
	}
	child.Parents, parent.Children = catalog.Without(child.Parents, parent), catalog.Without(parent.Children, child)
}

func copyColumns(to, from *catalog.Table) {
	to.Open = to.Open || from.Open || from.View != nil
	for _, column := range from.Columns {
		if to.Column(column.Name) == nil {
			own := *column
			to.Columns = append(to.Columns, &own)
		}
	}
	for _, column := range from.Columns {
		own := to.Column(column.Name)
		own.Inputs, own.StartsNull = to.Find(catalog.Names(own.Inputs)...), own.StartsNull && column.StartsNull
	}
}

func (r *replay) addColumn(t *catalog.Table, def *ast.ColumnDef) {
	if t.Column(def.Colname) == nil {
		column := &catalog.Column{Name: def.Colname, StartsNull: !r.maybe}
		r.setType(column, def)
		t.Columns = append(t.Columns, column)
	}
	t.Open = t.Open || syntax.HasPlaceholder(def.Colname)
}

func (r *replay) dropColumn(t *catalog.Table, column *catalog.Column) {
	t.Columns = catalog.Without(t.Columns, column)
	for _, policy := range t.Policies {
		policy.Doubtful = policy.Doubtful || mentions(policy.Using, column) || mentions(policy.Check, column)
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(k *catalog.Key) bool { return slices.Contains(k.Columns, column) })
	if r.maybe {
		t.Open = true // the places of the later columns are not known
		return
	}
	for _, key := range slices.Concat(t.ForeignKeys, t.Referrers) {
		if slices.Contains(key.Columns, column) || slices.Contains(key.ToColumns, column) {
			key.Unlink()
		}
	}
	for _, other := range t.Columns {
		if slices.Contains(other.Inputs, column) {
			r.dropColumn(t, other)
		}
	}
}
