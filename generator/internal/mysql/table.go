package mysql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A table is one of the catalog's, with what only later DDL needs.
type table struct {
	*catalog.Table
	// spelling is its name in its own case.
	spelling string
	// database is "" for the connection's own.
	database string
	// engine is in lower case, and "" for the default.
	engine string
	// isExact says that its default collation is.
	isExact bool
	// generated holds the expressions of its generated columns.
	generated map[*catalog.Column]ast.ExprNode
	// indexes counts those that it has had of each name, or of a name that the server has made from that one.
	indexes    map[string]int
	references []*reference
	// checks lists the names of its check constraints.
	checks []string
	// hasUnsureNumbers says that servers differ in the names which they give to its foreign keys.
	hasUnsureNumbers bool
	// views holds each definition that a view may have.
	views []*view
}

func homes(database string) catalog.Homes {
	if database == "" {
		return catalog.Homes{catalog.Default}
	}
	return catalog.Homes{catalog.Default, database}
}

// define adds an empty table.
func (r *replay) define(name *ast.TableName) *table {
	database := r.databaseOf(name.Schema)
	t := &table{
		Table:    &catalog.Table{Name: name.Name.L, Where: r.where(), Homes: homes(database), Doubtful: r.maybe},
		spelling: name.Name.O, database: database, isExact: r.exactDatabases[database],
		generated: map[*catalog.Column]ast.ExprNode{}, indexes: map[string]int{},
	}
	r.Add(t.Table)
	r.tables[t.Table] = t
	return t
}

// lookUp returns the table of a database, or else one that is there if the connection's own database is that one.
func (r *replay) lookUp(database, name string) (found *table) {
	for _, candidate := range r.TablesByName[name] {
		if t := r.tables[candidate]; t.database == database {
			return t
		} else if t.database == "" || database == "" {
			found = t
		}
	}
	return found
}

// existing returns the table that surely has this name, or nil.
func (r *replay) existing(name *ast.TableName) *table {
	database := r.databaseOf(name.Schema)
	if t := r.lookUp(database, name.Name.L); t != nil && t.database == database {
		return t
	}
	return nil
}

// need returns the table that the command is about. If there is none, the command waits, is skipped or is refused.
func (r *replay) need(name *ast.TableName) *table {
	t := r.lookUp(r.databaseOf(name.Schema), name.Name.L)
	_, renames := r.node.(*ast.RenameTableStmt)
	switch {
	case r.isTemporary(name):
		return nil
	case t != nil:
		r.maybe = r.maybe || t != r.existing(name)
	case r.mayWait && !renames:
		r.waiting = append(r.waiting, r.command)
	case syntax.HasPlaceholder(name.Name.L):
		r.refuse("the name of this table is filled in when the migration runs")
	case !r.isGuarded && r.file.Certainty != migrations.Conditional && !strings.EqualFold(name.Name.L, r.file.Ledger):
		r.problems.Add(r.pos, "the table %s is not defined before this: list the file that defines it first, or %s",
			name.Name.O, useDump)
	}
	return t
}

func (r *replay) createTable(n *ast.CreateTableStmt) {
	if n.TemporaryKeyword != ast.TemporaryNone {
		r.temporary = append(r.temporary, n.Table.Name.L)
		return
	}
	var model *table
	if n.ReferTable != nil {
		if model = r.need(n.ReferTable); model == nil && r.mayWait {
			return
		}
	}
	t := r.tableToCreate(n.Table)
	if t == nil {
		return
	}
	r.setOptions(t, n.Options)
	for _, definition := range n.Cols {
		r.addColumn(t, definition, nil)
	}
	for _, constraint := range n.Constraints {
		r.addConstraint(t, constraint)
	}
	t.Open = t.Open || n.Select != nil || n.ReferTable != nil && model == nil
	if model != nil && t.Unknown == "" {
		t.copy(model)
	}
}

