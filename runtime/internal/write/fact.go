package write

import (
	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

func (w *Method) plan() *read.Plan { return w.repo.Planner.PlanOf(w.encoded) }

// list adds the call's values, and reports whether it could. It cannot if it meets a nil on the way to one.
func (n *naming) list(values *rows.Values) bool {
	return n.values == nil || read.Guard(func() error { n.values(values); return nil }) == nil
}

// fact returns as much as is known of the call.
func (n *naming) fact() *rows.Fact {
	// A statement gets the arguments as they were before the call. A directive may mean an ID that the call assigns.
	if n.outcome == notCalled || n.spec.Claimed {
		n.arguments = rows.Values{KeepsText: true}
		n.hasArguments = n.list(&n.arguments)
	}
	f := &rows.Fact{Values: n.arguments}
	if n.tenant != nil {
		f.Tenant = read.TenantHash(n.tenant)
	}
	switch {
	case !n.hasArguments || n.mayLackID(f):
		f.Stage, f.Values = rows.Blind, rows.Values{}
	case n.outcome == notCalled || !n.waits:
	case n.outcome == succeeded && n.addResults(f):
	default:
		f.Stage = rows.Unsure
	}
	return f
}

func (n *naming) addResults(f *rows.Fact) bool {
	values := n.arguments.Clone()
	values.OfResult = true
	if !n.list(&values) {
		return false
	}
	if !values.Unmatched {
		f.Stage, f.Values = rows.Done, values
	}
	return true
}

// mayLackID reports whether an insert that has failed may have committed under an ID that it never got to report.
func (n *naming) mayLackID(f *rows.Fact) bool {
	return n.outcome == uncertain && n.spec.Verb == VerbWrite && n.spec.Claimed && f.HasZero()
}

// match adds what the write's changes drop in Redis, of every read in this process, and then its fact.
func (k *Keys) match(plan *read.Plan) {
	fact := k.naming.fact()
	for _, effect := range plan.Effects(fact.Stage) {
		for i := range effect.Drops {
			k.matchDrop(effect.Read, &effect.Drops[i], fact)
		}
	}
	k.covered = false
	if k.naming.hasFacts {
		k.add(fleet.Item{Fact: fact.Encode()})
	}
}

func (k *Keys) matchDrop(r *read.Method, drop *rows.Drop, fact *rows.Fact) {
	n := k.naming
	k.target = Target{AllTenants: !drop.OwnTenant}
	k.covered = n.hasFacts && r.Precise() && drop.Dependency.Table.Scope == rows.Shared
	parts, extent := r.Nameable(drop.Parts)
	if extent == fleet.Whole && k.covered && !drop.IsWhole() {
		extent = fleet.Rows
	}
	// Another repository's filter goes by the tables' tags, and one of a group by the directives.
	isFiltered := r.Of() == n.repo && drop.Dependency.Table.Scope == rows.Shared
	for row := range drop.Each(&fact.Values) {
		k.Truncate(0)
		for _, p := range drop.Pairs[:parts] {
			r.Spell(&k.Key, p.Read, fact.Value(p.Change, row))
		}
		if k.Failed() {
			parts, extent = 0, fleet.Whole
			k.Truncate(0)
		}
		k.drop(r, extent, k.Bytes())
		switch {
		case isFiltered && extent == fleet.OneKey:
			k.feed(r)
		case isFiltered && drop.Adds && k.suspend(r):
			n.warnIfFailed()
		}
		if parts == 0 {
			return
		}
	}
}
