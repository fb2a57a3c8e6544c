package adopt

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/shapes"
	"github.com/cachewright/cachewright/generator/model"
)

// A verb is one that init writes. They are in the order in which one outweighs another within a method.
type verb int

const (
	get verb = iota
	pass
	ask
	write
	tx
)

func (v verb) String() string { return [...]string{"get", "pass", "ask", "write", "tx"}[v] }

// A verdict is a verb, and for pass and ask what the method does that leads to it.
type verdict struct {
	verb verb
	why  string
}

// or returns the weightier of two verdicts.
func (v verdict) or(other verdict) verdict {
	if other.verb > v.verb {
		return other
	}
	return v
}

func (p *Plan) decideVerb(m *method) {
	if source := p.pkg.program.Method(m.Func); source != nil {
		for _, d := range source.Directives {
			if slices.Contains(directive.Verbs, d.Name) {
				m.annotated, m.verb = true, map[string]verb{"get": get, "batch": get, "pass": pass, "scan": pass, "tx": tx, "write": write, "update": write, "delete": write}[d.Name]
				return
			}
		}
	}
	if m.code == nil {
		m.verdict = verdict{ask, "has no implementation in this module"}
		return
	}
	for _, code := range m.code {
		m.verdict = m.or(p.judge(m, code))
	}
	code := m.code[0]
	m.derived = p.schema != nil && code.Opaque == nil && code.MayWrite == nil && code.Statements != nil && code.Callbacks == nil && m.verb != ask
}

// judge returns the verb that one implementation of a method shows to be safe.
func (p *Plan) judge(m *method, code *origin.Method) (v verdict) {
	if p.isTransaction(m, code) {
		return verdict{verb: tx}
	}
	for _, s := range code.Statements {
		v = v.or(p.judgeStatement(s.SQL))
	}
	for _, fragment := range code.Fragments {
		v = v.or(judgeFragment(fragment))
	}
	switch {
	case !p.canWrap(m.Func):
		return verdict{ask, "hands out a connection or unfinished work"}
	case code.Writes != nil, code.Begins && code.Callbacks != nil:
		v = verdict{verb: write}
	case code.MayWrite != nil:
		v = v.or(verdict{ask, p.describe(code.MayWrite)})
	}
	if v.verb == write && !canFail(m.Func) {
		return verdict{ask, "writes, but has no error with which the cache could refuse it"}
	} else if v.verb == write && code.Later {
		return verdict{ask, p.describe(code.Opaque)}
	}
	if why := p.whyNotCached(m, code); why != "" {
		v = v.or(verdict{pass, why})
	}
	return v
}

func (p *Plan) judgeStatement(sql string) verdict {
	if p.schema == nil {
		return judgeSQL(sql)
	}
	summary := postgres.Summarize(p.schema, sql)
	switch {
	case summary.Change() != nil || summary.WritesAny != "":
		return verdict{verb: write}
	case len(summary.Hazards) > 0:
		return verdict{pass, summary.Hazards[0].What}
	}
	return verdict{}
}

// isTransaction reports whether a method runs a callback in a transaction, or returns the interface bound to one.
func (p *Plan) isTransaction(m *method, code *origin.Method) bool {
	isView := func(v *types.Var) bool {
		part, ok := v.Type().Underlying().(*types.Interface)
		return ok && p.declared != nil && part.NumMethods() > 0 && types.Implements(p.declared.Type(), part) && !model.IsError(v.Type())
	}
	for param := range m.Signature().Params().Variables() {
		if callback, ok := param.Type().Underlying().(*types.Signature); ok {
			given := slices.Collect(callback.Params().Variables())
			if slices.ContainsFunc(given, isView) || code.Begins && slices.ContainsFunc(given, func(v *types.Var) bool { return origin.IsContext(v.Type()) }) {
				return true
			}
		}
	}
	// A view that differs in another way, as WithTenant's does, would share its entries with the rest.
	return (m.takes(origin.IsConnection) || code.Begins) && slices.ContainsFunc(slices.Collect(m.Signature().Results().Variables()), isView)
}

// whyNotCached says what keeps a method that writes nothing from being a get, or returns "".
func (p *Plan) whyNotCached(m *method, code *origin.Method) string {
	signature := m.Signature()
	switch {
	case !canFail(m.Func):
		return "has no error result"
	case signature.Results().Len() < 2:
		return "returns nothing to cache"
	case code.Callbacks != nil:
		return "calls a function that it is given"
	case code.Mutations != nil:
		return "writes into its argument " + signature.Params().At(code.Mutations[0].Param).Name()
	case code.Varies != nil:
		return code.Varies.What
	case !code.Database && code.Impure == nil:
		return "reads no store"
	case p.schema != nil && code.Opaque == nil && code.Impure != nil:
		return code.Impure.What
	}
	rules := shapes.NewRules(p.pkg.Types, p.pkg.program)
	for i := range signature.Results().Len() - 1 {
		if _, err := rules.Value(signature.Results().At(i).Type()); err != nil {
			return "has a result that cannot be cached as it is: " + firstLine(err)
		}
	}
	for param := range signature.Params().Variables() {
		if origin.IsContext(param.Type()) || origin.IsConnection(param.Type()) {
			continue
		} else if _, err := rules.Key(param.Type()); err != nil {
			return fmt.Sprintf("has %s, which cannot be in a key: %s", cmp.Or(param.Name(), "a parameter"), firstLine(err))
		}
	}
	return ""
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// describe spells a finding with its file, but without its line, which the comment would outlive.
func (p *Plan) describe(finding *origin.Finding) string {
	return finding.What + p.where(finding.Pos)
}

func (p *Plan) where(pos token.Pos) string {
	return " (in " + filepath.Base(p.pkg.program.Fset.Position(pos).Filename) + ")"
}

// lines returns the directives that go above the method, without their prefix.
func (m *method) lines() []string {
	switch {
	case m.annotated:
		return nil
	case m.derived:
		return m.modifiers
	case m.verb == ask && slices.ContainsFunc(m.code, func(code *origin.Method) bool { return code.Later }):
		return []string{fmt.Sprintf("ask %s %s, where the wrapper cannot see a write end. Replace this line with //cache:pass, "+
			"and if it changes rows, call InvalidateAll when it has ended", m.Name(), m.why)}
	case m.verb == ask:
		return append([]string{fmt.Sprintf("ask %s %s. Can it change rows? Replace this line with //cache:write if so, "+
			"and otherwise with //cache:get to cache it or //cache:pass not to", m.Name(), m.why)}, m.modifiers...)
	case m.verb == pass:
		why, _, _ := strings.Cut(m.why, ":")
		return []string{"pass // " + why}
	}
	return append([]string{m.verb.String()}, m.modifiers...)
}
