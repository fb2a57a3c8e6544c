package catalog

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// A Server says how a database behaves, where databases differ.
type Server struct {
	Builtins
	// AnyKeyConflicts says that an upsert may update the row that it meets by any unique key.
	AnyKeyConflicts bool
	// CascadesAreSilent says that a row which a foreign key changes fires no trigger.
	CascadesAreSilent bool
	// CountsOnlyChanges says that an update does not count a row which already has its values.
	CountsOnlyChanges bool
	// IgnoresCase says that names do. The catalog then has those of tables in lower case.
	IgnoresCase bool
	// NumericBooleans says that TRUE is 1 and FALSE is 0, and that a Boolean column may hold other numbers too.
	NumericBooleans bool
	// BareColumns says that a query with groups or aggregates may select a column that differs within one.
	BareColumns bool
	// UpdatesJoins says that a view of several tables passes changes on to them.
	UpdatesJoins bool
	// LiteralTimes says that no string, such as 'now', is read as a time that depends on the clock.
	LiteralTimes bool
	// ConvertsText says that a number equals every text that starts with it, and 0 any other.
	ConvertsText bool
	// HasReturning says that any insert, update or delete can return its rows.
	HasReturning bool
}

// SameColumn reports whether two names are those of one column.
func (s Server) SameColumn(a, b string) bool {
	return a == b || s.IgnoresCase && strings.EqualFold(a, b)
}

// Builtins knows the functions and the operators that come with a server.
type Builtins interface {
	// Class classifies the function with a name, which may have a qualifier.
	Class(name []*ast.Node) Class
	IsOperator(name []*ast.Node) bool
}

// Class says what a function that comes with the server depends on.
type Class string

// The classes, as lists of functions head them.
const (
	Unknown  Class = "" // it may read or change any table
	Pure     Class = "pure"
	PureSet  Class = "set" // it may return several rows
	Time     Class = "time"
	Setting  Class = "setting"
	Volatile Class = "volatile"
	// Fired is a trigger's function that at most sets the column which its first argument names.
	Fired Class = "trigger"
)

// Headings reads lists of words, each under a word that ends in a colon. It returns the words by that heading.
func Headings(text string) map[string]map[string]bool {
	lists := map[string]map[string]bool{}
	var list map[string]bool
	for word := range strings.FieldsSeq(text) {
		if heading, isHeading := strings.CutSuffix(word, ":"); isHeading {
			list = map[string]bool{}
			lists[heading] = list
		} else {
			list[word] = true
		}
	}
	return lists
}

// ClassIn returns the class of a function in the result of [Headings].
func ClassIn(lists map[string]map[string]bool, name string) Class {
	for _, class := range []Class{Fired, Volatile, Setting, Time, PureSet, Pure} {
		if lists[string(class)][name] {
			return class
		}
	}
	return Unknown
}
