package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

// chooseVerb takes the method's own verb, or else one from its code or from a pattern. It reports whether there is one.
func (m *method) chooseVerb() bool {
	valid := true
	for _, d := range m.Directives {
		switch {
		case slices.Contains(directive.Modifiers, d.Name):
		case !slices.Contains(directive.Verbs, d.Name):
			m.repo.Misplaced(d)
		case m.verb != nil:
			m.errorf(d.Pos, "has two verbs, %s and %s: keep one", m.Verb, d.Name)
			valid = false
		default:
			m.verb, m.Verb = d, d.Name
		}
	}
	if m.Verb == "" {
		m.Verb = m.PatternVerb()
	}
	switch {
	case m.code == nil && m.repo.Find("schema") != nil && m.verb == nil:
		return false // the schema's problem is reported
	case m.code != nil && !m.verbFromCode():
		return false
	case m.Verb == "":
		m.askForVerb()
		return false
	}
	return m.checkModifiers() && valid
}

func (m *method) askForVerb() {
	if !m.HasGarbledLevel() && !m.MatchesGet() {
		m.errorf(m.Pos, "has no verb, and might change rows: add //cache: with %s above it, "+
			"or match it with a pass or write pattern on %s", diag.Choices(directive.Verbs), m.repo.Type.Name())
	}
}

// verbFromCode checks the method's own verb against its code, or gives it one. It returns false after a problem.
func (m *method) verbFromCode() bool {
	m.code.Bind(m.checked())
	// Without a schema, only a get pattern asks the code.
	if m.verb != nil || m.sql == nil && !m.MatchesGet() {
		return m.code.CheckVerb()
	}
	verdict := m.code.Judge(m.allowances())
	why := m.code.Describe(verdict.Effect)
	switch {
	case verdict.Verb == "" && m.Verb == "":
		m.errorf(m.Pos, "%s, so its code does not show what it does: %sadd //cache: with get, write, tx, "+
			"pass or another verb above it, or match it with a pass or write pattern on %s",
			why, m.offerHarmless(verdict), m.repo.Type.Name())
		return false
	case verdict.Verb == "" && m.sql != nil && m.sql.Change() != nil:
		m.Verb = "write"
	case verdict.Verb == "":
		m.uncached = m.MatchesGet() && m.Verb == "pass"
	case verdict.Verb != "get" && verdict.Verb != "pass":
		m.Verb, m.Note = verdict.Verb, "it "+why
	case m.MatchesGet():
		return m.cacheByPattern(why)
	}
	m.Verb = cmp.Or(m.Verb, "pass")
	return m.code.CheckVerb()
}

func (m *method) checked() derive.Checked {
	return derive.Checked{
		Method: m.Method, Member: m.Member, Reporter: m.repo.Reporter,
		VerbPos: m.verbPos(), Package: m.repo.pkg, Line: m.repo.line,
	}
}

func (m *method) offerHarmless(verdict derive.Verdict) string {
	if verdict.Cause == nil {
		return ""
	}
	return fmt.Sprintf("if that changes no row and no result, add //cache:harmless %s to the interface; otherwise ",
		origin.Spell(verdict.Cause, m.repo.pkg))
}

// allowances returns what the method's directives would allow it as a get.
func (m *method) allowances() derive.Allowances {
	return derive.Allowances{
		Bounded: m.inheritedOptions().Lag > 0 || m.Find("until") != nil,
		Tenant:  m.HasContext() && len(m.contexts) > 0 && m.contexts[0].tenant != nil,
	}
}

// cacheByPattern makes the method a get, unless its code has an obstacle or its types cannot be carried.
func (m *method) cacheByPattern(obstacle string) bool {
	obstacle = cmp.Or(obstacle, m.typeObstacle())
	if obstacle == "" {
		m.Verb, m.verb = "get", &directive.Directive{Pos: m.Pos, Name: "get"}
		return true
	}
	for _, d := range m.Directives {
		if slices.Contains(modifies[d.Name], "get") {
			m.errorf(d.Pos, "has cache:%s, but the pattern does not cache it, since it %s: "+
				"give it its own //cache:get, or remove this", d.Name, obstacle)
			return false
		}
	}
	m.Verb, m.Note = cmp.Or(m.Verb, "pass"), "not cached, since it "+obstacle
	m.uncached = m.Err != nil && len(m.Values()) > 0 && m.code.Code.Database
	return true
}

// typeObstacle says why the method's parameters or results would be refused in a get, or returns "".
func (m *method) typeObstacle() string {
	if m.Find("key") == nil {
		if problems := m.keyOf().problems; len(problems) > 0 {
			return "would be refused: " + problems[0].Message
		}
	}
	for _, value := range m.Values() {
		if _, err := m.repo.rules.Value(value.Type); err != nil {
			return fmt.Sprintf("would be refused: %s's result: %s", m.Name, firstLine(err))
		}
	}
	return ""
}

func (m *method) checkModifiers() bool {
	m.repo.Once(m.Directives, "bloom", "via", "until", "notfound", "context", "refused", "tables")
	for _, d := range m.Directives {
		if verbs := modifies[d.Name]; verbs != nil && !slices.Contains(verbs, m.Verb) {
			m.errorf(d.Pos, "has the verb %s, but cache:%s applies only to %s: remove it", m.Verb, d.Name,
				diag.Choices(verbs))
		}
	}
	if (m.Verb == "pass" || m.Verb == "tx") && m.verb != nil && m.verb.Args.Source != "" {
		m.errorf(m.verb.Args.Pos, "has arguments after cache:%s, which takes none on a method: remove them", m.Verb)
	}
	if m.Err == nil && (m.Verb == "get" || m.Verb == "batch" || m.IsWrite()) {
		m.errorf(m.Pos, "may be refused by the cache, so its last result must be an error: add one")
		return false
	}
	return true
}

// countUncached says how many reads a get pattern has matched and left as they are.
func (r *repository) countUncached() {
	uncached, reads := 0, 0
	for _, m := range r.methods {
		if m.uncached {
			uncached++
		}
		if m.uncached || m.Read != nil {
			reads++
		}
	}
	if uncached > 0 {
		r.Notes.Add(r.Fset.Position(r.Type.Pos()), "the get pattern leaves %d of the %d reads of %s uncached: "+
			"cachewright -explain says why", uncached, reads, r.Type.Name())
	}
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
