package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// inTransaction is the body of a tx method that takes a callback.
func (f *fn) inTransaction(m *model.Method) []jen.Code {
	scope := f.local("scope")
	within := func(ctx jen.Code) jen.Code { return jen.Add(scope).Dot("Context").Call(ctx) }

	signature, inner := m.Tx.Callback.Type.Underlying().(*types.Signature), f.child()
	var names []string
	var prelude, args, handed []jen.Code
	for i, param := range slices.Collect(signature.Params().Variables()) {
		switch t := param.Type(); {
		case model.IsContext(t):
			names = append(names, inner.names.Name("txCtx"))
			args = append(args, within(jen.Id(names[i])))
		case slices.Contains(m.Tx.Views, i):
			names = append(names, inner.names.Name("tx"))
			declarations, view := inner.viewOf(jen.Id(names[i]), t, scope)
			prelude, args = append(prelude, declarations...), append(args, view)
		case signature.Variadic() && i == signature.Params().Len()-1:
			names = append(names, inner.names.Name("args"))
			args = append(args, jen.Id(names[i]).Op("..."))
		default:
			names = append(names, inner.names.Name("arg"))
			args = append(args, jen.Id(names[i]))
		}
		if carrier := m.Tx.Carriers[i]; carrier != nil {
			prelude = append(prelude, within(f.contextOf(carrier, jen.Id(names[i]))))
		}
		if slices.Contains(m.Tx.Handed, i) {
			handed = append(handed, jen.Id(names[i]))
		}
	}
	if len(handed) > 0 {
		prelude = append(prelude, jen.Add(scope).Dot("Hands").Call(handed...))
	}

	call := f.child()
	call.vars[m.Tx.Callback] = jen.Func().Add(f.file.Signature(signature, names, nil)).Block(
		append(prelude, tail(signature.Results().Len(), jen.Add(f.vars[m.Tx.Callback]).Call(args...)))...)
	body := []jen.Code{
		jen.Add(scope).Op(":=").Add(f.field(f.repo)).Dot("Begin").Call(f.context(), f.currentScope(m)),
		jen.Defer().Add(scope).Dot("End").Call(),
	}
	if m.Context != nil {
		call.vars[m.Context] = within(f.context())
	} else if m.Carrier != nil {
		body = append(body, within(f.context()))
	}
	return append(body, tail(len(m.Results), call.forward(f.field(f.origin), m)))
}

// returnView is the body of a tx method that returns the repository bound to a transaction.
func (f *fn) returnView(m *model.Method) []jen.Code {
	// WithTx(nil) is outside any transaction, but Begin() is always inside one.
	scope := f.currentScope(m)
	if !slices.ContainsFunc(m.InTx, func(test model.TxTest) bool { return test.Kind == model.TxNotNil }) {
		scope.Dot("Given").Call(jen.True())
	}
	body := []jen.Code{jen.Add(f.nameResults(m)).Op("=").Add(f.forward(f.field(f.origin), m))}
	for _, i := range m.Tx.Views {
		result := f.spell(m.Results[i])
		declarations, view := f.child().viewOf(result, m.Results[i].Type, scope)
		body = append(body, jen.If(notNil(result)).Block(append(declarations, jen.Add(result).Op("=").Add(view))...))
	}
	return append(body, jen.Return(f.spellAll(m.Results)...))
}

// viewOf wraps origin, of type t. If t has only some of the repository's methods, the
// others stay with the present origin: being embedded deeper, they lose to t's.
func (f *fn) viewOf(origin jen.Code, t types.Type, scope jen.Code) (declarations []jen.Code, view jen.Code) {
	if !types.AssignableTo(t, f.Type.Type()) {
		part, whole, rest := f.local("inTx"), f.local("outsideTx"), f.local("others")
		declarations = []jen.Code{jen.Type().Defs(
			jen.Add(part).Op("=").Add(f.file.Type(t)),
			jen.Add(whole).Op("=").Add(f.file.Object(f.Type)),
			jen.Add(rest).Struct(whole),
		)}
		origin = jen.Struct(part, rest).Values(origin, jen.Add(rest).Values(f.field(f.origin)))
	}
	return declarations, f.field(f.view).Call(origin, scope)
}

func (w *wrapper) viewMethod() {
	f := w.newFunc()
	origin, scope, view := f.local("origin"), f.local("scope"), f.local("view")
	w.file.Line().Commentf("%s returns the wrapper of an origin that is bound to a transaction.", w.view)
	f.declare(w.view).Params(jen.Add(origin).Add(w.file.Object(w.Type)), jen.Add(scope).Add(w.wrap("Scope"))).Op("*").Id(w.Wrapper).Block(
		jen.Add(view).Op(":=").Op("*").Id(f.self),
		jen.List(jen.Add(view).Dot(w.origin), jen.Add(view).Dot(w.scope)).Op("=").List(origin, scope),
		jen.Return(jen.Op("&").Add(view)),
	)
}
