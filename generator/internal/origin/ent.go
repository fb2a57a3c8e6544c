package origin

import (
	"errors"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/model"
)

// byEnt starts the packages of ent's generated code in the table of libraries.
const byEnt = "by:ent"

func (r *run) readEnt(chain orm.Chain) (*orm.Query, error) { return r.ent.Read(chain) }

// EntCatalog returns the tables of the clients that some methods use.
func (r *Reader) EntCatalog(methods []*Method) (*catalog.Catalog, error) {
	var clients []string
	for _, m := range methods {
		if m.run == nil {
			continue
		}
		for _, c := range m.run.calls {
			if strings.HasPrefix(c.pkg, byEnt) && c.role.Sends() {
				clients = append(clients, library.Path(c.fn))
			}
		}
	}
	if clients == nil {
		return nil, errors.New("no method sends a query through a client that ent has generated in this module")
	}
	return r.ent.Catalog(clients)
}

// entRole corrects the role of a generated function that the table does not name. A template of the user's,
// or of an extension such as entgql, can add any: one that takes a context may send a query, and one that takes
// a builder may change it.
func entRole(fn *types.Func, role library.Role) library.Role {
	params, results := slices.Collect(fn.Signature().Params().Variables()), fn.Signature().Results()
	isContext := func(v *types.Var) bool { return model.IsNamed(v.Type(), "context", "Context") }
	isBuilder := func(v *types.Var) bool { return library.Method(v.Type(), "Where") != nil }
	switch {
	case role == library.Unknown && results.Len() == 1 && isFunc(results.At(0).Type()):
		return library.Reads // the predicate of a field with a name such as "open"
	case role != library.Builds && role != library.Reads:
	case fn.Signature().Recv() != nil && slices.ContainsFunc(params, isContext):
		return library.Asks
	case slices.ContainsFunc(params, isBuilder):
		return library.Unknown
	}
	return role
}

// suspectEnt has the next pass visit ent's interceptors and policies, if a call that is not understood is ent's.
// One that is understood has none.
func (r *run) suspectEnt(c *call) {
	if strings.HasPrefix(c.pkg, byEnt) && !r.suspectsEnt {
		r.suspectsEnt, r.stale = true, true
	}
}

// changesInPlace reports whether a call whose result is not used is sure to change the query all the same,
// as those of ent's builders do. sure holds the links that are so far.
func (l *linker) changesInPlace(c *call, sure map[term]bool) bool {
	// After Clone or QueryPosts there are two queries, and the call may be on the other.
	isFork := func(other *call) bool {
		return other.role == library.Builds && l.inputs[other.link()] != nil && other.fn.Name() != "Query" &&
			(other.fn.Name() == "Clone" || strings.HasPrefix(other.fn.Name(), "Query"))
	}
	on := (&linker{run: l.run, within: l.within}).madeFrom(c.query())
	if !strings.HasPrefix(c.pkg, byEnt) || c.role.Sends() || len(on) != 1 || !sure[on[0]] ||
		slices.ContainsFunc(l.calls, isFork) {
		return false
	} else if l.within == nil {
		return c.precedes(l.until)
	}
	for _, ret := range returns(l.within.fn) {
		if !c.precedes(point{l.within, ret}) {
			return false
		}
	}
	return true
}

// sendsForEnt reports whether a method sends a query of ent's. A driver does not call it, even as Scan or String.
func (r *run) sendsForEnt(method *types.Func) bool {
	pkg := r.libraryOf(method)
	return strings.HasPrefix(pkg, byEnt) && library.Lookup(pkg, library.Name(method)).Sends()
}
