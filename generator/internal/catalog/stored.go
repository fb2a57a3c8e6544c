package catalog

import (
	"fmt"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// Event is a set of kinds of change, with the bits that trees have.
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

// A Policy is a rule of row-level security.
type Policy struct {
	Name string
	// Command is all, select, insert, update or delete.
	Command    string
	Permissive bool
	// Using tests the rows that exist, and Check those that a change leaves. Either may be missing.
	Using, Check Test
	// Roles is nil if it applies to everyone.
	Roles []*ast.Node
	// Doubtful says that it may not exist in this form.
	Doubtful bool
}

// A Test is an expression over a row, with the names that the row's columns had when it was written.
type Test struct {
	Expression *ast.Node
	Row        Binding
}

// Code spells what the policy applies to.
func (p *Policy) Code() string {
	return fmt.Sprintf("policy for %s to %s permissive=%v using=%v",
		p.Command, syntax.Spell(p.Roles...), p.Permissive, p.Using.Expression != nil)
}

// A Function is a function or a procedure. An aggregate or an operator is one that calls its parts.
type Function struct {
	Name, Where string
	Parameters  []Parameter
	// Procedural says that it has variables, which can hide columns.
	Procedural bool
	ReturnsSet bool
	Result     *Type
	// Definer says that it may run as its owner, to whom policies may not apply.
	Definer bool
	// Sets lists the settings that it may have values of its own for.
	Sets []string
	// Path is its own search path, or nil if it has its caller's.
	Path []string
	// Body reads the source when it is first needed, and Code spells the whole definition.
	Body func() *syntax.Body
	Code func() string

	Homes
	// Signature tells it from others of its name.
	Signature string
}

// IsOneExpression reports whether all that f does is to return the value of its one command.
func (f *Function) IsOneExpression() bool {
	body := f.Body()
	if f.Result == nil || body.Problem != "" || len(body.Dynamic) > 0 {
		return false
	}
	return len(body.Commands) == 1 && (!f.Procedural || len(body.Returns) == 1)
}

// A Parameter is a parameter of a function.
type Parameter struct {
	Name            string
	Type            *Type
	Input, Variadic bool
	// Default is nil if it has none.
	Default *ast.Node
}
