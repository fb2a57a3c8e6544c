package origin

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/model"
)

// captured returns the function that a closure from outside the call holds in a variable, if that is set only once.
// Anything else that such a closure has captured is state.
func (f *frame) captured(v ssa.Value) term {
	free, ok := v.(*ssa.FreeVar)
	if !ok || f.outside.frame == nil || !isFunc(model.Pointee(free.Type())) {
		return term{}
	}
	variable, ok := f.outside.instr.(*ssa.MakeClosure).Bindings[slices.Index(f.fn.FreeVars, free)].(*ssa.Alloc)
	if !ok {
		return term{}
	}
	store, ok := (*variable.Referrers())[0].(*ssa.Store)
	if !ok || store.Addr != variable || !isOnlyLoaded(variable, store) {
		return term{}
	}
	return f.outside.frame.term(store.Val)
}

// isOnlyLoaded reports whether nothing but one store, which may be nil, can change a variable.
func isOnlyLoaded(variable ssa.Value, but *ssa.Store) bool {
	return !slices.ContainsFunc(*variable.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.UnOp:
			return false
		case *ssa.Store:
			return use != but
		case *ssa.MakeClosure:
			return !isOnlyLoaded(use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, variable)], nil)
		}
		return true
	})
}
