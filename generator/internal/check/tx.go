package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

func (m *method) linkTx() {
	m.Tx = &model.Tx{}
	for _, param := range m.Params {
		tx := m.callback(param)
		if tx == nil {
			continue
		}
		if m.Tx.Callback != nil {
			m.errorf(m.Pos, "has two callbacks, so it is not clear which is the transaction: make it a write")
		}
		m.Tx = tx
	}
	if m.Tx.Callback != nil {
		return
	}
	if m.Tx.Views = m.repo.views(m.Signature.Results()); len(m.Tx.Views) == 0 {
		m.errorf(m.Pos, "is a tx, so it must take a callback with a %s or a context.Context, or return a %[1]s: "+
			"change it, or leave it out of the interface and call it under runtime.Transaction", m.repo.Type.Name())
		m.broken = true
	}
}

// callback describes param if it is a function that gets a view or a context, and otherwise returns nil.
func (m *method) callback(param *model.Var) *model.Tx {
	signature, ok := param.Type.Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	tx := &model.Tx{Callback: param, Views: m.repo.views(signature.Params()), Carriers: map[int]*model.Carrier{}}
	hasContext := false
	for i, v := range slices.Collect(signature.Params().Variables()) {
		switch carrier := m.repo.carrier(&model.Var{Type: v.Type()}); {
		case slices.Contains(tx.Views, i):
		case model.IsContext(v.Type()):
			hasContext = true
		case carrier != nil:
			tx.Carriers[i], hasContext = carrier, true
		case m.mayHoldTx(v.Type()):
			tx.Handed = append(tx.Handed, i)
		}
	}
	if len(tx.Views) == 0 && !hasContext {
		return nil
	}
	return tx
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
	for selection := range r.methodSets.MethodSet(t).Methods() {
		if m := r.byName[selection.Obj().Name()]; m != nil && counts(m) && types.Identical(selection.Type(), m.Signature) {
			return true
		}
	}
	return false
}