// tableToCreate returns the table that a CREATE fills, or nil if it does nothing.
func (r *replay) tableToCreate(name *ast.TableName) *table {
	if old := r.existing(name); old != nil && r.replaces {
		r.drop(old)
	}
	switch old := r.existing(name); {
	case old == nil:
		t := r.define(name)
		r.maybe, r.isGuarded = false, false // if the table is there, so are its parts
		return t
	case old.Doubtful || r.isGuarded && r.mayWait:
		old.Unknown = "may have the definition at " + old.Where + " or the one at " + r.where()
		r.maybe, r.isGuarded = true, false
		return old
	case r.isGuarded && old.spelling == name.Name.O, r.maybe:
	case old.spelling == name.Name.O:
		r.refuse("the table %s is already defined, at %s", name.Name.O, old.Where)
	default:
		r.problems.Add(r.pos, "the table %s is already defined as %s, at %s: "+
			"names that differ only in case count as one", name.Name.O, old.spelling, old.Where)
	}
	return nil
}

// copy follows CREATE TABLE LIKE, which leaves out foreign keys and triggers.
func (t *table) copy(model *table) {
	t.engine, t.isExact, t.Open, t.Unknown = model.engine, model.isExact, model.Open, model.Unknown
	t.indexes = maps.Clone(model.indexes)
	for _, original := range model.Columns {
		column := *original
		t.Columns, t.generated[&column] = append(t.Columns, &column), model.generated[original]
	}
	for _, original := range model.Keys {
		key := *original
		key.Columns = t.Find(catalog.Names(key.Columns)...)
		t.Keys = append(t.Keys, &key)
	}
}

func (r *replay) setOptions(t *table, options []*ast.TableOption) {
	var collation collation
	for _, option := range options {
		switch option.Tp {
		case ast.TableOptionEngine:
			if engine := strings.ToLower(option.StrValue); !r.maybe || t.isInnoDB() {
				t.engine = engine
			}
			if !t.isInnoDB() { // rows may lose their parents until it is InnoDB again
				t.Unguarded = true
			}
		case ast.TableOptionCharset:
			collation.charset = cmp.Or(option.StrValue, "default")
		case ast.TableOptionCollate:
			collation.name = option.StrValue
		}
	}
	t.isExact = collation.isExact(t.isExact) && (!r.maybe || t.isExact)
}

func (t *table) isInnoDB() bool { return t.engine == "" || t.engine == "innodb" }

func (r *replay) dropTables(n *ast.DropTableStmt) {
	for _, name := range n.Tables {
		switch t := r.lookUp(r.databaseOf(name.Schema), name.Name.L); {
		case r.isTemporary(name) && !n.IsView:
			r.temporary = catalog.Without(r.temporary, name.Name.L)
		case n.TemporaryKeyword != ast.TemporaryNone:
		case syntax.HasPlaceholder(name.Name.L) && t == nil:
			r.refuse("the name of this table is filled in when the migration runs")
		case t == nil || n.IsView != (t.views != nil):
		case t != r.existing(name):
			t.Doubtful = true
		default:
			r.drop(t)
		}
	}
}

// drop takes out a table with its triggers. The foreign keys to it wait for another of its name.
func (r *replay) drop(t *table) {
	for _, key := range r.referencesTo(t) {
		key.Unvalidated = true
	}
	if r.maybe {
		t.Doubtful = true
		return
	}
	r.Drop(t.Table)
	delete(r.tables, t.Table)
	r.programs = slices.DeleteFunc(r.programs, func(p *program) bool { return p.table == t })
}

func (r *replay) renameTable(t *table, to *ast.TableName) {
	switch other := r.existing(to); {
	case other == t:
		return
	case other != nil && !other.Doubtful && !r.maybe:
		r.refuse("the table %s is already defined, at %s", to.Name.O, other.Where)
		return
	case other != nil:
		t.Unknown = "may be the table at " + other.Where + " or the one at " + t.Where
		other.Unknown = t.Unknown
	}
	database := r.databaseOf(to.Schema)
	for _, key := range r.referencesTo(t) {
		key.database, key.table = database, to.Name.L
	}
	for _, key := range t.references {
		if number, isNumbered := strings.CutPrefix(key.Name, t.Name+numberedInfix); isNumbered {
			key.Name = to.Name.L + numberedInfix + number
		}
	}
	t.spelling, t.database, t.Homes = to.Name.O, database, homes(database)
	r.Rename(t.Table, to.Name.L)
}
