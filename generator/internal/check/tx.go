package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

func (m *method) linkTx() {
	tx := &model.Tx{}
	m.Tx = tx
	for _, param := range m.Params {
		callback, ok := param.Type.Underlying().(*types.Signature)
		if !ok {
			continue
		}
		views := m.repo.views(callback.Params())
		if len(views) == 0 && !slices.ContainsFunc(slices.Collect(callback.Params().Variables()), func(v *types.Var) bool { return model.IsContext(v.Type()) }) {
			continue
		}
		if tx.Callback != nil {
			m.errorf(m.pos, "has two callbacks, so it is not clear which is the transaction: make it a write")
		}
		tx.Callback, tx.Views = param, views
	}
	if tx.Callback != nil {
		return
	}
	if tx.Views = m.repo.views(m.Signature.Results()); len(tx.Views) == 0 {
		m.errorf(m.pos, "is a tx, so it must take a callback with a %s or a context.Context, or return a %[1]s: "+
			"change it, or leave it out of the interface and call it under runtime.Transaction", m.repo.Type.Name())
		m.broken = true
	}
}

// views returns the indexes of the variables that a view of the wrapper can stand in for:
// the interface itself, or one with some of its methods.
func (r *repository) views(vars *types.Tuple) (indexes []int) {
	for i := range vars.Len() {
		t := vars.At(i).Type()
		part, ok := t.Underlying().(*types.Interface)
		_, named := t.(interface{ Obj() *types.TypeName })
		if ok && named && types.Implements(r.Type.Type(), part) && r.reachesRows(t) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// reachesRows reports whether t is the repository, or has one of its reads or writes.
func (r *repository) reachesRows(t types.Type) bool {
	return types.Identical(t, r.Type.Type()) || r.hasMethodOf(t, func(m *method) bool { return m.Verb != "pass" })
}

func (r *repository) hasMethodOf(t types.Type, counts func(*method) bool) bool {
	if !types.IsInterface(t) {
		t = types.NewPointer(model.Pointee(t))
	}
	for selection := range types.NewMethodSet(t).Methods() {
		if m := r.byName[selection.Obj().Name()]; m != nil && counts(m) && types.Identical(selection.Type(), m.Signature) {
			return true
		}
	}
	return false
}

// checkOriginStaysHidden refuses a method that gives its caller a way to write around the wrapper.
func (m *method) checkOriginStaysHidden() {
	if m.Read != nil || m.Batch != nil {
		return
	}
	refuse := func(t types.Type, fix string) {
		m.errorf(m.verbPos(), "would hand out the bare origin as %s, and writes through that drop nothing: %s", m.repo.typeName(t), fix)
	}
	fix := "mark it //cache:tx with the interface as that type, or leave it out of the interface"
	for i, result := range m.Results {
		isView := m.Tx != nil && m.Tx.Callback == nil && slices.Contains(m.Tx.Views, i)
		if !isView && m.repo.holdsOrigin(result.Type, 0) {
			refuse(result.Type, fix)
		}
	}
	// A write drops its reads after the call, which covers whatever its callback did.
	for _, param := range m.Params {
		callback, ok := param.Type.Underlying().(*types.Signature)
		for i := 0; ok && !m.isWrite() && i < callback.Params().Len(); i++ {
			isView := m.Tx != nil && m.Tx.Callback == param && slices.Contains(m.Tx.Views, i)
			if t := callback.Params().At(i).Type(); !isView && m.repo.holdsOrigin(t, 0) {
				refuse(t, "mark it //cache:tx with the interface as that type, or //cache:write")
			}
		}
	}
}

// holdsOrigin reports whether a t is the origin, or holds it within a few steps.
func (r *repository) holdsOrigin(t types.Type, depth int) bool {
	const deepest = 3
	if depth > deepest {
		return false
	}
	if iface := r.Type.Type().Underlying().(*types.Interface); types.Implements(t, iface) || r.writesLikeOrigin(t) {
		return true
	}
	holds := func(v *types.Var) bool { return r.holdsOrigin(v.Type(), depth+1) }
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return r.holdsOrigin(t.Elem(), depth+1)
	case *types.Signature:
		if yielded := yields(t); yielded != nil && slices.ContainsFunc(slices.Collect(yielded.Variables()), holds) {
			return true
		}
		return slices.ContainsFunc(slices.Collect(t.Results().Variables()), holds)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(v *types.Var) bool { return v.Exported() && holds(v) })
	}
	return false
}

// yields returns what an iterator gives to its callback, or nil.
func yields(iterator *types.Signature) *types.Tuple {
	if iterator.Params().Len() == 1 {
		if yield, ok := iterator.Params().At(0).Type().Underlying().(*types.Signature); ok {
			return yield.Params()
		}
	}
	return nil
}

// writesLikeOrigin reports whether t has one of the repository's writes, as sqlc's *Queries does.
// A method with nothing but a context, such as Close or Commit, proves no kinship.
func (r *repository) writesLikeOrigin(t types.Type) bool {
	return r.hasMethodOf(t, func(m *method) bool {
		return m.isWrite() && (len(m.Params) > 1 || len(m.Params) == 1 && m.Context == nil)
	})
}
