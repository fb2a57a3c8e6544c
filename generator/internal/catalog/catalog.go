// Package catalog holds what decides which rows a statement reads or changes: tables, keys, cascades, views and
// triggers. It has no dialect. Each reader of a schema fills it, and keeps stored code as the trees of package syntax.
package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// Default names the schema of a table that no qualifier has put in another.
const Default = "public"

// A Catalog is the state after the last migration. Once it is filled, it is safe for concurrent use.
type Catalog struct {
	Server
	// Casts holds the functions of the user's casts, which any statement may call unseen.
	Casts []*Function

	// HasNamesakes says that some name belongs to several tables, and HasPolicies that some table enforces policies.
	HasNamesakes, HasPolicies bool

	// These are by bare name.
	TablesByName    map[string][]*Table
	FunctionsByName map[string][]*Function
	Types           map[string]*Type

	// A view or a default may keep what its names meant when it was made, whatever is renamed later.
	BoundTables map[*ast.RangeVar][]Binding
	BoundCalls  map[*ast.FuncCall][]*Function

	// spelled holds the text of each stored expression that was asked for.
	spelled sync.Map
}

// New returns a catalog with nothing in it.
func New(server Server) *Catalog {
	return &Catalog{
		Server: server, TablesByName: map[string][]*Table{}, FunctionsByName: map[string][]*Function{},
		Types: map[string]*Type{}, BoundTables: map[*ast.RangeVar][]Binding{},
		BoundCalls: map[*ast.FuncCall][]*Function{},
	}
}

// Code returns the canonical text of a stored expression or query.
func (c *Catalog) Code(node *ast.Node) string {
	text, ok := c.spelled.Load(node)
	if !ok {
		text, _ = c.spelled.LoadOrStore(node, syntax.Spell(node))
	}
	return text.(string)
}

// A Binding is a table, with the names that its columns had at some time.
type Binding struct {
	Table   *Table // nil if there is none
	Columns []*Column
	Names   []string
}

// Resolve returns each table that a name in a statement may mean. The connection's search path is not known, so
// an unqualified name stands for the tables of all schemas, unless a function has a searchPath of its own.
func (c *Catalog) Resolve(name *ast.RangeVar, searchPath []string) []Binding {
	if bindings := c.BoundTables[name]; bindings != nil {
		return bindings
	}
	bare := name.Relname
	if c.IgnoresCase {
		bare = strings.ToLower(bare)
	}
	candidates := InSchema(c.TablesByName[bare], name.Schemaname)
	if len(candidates) > 1 && searchPath != nil {
		if found := Along(candidates, name.Schemaname, []Path{searchPath}); len(found) > 0 {
			return BindingsOf(found)
		}
	}
	return BindingsOf(candidates)
}

// BindingOf returns a table with the names that its columns have now.
func BindingOf(t *Table) Binding { return Binding{t, slices.Clone(t.Columns), Names(t.Columns)} }

// BindingsOf returns them in the order of their schemas, with the default's first.
func BindingsOf(tables []*Table) (bindings []Binding) {
	for _, t := range tables {
		bindings = append(bindings, BindingOf(t))
	}
	order := func(b Binding) string { return strings.TrimSuffix(b.Table.String(), b.Table.Name) }
	slices.SortStableFunc(bindings, func(a, b Binding) int { return cmp.Compare(order(a), order(b)) })
	return bindings
}

// Callees returns every function of the user's that a call may mean.
func (c *Catalog) Callees(call *ast.FuncCall) []*Function {
	if bound := c.BoundCalls[call]; len(bound) > 0 {
		return bound
	}
	return c.Functions(syntax.Name(call.Funcname))
}

// Functions returns the user's functions, aggregates or operators with this name. The qualifier may be "".
func (c *Catalog) Functions(qualifier, name string) []*Function {
	return InSchema(c.FunctionsByName[name], qualifier)
}

// Tables returns all tables and views, in the order of their names.
func (c *Catalog) Tables() (all []*Table) {
	for _, name := range slices.Sorted(maps.Keys(c.TablesByName)) {
		all = append(all, c.TablesByName[name]...)
	}
	return all
}

// Add enters a table under its name. One that has no schema gets the default.
func (c *Catalog) Add(t *Table) {
	if t.Homes == nil {
		t.Homes = Homes{Default}
	}
	c.TablesByName[t.Name] = append(c.TablesByName[t.Name], t)
}

// Rename gives a table another name. Keys and triggers follow it.
func (c *Catalog) Rename(t *Table, to string) {
	c.TablesByName[t.Name], t.Name = Without(c.TablesByName[t.Name], t), to
	c.Add(t)
}

// Drop takes out a table, those that inherit from it, and the foreign keys from and to them.
func (c *Catalog) Drop(t *Table) {
	for _, heir := range t.Heirs() {
		c.TablesByName[heir.Name] = Without(c.TablesByName[heir.Name], heir)
		heir.Dropped = true
		for _, key := range slices.Concat(heir.ForeignKeys, heir.Referrers) {
			key.Unlink()
		}
		for _, parent := range heir.Parents {
			parent.Children = Without(parent.Children, heir)
		}
	}
}
