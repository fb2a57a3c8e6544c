package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

// listAskers notes what accounts for the values in a read's context besides its tenant,
// so that cachetest can withhold the rest.
func (m *method) listAskers() {
	for _, c := range m.contexts {
		if m.Read.Listed = append(m.Read.Listed, c.ignored...); c.txFunc != nil {
			m.Read.Listed = append(m.Read.Listed, c.txFunc)
		}
	}
	rules := slices.Clone(m.Bypass)
	for _, require := range m.Requires {
		rules = append(rules, require.Rule)
	}
	for _, part := range m.Read.Key {
		rules = append(rules, part.Expr)
	}
	usesContext := func(e *model.Expr) bool { return slices.ContainsFunc(e.Vars(), m.IsContext) }
	m.Read.AsksAnything = slices.ContainsFunc(rules, usesContext) ||
		// A variable's function or method may not be there yet when the wrapper is made.
		slices.Contains(namedFunctions(m.Read.Listed), nil)
}

func namedFunctions(all []*model.Expr) (functions []*types.Func) {
	for _, e := range all {
		functions = append(functions, namedFunction(e))
	}
	return functions
}
