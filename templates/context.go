package templates

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// context spells the context.Context that the runtime gets.
func (f *fn) context() jen.Code {
	if f.ctx == nil {
		return f.file.Qual("context", "Background").Call()
	}
	return f.ctx
}

// takeContext finds the runtime's context among the parameters of m, which are bound.
// It returns the statement that derives it from a framework's own, if one is needed.
func (f *fn) takeContext(m *model.Method) jen.Code {
	f.ctx = f.vars[m.Context]
	if m.Carrier == nil {
		return jen.Null()
	}
	own := f.vars[m.Carrier.Param]
	if f.ctx != nil {
		return jen.Add(f.ctx).Op("=").Add(f.wrap("Carry")).Call(f.ctx, own)
	}
	f.ctx = f.local("ctx")
	return jen.Add(f.ctx).Op(":=").Add(f.contextOf(m.Carrier, own))
}

// withContext starts a function that the runtime calls with a context, on behalf of m.
func (f *fn) withContext(m *model.Method) (inner *fn, param jen.Code) {
	inner = f.child()
	if !m.HasContext() {
		return inner, jen.Id("_").Add(f.contextType())
	}
	if inner.ctx == nil {
		inner.ctx = inner.local("ctx")
	}
	if m.Context != nil {
		inner.vars[m.Context] = inner.ctx
	}
	if m.Carrier != nil && inner.vars[m.Carrier.Param] == nil {
		inner.vars[m.Carrier.Param] = f.carried(m.Carrier.Param.Type, inner.ctx)
	}
	return inner, jen.Add(inner.ctx).Add(f.contextType())
}

func (f *fn) carried(t types.Type, ctx jen.Code) jen.Code {
	return f.wrap("Carried").Types(f.file.Type(t)).Call(ctx)
}

// A converter is the wrapper's method that turns a framework's context into the runtime's.
type converter struct {
	name    string
	carrier *model.Carrier
}

func (f *fn) contextOf(carrier *model.Carrier, own jen.Code) jen.Code {
	i := slices.IndexFunc(f.converters, func(c converter) bool {
		return types.Identical(c.carrier.Param.Type, carrier.Param.Type)
	})
	if i < 0 {
		i, f.converters = len(f.converters), append(f.converters, converter{f.Members.Name("context"), carrier})
	}
	return f.field(f.converters[i].name).Call(own)
}

func (w *wrapper) declareConverter(c converter) {
	f, t := w.newFunc(), c.carrier.Param.Type
	own, ctx := f.local("own"), f.local("ctx")
	body := []jen.Code{jen.Var().Add(ctx).Add(w.contextType())}
	for _, path := range c.carrier.Paths {
		var present []jen.Code
		value := jen.Add(own)
		if model.Nillable(t) {
			present = append(present, notNil(own))
		}
		for _, step := range path {
			if value = jen.Add(value).Dot(step.Name); step.Call {
				value.Call()
			}
			if step.Type != nil && model.Nillable(step.Type) {
				present = append(present, notNil(value))
			}
		}
		body = append(body, when(join("&&", present), jen.Add(ctx).Op("=").Add(w.wrap("Join")).Call(ctx, value)))
	}
	w.file.Line().Commentf("%s returns a context that carries own, with the values of the contexts in it.", c.name)
	f.declare(c.name).Params(jen.Add(own).Add(w.file.Type(t))).Add(w.contextType()).
		Block(append(body, jen.Return(w.wrap("Carry").Call(ctx, own)))...)
}

// txFunc returns the func(context.Context) bool that applies test to a call of m.
func (f *fn) txFunc(m *model.Method, test model.TxTest) jen.Code {
	function := f.operand(test.Func)
	switch {
	case !model.IsContext(model.Asked(test.Func)):
		return f.wrap("Ask").Call(function)
	case carriesContext(m):
		return f.wrap("Either").Call(function)
	}
	return function
}

// carriesContext reports whether m takes a framework's type that is itself a context.
func carriesContext(m *model.Method) bool {
	return m.Carrier != nil && model.ImplementsContext(m.Carrier.Param.Type)
}

