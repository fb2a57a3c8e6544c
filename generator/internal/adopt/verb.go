package adopt

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// weights lists the verbs in the order in which that of one origin outweighs that of another.
var weights = []string{"get", "pass", "", "write", "tx"}

// kinds gives the verb that init writes for each verb of that kind.
var kinds = map[string]string{
	"get": "get", "batch": "get", "pass": "pass", "scan": "pass",
	"write": "write", "update": "write", "delete": "write", "tx": "tx",
}

func (m *method) decideVerb() {
	if source := m.store.program.Method(m.Func); source != nil {
		for _, d := range source.Directives {
			if slices.Contains(directive.Verbs, d.Name) {
				m.annotated, m.verb = true, kinds[d.Name]
				return
			}
		}
	}
	m.mayWrite = canFail(m.Func)
	m.mayCache = m.mayWrite && m.Signature().Results().Len() > 1
	if m.code == nil {
		m.doubt(origin.Effect{What: "has no implementation in this module"})
		return
	}
	m.verb = "get"
	for _, code := range m.code {
		m.judge(code)
	}
	if m.verb == "write" && !m.mayWrite {
		m.doubt(origin.Effect{What: "changes rows"})
	}
}

// judge weighs what one origin's code shows.
func (m *method) judge(code *origin.Method) {
	// No pattern caches what an ORM reads, so such a method gets a verb of its own.
	d := m.store.dialect
	if code.First(origin.ORMReads) != nil {
		d = dialect.Dialect{}
	}
	read := derive.Read(m.Func, code, d)
	may := derive.Allowances{Tenant: slices.ContainsFunc(code.Context, isData)}
	verdict := read.Judge(may)
	verb := kinds[verdict.Verb]
	switch {
	case m.isTransaction(code), verb != "write" && m.opensOrEnds(code):
		verb = "tx"
	case verb == "" && code.Begins && takes(m.Func, getsTransaction):
		verb, d = "write", dialect.Dialect{} // the callback may run statements of its own
	case verb == "" && verdict.Kind == origin.Later:
		m.doubts, m.mayCache, m.mayWrite = append(m.doubts, verdict.Effect), false, false
	case verb == "":
		m.doubts, m.mayCache = append(m.doubts, read.Doubts()...), m.mayCache && read.Obstacle(may) == nil
	}
	// An ORM's read has no SQL in sight, so one that is not cached gets a line that says why.
	m.byPattern = d.HasSchema() && verb != "tx" && (verb != "pass" || code.ORM == "")
	if slices.Index(weights, verb) > slices.Index(weights, m.verb) {
		m.verb, m.why = verb, verdict.What
	}
}

// doubt leaves the method's verb to a person.
func (m *method) doubt(why origin.Effect) {
	m.verb, m.doubts, m.byPattern = "", []origin.Effect{why}, false
}

// isTransaction reports whether a method runs a callback in a transaction, or returns the interface bound to one.
func (m *method) isTransaction(code *origin.Method) bool {
	declared := m.store.declared
	isView := func(t types.Type) bool {
		part, ok := t.Underlying().(*types.Interface)
		return ok && declared != nil && !part.Empty() && !model.IsError(t) && types.Implements(declared.Type(), part)
	}
	runsCallback := takes(m.Func, func(t types.Type) bool {
		callback, ok := t.Underlying().(*types.Signature)
		getsContext := ok && anyOf(callback.Params(), model.ImplementsContext)
		return ok && anyOf(callback.Params(), isView) || getsContext && code.Begins
	})
	// A view that differs in another way, as WithTenant's does, would share its entries with the rest.
	hasTransaction := code.Begins || takes(m.Func, library.IsConnection)
	return runsCallback || hasTransaction && anyOf(m.Signature().Results(), isView)
}

func getsTransaction(t types.Type) bool {
	callback, ok := t.Underlying().(*types.Signature)
	return ok && anyOf(callback.Params(), library.IsTransaction)
}

// opensOrEnds reports whether a method returns a transaction or ends one, in a store that does both.
func (m *method) opensOrEnds(code *origin.Method) bool {
	returnsOne := code.Opens && anyOf(m.Signature().Results(), func(t types.Type) bool {
		return library.HoldsConnection(t) || types.IsInterface(t) && !model.IsError(t)
	})
	return (returnsOne || code.Commits || code.RollsBack) && m.store.opensAndCommits()
}

func (s *store) opensAndCommits() bool {
	opens, commits := false, false
	for _, m := range s.methods {
		for _, code := range m.code {
			opens, commits = opens || code.Opens, commits || code.Commits
		}
	}
	return opens && commits
}

// lines returns what goes above the method.
func (m *method) lines() []line {
	switch {
	case m.annotated:
		return nil
	case m.question.question != "":
		return append([]line{m.question}, m.modifiers...)
	case m.verb == "":
		return nil // the question is on the interface
	case m.byPattern:
		return m.modifiers
	case m.verb == "pass":
		return []line{{directive: "pass // " + m.why}}
	}
	return append([]line{{directive: m.verb}}, m.modifiers...)
}
