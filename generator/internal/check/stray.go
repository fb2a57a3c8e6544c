package check

import (
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// checkTransactionsEnd refuses what is sure to give a write a transaction whose end the wrapper cannot see.
func (r *repository) checkTransactionsEnd() {
	if r.Program.ModuleFiles(r.pkg.Path()) == nil || !slices.ContainsFunc(r.methods, (*method).joins) {
		return
	}
	module := r.Program.ModuleOf(r.pkg.Path())
	var store origin.Store
	// Another repository may begin the transaction.
	mayFollow := len(r.Program.Repositories(module)) > 1
	for _, m := range r.methods {
		store.Methods, store.Origins = append(store.Methods, m.Func), append(store.Origins, m.sources...)
		mayFollow = mayFollow || m.Tx != nil && (m.Tx.Callback != nil || m.Tx.Opens)
		if m.joins() {
			store.Joiners = append(store.Joiners, m.Func)
		}
		if m.shows().Opens {
			store.Openers = append(store.Openers, m.Func)
		}
	}
	for _, m := range r.methods {
		if !mayFollow && m.cannotBeMarked() && slices.ContainsFunc(m.InTx, isGiven) {
			m.refuseUnseen(m.Pos)
			return
		}
	}
	r.refuseStrays(r.reader.Strays(module, store), origin.Marks(module))
}

// refuseStrays reports those that runtime.Transaction cannot cover. marks says that the module calls it somewhere.
func (r *repository) refuseStrays(strays []origin.Stray, marks bool) {
	for _, stray := range strays {
		switch m := r.byName[stray.Method.Name()]; {
		// If the wrapper follows the opener, no refusal would show a call that runtime.Transaction does not cover.
		case stray.Opener != nil && (!marks || r.commits()):
			r.Errorf(stray.Commit, "this commits the transaction of %s where the wrapper cannot see it, "+
				"after %s was given it: commit it through a method of %s, or call runtime.Transaction before it begins",
				stray.Opener.Name(), m.Name, r.Type.Name())
		case !marks || m.cannotBeMarked():
			m.refuseUnseen(stray.Pos)
		}
	}
}

func (m *method) refuseUnseen(pos token.Pos) {
	otherwise := "call runtime.Transaction before it begins"
	if m.Write != nil && !m.HasContext() {
		otherwise = "give " + m.Name + " a context, and " + otherwise
	}
	m.errorf(pos, "is given a transaction whose end the wrapper cannot see: "+
		"begin and commit it through methods of %s, or %s", m.repo.Type.Name(), otherwise)
}

// joins reports whether the method writes, or lets its caller write, in a transaction that it is given.
func (m *method) joins() bool {
	takes := func(test model.TxTest) bool { return test.Param != nil && m.reaches(test.Param.Type, m.mayBeTx) }
	return (m.Write != nil || m.Tx != nil && m.Tx.Views != nil) && slices.ContainsFunc(m.InTx, takes)
}

// cannotBeMarked reports whether runtime.Transaction cannot reach a write, and no tx=T vouches for another way.
func (m *method) cannotBeMarked() bool { return m.Write != nil && !m.HasContext() && m.TxTypes == nil }

func isGiven(test model.TxTest) bool {
	return test.Kind == model.TxNotNil || test.Kind == model.TxAlways
}
