// Package schema replays PostgreSQL's DDL, and keeps what decides which rows a statement reads or changes.
package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

const public = "public"

// A Schema is the state after the last migration. It is safe for concurrent use.
type Schema struct {
	// Casts holds the functions of the user's casts, which any statement may call unseen.
	Casts []*Function

	// HasNamesakes says that some name belongs to several tables, and HasPolicies that some table enforces policies.
	HasNamesakes, HasPolicies bool

	// extended holds the schemas that extensions are installed in.
	extended map[string]bool
	// These are by bare name.
	tables     map[string][]*Table
	functions  map[string][]*Function
	types      map[string]*Type
	collations map[string]bool // whether each is deterministic

	// A view or a default keeps what its names meant when it was made, whatever is renamed later.
	boundTables map[*ast.RangeVar][]Binding
	boundCalls  map[*ast.FuncCall][]*Function

	// spelled holds the text of each stored expression that was asked for.
	spelled sync.Map
}

// Code returns the canonical text of a stored expression or query.
func (s *Schema) Code(node *ast.Node) string {
	text, ok := s.spelled.Load(node)
	if !ok {
		text, _ = s.spelled.LoadOrStore(node, syntax.Spell(node))
	}
	return text.(string)
}

// A Table is a table, a view or a materialized view.
type Table struct {
	Name  string
	Where string // as in "0002_tokens.sql:4"
	homes
	// isBare says that it was made with no qualifier, and doubtful that it may not exist.
	isBare, doubtful, dropped bool
	// Unknown says what may have changed it in ways that are not known, and follows "which".
	Unknown string

	Columns []*Column
	// Open says that it has columns besides those, as after CREATE TABLE AS.
	Open bool
	View *View
	// Filled is the query that fills a materialized view.
	Filled *ast.Node

	Parents, Children []*Table
	Partitioned       bool
	PartitionKey      []*Column

	Keys []*Key
	// Referrers are the foreign keys that point here.
	ForeignKeys, Referrers []*ForeignKey
	Triggers               []*Trigger
	Rules                  []*Rule
	Checks                 []*Check
	Policies               []*Policy
	// RowSecurity says that its policies may apply, and Enforced that they do.
	RowSecurity, Enforced bool
	// Unguarded says that the triggers which check foreign keys have been disabled at some time.
	Unguarded bool
}

// A View is a stored query.
type View struct {
	Query *ast.Node
	// Earlier holds the queries that it may still have instead.
	Earlier []*ast.Node
	// Aliases name its first columns, and Renames, from and to, came later.
	Aliases []string
	Renames [][2]string
	// Invoker says that the caller's policies apply to its tables.
	Invoker bool
}

// Queries returns each query that the view may have.
func (v *View) Queries() []*ast.Node { return append(slices.Clip(v.Earlier), v.Query) }

// A Column is a column of a table.
type Column struct {
	Name    string
	Type    *Type
	Default *ast.Node
	// Generated is the expression of a generated column, and Inputs are the columns in it.
	Generated *ast.Node
	Inputs    []*Column
	// StartsNull says that it may be NULL, and surely has no default of any kind.
	StartsNull bool
	// Caseless says that its collation makes different strings equal, and LooseIndex that a unique index may.
	Caseless, LooseIndex bool
}

// Kind says how the column can be fixed.
func (c *Column) Kind() summary.Kind {
	if c.Caseless {
		return summary.Inexact
	}
	return c.Type.Kind
}

// A Key is a unique constraint or index.
type Key struct {
	label
	Columns []*Column
	Primary bool
	// Weak says that two rows may share it: it is deferrable, may not exist, or has parts that are not understood.
	Weak bool
	// Lowered lists the columns that are unique in lower case. Only lists what the rows of a partial index have.
	Lowered []*Column
	Only    []Requirement
}

// A Requirement is that a column equals a constant or, if that has no kind, that it is NULL.
type Requirement struct {
	Column *Column
	syntax.Literal
}

// Action is what a foreign key does to the rows that refer to a changed one.
type Action string

