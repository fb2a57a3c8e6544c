package origin

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
)

var errUnseenQuery = errors.New("uses a query that is begun out of its sight")

// A linker finds the calls that have gone into one query. Each link is the result of such a call,
// or the parameter of a function that adds to the query.
type linker struct {
	*run
	// until is the call that sends the query.
	until point
	// within is the function that is asked about, if one is.
	within *frame
	// links has each after those that it is made from, which inputs lists. A zero term there is a bare connection.
	links  []term
	inputs map[term][]term
	lost   bool
}

// chainTo returns the chain of a call that sends a query.
func (r *run) chainTo(end *call) (orm.Chain, error) {
	l := &linker{run: r, until: end.point, inputs: map[term][]term{}}
	chain, known := l.chain(l.madeFrom(end.query()))
	if !known {
		return nil, errUnseenQuery
	}
	return append(chain, l.describe(end, true)), nil
}

// boxedFunctions returns those among the further arguments of an ORM's call, as in gorm's Preload.
func (r *run) boxedFunctions(c *call) (functions []operand) {
	if c.role != library.Builds || len(c.args) == 0 {
		return nil
	}
	if list := c.args[len(c.args)-1]; isSlice(list.typ) && isAny(elementType(list.typ)) {
		for _, leaf := range r.trace(list.to(deref + anyElement)) {
			if held, ok := leaf.unboxed(); ok && isFunc(held.typ) {
				functions = append(functions, held)
			}
		}
	}
	return functions
}

// query returns the query or the connection that a call of an ORM starts from.
func (c *call) query() term {
	if len(c.args) > len(c.params()) {
		// A method of ent's may be that of a struct which the query embeds.
		if part, ok := c.args[0].value.(*ssa.FieldAddr); ok && strings.HasPrefix(c.pkg, byEnt) {
			return c.args[0].frame.term(part.X)
		}
		return c.args[0].term
	}
	return c.find(library.IsConnection).term
}

func (l *linker) chain(ends []term) (chain orm.Chain, known bool) {
	for _, end := range ends {
		l.add(end)
	}
	sure := map[term]bool{}
	for _, link := range l.links {
		sure[link] = !l.avoids(ends, link)
		if c := link.call(); c.role.IsORM() {
			chain = append(chain, l.describe(c, sure[link]))
		}
	}
	// A call changes the query that it is made on, even if its result is not used.
	for added := true; added && !l.isSpent(); {
		added = false
		for _, c := range l.calls {
			if l.changesQuery(c) {
				l.inputs[c.link()], added = []term{}, true
				sure[c.link()] = l.changesInPlace(c, sure)
				chain = append(chain, l.describe(c, sure[c.link()]))
			}
		}
	}
	return chain, !l.lost && !l.isSpent()
}

func (c *call) link() term {
	result, _ := c.instr.(ssa.Value)
	return term{register: register{frame: c.frame, value: result}}
}

func (l *linker) changesQuery(c *call) bool {
	if !c.role.IsORM() || c.role == library.Shares || c.byLibrary || c.point == l.until || l.inputs[c.link()] != nil {
		return false
	}
	isChangeable := func(link term) bool {
		role := link.call().role
		return link.value != nil && l.inputs[link] != nil && role != library.Shares && role != library.Begin
	}
	other := &linker{run: l.run, within: l.within}
	return slices.ContainsFunc(other.madeFrom(c.query()), isChangeable) && (l.within != nil || c.canPrecede(l.until))
}

func (l *linker) add(link term) {
	if link.value == nil || l.inputs[link] != nil {
		return
	}
	l.inputs[link] = []term{{}}
	if c := link.call(); c.role != "" && c.query().value != nil {
		l.inputs[link] = l.madeFrom(c.query())
	}
	for _, input := range l.inputs[link] {
		l.add(input)
	}
	l.links = append(l.links, link)
}

// avoids reports whether some way leads back from a query to its connection without passing a link.
func (l *linker) avoids(ends []term, link term) bool {
	open := slices.Clone(ends)
	for i := 0; i < len(open); i++ {
		if open[i] == link {
			continue
		} else if open[i].value == nil {
			return true
		}
		for _, input := range l.inputs[open[i]] {
			if !slices.Contains(open, input) {
				open = append(open, input)
			}
		}
	}
	return false
}

// madeFrom returns the links that a query may be.
func (l *linker) madeFrom(query term) []term {
	links := []term{}
	for _, leaf := range l.inner(query) {
		if link := l.linkOf(leaf); !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	l.lost = l.lost || len(links) == 0
	return links
}

func (l *linker) linkOf(leaf term) term {
	c, link := leaf.call(), term{register: leaf.register}
	_, isParam := leaf.value.(*ssa.Parameter)
	switch {
	case leaf.value == nil, c.role == library.Computes, leaf.path.has(statementField), l.holdsQuery(leaf):
		l.lost = true
	case isParam && leaf.frame == l.within:
		return link
	case isParam && leaf.frame.mode != direct && slices.Contains(l.site(leaf.frame.site).frames, leaf.frame):
		// A transaction's function gets the query that has begun it.
		if given := l.site(leaf.frame.site).calls[0]; given.role == library.Begin {
			return given.link()
		}
		l.lost = true
	case c.role.IsORM() && (!c.role.Sends() || library.IsConnection(c.result(0))), c.role == library.Begin:
		return link
	}
	return term{}
}

// holdsQuery reports whether a leaf is a field or a variable in which its package stores more than a connection.
func (r *run) holdsQuery(leaf term) bool {
	u := r.usageOf(r.variableOf(leaf))
	if u == nil {
		return false
	}
	var stored []term
	for _, store := range u.stores {
		stored = append(stored, r.outside.inner(r.frameOutside(store.Parent()).term(store.Val))...)
	}
	for i := 0; i < len(stored) && i < maxSteps*len(u.stores); i++ {
		if c := stored[i].call(); c.role == library.Shares || c.role == library.Begin {
			stored = append(stored, r.outside.inner(c.query())...)
		} else if c.role.IsORM() && c.role != library.Notes {
			return true
		}
	}
	return false
}
