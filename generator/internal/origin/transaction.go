package origin

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// Transactions says what a method does with them.
type Transactions struct {
	// Begins says that it begins one, Opens that it has no commit for that one, and Keeps that the origin stores it.
	Begins, Opens, Keeps bool
	// Commits and RollsBack say that it may end one that it did not begin.
	Commits, RollsBack bool
	// Given lists the connections that it takes from its arguments.
	Given []Given
}

// A Given is a connection that a method takes from one of its arguments, and that may be a transaction.
type Given struct {
	Pos   token.Pos
	Param int
	// Path holds field names and [Each]. The runtime can take the steps from Unwraps on, but none before.
	Path    []string
	Unwraps int
	// Called says that a function in the argument returns it.
	Called bool
}

// listTransactions sums up the calls that begin and end them.
func (r *run) listTransactions() {
	found, commitsOwn := &r.found.Transactions, false
	for _, c := range r.calls {
		switch isOwn := c.ends() && r.mayBeOwn(c.connection()); {
		case c.role == library.Begin:
			found.Begins, found.Opens = true, found.Opens || c.find(isFunc).typ == nil
		case c.role == library.Commit:
			commitsOwn, found.Commits = commitsOwn || isOwn, found.Commits || !isOwn
		case c.role == library.Rollback && !isOwn:
			found.RollsBack = true
		}
	}
	found.Opens = found.Opens && !commitsOwn
	if found.Opens && r.root.fn.Signature.Recv() != nil {
		stored := r.root.term(r.root.fn.Params[0]).memory().writes
		found.Keeps = slices.ContainsFunc(stored, func(w write) bool { return r.isOwn(w.value) })
	}
}

func (c *call) ends() bool { return c.role == library.Commit || c.role == library.Rollback }

func (r *run) mayBeOwn(conn term) bool { return slices.ContainsFunc(r.inner(conn), r.isOwnLeaf) }

// noteGiven records where in the arguments a call's connection is.
func (r *run) noteGiven(c *call) {
	if t := c.connection().typ(); t != nil && !types.IsInterface(t) && !library.IsTransaction(t) {
		return // a pool
	}
	for _, leaf := range r.inner(c.connection()) {
		kind, index := r.rootOf(leaf)
		given := Given{Pos: c.pos(), Param: index, Path: leaf.path.plain()}
		if made := leaf.call(); made.role == callsBack {
			given = Given{Pos: c.pos(), Param: made.why.Param, Called: true}
		} else if kind != argument {
			continue
		}
		for i, step := range given.Path {
			if step == Each || !slices.ContainsFunc(r.fields[step], library.IsUnwrapped) {
				given.Unwraps = i + 1
			}
		}
		r.found.Given = append(r.found.Given, given)
	}
}
