package templates

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// method writes the wrapper's implementation of one of the interface's methods.
func (w *wrapper) method(m *model.Method) {
	f := w.newFunc(m.Params...)
	params := f.params(m, m.Params)

	var body []jen.Code
	for _, param := range m.Collect {
		body = append(body, f.makeRepeatable(param))
	}
	for _, require := range m.Requires {
		body = append(body, f.require(m, require)...)
	}
	if usesContext(m) {
		body = append(body, f.takeContext(m))
	}
	if m.Tx != nil && (m.Tx.Commits || m.Tx.RollsBack) {
		body = append(body, jen.Defer().Add(f.field(w.repo)).Dot("Ends").
			Call(f.context(), f.currentScope(m), jen.Lit(m.Tx.Commits)))
	}
	switch {
	case m.Read != nil:
		body = append(body, f.get(m.Read)...)
	case m.Batch != nil:
		body = append(body, f.getMany(m)...)
	case m.Tx != nil && m.Tx.Callback != nil:
		body = append(body, f.inTransaction(m)...)
	case m.Tx != nil && (m.Tx.Opens || m.Tx.Views != nil):
		body = append(body, f.returnTransaction(m)...)
	default:
		body = append(body, f.callOrigin(m)...)
	}

	// Results are named only if the body bound them.
	var results []jen.Code
	for _, v := range m.Results {
		results = append(results, jen.Add(cmp.Or(f.vars[v], jen.Code(jen.Null()))).Add(w.file.Type(v.Type)))
	}
	w.file.Line().Commentf("%s implements %s.", m.Name, w.Type.Name())
	declaration := f.declare(m.Name).Params(params...)
	if len(results) > 0 {
		declaration.Params(results...)
	}
	declaration.Block(body...)
}

// usesContext reports whether the method gives the runtime a context. One that only binds a view may not.
func usesContext(m *model.Method) bool {
	if tx := m.Tx; tx != nil {
		return tx.Callback != nil || tx.Opens || tx.Commits || tx.RollsBack || hasTxFunc(m)
	}
	return m.Read != nil || m.Batch != nil || m.Write != nil
}

// callOrigin ends a method that is no read.
func (f *fn) callOrigin(m *model.Method) []jen.Code {
	if m.Write != nil {
		return f.do(m)
	}
	return []jen.Code{tail(len(m.Results), f.forward(f.field(f.origin), m))}
}

// makeRepeatable runs an iterator parameter once, and replaces it with one over what it gave.
func (f *fn) makeRepeatable(param *model.Var) jen.Code {
	name := f.vars[param]
	replay := func(sequence jen.Code) jen.Code {
		return f.file.Qual("slices", "Values").Call(f.file.Qual("slices", "Collect").Call(sequence))
	}
	value := replay(name)
	if !model.IsNamed(param.Type, "iter", "Seq") {
		value = jen.Parens(f.file.Type(param.Type)).
			Call(replay(f.file.Qual("iter", "Seq").Types(f.file.Type(model.Element(param.Type))).Call(name)))
	}
	return jen.If(notNil(name)).Block(jen.Add(name).Op("=").Add(value))
}

// tail ends a function with a call, returning its results if it has any.
func tail(results int, call jen.Code) jen.Code {
	if results == 0 {
		return call
	}
	return jen.Return(call)
}

// nameResults makes m's results variables of the method.
func (f *fn) nameResults(m *model.Method) jen.Code {
	for _, v := range m.Values() {
		f.bind(v, "result")
	}
	if m.Err != nil {
		f.bind(m.Err, "err")
	}
	return jen.List(f.spellAll(m.Results)...)
}

// require refuses a call of m that breaks the rule.
func (f *fn) require(m *model.Method, require model.Require) []jen.Code {
	return f.loops(require.Rule.Loops, func(f *fn) []jen.Code {
		var cause jen.Code = jen.Nil()
		broken := []jen.Code{jen.Op("!").Add(f.operand(require.Rule))}
		if require.IsError {
			cause = f.child().local("err")
			broken = []jen.Code{jen.Add(cause).Op(":=").Add(f.operand(require.Rule)), notNil(cause)}
		}
		refusal := f.field(f.repo).Dot("Refuse").Call(jen.Lit(m.Name), jen.Lit(require.Rule.Source), cause)
		if require.Else != nil {
			refusal = f.field(f.repo).Dot("RefuseWith").Call(jen.Lit(m.Name), f.expr(require.Else))
		}
		return []jen.Code{jen.If(broken...).Block(f.fail(m, refusal))}
	})
}

// anyOf is true if one of the conditions is. It is nil if there are none.
func (f *fn) anyOf(conditions []*model.Expr) jen.Code {
	var operands []jen.Code
	for _, condition := range conditions {
		operands = append(operands, f.operand(condition))
	}
	return join("||", operands)
}
