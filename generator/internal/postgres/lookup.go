package postgres

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// isVague reports whether a name has a part that may be anything, and something else each time.
func isVague(name string) bool { return strings.Contains(name, syntax.Anything) }

type computed struct {
	table   *catalog.Table
	matches func(name string) bool
}

// meanings returns each table that a name in a migration may mean now.
func (r *replay) meanings(name *ast.RangeVar) []*catalog.Table {
	qualifier, candidates := name.GetSchemaname(), r.TablesByName[name.GetRelname()]
	if isVague(name.GetRelname()) || len(candidates) == 0 && syntax.HasPlaceholder(name.GetRelname()) {
		matches := syntax.Matcher(name.Relname)
		matching := slices.DeleteFunc(r.Tables(), func(t *catalog.Table) bool { return !matches(t.Name) })
		return catalog.InSchema(matching, qualifier)
	}
	for _, c := range r.computed {
		if len(r.TablesByName[name.GetRelname()]) == 0 && !c.table.Dropped && c.matches(name.GetRelname()) {
			candidates = append(slices.Clip(candidates), c.table)
		}
	}
	if qualifier != "" || len(candidates) <= 1 {
		return catalog.InSchema(candidates, qualifier)
	}
	// Unless a migration sets the path, the connection does. Then only a table made with a bare name is surely on it.
	found := catalog.Along(candidates, "", r.paths)
	isSet := r.isPathSet || !slices.Equal(r.paths[0], catalog.Path{catalog.Default})
	if len(found) == 0 || !isSet && !found[0].IsBare {
		return candidates
	}
	return found
}

func rangeVar(names []*ast.Node) *ast.RangeVar {
	qualifier, name := syntax.Name(names)
	return &ast.RangeVar{Schemaname: qualifier, Relname: name}
}

// with calls step with each table that a name may mean. If it may mean another, step may not have run for this one.
func (r *replay) with(name *ast.RangeVar, step func(*catalog.Table)) {
	tables, outer := r.meanings(name), r.maybe
	for _, t := range slices.Clone(tables) {
		r.maybe = outer || len(tables) > 1 || isVague(name.Relname) || isVague(t.Name)
		columns := len(t.Columns)
		step(t)
		// A column that is not really there would shift the later ones.
		t.Open = t.Open || len(tables) > 1 && len(t.Columns) != columns
	}
	r.maybe = outer
}

// only returns the one table that a name means, or nil. It refuses a name that may mean several.
func (r *replay) only(name *ast.RangeVar) *catalog.Table {
	tables := r.meanings(name)
	if len(tables) > 1 {
		r.refuse(name.Relname + " may mean " + tables[0].String() + " or " + tables[1].String())
	}
	if len(tables) != 1 {
		return nil
	}
	return tables[0]
}

// A waiting command needs tables that a later file may define.
type waiting struct {
	place
	node  *ast.Node
	needs []*ast.RangeVar
}

// generatedName matches the names that PostgreSQL gives to sequences and indexes.
var generatedName = regexp.MustCompile(`_(seq|idx|excl|key|pkey)\d*$`)

// missing returns the first of these names that means nothing, or nil.
func (r *replay) missing(names []*ast.RangeVar) *ast.RangeVar {
	for _, name := range names {
		if len(r.meanings(name)) == 0 && !r.others[name.Relname] && name.Relname != r.file.Ledger {
			return name
		}
	}
	return nil
}

// hasTables reports whether the tables that a command needs exist. If not, it puts the command off or refuses it.
func (r *replay) hasTables(node *ast.Node) bool {
	needs := r.needs(node)
	name := r.missing(needs)
	switch {
	case name == nil:
		return true
	case r.file.Certainty == migrations.Unordered:
		r.waiting = append(r.waiting, waiting{r.place, node, needs})
		return false
	case r.maybe && len(r.TablesByName[name.Relname]) == 0:
		return true // a block may test whether the table exists, so its other parts still count
	}
	r.undefined(name)
	return true
}

func (r *replay) undefined(name *ast.RangeVar) {
	full := strings.TrimPrefix(name.Schemaname+"."+name.Relname, ".")
	if namesakes := r.TablesByName[name.Relname]; len(namesakes) > 0 {
		r.errorf("the table %s is not defined, though %s.%s is (%s): add the file that creates it to cache:schema, "+
			"or %s", full, namesakes[0].Homes[0], name.Relname, namesakes[0].Where, useDump)
		return
	}
	r.errorf("the table %s is not defined at this point: add the file that creates it to cache:schema, or %s",
		full, useDump)
}

