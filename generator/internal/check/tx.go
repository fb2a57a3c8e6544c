package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// shows returns what the method does with transactions in any of its origins.
func (m *method) shows() (all origin.Transactions) {
	for _, code := range m.sources {
		all = origin.Transactions{
			Begins: all.Begins || code.Begins, Opens: all.Opens || code.Opens, Keeps: all.Keeps || code.Keeps,
			Commits: all.Commits || code.Commits, RollsBack: all.RollsBack || code.RollsBack,
			Given: append(all.Given, code.Given...),
		}
	}
	return all
}

// linkTx has the wrapper follow what the code does with a transaction. Only a tx gets views, and must do something.
func (m *method) linkTx() {
	code, tx := m.shows(), &model.Tx{}
	if m.Verb == "tx" || code.Begins && !code.Opens {
		tx = m.callbackTx()
	}
	if tx.Callback == nil {
		m.linkResults(tx)
		// A write that rolls back does so only when it fails.
		tx.Commits, tx.RollsBack = m.commits(), code.RollsBack && !m.IsWrite()
	}
	isGivenOne := m.InTx != nil || slices.ContainsFunc(m.repo.methods, (*method).returnsView)
	switch {
	case code.Keeps && m.repo.commits() && m.TxTypes == nil:
		m.errorf(m.Pos, "keeps the transaction that it begins in the origin, where the wrapper cannot tell which "+
			"calls are in it: return it, or a %s that is bound to it", m.repo.Type.Name())
	case tx.Callback != nil || tx.Views != nil || tx.Opens || (tx.Commits || tx.RollsBack) && isGivenOne:
		m.Tx = tx
	case m.Verb != "tx":
	case code.Opens:
		m.errorf(m.Pos, "begins a transaction that no method of %s commits: add one that takes it, "+
			"or use //cache:pass and call it under runtime.Transaction", m.repo.Type.Name())
		m.broken = true
	default:
		m.errorf(m.Pos, "is a tx, so it must take a callback with a %s, a context.Context or a transaction, return a "+
			"%[1]s, or have code that begins or ends a transaction: change it, or leave it out of the interface "+
			"and call it under runtime.Transaction", m.repo.Type.Name())
		m.broken = true
	}
}

// commits reports whether the method may commit a transaction that it is given. If its code is
// not understood, then tx on a method with a transaction and nothing else to do says so.
func (m *method) commits() bool {
	isUnread := slices.ContainsFunc(m.sources, func(code *origin.Method) bool { return code.Opaque() != nil })
	isClaimed := m.Verb == "tx" && isUnread && !m.shows().RollsBack && len(m.Values()) == 0
	return m.shows().Commits || isClaimed && slices.ContainsFunc(m.InTx, isGiven)
}

func (r *repository) commits() bool { return slices.ContainsFunc(r.methods, (*method).commits) }

func (m *method) returnsView() bool {
	return m.Verb == "tx" && m.repo.views(m.Signature.Results()) != nil
}

// linkResults finds the views among the results, and the other ways in which they carry a transaction that is begun.
func (m *method) linkResults(tx *model.Tx) {
	if m.Verb == "tx" {
		tx.Views = m.repo.views(m.Signature.Results())
	}
	if !m.shows().Opens || m.IsWrite() || !m.repo.commits() {
		return
	}
	tx.Handed = map[int]*model.Holder{}
	for i, result := range m.Values() {
		if slices.Contains(tx.Views, i) || model.IsContext(result.Type) {
			tx.Opens = true
		} else if held := m.holderIn(result.Type); held != nil {
			tx.Opens, tx.Handed[i] = true, held
		}
	}
}

func (m *method) holderIn(t types.Type) *model.Holder {
	return holderSearch{method: m}.holder(t, "", true)
}

// callbackTx describes the parameter that runs in the transaction. Its Callback is nil if there is none.
func (m *method) callbackTx() *model.Tx {
	found := &model.Tx{}
	for _, param := range m.Params {
		tx := m.callback(param)
		if tx == nil {
			continue
		}
		if found.Callback != nil && m.Verb == "tx" {
			m.errorf(m.Pos, "has two callbacks, so it is not clear which is the transaction: make it a write")
		}
		found = tx
	}
	return found
}

// callback describes param if it is a function that gets a view, a context or a connection, and otherwise returns nil.
func (m *method) callback(param *model.Var) *model.Tx {
	signature, ok := param.Type.Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	tx := &model.Tx{Callback: param, Carriers: map[int]*model.Carrier{}, Handed: map[int]*model.Holder{}}
	if m.Verb == "tx" {
		tx.Views = m.repo.views(signature.Params())
	}
	isInside := tx.Views != nil
	for i, v := range slices.Collect(signature.Params().Variables()) {
		switch carrier := m.repo.carrier(&model.Var{Type: v.Type()}); {
		case slices.Contains(tx.Views, i):
		case model.IsContext(v.Type()):
			isInside = true
		case carrier != nil:
			tx.Carriers[i], isInside = carrier, true
		case m.holderIn(v.Type()) != nil:
			tx.Handed[i] = m.holderIn(v.Type())
			isInside = isInside || m.reaches(v.Type(), m.mayBeTx) && !m.repo.isOrigin(v.Type())
		}
	}
	if !isInside {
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
		m := r.byName[selection.Obj().Name()]
		if m != nil && counts(m) && types.Identical(selection.Type(), m.Signature) {
			return true
		}
	}
	return false
}
