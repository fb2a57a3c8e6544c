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
	// Statements holds all that the method may run, in the order found. A call need not run each.
	Statements []*Statement
	// Opaque says why the method may run other statements too.
	Opaque *Finding
	// Later says that it is opaque because a statement may finish after it has returned.
	Later bool
	// Database says that it calls a driver or an ORM.
	Database bool
	// Impure is the first thing, besides its statements, that may change its results or
	// that a cache hit would skip. Logging, tracing and locking do not count.
	Impure *Finding
	// Clock is the first place where the time can reach a statement or a result. It is Impure too.
	Clock *Finding
	// Varies is the first value from outside its arguments, its context and its store that can reach a
	// statement or a result: the time, a random number, a variable. It is Impure too.
	Varies *Finding
	// Writes is the first call of an ORM that writes, or the first change to the origin's own state.
	Writes *Finding
	// Fragments holds the constant pieces of queries that it gives to an ORM.
	Fragments []string
	// MayWrite is the first call that is neither one of Statements nor known to leave every
	// store as it is. A chain of an ORM that only reads is Opaque, but is not this.
	MayWrite *Finding
	// Context lists the values that the method takes from a context, other than those that it only logs or traces.
	Context []ContextValue
	// Asserts is where it asserts that its context has some type, which What names.
	Asserts *Finding
	// Mutations lists the places where it writes into memory that an argument points to.
	Mutations []Mutation
	// Callbacks lists the parameters, by index, that it calls or passes on as functions.
	Callbacks []int
	// Begins says that it begins a transaction.
	Begins bool
	// Partial is the first call that can fail after an earlier one has made a lasting change.
	Partial *Finding

	// sets holds where it puts a value in a context, by key.
	sets map[string]token.Pos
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
	// FirstRow says that only one row gets there, as with QueryRow.
	FirstRow bool
	// Repeats says that one call may run it several times.
	Repeats bool
	// InTx says that it runs on a transaction that the method began.
	InTx bool

	// named is Columns for a row that is scanned by name. loose says that case and underscores do not count.
	named map[string]*Ref
	loose bool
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
	if ref, ok := s.named[name]; ok || !s.loose {
		return ref
	}
	return s.named[strings.ToLower(strings.ReplaceAll(name, "_", ""))]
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

// A Mutation is a write through a parameter.
type Mutation struct {
	Pos   token.Pos
	Param int
}
