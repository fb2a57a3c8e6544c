package mysql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// primary is the name of a primary key.
const primary = "primary"

var uniqueConstraints = []ast.ConstraintType{
	ast.ConstraintPrimaryKey, ast.ConstraintUniq, ast.ConstraintUniqKey, ast.ConstraintUniqIndex,
}

func (r *replay) createIndex(n *ast.CreateIndexStmt) {
	index := &ast.Constraint{Tp: ast.ConstraintIndex, Name: n.IndexName, Keys: n.IndexPartSpecifications}
	if n.KeyType == ast.IndexKeyTypeUnique {
		index.Tp = ast.ConstraintUniq
	}
	specs := []*ast.AlterTableSpec{{Tp: ast.AlterTableAddConstraint, Constraint: index}}
	if r.replaces {
		specs = append(specs, &ast.AlterTableSpec{Tp: ast.AlterTableDropIndex, Name: n.IndexName})
	}
	r.alterTable(n.Table, specs...)
}

func (r *replay) addConstraint(t *table, c *ast.Constraint) {
	switch {
	case len(c.Keys) == 0: // a check, which can call no stored function
		t.checks = append(t.checks, strings.ToLower(c.Name))
	case c.Tp == ast.ConstraintForeignKey:
		r.addReference(t, c)
	case slices.Contains(uniqueConstraints, c.Tp):
		r.addKey(t, c)
	default:
		t.indexes[indexLabel(c).Name]++
	}
}

// indexLabel names an index. The server names one after its first column, with a number if that name is taken.
func indexLabel(c *ast.Constraint) catalog.Label {
	switch {
	case c.Tp == ast.ConstraintPrimaryKey:
		return catalog.Label{Name: primary}
	case c.Name != "":
		return catalog.Label{Name: strings.ToLower(c.Name)}
	}
	name := "functional_index"
	if c.Keys[0].Column != nil {
		name = c.Keys[0].Column.Name.L
	}
	return catalog.Label{Name: name, Numbered: func(number string) string { return name + "_" + number }}
}

func (r *replay) addKey(t *table, c *ast.Constraint) {
	key := &catalog.Key{Label: indexLabel(c), Primary: c.Tp == ast.ConstraintPrimaryKey}
	mayBeSkipped := r.isGuarded && (t.indexes[key.Name] > 0 || t.Open)
	key.Weak = r.maybe || mayBeSkipped
	t.indexes[key.Name]++
	for _, part := range c.Keys {
		if part.Column == nil {
			key.Weak = true
			continue
		}
		column := t.find(part.Column.Name.O)
		// Rows that are equal in a prefix conflict, although their values differ.
		column.LooseIndex = column.LooseIndex || part.Length > 0
		column.StartsNull = column.StartsNull && !key.Primary
		key.Columns = append(key.Columns, column)
	}
	t.Keys = append(t.Keys, key)
}

// find returns a column. One that is not known is made, and nothing is assumed of it.
func (t *table) find(name string) *catalog.Column {
	if column := columnOf(t.Table, name); column != nil {
		return column
	}
	return t.Find(cmp.Or(name, "?"))[0]
}

// keyNamed returns the key that surely has a name. If there is none, it weakens each that may.
func (r *replay) keyNamed(t *table, name string) *catalog.Key {
	i := slices.IndexFunc(t.Keys, func(key *catalog.Key) bool {
		return key.Name == name && (key.Numbered == nil && !key.Weak || t.indexes[name] == 1)
	})
	if i >= 0 && !r.maybe {
		return t.Keys[i]
	}
	t.DoubtKeys(name)
	return nil
}

func (r *replay) dropIndex(t *table, name string) {
	if key := r.keyNamed(t, name); key != nil {
		t.removeKey(key)
	} else if t.indexes[name] == 1 && !r.maybe {
		delete(t.indexes, name)
	}
}

func (t *table) removeKey(key *catalog.Key) {
	if t.Keys = catalog.Without(t.Keys, key); t.indexes[key.Name] == 1 {
		delete(t.indexes, key.Name)
	}
}

func (r *replay) renameIndex(t *table, from, to string) {
	if key := r.keyNamed(t, from); key != nil {
		key.Label = catalog.Label{Name: to}
	}
	t.indexes[to]++
}

// dropConstraint drops a foreign key, a unique key or a check. The three may share a name.
func (r *replay) dropConstraint(t *table, name string) {
	isReference := slices.ContainsFunc(t.references, func(key *reference) bool { return key.Name == name })
	if isReference || syntax.HasPlaceholder(name) || strings.Contains(name, numberedInfix) || isNumber(name) {
		r.dropReference(t, name)
	}
	if key := r.keyNamed(t, name); key != nil {
		key.Weak = true
		if !isReference && !slices.Contains(t.checks, name) {
			t.removeKey(key)
		}
	}
}

func isNumber(name string) bool { return strings.Trim(name, "0123456789") == "" }
