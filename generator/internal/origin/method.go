// Package origin reads the Go code of the type that a wrapper stands in front of. It asks two questions.
//
// What can a method do? A run visits all the code that the method can reach, with no regard to branches, and
// collects its effects. A read from outside is left out only if it goes nowhere but to a logger.
//
// Which value is this? A tracer goes back from a statement's argument, or from a result, to where it can come from.
// For a result, a walk first follows each failure of the statement, to see that it is returned.
//
// All of them work from closed lists. Whatever is not on them is an effect, or gives no key.
package origin

import (
	"go/token"
	"go/types"
	"slices"
)

// A Method is what the code of one method shows.
type Method struct {
	// Func is the concrete method, and nil if there is none to read.
	Func *types.Func
	// Statements holds all that the method may run, in the order found. A call need not run each.
	Statements []*Statement
	// Setup holds the statements that a pool may run before it lends the method a connection.
	Setup []*Statement
	// Fragments holds the constant pieces of queries that it gives to an ORM, and the starts of those that it builds.
	Fragments []string
	// Effects holds all else that it may do.
	Effects []Effect
	// Context lists the values that it takes from a context, other than those that it only logs or traces.
	Context []ContextValue
	// Settings lists the fields of the origin that it uses and that only a constructor sets, as in "config.Limit".
	Settings []string
	// Database says that it calls a driver or an ORM.
	Database bool
	// ORM names the one whose calls are spelt as statements, or is "". Models lists the types that those use.
	ORM    string
	Models []types.Type
	Transactions
	// Waits says that it waits for some goroutine.
	Waits bool
	// Broken is an error that keeps some of its code from being read, or nil.
	Broken *types.Error

	run *run
	// unfinished says that the run was given up, and can answer nothing more.
	unfinished bool
}

// An Effect is something besides its statements that a method may do.
type Effect struct {
	Kind Kind
	Pos  token.Pos
	// What follows a method's name in a message, as in "builds its SQL".
	What string
	// Cause is the function or the type that cache:harmless could vouch for, or nil.
	Cause types.Object
	// SeesContext says that the call is given the context, and that what it returns may depend on that.
	SeesContext bool
	// Param is the index of the parameter, for [Mutates] and [CallsBack].
	Param int
}

// Kind sorts effects by what follows from them.
type Kind uint8

// The kinds of effect.
const (
	Unknown   Kind = iota + 1 // a call that is not understood, or SQL that is built
	Later                     // a statement that may run after the method has returned
	ORMReads                  // a query of an ORM that is not understood
	ORMWrites                 // a change that an ORM makes
	Clock                     // a use of the time
	Chance                    // a use of a random number, or of the machine
	State                     // a use of memory that can change between calls
	Changes                   // a change to such memory
	Mutates                   // a change to what an argument points to
	CallsBack                 // a call of a function that the method is given
	MustRun                   // anything else that a hit must not skip: a lock, a ping, a check of a password
	Asserts                   // an assertion that its context has some type, which What names
	Partial                   // a call that can fail after an ORM or a commit has made a lasting change
)

// First returns the first effect of one of these kinds, or nil.
func (m *Method) First(kinds ...Kind) *Effect {
	i := slices.IndexFunc(m.Effects, func(e Effect) bool { return slices.Contains(kinds, e.Kind) })
	if i < 0 {
		return nil
	}
	return &m.Effects[i]
}

// Opaque says why the method may run other statements than its Statements, or returns nil.
func (m *Method) Opaque() *Effect { return m.First(Unknown, Later, ORMReads) }

// Varies says why the method may give another result for the same arguments, context and rows, or returns nil.
func (m *Method) Varies() *Effect { return m.First(Clock, Chance, State) }

// A Statement is a constant string that reaches a driver.
type Statement struct {
	// SQL may hold several commands. Named arguments, and sqlx's rebound question marks,
	// are rewritten as $1, $2, and CopyFrom is spelt as an INSERT.
	SQL string
	// Built says that it is spelt from an ORM's calls. It is then in the grammar of package syntax, but for the
	// pieces that the user wrote.
	Built bool
	// Pos is the call that runs it.
	Pos token.Pos
	// Args holds the parameter that each placeholder gets, from $1 on. Use [Statement.Arg].
	Args []*Ref
	// Constants holds the constant strings among its arguments.
	Constants []string
	// If, unless it is nil, must hold for it to run.
	If *Condition
	// Followed says that it takes effect at once, and that another statement can run after it.
	Followed bool

	executions []*execution
	columns    func() map[string]*Ref
}

// A Condition is that a part of the arguments is not zero or empty, or with Zero that it is.
type Condition struct {
	*Ref
	Zero bool
	// Type is that of the value which is tested. A Ref does not tell a pointer from what it points to.
	Type types.Type
}

func (c *Condition) equal(other *Condition) bool {
	return c == other || c != nil && other != nil && c.Zero == other.Zero && c.Ref.equal(other.Ref) &&
		types.Identical(c.Type, other.Type)
}

// Arg returns the parameter that reaches $n unchanged, or nil.
func (s *Statement) Arg(n int) *Ref {
	if n < 1 || n > len(s.Args) {
		return nil
	}
	return s.Args[n-1]
}

// Type returns that of what $n is given, or nil if that is not known.
func (s *Statement) Type(n int) (found types.Type) {
	for i, e := range s.executions {
		var t types.Type
		switch {
		case n < 1 || n > len(e.args):
		case e.spelt == nil:
			x := e.tracer()
			t = value{x: &x}.of(operand{e.args[n-1], types.Universe.Lookup("any").Type()}).typ
		case e.spelt.Args[n-1] != nil:
			t = e.spelt.Args[n-1].Type()
		}
		if t == nil || i > 0 && !types.Identical(t, found) {
			return nil
		}
		found = t
	}
	return found
}

// A Ref is a parameter or a result of the method, or a part of one. Pointers on the way are followed.
//
// The value may pass through a conversion that loses nothing, such as int64(id). A type of the
// user's that encodes or scans itself changes the value, and gives no Ref.
type Ref struct {
	Result bool
	// Index counts all the parameters, the context included, or all the results.
	Index int
	// Path holds field names and [Each]. Embedded fields are spelt out.
	Path []string
	// Complete says that a result is a list of just the statement's rows, even when there are none.
	Complete bool
	// Listed says that an array is made of these values, as of each(items).ID, and is not the argument itself.
	Listed bool
}

// Each is the step to the elements of a slice. In an argument it stands for some of them, so it
// gives a write its keys, but fixes nothing for a read. Within one statement, the same path to
// it is the same element. In a result it stands for every row.
const Each = "[]"

// Expr spells r as a directive would, given the name of its parameter or result.
func (r *Ref) Expr(name string) string {
	for _, step := range r.Path {
		if step == Each {
			name = "each(" + name + ")"
		} else {
			name += "." + step
		}
	}
	return name
}
