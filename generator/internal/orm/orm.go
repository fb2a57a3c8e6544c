// Package orm stands between package origin, which follows a method's calls of an ORM, and the readers that
// know what those calls mean. A reader spells them as SQL, which is then read like any other.
package orm

import (
	"cmp"
	"fmt"
	"go/types"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A Chain is all the calls that may have gone into one query, in the order of the code.
// Those of a query that is sent end with the call that sends it.
type Chain []*Call

// A Call is one of a library's function, or of a function that an ORM has generated.
type Call struct {
	Func *types.Func
	// Receiver is nil for a function. The last of Args is a slice if Func is variadic.
	Receiver Value
	Args     []Value
	// Result is the type of its first result, or nil.
	Result types.Type
	// Sure says that the chain always has it, and just once. Any other may be made any number of times, in any order.
	Sure bool
	// Needs reports whether the method may use a field of a struct. A column that it does not use need not be selected.
	Needs func(owner types.Type, field string) bool
}

// A Value is an argument, or a part of one, as it is when the query is sent. Its methods look through
// interfaces and pointers. Where nothing is known they return nil, false, or a Value of which nothing is known.
type Value interface {
	// Type is nil for an interface that may hold several types, or an unknown one.
	Type() types.Type
	// Texts returns the constant strings that it may be. A number or a bool is spelt as in Go.
	Texts() []string
	// IsZero reports whether it is surely nil, or the zero of its type.
	IsZero() bool

	// Field returns a field of a struct. An embedded struct is a step of its own.
	Field(name string) Value
	// Each stands for every element of a slice. In one statement it is the same element each time.
	Each() Value
	// Items returns the elements of a slice whose length is known.
	Items() (_ []Value, known bool)
	// Entries returns what a map may hold, if its keys are constant.
	Entries() (_ []Entry, known bool)

	// Choices returns a Value for each place that it can come from.
	Choices() []Value
	// Made returns the call whose result it surely is, or nil.
	Made() *Call
	// Chain returns the calls that have built a query. For a function that is given a query, it returns those
	// that the function adds.
	Chain() (_ Chain, known bool)
}

// An Entry is a key of a map, and its value.
type Entry struct {
	Key   string
	Value Value
	// Sure says that the map always has it.
	Sure bool
}

// A Query is what a reader makes of a chain. It may claim more than the ORM sends, and never less.
type Query struct {
	// Statements may each run or not.
	Statements []*Statement
	// MayFailPartway says that the ORM sends several changes, with no transaction of its own around them.
	MayFailPartway bool
	// Into is the argument that the ORM writes rows or new keys into. It is nil if they are the call's first result.
	Into Value
	// Changes holds the ways to the parts of Into that the ORM may change. It is nil if that may be any.
	Changes [][]string
	// Lent holds other values through whose pointers the ORM may write.
	Lent []Value
	// Outputs says where the statements' columns are once the call has succeeded.
	Outputs []Output
	// Models lists the types whose tables it uses, if the types are the schema.
	Models []types.Type
}

// An Output is a column of a statement's result, by the name that it has there.
type Output struct {
	Name string
	// Path leads to it by the names of fields, and by [Each] to every element of a slice.
	Path []string
}

// Each is the step to the elements of a slice.
const Each = "[]"

// A Statement is SQL in the grammar of package syntax, with $1, $2 for its arguments.
type Statement struct {
	SQL string
	// Args has nil for a value that is not known.
	Args []Value
	// Written says that the user wrote all of it, in the database's own dialect.
	Written bool
	// If, unless it is nil, says that the statement runs only if that value is not zero or empty.
	// With IfZero, it runs only if it is.
	If     Value
	IfZero bool
}

// Bind adds an argument, and returns its placeholder.
func (s *Statement) Bind(v Value) string {
	s.Args = append(s.Args, v)
	return fmt.Sprint("$", len(s.Args))
}

// Literal spells a value as a constant if it is one, and otherwise adds it to a statement's arguments.
func Literal(s *Statement, v Value) string {
	t, texts := v.Type(), v.Texts()
	switch {
	case t == nil || library.Encoder(t) != nil || library.Method(t, "GormValue") != nil:
	case v.IsZero() && isPointer(t):
		return "NULL"
	case len(texts) != 1:
	case model.IsBasic(t, types.IsString) && !strings.ContainsAny(texts[0], "\\\x00"):
		return "'" + strings.ReplaceAll(texts[0], "'", "''") + "'"
	case model.IsBasic(t, types.IsBoolean):
		return cmp.Or(texts[0], "false")
	case model.IsBasic(t, types.IsInteger):
		return "(" + cmp.Or(texts[0], "0") + ")"
	}
	return s.Bind(v)
}

func isPointer(t types.Type) bool { return model.Pointee(t) != t }
