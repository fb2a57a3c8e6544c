package gorm

import (
	"errors"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

const (
	// maxShapes bounds those of one chain. Each call that shapes it and may be left out doubles them.
	maxShapes = 16
	// maxCalls bounds a chain with its scopes, and the queries within a query, since either may lead back to itself.
	maxCalls = 256
)

// isCall returns a test for a call with one of some names.
func isCall(names ...string) func(*orm.Call) bool {
	return func(c *orm.Call) bool { return slices.Contains(names, c.Func.Name()) }
}

var (
	namesTable = isCall("Model", "Table", "G")
	// isShaping picks out the calls that a statement with them does not cover one without.
	isShaping = isCall(
		"Model", "Table", "G", "Select", "Omit", "Distinct", "Group", "Joins", "InnerJoins", "Clauses", "Raw",
		"Association",
	)
	// isInert picks out those that add nothing to the statement.
	isInert = isCall("WithContext", "Debug", "Session", "Set", "InstanceSet")
)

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
			if !known || len(chain) > maxCalls {
				s.fail(errors.New("uses a scope that cannot be followed"))
			}
			for _, c := range calls {
				own := *c
				// An Or comes after the conditions of the last call, so its place here is not the true one.
				own.Sure = c.Sure && isListed && chain[i].Sure && c.Func.Name() != "Or"
				chain = append(chain, &own)
			}
		}
	}
	return chain
}

// shapes returns a chain for each choice among the shaping calls that may be left out.
func (s *speller) shapes(chain orm.Chain) []orm.Chain {
	all := []orm.Chain{nil}
	for _, c := range chain {
		var next []orm.Chain
		if !c.Sure && isShaping(c) {
			next = slices.Clone(all)
		}
		for _, calls := range all {
			next = append(next, append(slices.Clip(calls), c))
		}
		if len(next) > maxShapes {
			s.fail(errors.New("builds its query in more ways than can be followed"))
			return nil
		}
		all = next
	}
	return all
}

// nested returns the query that a value has built, or that a function adds to.
func (s *speller) nested(v orm.Value) *query {
	s.nestings++
	chain, known := v.Chain()
	if !known || s.nestings > maxCalls {
		s.refuse("gives gorm a query from elsewhere")
		chain = nil
	}
	shapes := s.shapes(s.withScopes(chain))
	if len(shapes) != 1 {
		s.refuse("builds a subquery in several ways")
		return s.newQuery(nil)
	}
	return s.newQuery(shapes[0])
}