// holding adds to scope the transactions that m's arguments hold. It returns nil if none could hold one.
func (f *fn) holding(m *model.Method, scope jen.Code) (with jen.Code) {
	for _, test := range m.InTx {
		if param := f.vars[test.Param]; param != nil && test.Kind == model.TxHeld {
			scope = f.held(m, test.Holder, scope, param)
			with = scope
		}
	}
	return with
}

// isGiven is the condition under which a parameter is itself a transaction, or nil if test is of another kind.
func (f *fn) isGiven(test model.TxTest) jen.Code {
	switch param := f.vars[test.Param]; {
	case param == nil:
	case test.Kind == model.TxNotNil:
		return notNil(param)
	case test.Kind == model.TxAlways:
		return jen.True()
	}
	return nil
}

// currentScope is the wrap.Scope of a call of m, as far as the parameters that are bound show it.
func (f *fn) currentScope(m *model.Method) *jen.Statement {
	var scope jen.Code
	if f.HasTx() {
		scope = f.field(f.scope)
	}
	for _, test := range m.InTx {
		if given := f.isGiven(test); given != nil {
			scope = f.orOutside(scope).Dot("Given").Call(given, f.vars[test.Param])
		} else if test.Kind == model.TxInContext {
			scope = f.orOutside(scope).Dot("In").Call(f.context(), f.txFunc(m, test))
		}
	}
	return f.orOutside(cmp.Or(f.holding(m, scope), scope))
}

// insideTx lists the conditions under which a call of m is inside a transaction.
// Unlike a scope, they cost a hit nothing.
func (f *fn) insideTx(m *model.Method) (conditions []jen.Code) {
	if f.HasTx() {
		conditions = append(conditions, f.field(f.scope).Dot("Inside").Call())
	}
	for _, test := range m.InTx {
		if given := f.isGiven(test); given != nil {
			conditions = append(conditions, given)
		} else if test.Kind == model.TxInContext {
			conditions = append(conditions, jen.Add(f.txFunc(m, test)).Call(f.context()))
		} else if test.Kind == model.TxSession {
			conditions = append(conditions, f.hasSession(test))
		}
	}
	if holding := f.holding(m, nil); holding != nil {
		conditions = append(conditions, jen.Add(holding).Dot("Inside").Call())
	}
	return conditions
}

// hasSession is the condition of a test of kind TxSession.
func (f *fn) hasSession(test model.TxTest) jen.Code {
	param := f.vars[test.Param]
	switch field := notNil(jen.Add(param).Dot(test.Field)); {
	case test.Field == "":
		return jen.Len(param).Op(">").Lit(0)
	case isPointer(test.Param.Type):
		return join("&&", []jen.Code{notNil(param), field})
	default:
		return field
	}
}

func (b *builder) tenant(tenant *model.Tenant) jen.Code {
	f := b.child()
	ctx, k := f.local("ctx"), f.local("k")
	var body []jen.Code
	for _, part := range tenant.Parts {
		id, t := f.local("id"), part.Shape.Type
		missing := jen.Add(id).Op("==").Parens(f.zero(t))
		switch t.Underlying().(type) {
		case *types.Slice, *types.Map:
			missing = jen.Len(id).Op("==").Lit(0)
		case *types.Basic, *types.Pointer:
			missing = jen.Add(id).Op("==").Add(f.zero(t))
		}
		function := f.operand(part.Expr)
		if !model.IsContext(model.Asked(part.Expr)) {
			function = f.wrap("Ask").Call(function)
		} else if slices.ContainsFunc(b.Methods, carriesContext) {
			function = f.wrap("Either").Call(function)
		}
		body = append(body,
			jen.Add(id).Op(":=").Add(function).Call(ctx),
			jen.If(missing).Block(jen.Return(jen.False())),
			b.values.KeyPart(f.names, k, id, part.Shape, f.optional(tenant.Fold)),
		)
	}
	key := jen.Func().Params(jen.Add(ctx).Add(b.contextType()), jen.Add(k).Op("*").Add(b.file.Qual(wirePath, "Key"))).
		Bool().Block(append(body, jen.Return(jen.True()))...)
	return jen.Op("&").Add(b.wrap("Tenant")).Values(
		keyed("Parts", jen.Lit(len(tenant.Parts))), keyed("Digest", jen.Lit(tenant.Digest)), keyed("Key", key))
}
