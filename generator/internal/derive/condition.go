package derive

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// addCondition has a statement's changes count only for the calls whose arguments let it run.
func (m *Method) addCondition(s *summary.Summary, c *origin.Condition) {
	if c == nil {
		return
	}
	e := m.path(c.Ref, c.Path)
	if e == nil || !sharesZero(e.Type, c.Type) {
		return
	}
	holds := m.isZero(e)
	holds.Source = e.Source + " is empty"
	if !c.Zero {
		holds = m.spell(holds.Type, "!", holds)
		holds.Source = e.Source + " is set"
	}
	m.values[holds.Source], m.refs[holds.Source] = holds, c.Ref
	value := argument(holds.Source)
	if len(holds.Loops) > 0 {
		value.Loop = holds.Loops[len(holds.Loops)-1].Over.Source
	}
	fixed := map[string]summary.Fix{rows.Condition: {Kind: summary.Boolean, Values: []summary.Value{value}}}
	for i, a := range s.Accesses {
		if a.Op != summary.Read {
			s.Accesses[i] = a.With(fixed)
		}
	}
}

// sharesZero reports whether an argument is zero just when the value that is made of it is.
func sharesZero(argument, made types.Type) bool {
	return made != nil && (types.Identical(argument.Underlying(), made.Underlying()) ||
		model.IsBasic(argument, types.IsInteger) && model.IsBasic(made, types.IsInteger))
}

// isZero spells the test by which an ORM leaves a value out.
func (m *Method) isZero(e *model.Expr) *model.Expr {
	boolean := types.Typ[types.Bool]
	switch e.Type.Underlying().(type) {
	case *types.Slice:
		return m.spell(boolean, "(len(", e, ") == 0)")
	case *types.Pointer:
		return m.spell(boolean, "(", e, " == nil)")
	}
	if model.IsBasic(e.Type, types.IsInteger) {
		return m.spell(boolean, "(", e, " == 0)")
	}
	valueOf := types.NewVar(token.NoPos, types.NewPackage("reflect", "reflect"), "ValueOf", nil)
	test := m.spell(boolean, "(&", e, ").Elem().IsZero()")
	test.Parts = slices.Insert(test.Parts, 0, model.Part{Object: valueOf})
	return test
}
