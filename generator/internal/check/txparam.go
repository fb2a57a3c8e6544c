package check

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// isTx reports whether a t is a transaction whenever it is not nil.
func (m *method) isTx(t types.Type) bool {
	return library.IsTransaction(t) ||
		slices.ContainsFunc(m.TxTypes, func(declared types.Type) bool { return types.Identical(t, declared) })
}

func hasMethod(t types.Type, name string) bool { return signatureOf(t, name) != nil }

// signatureOf returns the type of an exported method of t, or nil.
func signatureOf(t types.Type, name string) *types.Signature {
	if method := library.Method(t, name); method != nil {
		return method.Signature()
	}
	return nil
}

// findTxParams adds a test for each parameter that is a transaction, or could hold one.
func (m *method) findTxParams() {
	for _, param := range m.Params {
		// gorm's one type is both the pool and a transaction. To a read it is always
		// one, since it may carry conditions that no key has.
		either := m.IsWrite() && hasGormCommit(param.Type)
		if m.Verb == "get" || m.Verb == "batch" {
			m.findSessions(param)
		}
		test := model.TxTest{Kind: model.TxHeld, Param: param}
		switch options := m.optionsStruct(param); {
		case m.isTx(param.Type) && !model.Nillable(param.Type) && !either:
			test.Kind = model.TxAlways
		case m.isTx(param.Type) && !either:
			test.Kind = model.TxNotNil
		case options != nil && m.reaches(options, m.isConnection):
			test.Kind = model.TxInOptions
		case m.IsContext(param) && !m.reaches(param.Type, m.isTx), !m.mayHoldTx(param.Type):
			continue
		}
		m.InTx = append(m.InTx, test)
	}
}

func isGorm(t types.Type) bool { return model.IsNamed(model.Pointee(t), "gorm.io/gorm", "DB") }

// hasGormCommit reports whether t is gorm's DB, or embeds it.
func hasGormCommit(t types.Type) bool {
	commit := signatureOf(t, "Commit")
	return commit != nil && commit.Recv() != nil && isGorm(commit.Recv().Type())
}

// findSessions adds a test for each *gorm.DB inside param that a read's key leaves out by itself.
func (m *method) findSessions(param *model.Var) {
	if m.IsVariadic(param) && isGorm(model.Element(param.Type)) {
		m.InTx = append(m.InTx, model.TxTest{Kind: model.TxSession, Param: param})
	}
	for _, field := range m.repo.fields(param.Type) {
		if isGorm(field.Type()) && model.Nillable(field.Type()) && !m.IsContext(param) {
			m.InTx = append(m.InTx, model.TxTest{Kind: model.TxSession, Param: param, Field: field.Name()})
		}
	}
}

// optionsStruct returns S if param is a slice of func(S), or of an interface whose one method is that. S may be a pointer.
func (m *method) optionsStruct(param *model.Var) types.Type {
	options, ok := param.Type.Underlying().(*types.Slice)
	if !ok {
		return nil
	}
	t := options.Elem().Underlying()
	if methods, ok := t.(*types.Interface); ok && methods.NumMethods() == 1 {
		t = methods.Method(0).Type()
	}
	option, ok := t.(*types.Signature)
	if !ok || option.Params().Len() != 1 {
		return nil
	}
	settings := option.Params().At(0).Type()
	if _, isStruct := model.Pointee(settings).Underlying().(*types.Struct); !isStruct {
		return nil
	}
	return settings
}

func (m *method) mayHoldTx(t types.Type) bool {
	return m.reaches(t, func(t types.Type) bool { return m.isTx(t) || types.IsInterface(t) && !model.IsError(t) })
}

// isConnection reports whether a t is a transaction, or an interface for "the pool or a transaction".
func (m *method) isConnection(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	runs := func(f *types.Func) bool {
		return strings.HasPrefix(f.Name(), "Exec") || strings.HasPrefix(f.Name(), "Query")
	}
	return m.isTx(t) || m.holdsDeclaredTx(t) || ok && slices.ContainsFunc(slices.Collect(methods.Methods()), runs)
}

// holdsDeclaredTx reports whether t is an interface, such as sqlc's DBTX, that a tx=T implements.
func (m *method) holdsDeclaredTx(t types.Type) bool {
	holder, ok := t.Underlying().(*types.Interface)
	return ok && !holder.Empty() && !model.IsContext(t) &&
		slices.ContainsFunc(m.TxTypes, func(declared types.Type) bool { return types.Implements(declared, holder) })
}

// reaches reports whether t, or the type of anything that a t holds outside a context, matches.
func (m *method) reaches(t types.Type, matches func(types.Type) bool) bool {
	var seen typeutil.Map
	var visit func(types.Type) bool
	visit = func(t types.Type) bool {
		if model.IsContext(t) || seen.Set(t, true) != nil {
			return false
		}
		if matches(t) {
			return true
		}
		switch under := t.Underlying().(type) {
		case *types.Chan:
		case interface{ Elem() types.Type }:
			return visit(under.Elem())
		case *types.Struct:
			return slices.ContainsFunc(slices.Collect(under.Fields()), func(field *types.Var) bool {
				return (field.Exported() || !shape.IsStandard(field.Pkg())) && visit(field.Type())
			})
		}
		return false
	}
	return visit(t)
}

// nilOutsideTx reports whether param is a transaction, and so empty in every call that is cached.
func (m *method) nilOutsideTx(param *model.Var) bool {
	return m.isTx(param.Type) || m.IsVariadic(param) && m.isTx(model.Element(param.Type))
}

// checkTxTypes catches tx=T where T travels in the context, which would go unseen.
func (r *repository) checkTxTypes() {
	for _, m := range r.methods {
		seen := func(t types.Type) bool { return m.isTx(t) || m.holdsDeclaredTx(t) || isAny(t) }
		for _, test := range m.InTx {
			if test.Kind == model.TxInOptions || test.Param != nil && m.reaches(test.Param.Type, seen) {
				return
			}
		}
	}
	for _, l := range r.Levels {
		// A package's default need not suit each of its repositories.
		if c := r.said[l].context; c != nil && c.txType != nil && (!l.IsPackage() || r.aloneIn(l)) {
			r.Errorf(c.txType.Pos, "no method has a parameter of type %s: if the transaction is in the context, "+
				"give tx= a func(context.Context) bool that finds it", c.txType.Source)
		}
	}
}

func isAny(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.Empty()
}
