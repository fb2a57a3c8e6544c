// Package gorm spells gorm's chains of calls as SQL, and turns its models into a catalog.
//
// It works from a closed list of calls, and of the types of their arguments. What it spells is not what gorm sends,
// but covers that: it has the same tables and columns or more, and fixes no column that gorm may leave free.
package gorm

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"iter"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
)

const (
	// maxChoices bounds the calls of one chain that change its shape and may be left out. Each doubles the statements.
	maxChoices = 4
	// maxDepth bounds structs in structs, and chains in chains.
	maxDepth = 8
)

// Code answers questions about the methods of models.
type Code interface {
	// Returns lists the strings that a method may return, or gives nil if one is not constant.
	Returns(method *types.Func) []string
	// Changes lists the ways to the parts of its row that a hook may change.
	Changes(hook *types.Func) (paths [][]string, known bool)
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

// A speller makes the statements of one call that sends a query.
type speller struct {
	*Reader
	orm.Query
	// statement is the one that arguments are added to.
	statement *orm.Statement
	// needs is that of the last call.
	needs func(owner types.Type, field string) bool
	// problem is the first thing that was not understood. What is spelt after it does not count.
	problem        error
	depth, aliases int
}

var errBuilt = errors.New("gives gorm SQL that it builds, or is given")

func (s *speller) fail(err error) { s.problem = cmp.Or(s.problem, err) }

func (s *speller) refuse(what string) { s.fail(fmt.Errorf("%s, which is not understood", what)) }

// add spells one more statement.
func (s *speller) add(spell func() string) *orm.Statement {
	statement := &orm.Statement{}
	s.statement, s.Statements = statement, append(s.Statements, statement)
	statement.SQL = spell()
	return statement
}

// Read returns an error that follows a method's name.
func (r *Reader) Read(chain orm.Chain) (*orm.Query, error) {
	s, last := &speller{Reader: r}, chain[len(chain)-1]
	s.needs = last.Needs
	shapes := s.shapes(s.withScopes(chain[:len(chain)-1]))
	for _, calls := range shapes {
		q := s.newQuery(calls)
		// Where two branches each name a table, gorm would refuse a chain with neither.
		if q.hasTable() || !slices.ContainsFunc(shapes[len(shapes)-1], namesTable) {
			q.send(last)
		}
	}
	return &s.Query, s.problem
}

func namesTable(c *orm.Call) bool { return c.Func.Name() == "Model" || c.Func.Name() == "Table" }

// withScopes puts the calls of each scope at the end of a chain, which is when gorm makes them.
func (s *speller) withScopes(chain orm.Chain) orm.Chain {
	chain = slices.Clone(chain)
	for i := 0; i < len(chain) && s.problem == nil; i++ {
		if chain[i].Func.Name() != "Scopes" {
			continue
		}
		scopes, isListed := chain[i].Args[0].Items()
		if !isListed {
			scopes = chain[i].Args[0].Each().Choices()
		}
		for _, scope := range scopes {
			calls, known := scope.Chain()
			if !known || len(chain) > 1<<maxDepth {
				s.fail(errors.New("uses a scope that cannot be followed"))
			}
			chain = append(chain, surely(calls, isListed && chain[i].Sure)...)
		}
	}
	return chain
}

// surely returns the calls of a chain that is itself used only sometimes, unless always is set.
func surely(chain orm.Chain, always bool) (calls orm.Chain) {
	for _, c := range chain {
		own := *c
		own.Sure = c.Sure && always
		calls = append(calls, &own)
	}
	return calls
}

// shaping lists the calls that a statement with them does not cover one without.
var shaping = []string{
	"Model", "Table", "Select", "Omit", "Distinct", "Group", "Joins", "InnerJoins", "Unscoped", "Clauses", "Raw",
}

// shapes returns a chain for each choice among those calls that may be left out. The last has them all.
func (s *speller) shapes(chain orm.Chain) []orm.Chain {
	all := []orm.Chain{nil}
	for _, c := range chain {
		isChoice := !c.Sure && slices.Contains(shaping, c.Func.Name())
		if isChoice && len(all) == 1<<maxChoices {
			s.fail(errors.New("builds its query in more ways than can be followed"))
			return nil
		}
		var next []orm.Chain
		if isChoice {
			next = slices.Clone(all)
		}
		for _, calls := range all {
			next = append(next, append(slices.Clip(calls), c))
		}
		all = next
	}
	return all
}

func isOf(t types.Type, pkg, name string) bool {
	if t == nil {
		return false
	}
	declared := library.Declaration(t)
	return declared != nil && library.Path(declared) == gormPath+pkg && declared.Name() == name
}

func isQuery(v orm.Value) bool { return isOf(v.Type(), "", "DB") }

// text returns the one string that a value is.
func (s *speller) text(v orm.Value) string {
	texts := v.Texts()
	if len(texts) != 1 {
		s.fail(errBuilt)
		return ""
	}
	return texts[0]
}

// items returns the elements of a list whose length is known.
func (s *speller) items(list orm.Value) []orm.Value {
	items, known := list.Items()
	if !known {
		s.fail(errors.New("gives gorm a list of arguments that it builds, or is given"))
	}
	return items
}
