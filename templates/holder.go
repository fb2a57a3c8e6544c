package templates

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// A finder is the wrapper's method that tests the parts of one kind of argument for transactions.
type finder struct {
	name, spelling string
	method         *model.Method
	holder         *model.Holder
}

// held adds the transactions in a value to scope, which may be nil. A nil check or a loop is left to a finder.
func (f *fn) held(m *model.Method, h *model.Holder, scope, value jen.Code) jen.Code {
	if needsStatements(h) {
		spelling := fmt.Sprint(m.TxTypes) + spellHolder(h)
		i := slices.IndexFunc(f.finders, func(other finder) bool { return other.spelling == spelling })
		if i < 0 {
			name := "withinArgOf" + m.Name
			if named, ok := model.Pointee(h.Type).(*types.Named); ok {
				name = "within" + names.Exported(named.Obj().Name())
			}
			i, f.finders = len(f.finders), append(f.finders, finder{f.Members.Name(name), spelling, m, h})
		}
		return f.field(f.finders[i].name).Call(f.orOutside(scope), value)
	}
	if h.Whole {
		scope = f.on(m, scope, value)
	}
	for _, part := range h.Parts {
		scope = f.held(m, part, scope, jen.Add(value).Dot(part.Step))
	}
	return scope
}

func (f *fn) orOutside(scope jen.Code) *jen.Statement {
	if scope == nil {
		return f.wrap("Scope").Values()
	}
	return jen.Add(scope)
}

func needsStatements(h *model.Holder) bool {
	return h.Parts != nil && !model.Is[*types.Struct](h.Type) || slices.ContainsFunc(h.Parts, needsStatements)
}

func spellHolder(h *model.Holder) string {
	text := fmt.Sprint("(", h.Step, h.Type, h.Whole)
	for _, part := range h.Parts {
		text += spellHolder(part)
	}
	return text + ")"
}

func (f *fn) on(m *model.Method, scope, value jen.Code) jen.Code {
	args := []jen.Code{value}
	for _, t := range m.TxTypes {
		args = append(args, f.file.Qual("reflect", "TypeFor").Types(f.file.Type(t)).Call())
	}
	if scope == nil {
		return f.wrap("On").Call(args...)
	}
	return jen.Add(scope).Dot("On").Call(args...)
}

func (w *wrapper) declareFinder(of finder) {
	f := w.newFunc()
	scope, arg := f.local("scope"), f.local("arg")
	w.file.Line().Commentf("%s adds the transactions that arg holds.", of.name)
	f.declare(of.name).Params(jen.Add(scope).Add(w.wrap("Scope")), jen.Add(arg).Add(w.file.Type(of.holder.Type))).
		Add(w.wrap("Scope")).Block(append(f.find(of.method, of.holder, scope, arg), jen.Return(scope))...)
}

// find returns the statements that add to the variable scope.
func (f *fn) find(m *model.Method, h *model.Holder, scope, value jen.Code) (body []jen.Code) {
	if !needsStatements(h) {
		return []jen.Code{jen.Add(scope).Op("=").Add(f.held(m, h, scope, value))}
	}
	if !model.Is[*types.Struct](model.Pointee(h.Type.Underlying())) {
		inner := f.child()
		each := inner.local("v")
		loop := jen.List(jen.Id("_"), each).Op(":=").Range().Add(value)
		return []jen.Code{jen.For(loop).Block(inner.find(m, h.Parts[0], scope, each)...)}
	}
	if h.Whole {
		body = append(body, jen.Add(scope).Op("=").Add(f.on(m, scope, value)))
	}
	for _, part := range h.Parts {
		body = append(body, f.find(m, part, scope, jen.Add(value).Dot(part.Step))...)
	}
	if model.Nillable(h.Type) {
		return []jen.Code{jen.If(notNil(value)).Block(body...)}
	}
	return body
}
