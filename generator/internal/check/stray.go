package check

import (
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// checkTransactionsEnd refuses what is sure to give a write a transaction whose end the wrapper cannot see.
func (r *repository) checkTransactionsEnd() {
	matters := func(m *method) bool { return m.joins() || m.opens() }
	if r.Program.ModuleFiles(r.pkg.Path()) == nil || !slices.ContainsFunc(r.methods, matters) {
		return
	}
	module := r.Program.ModuleOf(r.pkg.Path())
	store := origin.Store{Type: r.Type}
	// Another repository may begin the transaction.
	mayFollow := len(r.Program.Repositories(module)) > 1
	for _, m := range r.methods {
		store.Methods, store.Origins = append(store.Methods, m.Func), append(store.Origins, m.sources...)
		mayFollow = mayFollow || m.Tx != nil && (m.Tx.Callback != nil || m.Tx.Opens)
		if m.joins() {
			store.Joiners = append(store.Joiners, m.Func)
		}
		if m.shows().Opens && !m.opens() {
			store.Openers = append(store.Openers, m.Func)
		}
	}
	for _, m := range r.methods {
		if !mayFollow && m.cannotBeMarked() && slices.ContainsFunc(m.InTx, isGiven) {
			m.refuseUnseen(m.Pos)
			return
		}
	}
	for _, stray := range r.reader.Strays(module, store) {
		if m := r.byName[stray.Method.Name()]; m.cannotBeMarked() || !origin.Marks(module) {
			m.refuseUnseen(stray.Pos)
		}
	}
	r.refuseBypasses(module, store)
}

func (m *method) opens() bool { return m.Tx != nil && m.Tx.Opens }

// refuseBypasses reports the commits that may go around the wrapper. No refusal at run time would show them.
func (r *repository) refuseBypasses(module *load.Module, store origin.Store) {
	lacksContext := func(m *method) bool { return m.Write != nil && m.joins() && !m.HasContext() }
	reported := map[token.Pos]bool{}
	for _, m := range r.methods {
		if !m.opens() {
			continue
		}
		opener := origin.Opener{
			Func: m.Func, Code: m.sources, Markable: m.HasContext() || !slices.ContainsFunc(r.methods, lacksContext),
		}
		otherwise := "call runtime.Transaction before it begins"
		if !opener.Markable {
			otherwise = "give " + m.Name + " a context, and " + otherwise
		}
		for _, bypass := range r.reader.Bypasses(module, store, opener) {
			switch {
			case reported[bypass.Pos]:
			case bypass.Seen:
				r.Errorf(bypass.Pos, "this commits the transaction of %s (%s) where the wrapper cannot see it: "+
					"commit it through a method of %s, or %s", m.Name, r.line(bypass.From), r.Type.Name(), otherwise)
			default:
				r.Errorf(bypass.Pos, "this may commit the transaction of %s where the wrapper cannot see it, since "+
					"its source (%s) cannot be traced: commit it through a method of %s, or in the function that "+
					"begins it on the driver, or %s", m.Name, r.line(bypass.From), r.Type.Name(), otherwise)
			}
			reported[bypass.Pos] = true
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
