// Package gorm spells gorm's chains of calls as SQL, and turns its models into a catalog.
//
// It works from a closed list of calls, and of the types of their arguments. What it spells is not what gorm sends,
// but covers that: it has the same tables and columns or more, and fixes no column that gorm may leave free.
//
// [Reader.Read] splits a chain into its shapes (chain.go), gathers the calls of each into a query (query.go), and
// spells the last call: read.go, create.go, update.go, delete.go or association.go. The module in oracle checks
// all that against gorm itself.
package gorm

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"iter"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// Code answers questions about the methods of models.
type Code interface {
	// Returns lists the strings that a method may return, or gives nil if one is not constant.
	Returns(method *types.Func) []string
	// Changes lists the ways to the parts of its row that a hook may change, and the names that it gives SetColumn.
	Changes(hook *types.Func) (paths [][]string, columns []string, known bool)
}

// A Reader reads the chains of one module.
type Reader struct {
	settings
	code   Code
	models map[string]*model
}

// NewReader looks for gorm's settings in the files of a module.
func NewReader(code Code, sources iter.Seq2[string, []byte]) *Reader {
	return &Reader{settings: readSettings(sources), code: code, models: map[string]*model{}}
}

// Read returns an error that follows a method's name.
func (r *Reader) Read(chain orm.Chain) (*orm.Query, error) {
	s := &speller{Reader: r, end: chain[len(chain)-1]}
	s.Changes = [][]string{}
	calls := s.withScopes(chain[:len(chain)-1])
	for _, shape := range s.shapes(calls) {
		// Where two branches each name a table, gorm would refuse a chain with neither.
		if slices.ContainsFunc(shape, namesTable) || !slices.ContainsFunc(calls, namesTable) || s.endHasModel() {
			s.newQuery(shape).send()
		}
	}
	if slices.ContainsFunc(s.Changes, func(path []string) bool { return path == nil }) {
		s.Changes = nil
	}
	return &s.Query, s.problem
}

// A speller makes the statements of one call that sends a query.
type speller struct {
	*Reader
	orm.Query
	// end is that call.
	end *orm.Call
	// statement is the one that arguments are added to.
	statement *orm.Statement
	// problem is the first thing that was not understood. What is spelt after it does not count.
	problem error
	// nestings and aliases count the inner queries and the names that have been made.
	nestings, aliases int
}

// isGeneric reports whether the chain starts with gorm.G, whose last call takes the context.
func (s *speller) isGeneric() bool {
	params := s.end.Func.Signature().Params()
	return params.Len() > 0 && gotypes.IsNamed(params.At(0).Type(), "context", "Context")
}

// endHasModel reports whether gorm can take a table from the last call.
func (s *speller) endHasModel() bool {
	return s.end.Func.Name() != "Scan" && len(s.end.Args) > 0 && s.modelOf(s.end.Args[0].Type()) != nil
}

var errBuilt = errors.New("gives gorm SQL that it builds, or is given")

func (s *speller) fail(err error) { s.problem = cmp.Or(s.problem, err) }

func (s *speller) refuse(what string) { s.fail(fmt.Errorf("%s, which is not understood", what)) }

// add spells one more statement, unless that turns out to be "".
func (s *speller) add(spell func() string) {
	s.statement = &orm.Statement{}
	s.statement.SQL = spell()
	if s.statement.SQL != "" {
		s.Statements = append(s.Statements, s.statement)
	}
}

// onlyIf spells statements that run only if a value, which may be nil, is not zero or empty.
func (s *speller) onlyIf(v orm.Value, spell func()) {
	start := len(s.Statements)
	spell()
	for _, statement := range s.Statements[start:] {
		statement.If = cmp.Or(statement.If, v)
	}
}

// sendsSeveral records that the call makes several changes, which only gorm's default transaction holds together.
func (s *speller) sendsSeveral() { s.MayFailPartway = s.MayFailPartway || s.skipsTransactions }

// unknown spells a value of which nothing is known.
func (s *speller) unknown() string { return s.statement.Bind(nil) }

func (s *speller) newAlias() string {
	s.aliases++
	return syntax.Quote(fmt.Sprint("part ", s.aliases))
}

// fills records that gorm may write anywhere in an argument.
func (s *speller) fills(into orm.Value) { s.Into, s.Changes = into, append(s.Changes, nil) }

// changes records that gorm may set some fields of a row, or of each row of a list. rows may be nil.
func (s *speller) changes(rows orm.Value, fields ...*field) {
	if rows == nil {
		return
	}
	s.Into = rows
	if isMany(rows.Type()) || slices.ContainsFunc(fields, func(f *field) bool { return f.isOptional }) {
		s.fills(rows)
		s.Lent = append(s.Lent, rows)
		return
	}
	for _, f := range fields {
		s.Changes = append(s.Changes, f.path)
	}
}
