package check

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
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
	isRead := m.Verb == "get" || m.Verb == "batch"
	for _, param := range m.Params {
		// gorm's one type is both the pool and a transaction. To a read it is always
		// one, since it may carry conditions that no key has.
		isTx := m.isTx(param.Type) && (!hasGormCommit(param.Type) || isRead || m.returnsInterface())
		if isRead {
			m.findSessions(param)
		}
		test := model.TxTest{Kind: model.TxHeld, Param: param}
		switch {
		case isTx && !model.Nillable(param.Type):
			test.Kind = model.TxAlways
		case isTx:
			test.Kind = model.TxNotNil
		default:
			test.Holder = m.holderOf(param)
		}
		if test.Kind != model.TxHeld || test.Holder != nil {
			m.InTx = append(m.InTx, test)
		}
	}
}

// returnsInterface reports whether the method may return a view, which keeps the conditions of a *gorm.DB.
func (m *method) returnsInterface() bool {
	return m.Verb == "tx" && !m.shows().Begins &&
		slices.ContainsFunc(m.Values(), func(v *model.Var) bool { return types.IsInterface(v.Type) })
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

// optionsStruct returns S if t is a slice of func(S), or of an interface whose one method is that. S may be a pointer.
func optionsStruct(t types.Type) types.Type {
	options, ok := t.Underlying().(*types.Slice)
	if !ok {
		return nil
	}
	t = options.Elem().Underlying()
	if methods, ok := t.(*types.Interface); ok && methods.NumMethods() == 1 {
		t = methods.Method(0).Type()
	}
	option, ok := t.(*types.Signature)
	if !ok || option.Params().Len() != 1 {
		return nil
	}
	settings := option.Params().At(0).Type()
	if !model.Is[*types.Struct](model.Pointee(settings)) {
		return nil
	}
	return settings
}

// setsConnection reports whether param is options that could set a transaction, and no directive says if they do.
// Only running them would tell.
func (m *method) setsConnection(param *model.Var) bool {
	settings := optionsStruct(param.Type)
	if settings == nil || m.isTx(model.Element(param.Type)) || m.ignores(param) {
		return false
	}
	return m.reaches(settings, func(t types.Type) bool {
		if declared := library.Declaration(t); declared != nil && types.IsInterface(t) && !m.mayBeTx(t) {
			return slices.ContainsFunc(m.repo.reader.Implementations(declared), m.mayBeTx)
		}
		return m.mayBeTx(t)
	})
}

// ignores reports whether the method's own cache:context says that param holds no transaction.
func (m *method) ignores(param *model.Var) bool {
	return slices.ContainsFunc(m.contexts, func(c *context) bool { return slices.Contains(c.noTx, param) })
}

// isConnection reports whether statements can be run through a t.
func (m *method) isConnection(t types.Type) bool {
	return m.isTx(t) || m.holdsDeclaredTx(t) || library.IsConnection(t)
}

// mayBeTx is isConnection without the drivers' pools.
func (m *method) mayBeTx(t types.Type) bool {
	if library.OfType(t) == library.Connection && !types.IsInterface(t) {
		return m.isTx(t) || strings.HasSuffix(library.Declaration(t).Name(), "Stmt") // which may be bound to one
	}
	return m.isConnection(t)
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
		if _, isBasic := t.(*types.Basic); isBasic || model.IsContext(t) || seen.Set(t, true) != nil {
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

// checkConnectionsAreSeen refuses a method that could run in a transaction without the wrapper's knowing.
func (m *method) checkConnectionsAreSeen() {
	isWrapped := m.Read != nil || m.Batch != nil || m.Write != nil
	for _, param := range m.Params {
		// The answer is a directive and not another verb, so init must not take this for the method's problem.
		if (isWrapped || m.Verb == "tx") && m.setsConnection(param) {
			m.repo.Errorf(m.repo.Type.Pos(), "%s could be given a transaction by an option in %s: give it a "+
				"cache:context of its own with ignore=%[2]s if they never set one, or with tx=%s if they always do; "+
				"otherwise make the transaction a parameter", m.Name, nameOf(param),
				m.repo.optionValue(model.Element(param.Type)))
		}
	}
	hidden := slices.IndexFunc(m.shows().Given, func(given origin.Given) bool { return !m.sees(given) })
	if hidden >= 0 && isWrapped {
		given := m.shows().Given[hidden]
		param := m.Params[given.Param]
		m.errorf(m.Pos, "takes its connection from inside %s (%s), where the wrapper cannot see a transaction: "+
			"pass the connection itself, or give it a cache:context of its own with tx=%s if %[1]s is always "+
			"a transaction, or with ignore=%[1]s if it never holds one",
			nameOf(param), m.repo.line(given.Pos), m.repo.optionValue(param.Type))
	}
}

// optionValue spells a type as it can follow tx=.
func (r *repository) optionValue(t types.Type) string {
	if name := r.typeName(t); strings.Contains(name, " ") {
		return "(" + name + ")"
	}
	return r.typeName(t)
}

// sees reports whether a test would find a transaction in the place of a connection.
func (m *method) sees(given origin.Given) bool {
	param := m.Params[given.Param]
	if m.ignores(param) || m.setsConnection(param) || m.IsContext(param) {
		return true
	}
	return slices.ContainsFunc(m.InTx, func(test model.TxTest) bool {
		return test.Param == param && (isGiven(test) || test.Holder != nil && m.leadsTo(test.Holder, given, 0))
	})
}

// checkTxTypes catches tx=T where T travels in the context, which would go unseen.
func (r *repository) checkTxTypes() {
	for _, m := range r.methods {
		seen := func(t types.Type) bool { return m.isTx(t) || m.holdsDeclaredTx(t) || isAny(t) }
		for _, param := range m.Params {
			if settings := optionsStruct(param.Type); m.reaches(param.Type, seen) ||
				settings != nil && m.reaches(settings, seen) {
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
