package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

// deepest is how many steps into a type the checks of what it holds go.
const deepest = 3

// checkOriginStaysHidden refuses a method that gives its caller a way to write around the wrapper.
func (m *method) checkOriginStaysHidden() {
	if m.Read != nil || m.Batch != nil {
		return
	}
	refuse := func(t types.Type, fix string) {
		m.errorf(m.verbPos(), "would hand out the bare origin as %s, and writes through that drop nothing: %s",
			m.repo.typeName(t), fix)
	}
	for i, result := range m.Results {
		isView := m.Tx != nil && m.Tx.Callback == nil && slices.Contains(m.Tx.Views, i)
		if !isView && m.repo.holdsOrigin(result.Type, 0) {
			refuse(result.Type, "mark it //cache:tx with the interface as that type, or leave it out of the interface")
		}
	}
	for _, param := range m.Params {
		callback, ok := param.Type.Underlying().(*types.Signature)
		if !ok && !m.IsContext(param) && m.receivesOrigin(param.Type, 0) {
			refuse(param.Type, "leave it out of the interface")
		}
		// A write drops its reads after the call, which covers whatever its callback did.
		for i := 0; ok && !m.IsWrite() && i < callback.Params().Len(); i++ {
			isView := m.Tx != nil && m.Tx.Callback == param && slices.Contains(m.Tx.Views, i)
			if t := callback.Params().At(i).Type(); !isView && m.repo.holdsOrigin(t, 0) {
				refuse(t, "mark it //cache:tx with the interface as that type, or //cache:write")
			}
		}
	}
}

// receivesOrigin reports whether the origin could pass itself to its caller through an argument of type t.
func (m *method) receivesOrigin(t types.Type, depth int) bool {
	if depth > deepest || m.repo.isOrigin(t) {
		return false
	}
	receives := func(t types.Type) bool { return m.receivesOrigin(t, depth+1) }
	switch t := t.Underlying().(type) {
	case *types.Chan:
		return t.Dir() != types.RecvOnly && m.repo.holdsOrigin(t.Elem(), depth)
	case *types.Pointer:
		return !model.Is[*types.Struct](t.Elem()) && m.repo.holdsOrigin(t.Elem(), depth) || receives(t.Elem())
	case interface{ Elem() types.Type }:
		return receives(t.Elem())
	case *types.Signature:
		return !m.IsWrite() && m.repo.anyHoldsOrigin(t.Params(), depth)
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.Methods()), func(f *types.Func) bool { return receives(f.Type()) })
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(v *types.Var) bool {
			return v.Exported() && receives(v.Type())
		})
	}
	return false
}

// holdsOrigin reports whether a t is the origin, or holds it within a few steps.
func (r *repository) holdsOrigin(t types.Type, depth int) bool {
	if depth > deepest {
		return false
	}
	if r.isOrigin(t) {
		return true
	}
	if yielded := model.Yields(t); yielded != nil {
		return r.anyHoldsOrigin(yielded, depth)
	}
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return r.holdsOrigin(t.Elem(), depth+1)
	case *types.Signature:
		return r.anyHoldsOrigin(t.Results(), depth)
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.Methods()), func(f *types.Func) bool {
			return r.anyHoldsOrigin(f.Signature().Results(), max(depth, deepest-1))
		})
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(v *types.Var) bool {
			return v.Exported() && r.holdsOrigin(v.Type(), depth+1)
		})
	}
	return false
}

func (r *repository) anyHoldsOrigin(vars *types.Tuple, depth int) bool {
	return slices.ContainsFunc(slices.Collect(vars.Variables()), func(v *types.Var) bool {
		return r.holdsOrigin(v.Type(), depth+1)
	})
}

// isOrigin reports whether t implements the repository, or has one of its writes as sqlc's *Queries does.
// A method with nothing but a context, such as Close or Commit, proves no kinship.
func (r *repository) isOrigin(t types.Type) bool {
	return types.Implements(t, r.Type.Type().Underlying().(*types.Interface)) || r.hasMethodOf(t, func(m *method) bool {
		return m.IsWrite() && (len(m.Params) > 1 || len(m.Params) == 1 && !m.HasContext())
	})
}

// distrustCallbacks widens each write whose callback gets the origin, and so may write anything.
func (r *repository) distrustCallbacks() {
	for _, m := range r.methods {
		for _, param := range m.Params {
			callback, ok := param.Type.Underlying().(*types.Signature)
			if ok && m.sql != nil && m.IsWrite() && r.anyHoldsOrigin(callback.Params(), 0) {
				m.sql.Distrust("hands the origin to " + nameOf(param))
			}
		}
	}
}
