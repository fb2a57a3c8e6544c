package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// numberedInfix stands between a table's name and a number, in the name of a foreign key that was given none.
const numberedInfix = "_ibfk_"

// A reference is a foreign key, whose parent may come later or be made anew.
type reference struct {
	catalog.ForeignKey
	database, table string
	// columns names the parent's. It is empty for its primary key.
	columns []string
	// isNumbered says that the server has made its name.
	isNumbered bool
}

var actions = map[ast.ReferOptionType]catalog.Action{
	ast.ReferOptionCascade: catalog.Cascade, ast.ReferOptionSetNull: catalog.SetNull,
	ast.ReferOptionSetDefault: catalog.SetDefault,
}

func (r *replay) addReference(t *table, c *ast.Constraint) *reference {
	key := &reference{database: t.database, table: c.Refer.Table.Name.L, isNumbered: c.Name == ""}
	if c.Refer.Table.Schema.L != "" {
		key.database = r.databaseOf(c.Refer.Table.Schema)
	}
	if syntax.HasPlaceholder(key.table) && r.lookUp(key.database, key.table) == nil {
		r.refuse("the name of the table that this refers to is filled in when the migration runs")
	}
	key.Name = cmp.Or(strings.ToLower(c.Name), fmt.Sprint(t.Name, numberedInfix, t.highestNumber()+1))
	isNamesake := func(other *reference) bool { return other.Name == key.Name }
	_, isNewTable := r.node.(*ast.CreateTableStmt)
	key.Table, key.Where, key.Unvalidated = t.Table, r.where(), r.skipsChecks && !isNewTable
	// MySQL ignores the actions of a key that says MATCH.
	key.Doubtful = r.maybe || c.Refer.Match != ast.MatchNone ||
		r.isGuarded && (key.isNumbered || slices.ContainsFunc(t.references, isNamesake))
	if c.Refer.OnDelete != nil {
		key.OnDelete = actions[c.Refer.OnDelete.ReferOpt]
	}
	if c.Refer.OnUpdate != nil {
		key.OnUpdate = actions[c.Refer.OnUpdate.ReferOpt]
	}
	key.Columns, key.columns = each(partNames(c.Keys), t.find), partNames(c.Refer.IndexPartSpecifications)
	key.Cleared = key.Columns
	t.indexes[indexLabel(c).Name]++ // it may get an index
	t.hasUnsureNumbers = t.hasUnsureNumbers || key.Doubtful || r.namesReferenceByIndex()
	t.references = append(t.references, key)
	return key
}

func partNames(parts []*ast.IndexPartSpecification) (names []string) {
	for _, part := range parts {
		if part.Column != nil {
			names = append(names, part.Column.Name.O)
		}
	}
	return names
}

// namesReferenceByIndex reports whether the command has FOREIGN KEY name. MariaDB gives the key that name, and
// MySQL a number.
func (r *replay) namesReferenceByIndex() bool {
	for i := range r.tokens {
		if r.tokens.has(i, "foreign", "key") && !r.tokens.at(i+2).is("(") && !r.tokens.at(i-1).is("drop") &&
			!r.tokens.at(i-2).is("constraint") {
			return true
		}
	}
	return false
}

func (t *table) highestNumber() (highest int) {
	for _, key := range t.references {
		if number, ok := strings.CutPrefix(key.Name, t.Name+numberedInfix); ok {
			n, _ := strconv.Atoi(number)
			highest = max(highest, n)
		}
	}
	return highest
}

// dropReference drops the foreign key that surely has a name. If there is none, it doubts each that may.
func (r *replay) dropReference(t *table, name string) {
	isSure := func(key *reference) bool { return key.Name == name && (!key.isNumbered || !t.hasUnsureNumbers) }
	if !r.maybe && slices.ContainsFunc(t.references, isSure) {
		t.references = slices.DeleteFunc(t.references, isSure)
		return
	}
	// MariaDB 12 gives a bare number.
	mayBeMade := strings.Contains(name, numberedInfix) || isNumber(name)
	for _, key := range t.references {
		if key.MayBe(name) || mayBeMade && (key.isNumbered || t.hasUnsureNumbers) {
			key.Doubtful, t.hasUnsureNumbers = true, true
		}
	}
}

func (r *replay) referencesTo(parent *table) (keys []*reference) {
	for _, t := range r.tables {
		for _, key := range t.references {
			if key.table == parent.Name && r.lookUp(key.database, key.table) == parent {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// resolve finds the parent's columns, which it then follows through renames.
func (key *reference) resolve(parent *table) {
	if key.To == parent.Table {
		return
	}
	if key.ToColumns != nil {
		key.columns = catalog.Names(key.ToColumns)
	}
	key.To, key.ToColumns = parent.Table, each(key.columns, parent.find)
	i := slices.IndexFunc(parent.Keys, func(k *catalog.Key) bool { return k.Primary })
	if i >= 0 && key.columns == nil {
		key.ToColumns = parent.Keys[i].Columns
	}
}

func (r *replay) linkReferences(t *table) {
	for _, key := range t.references {
		parent := r.lookUp(key.database, key.table)
		if parent == nil {
			continue // a write to it touches every table
		}
		key.resolve(parent)
		// InnoDB lets a key refer to columns that several rows share.
		isLeftOut := func(c *catalog.Column) bool { return !slices.Contains(key.ToColumns, c) }
		isUnique := slices.ContainsFunc(parent.UniqueKeys(), func(k *catalog.Key) bool {
			return !slices.ContainsFunc(k.Columns, isLeftOut)
		})
		if !isUnique || len(key.ToColumns) != len(key.Columns) {
			key.ToColumns = nil
		}
		key.Doubtful = key.Doubtful || parent.database != key.database
		key.Lax = slices.ContainsFunc(r.programs, func(p *program) bool { return p.skipsChecks })
		key.Link()
	}
}
