package derive

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A Verdict is the verb that a method's code shows to be safe. Generation and init both go by it.
type Verdict struct {
	// Verb is a write's, or get if a pattern may cache the method, or pass. It is "" if only a person can tell.
	Verb string
	// Effect is why it has that verb, unless that is get.
	origin.Effect
}

// Allowances are the directives under which a read may do what it otherwise may not.
type Allowances struct {
	// Bounded says that lag or until limits an entry's age, and Tenant that the key has one.
	Bounded, Tenant bool
}

func because(verb, what string) Verdict { return Verdict{verb, origin.Effect{What: what}} }

// Judge returns the verdict on a method, whatever its directives say.
func (m *Method) Judge(may Allowances) Verdict {
	code := m.Code
	later, writes := code.First(origin.Later), code.First(origin.ORMWrites)
	switch change := m.change(); {
	case later != nil:
		return Verdict{Effect: *later}
	case change != nil:
		return because(m.WriteVerb(), change.Path)
	case writes != nil:
		return Verdict{"write", *writes}
	}
	if doubts := m.Doubts(); doubts != nil {
		return Verdict{Effect: doubts[0]}
	} else if obstacle := cmp.Or(m.Obstacle(may), m.unproven()); obstacle != nil {
		return Verdict{"pass", *obstacle}
	}
	return Verdict{Verb: "get"}
}

// change returns the first change that the method's statements, or the pieces of them, are seen to make.
func (m *Method) change() *summary.Access { return cmp.Or(m.Change(), m.fragments.Change()) }

// Doubts lists why a method that is not seen to write may do so all the same.
func (m *Method) Doubts() (doubts []origin.Effect) {
	code := m.Code
	for _, e := range code.Effects {
		if e.Kind == origin.Unknown {
			doubts = append(doubts, e)
		}
	}
	if what := cmp.Or(m.unreadable, m.fragments.WritesAny); what != "" {
		doubts = append(doubts, origin.Effect{What: what})
	}
	if code.Begins && (code.First(origin.CallsBack) != nil || len(code.Statements) == 0 && code.Opaque() == nil) {
		doubts = append(doubts, origin.Effect{What: "begins a transaction for its caller"})
	}
	// Its state may be all the store that there is.
	if changes := code.First(origin.Changes); changes != nil && !code.Database {
		doubts = append(doubts, *changes)
	}
	return doubts
}

// Obstacle returns what the method is seen to do that no cached read may, or nil.
func (m *Method) Obstacle(may Allowances) *origin.Effect {
	if signature := m.Func.Signature(); signature.Results().Len() < 2 || !model.EndsInError(signature) {
		return &origin.Effect{What: "does not return both a value and an error"}
	}
	hazard, _ := m.hazard(may)
	return cmp.Or(hazard, m.Code.First(origin.Chance, origin.Mutates, origin.CallsBack, origin.MustRun))
}

// unproven says why a pattern cannot tell that a method returns what its statements have read, or returns nil.
func (m *Method) unproven() *origin.Effect {
	code := m.Code
	switch state := code.First(origin.State, origin.Changes); {
	case state != nil:
		return state
	case !code.Database:
		return &origin.Effect{What: "runs no statement"}
	case m.HasSchema && m.ReadsAny != "":
		return cmp.Or(code.Opaque(), &origin.Effect{What: m.ReadsAny})
	}
	unchecked, _ := code.Unchecked()
	return unchecked
}

// hazard says why a read's statements can give another result on the same rows, and what would allow that.
func (m *Method) hazard(may Allowances) (_ *origin.Effect, remedy string) {
	const bound = "bound that with lag= or //cache:until, or "
	for _, hazard := range slices.Concat(m.Hazards, m.fragments.Hazards) {
		found := &origin.Effect{What: hazard.What}
		switch {
		case hazard.Kind == summary.Volatile:
			return found, ""
		case hazard.Kind == summary.Time && !may.Bounded:
			return found, bound
		case hazard.Kind == summary.Setting && !may.Tenant:
			return found, "name what sets that in //cache:context tenant=, or "
		}
	}
	if may.Bounded {
		return nil, ""
	}
	return m.Code.First(origin.Clock), bound
}

// WriteVerb returns the verb that says the most about a write.
func (m *Method) WriteVerb() string {
	does := func(op summary.Op) bool {
		return slices.ContainsFunc(m.Accesses, func(a *summary.Access) bool { return a.Op == op })
	}
	switch {
	case m.WritesAny != "" || !m.HasSchema || does(summary.Insert):
		return "write"
	case does(summary.Update):
		return "update"
	}
	return "delete"
}

// CheckVerb refuses a method's own verb if that leaves a change unseen. It reports whether the verb stands.
func (m *Method) CheckVerb() bool {
	change, later := m.Change(), m.Code.First(origin.Later)
	switch {
	case change == nil:
		return true
	case m.IsWrite() && later != nil && !m.Code.Waits && !m.returnsWork():
		m.errorf(m.VerbPos, "%s, so its entries could be cached again before the change: wait for the statement, "+
			"or mark it //cache:pass and call InvalidateAll when that has ended", m.Describe(*later))
		return false
	// No write verb can cover a change that finishes after the call, so its caller must invalidate.
	case !m.HasSchema || m.IsWrite() || m.Verb == "pass" && later != nil:
		return true
	}
	remedy := "remove cache:" + m.Verb + " to have it taken as a write"
	if m.Verb == "tx" {
		remedy = "move that statement into a write, and call it in the transaction"
	}
	m.errorf(m.VerbPos, "%s, but cache:%s drops nothing: %s", change.Path, m.Verb, remedy)
	return false
}

// returnsWork reports whether a result may be what goes on, which the checks of its type then deal with.
func (m *Method) returnsWork() bool {
	return slices.ContainsFunc(m.Values(), func(v *model.Var) bool {
		return model.Is[*types.Signature](v.Type) || library.HoldsConnection(v.Type)
	})
}

// MayFailPartway reports whether an error can come after an earlier statement has made a lasting change.
func (m *Method) MayFailPartway() bool {
	for i, statement := range m.Code.Statements {
		if statement.Followed && (m.statements[i].Change() != nil || m.statements[i].WritesAny != "") {
			return true
		}
	}
	return m.Code.First(origin.Partial) != nil
}
