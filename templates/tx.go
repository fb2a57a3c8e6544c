package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// inTransaction is the body of a method that runs a callback in a transaction.
func (f *fn) inTransaction(m *model.Method) []jen.Code {
	scope := f.local("scope")
	within := func(ctx jen.Code) jen.Code { return jen.Add(scope).Dot("Context").Call(ctx) }

	signature, inner := m.Tx.Callback.Type.Underlying().(*types.Signature), f.child()
	var names []string
	var prelude, args []jen.Code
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
		if holder := m.Tx.Handed[i]; holder != nil {
			held := f.held(m, holder, nil, jen.Id(names[i]))
			prelude = append(prelude, jen.Add(scope).Dot("Hands").Call(held))
		}
	}

	f.vars[m.Tx.Callback] = jen.Func().Add(f.file.Signature(signature, names, nil)).Block(
		append(prelude, tail(signature.Results().Len(), jen.Add(f.vars[m.Tx.Callback]).Call(args...)))...)
	body := []jen.Code{
		f.begin(m, scope),
		jen.Defer().Add(scope).Dot("End").Call(),
	}
	if m.Context != nil {
		f.vars[m.Context] = within(f.context())
	} else if m.Carrier != nil {
		body = append(body, within(f.context()))
	}
	return append(body, f.callOrigin(m)...)
}

func (f *fn) begin(m *model.Method, scope jen.Code) jen.Code {
	return jen.Add(scope).Op(":=").Add(f.field(f.repo)).Dot("Begin").Call(f.context(), f.currentScope(m))
}

// returnTransaction is the body of a method that returns a transaction, or the repository bound to one.
func (f *fn) returnTransaction(m *model.Method) (body []jen.Code) {
	var scope jen.Code
	results := f.nameResults(m)
	if m.Tx.Opens {
		scope = f.local("scope")
		body = append(body, f.begin(m, scope))
	} else {
		scope = f.boundScope(m)
	}
	body = append(body, jen.Add(results).Op("=").Add(f.forward(f.field(f.origin), m)))
	var held jen.Code
	for i, v := range m.Results {
		switch result := f.spell(v); {
		case m.Tx.Handed[i] != nil:
			held = f.held(m, m.Tx.Handed[i], held, result)
		case slices.Contains(m.Tx.Views, i):
			declarations, view := f.child().viewOf(result, v.Type, scope)
			body = append(body,
				jen.If(notNil(result)).Block(append(declarations, jen.Add(result).Op("=").Add(view))...))
		case m.Tx.Opens && model.IsContext(v.Type):
			// A failed call may return the context that it was given.
			begun := []jen.Code{notNil(result)}
			if m.Err != nil {
				begun = append(begun, jen.Add(f.spell(m.Err)).Op("==").Nil())
			}
			body = append(body, when(join("&&", begun), jen.Add(result).Op("=").Add(scope).Dot("Context").Call(result)))
		}
	}
	if m.Tx.Opens {
		body = append(body, jen.Add(scope).Dot("Returns").Call(f.orOutside(held)))
	}
	return append(body, jen.Return(f.spellAll(m.Results)...))
}

// boundScope is the scope of a view. WithTx(nil) is outside any transaction, but every other view is inside one.
func (f *fn) boundScope(m *model.Method) jen.Code {
	if slices.ContainsFunc(m.InTx, func(test model.TxTest) bool { return test.Kind == model.TxNotNil }) {
		return f.currentScope(m)
	}
	unheld := jen.True()
	if holding := f.holding(m, nil); holding != nil {
		unheld = jen.Op("!").Add(holding).Dot("Inside").Call()
	}
	return f.currentScope(m).Dot("Given").Call(unheld)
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
	f.declare(w.view).Params(jen.Add(origin).Add(w.file.Object(w.Type)), jen.Add(scope).Add(w.wrap("Scope"))).
		Op("*").Id(w.Wrapper).Block(
		jen.Add(view).Op(":=").Op("*").Id(f.self),
		jen.List(jen.Add(view).Dot(w.origin), jen.Add(view).Dot(w.scope)).Op("=").List(origin, scope),
		jen.Return(jen.Op("&").Add(view)),
	)
}
