package check

import (
	"cmp"
	"go/token"
	"maps"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// verbFromSQL gives a verb to a method with none of its own, and checks one that it has. It returns false after a problem.
func (m *method) verbFromSQL() bool {
	if m.repo.dialect == nil {
		return m.Verb != "" // the schema's problem is reported
	}
	m.sql.Bind(m.Method, m.repo.pkg)
	if m.Verb != "" {
		return m.checkVerb()
	}
	change, unclear := m.sql.Change(), m.unclear()
	m.Verb = m.patternVerb()
	switch {
	case change != nil && (m.sql.Code.Opaque == nil || m.Verb != ""):
		m.Verb = m.sql.WriteVerb()
		m.Note = "it " + change.Path
		return true
	case m.bestPattern(true) == "get":
		obstacle := m.obstacle()
		if obstacle == "" {
			m.Verb, m.verb = "get", &directive.Directive{Pos: m.pos, Name: "get"}
			return true
		}
		if i := slices.IndexFunc(m.directives, func(d *directive.Directive) bool { return slices.Contains(modifies[d.Name], "get") }); i >= 0 {
			m.errorf(m.directives[i].Pos, "has cache:%s, but the pattern does not cache it, since it %s: give it its own //cache:get, or remove this",
				m.directives[i].Name, obstacle)
			return false
		}
		m.Note = "not cached, since it " + obstacle
	}
	if m.Verb == "" && unclear != "" {
		m.errorf(m.pos, "%s, so its SQL does not show what it does: add //cache: with get, write, tx, pass or another verb above it, "+
			"or match it with a pass or write pattern on %s", unclear, m.repo.Type.Name())
		return false
	}
	m.Verb = cmp.Or(m.Verb, "pass")
	return true
}

// unclear says why a method whose statements change nothing may still be no mere read, or returns "".
func (m *method) unclear() string {
	switch code := m.sql.Code; {
	case code.Opaque != nil:
		return m.repo.finding(code.Opaque)
	case m.sql.WritesAny != "":
		return m.sql.WritesAny
	case code.Begins && (len(code.Callbacks) > 0 || len(code.Statements) == 0):
		return "begins a transaction for its caller"
	case code.MayWrite != nil && (len(code.Statements) == 0 || code.Writes != nil):
		return m.repo.finding(code.MayWrite)
	}
	return ""
}

// obstacle says why a pattern cannot cache the method, or returns "".
func (m *method) obstacle() string {
	switch code := m.sql.Code; {
	case code.Impure != nil:
		return m.repo.finding(code.Impure)
	case len(code.Statements) == 0:
		return "runs no statement"
	case m.sql.ReadsAny != "":
		return m.sql.ReadsAny
	case len(code.Mutations) > 0:
		return m.repo.finding(&origin.Finding{Pos: code.Mutations[0].Pos, What: "writes into " + nameOf(m.Params[code.Mutations[0].Param])})
	case m.Err == nil || len(m.Values()) == 0:
		return "does not return both a value and an error"
	}

	// The rest is what a get is checked for. A copy takes those problems, and all else that the checks leave behind.
	repo, repoModel, trial, trialModel := *m.repo, *m.repo.Repository, *m, *m.Method
	checker := *repo.Checker
	checker.Problems, checker.warnings, checker.reported = nil, nil, map[token.Pos]bool{}
	repo.Checker, repo.Repository, repo.tenants = &checker, &repoModel, maps.Clone(repo.tenants)
	repoModel.Tenants, repoModel.Reserved = nil, nil
	trial.repo, trial.Method, trialModel.Verb = &repo, &trialModel, "get"
	trial.scope = trial.scopeAt(m.levels[0])
	trial.applyContext()
	trial.Read = &model.Read{Method: trial.Method, Policy: trial.readOptions(&directive.Directive{}).Policy}
	repo.Problems = nil
	if hazard, _ := trial.hazard(); hazard != "" {
		return hazard
	}
	if m.find("key") == nil {
		trial.declareKey()
	}
	for _, value := range m.Values() {
		_, err := repo.rules.Value(value.Type)
		repo.carried(m.pos, m.Name+"'s result", err)
	}
	if len(repo.Problems) > 0 {
		return "would be refused: " + repo.Problems[0].Message
	}
	return ""
}

// hazard says why a read's statements can give another result on the same rows, and what would allow that.
func (m *method) hazard() (what, remedy string) {
	bounded := m.Read.Lag > 0 || m.find("until") != nil
	const bound = "bound that with lag= or //cache:until, or "
	for _, hazard := range m.sql.Hazards {
		switch {
		case hazard.Kind == summary.Volatile:
			return hazard.What, ""
		case hazard.Kind == summary.Time && !bounded:
			return hazard.What, bound
		case hazard.Kind == summary.Setting && m.Tenant == nil:
			return hazard.What, "name what sets that in //cache:context tenant=, or "
		}
	}
	if clock := m.sql.Code.Clock; clock != nil && !bounded {
		return m.repo.finding(clock), bound
	}
	return "", ""
}

// checkVerb refuses a method's own verb if that leaves a change unseen.
func (m *method) checkVerb() bool {
	change := m.sql.Change()
	// No write verb can cover a change that finishes after the call, so its caller must invalidate.
	if change == nil || m.isWrite() || m.Verb == "pass" && m.sql.Code.Later {
		return true
	}
	remedy := "remove cache:" + m.Verb + " to have it taken as a write"
	if m.Verb == "tx" {
		remedy = "move that statement into a write, and call it in the transaction"
	}
	m.errorf(m.verb.Pos, "%s, but cache:%s drops nothing: %s", change.Path, m.Verb, remedy)
	return false
}

// checkReadSQL checks a get, once it is declared, against its statements.
func (m *method) checkReadSQL() {
	if len(m.sql.Code.Statements) == 0 {
		m.sql.Distrust("runs no statement")
	}
	if what, remedy := m.hazard(); what != "" {
		m.errorf(m.verb.Pos, "%s, so a cached result could be wrong with no write at all: %suse //cache:pass", what, remedy)
	}
	if m.Read.Fold == nil {
		return
	}
	for _, name := range m.sql.KeyNames() {
		if column := m.sql.ExactColumn(name); column != "" {
			m.errorf(m.verb.Pos, "compares %s with %s exactly, so fold=%s would give two rows one entry: write fold=exact", name, column, m.Read.Fold.Source)
		}
	}
}

// foldFromSQL reports whether the schema says how the strings in the first n parts of the key are compared.
func (m *method) foldFromSQL(n int, why string) bool {
	if m.sql == nil {
		return false
	}
	for _, c := range m.sql.Comparisons {
		if c.Caseless && m.foldGiven && m.Read.Fold == nil && slices.Contains(m.sql.KeyNames()[:n], c.Value.Name) {
			m.errorf(m.verb.Pos, "compares %s with the column %s, under which different strings are equal, and %s: replace fold=exact with fold=strings.ToLower",
				c.Value.Name, c.Column, why)
		}
	}
	return m.sql.Exact(n)
}

func (r *repository) finding(f *origin.Finding) string { return f.What + " (" + r.line(f.Pos) + ")" }
