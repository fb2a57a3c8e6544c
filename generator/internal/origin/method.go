// Package origin reads the Go code of the type that a wrapper stands in front of.
//
// It follows a method's body, and the functions of the user's module that the
// body calls, and says which SQL the method runs, with which values, and what
// else it does. It knows drivers, but nothing of SQL. Whatever it does not
// understand comes out as opaque or unknown, never as something narrower.
package origin

import (
	"go/token"
	"go/types"
	"strings"
)

// A Method is what the code of one method shows.
type Method struct {
	// Func is the concrete method, and nil if there is none to read.
	Func *types.Func
	// Statements holds all that the method may run, in source order. A call need not run each.
	Statements []*Statement
	// Opaque says why the method may run other statements too.
	Opaque *Finding
	// Impure is the first thing, besides its statements, that may change its results or
	// that a cache hit would skip. Logging, tracing and locking do not count.
	Impure *Finding
	// Clock is the first place where the time can reach a statement or a result. It is Impure too.
	Clock *Finding
	// MayWrite is the first call that is neither one of Statements nor known to leave every
	// store as it is. A chain of an ORM that only reads is Opaque, but is not this.
	MayWrite *Finding
	// Context lists the values that the method takes from a context, other than loggers and spans.
	Context []ContextValue
	// Mutations lists the places where it writes into memory that an argument points to.
	Mutations []Mutation
	// Callbacks lists the parameters, by index, that it calls or passes on as functions.
	Callbacks []int
	// Begins says that it begins a transaction.
	Begins bool
}

// A Finding is a place in the origin's code, and what happens there.
type Finding struct {
	Pos token.Pos
	// What follows a method's name in a message, as in "builds its SQL".
	What string
}

// A Statement is a constant string that reaches a driver.
type Statement struct {
	// SQL may hold several commands. Named arguments, and sqlx's rebound question marks,
	// are rewritten as $1, $2, and CopyFrom is spelt as an INSERT.
	SQL string
	// Pos is the call that runs it.
	Pos token.Pos
	// Args holds the parameter that each placeholder gets, from $1 on. Use [Statement.Arg].
	Args []*Ref
	// Columns holds where each column of a scanned row is once the method has succeeded: in
	// a result, or behind a parameter. An entry is nil where that is not known. A Ref with an
	// [Each] step gets every row that is read, and one without it gets the only row that is read.
	Columns []*Ref
	// Named is Columns for a row that is scanned by the names of its columns. Use [Statement.Column].
	Named map[string]*Ref
	// FirstRow says that rows after the first are not read, as with QueryRow.
	FirstRow bool
	// Repeats says that one call may run it several times.
	Repeats bool
	// InTx says that it runs on a transaction that the method began.
	InTx bool
}

// Arg returns the parameter that reaches $n unchanged, or nil.
func (s *Statement) Arg(n int) *Ref {
	if n < 1 || n > len(s.Args) {
		return nil
	}
	return s.Args[n-1]
}

// Column returns where the column with this index and name ends up unchanged, or nil.
func (s *Statement) Column(index int, name string) *Ref {
	if index < len(s.Columns) {
		return s.Columns[index]
	}
	return s.Named[name]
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
	// Type is that of the part, which may be a pointer, or a slice as for "= ANY($1)".
	Type types.Type
}

// Each is the step to the elements of a slice. In an argument it stands for some of them, so it
// gives a write its keys, but fixes nothing for a read. Within one statement, the same path to
// it is the same element.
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

// A ContextValue is one read of a value in a context.
type ContextValue struct {
	// Pos is the call of Value, or of the function outside the module that makes it.
	Pos token.Pos
	// Chain lists the functions on the way there, from the one that the method calls to the innermost.
	Chain []*types.Func
	// Key identifies the value: two reads with the same Key get the same one. It is empty if unknown.
	Key string
	// Type is what the value is asserted to be, or nil.
	Type types.Type
	// Connection says that the value is a transaction or another handle of the database.
	Connection bool
}

// Through spells the chain for a message, as in "scope, which calls auth.Tenant".
func (v ContextValue) Through(from *types.Package) string {
	names := make([]string, len(v.Chain))
	for i, fn := range v.Chain {
		if names[i] = fn.Name(); fn.Pkg() != from && fn.Signature().Recv() == nil {
			names[i] = fn.Pkg().Name() + "." + fn.Name()
		}
	}
	return strings.Join(names, ", which calls ")
}

// A Mutation is a write through a parameter.
type Mutation struct {
	Pos   token.Pos
	Param int
}