// runWaiting runs each waiting command once its tables exist.
func (r *replay) runWaiting() {
	for progress := true; progress; {
		commands := r.waiting
		r.waiting, progress = nil, false
		for _, w := range commands {
			r.place = w.place
			if r.missing(w.needs) != nil {
				r.waiting = append(r.waiting, w)
				continue
			}
			r.command(w.node)
			progress = true
		}
	}
	for _, w := range r.waiting {
		r.place = w.place
		if w.block == nil {
			r.undefined(r.missing(w.needs))
		}
	}
	r.waiting = nil
}

// needs returns the tables without which a command fails.
func (r *replay) needs(node *ast.Node) []*ast.RangeVar {
	switch n := node.GetNode().(type) {
	case *ast.Node_CreateStmt:
		create := n.CreateStmt
		isItself := func(name *ast.RangeVar) bool { return name.Relname == create.Relation.Relname }
		return slices.DeleteFunc(related(slices.Concat(create.InhRelations, create.TableElts)), isItself)
	case *ast.Node_AlterTableStmt:
		alter := n.AlterTableStmt
		if !slices.ContainsFunc(alter.Cmds, adds) || r.mayBeAbsent(alter.Objtype, alter.Relation, alter.MissingOk) {
			return nil
		}
		return append([]*ast.RangeVar{alter.Relation}, related(alter.Cmds)...)
	case *ast.Node_RenameStmt:
		rename := n.RenameStmt
		if rename.Relation != nil && !r.mayBeAbsent(rename.RenameType, rename.Relation, rename.MissingOk) {
			return []*ast.RangeVar{rename.Relation}
		}
	case *ast.Node_AlterObjectSchemaStmt:
		move := n.AlterObjectSchemaStmt
		if move.Relation != nil && !r.mayBeAbsent(move.ObjectType, move.Relation, move.MissingOk) {
			return []*ast.RangeVar{move.Relation}
		}
	}
	name := cmp.Or(node.GetIndexStmt().GetRelation(), node.GetCreateTrigStmt().GetRelation(),
		node.GetRuleStmt().GetRelation(), node.GetCreatePolicyStmt().GetTable(), node.GetAlterPolicyStmt().GetTable())
	if name == nil {
		return nil
	}
	return []*ast.RangeVar{name}
}

// mayBeAbsent reports whether an ALTER may name something that is no table of the schema.
func (r *replay) mayBeAbsent(kind ast.ObjectType, name *ast.RangeVar, ifExists bool) bool {
	switch kind {
	case ast.ObjectType_OBJECT_INDEX, ast.ObjectType_OBJECT_SEQUENCE, ast.ObjectType_OBJECT_TYPE,
		ast.ObjectType_OBJECT_ATTRIBUTE:
		return true
	}
	return len(r.meanings(name)) == 0 && (ifExists || generatedName.MatchString(name.Relname))
}

// related returns the other tables that the parts of a CREATE TABLE or an ALTER TABLE name.
func related(parts []*ast.Node) (names []*ast.RangeVar) {
	for _, part := range parts {
		part = cmp.Or(part.GetAlterTableCmd().GetDef(), part)
		names = append(names, related(part.GetColumnDef().GetConstraints())...)
		name := cmp.Or(part.GetRangeVar(), part.GetTableLikeClause().GetRelation(),
			part.GetConstraint().GetPktable(), part.GetPartitionCmd().GetName())
		if name != nil {
			names = append(names, name)
		}
	}
	return names
}

// adds reports whether a part of an ALTER TABLE does anything but drop.
func adds(node *ast.Node) bool {
	switch cmd := node.GetAlterTableCmd(); cmd.Subtype {
	case ast.AlterTableType_AT_DropConstraint, ast.AlterTableType_AT_DropColumn, ast.AlterTableType_AT_DropNotNull,
		ast.AlterTableType_AT_DropIdentity, ast.AlterTableType_AT_DropExpression:
		return false
	case ast.AlterTableType_AT_ColumnDefault:
		return cmd.Def != nil
	}
	return true
}

// onlyAdds reports whether a command gives the same schema whenever it runs.
func onlyAdds(node *ast.Node) bool {
	switch n := node.GetNode().(type) {
	case *ast.Node_CreateStmt, *ast.Node_IndexStmt, *ast.Node_CreatePolicyStmt, *ast.Node_VariableSetStmt:
		return true
	case *ast.Node_ViewStmt:
		return !n.ViewStmt.Replace
	case *ast.Node_AlterTableStmt:
		return !slices.ContainsFunc(n.AlterTableStmt.Cmds, func(cmd *ast.Node) bool {
			kind := cmd.GetAlterTableCmd().Subtype
			return kind != ast.AlterTableType_AT_AddConstraint && kind != ast.AlterTableType_AT_EnableRowSecurity
		})
	}
	return false
}