// The actions that change rows, as the parser spells them.
const (
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// A ForeignKey ties Columns of Table to ToColumns of To.
type ForeignKey struct {
	label
	Where              string
	Table, To          *Table
	Columns, ToColumns []*Column // ToColumns is nil if they are not known
	OnDelete, OnUpdate Action
	// Cleared are the columns that ON DELETE SET NULL or SET DEFAULT sets.
	Cleared []*Column
	// doubtful says that it may not exist.
	doubtful bool
	// unvalidated says that old rows were not checked, and lax that a check may be put off or left out.
	unvalidated, lax bool
}

// Holds reports whether every row that refers to another by this key finds it, whenever a statement ends.
func (k *ForeignKey) Holds() bool {
	isSure := func(t *Table) bool { return !t.doubtful && !t.Unguarded && t.Unknown == "" && t.isWhole() }
	if k.doubtful || k.unvalidated || k.lax || k.ToColumns == nil || !isSure(k.Table) || !isSure(k.To) {
		return false
	}
	// A trigger or a rule can keep an action from a row, which is then left without its parent.
	var events Event
	if k.OnDelete == Cascade {
		events |= OnDelete
	}
	if k.OnUpdate.ChangesRows() || k.OnDelete != Cascade && k.OnDelete.ChangesRows() {
		events |= OnUpdate
	}
	mayStop := func(trigger *Trigger) bool { return trigger.Before && trigger.Events&events != 0 }
	return !slices.ContainsFunc(k.Table.Family(), func(t *Table) bool {
		return len(t.Rules) > 0 || slices.ContainsFunc(t.Triggers, mayStop)
	})
}

// ChangesRows reports whether the action does more than refuse.
func (a Action) ChangesRows() bool { return a == Cascade || a == SetNull || a == SetDefault }

// Event is a set of kinds of change, with PostgreSQL's bits.
type Event int32

// The events.
const (
	OnInsert Event = 4 << iota
	OnDelete
	OnUpdate
	OnTruncate
)

// A Trigger calls a function when a table changes.
type Trigger struct {
	Name, Where string
	Events      Event
	// Columns are those of UPDATE OF.
	Columns              []*Column
	Row, Before, Instead bool
	Deferrable           bool
	When                 *ast.Node
	Call                 *ast.FuncCall
	// Transitions are the names that it gives to the sets of old and new rows.
	Transitions []string
}

// A Rule adds commands to each change of a table, or replaces it.
type Rule struct {
	Name, Where string
	Event       Event
	Condition   *ast.Node
	Commands    []*ast.Node
}

// A Check is a check constraint.
type Check struct {
	Name       string
	Expression *ast.Node
}

// A Binding is a table, with the names that its columns had at some time.
type Binding struct {
	Table   *Table // nil if there is none
	Columns []*Column
	Names   []string
}

// Resolve returns each table that a name in a statement may mean. The connection's search path is not known, so
// an unqualified name stands for the tables of all schemas, unless a function has a searchPath of its own.
func (s *Schema) Resolve(name *ast.RangeVar, searchPath []string) []Binding {
	if bindings := s.boundTables[name]; bindings != nil {
		return bindings
	}
	candidates := inSchema(s.tables[name.Relname], name.Schemaname)
	if len(candidates) > 1 && searchPath != nil {
		if found := along(candidates, name.Schemaname, []path{searchPath}); len(found) > 0 {
			return bindingsOf(found)
		}
	}
	return bindingsOf(candidates)
}

func bindingOf(t *Table) Binding { return Binding{t, slices.Clone(t.Columns), Names(t.Columns)} }

// bindingsOf returns them in the order of their schemas, with public's first.
func bindingsOf(tables []*Table) (bindings []Binding) {
	for _, t := range tables {
		bindings = append(bindings, bindingOf(t))
	}
	order := func(b Binding) string { return strings.TrimSuffix(b.Table.String(), b.Table.Name) }
	slices.SortStableFunc(bindings, func(a, b Binding) int { return cmp.Compare(order(a), order(b)) })
	return bindings
}

// Callees returns every function of the user's that a call may mean.
func (s *Schema) Callees(call *ast.FuncCall) []*Function {
	if bound := s.boundCalls[call]; len(bound) > 0 {
		return bound
	}
	return s.Functions(syntax.Name(call.Funcname))
}

// Functions returns the user's functions, aggregates or operators with this name. The qualifier may be "".
func (s *Schema) Functions(qualifier, name string) []*Function {
	return inSchema(s.functions[name], qualifier)
}

// Column returns the column with this name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Family returns the tables that partitioning or inheritance ties to t, with t itself.
func (t *Table) Family() []*Table {
	return closure(t, func(t *Table) []*Table { return slices.Concat(t.Parents, t.Children) })
}

// heirs returns t and all that inherit from it.
func (t *Table) heirs() []*Table { return closure(t, func(t *Table) []*Table { return t.Children }) }

func closure(t *Table, next func(*Table) []*Table) []*Table {
	found, seen := []*Table{t}, map[*Table]bool{t: true}
	for i := 0; i < len(found); i++ {
		for _, other := range next(found[i]) {
			if !seen[other] {
				found, seen[other] = append(found, other), true
			}
		}
	}
	return found
}

// Root names the family. Of several tables with no parent, it takes the first by name.
func (t *Table) Root() summary.Table {
	var root *Table
	order := func(t *Table) string { return t.Name + "." + t.Schema() }
	for _, member := range t.Family() {
		if len(member.Parents) == 0 && (root == nil || order(member) < order(root)) {
			root = member
		}
	}
	return summary.Table{Schema: root.Schema(), Name: root.Name}
}

// UniqueKeys returns the keys that no two rows in t's whole family share.
func (t *Table) UniqueKeys() []*Key {
	return slices.DeleteFunc(t.SureKeys(), func(k *Key) bool { return k.Lowered != nil || k.Only != nil })
}

// SureKeys is UniqueKeys with those too that are partial, or in lower case.
func (t *Table) SureKeys() []*Key {
	return slices.DeleteFunc(slices.Clone(t.Keys), func(k *Key) bool { return k.Weak || !t.isWhole() })
}

// isWhole reports whether t's constraints cover all the rows of its family.
func (t *Table) isWhole() bool { return len(t.Parents) == 0 && (len(t.Children) == 0 || t.Partitioned) }

// Tables returns all tables and views, in the order of their names.
func (s *Schema) Tables() (all []*Table) {
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		all = append(all, s.tables[name]...)
	}
	return all
}

// String returns the name that a statement would use.
func (t *Table) String() string {
	if t.Schema() == public {
		return t.Name
	}
	return t.Schema() + "." + t.Name
}

// Schema returns the schema that t is most likely in.
func (t *Table) Schema() string { return t.homes[0] }

// Names returns the names of columns.
func Names(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
