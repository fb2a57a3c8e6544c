package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// scan adapts a scan method to the runtime's func(ctx, yield) error.
func (b *builder) scan(scan *model.Scan) jen.Code {
	m, source := scan.Method, scan.Loops[0]
	f, ctx := b.withContext(m)
	yield := f.local("yield")
	head := jen.Func().Params(ctx, jen.Add(yield).Func().Params(b.file.Type(scan.Read.Args.Type)).Bool()).Error()
	yieldAll := func(f *fn, loops []*model.Loop, stop jen.Code) []jen.Code {
		return f.loops(loops, func(f *fn) []jen.Code {
			return []jen.Code{jen.If(jen.Op("!").Add(yield).Call(f.arguments(scan.Call))).Block(jen.Return(stop))}
		})
	}

	if source.Kind == model.Callback {
		inner := f.child()
		inner.vars[source.Element] = inner.local("item")
		f.vars[source.Over.Bare()] = jen.Func().Params(inner.params(m, []*model.Var{source.Element})...).Error().Block(
			append(yieldAll(inner, scan.Loops[1:], b.file.Qual("context", "Canceled")), jen.Return(jen.Nil()))...)
		if len(m.Results) == 1 {
			return head.Block(jen.Return(f.forward(b.bare, m)))
		}
		err := f.local("err")
		return head.Block(jen.List(jen.Id("_"), err).Op(":=").Add(f.forward(b.bare, m)), jen.Return(err))
	}

	body := []jen.Code{jen.Add(f.nameResults(m)).Op(":=").Add(f.forward(b.bare, m))}
	if m.Err != nil {
		body = append(body, jen.If(notNil(f.spell(m.Err))).Block(jen.Return(f.spell(m.Err))))
	}
	if source.Kind != model.Fallible {
		return head.Block(append(append(body, yieldAll(f, scan.Loops, jen.Nil())...), jen.Return(jen.Nil()))...)
	}
	inner := f.child()
	item, err := inner.local("item"), inner.local("err")
	inner.vars[source.Element] = item
	loop := jen.For(jen.List(item, err).Op(":=").Range().Add(f.operand(source.Over))).Block(
		append([]jen.Code{jen.If(notNil(err)).Block(jen.Return(err))},
			yieldAll(inner, scan.Loops[1:], jen.Nil())...)...)
	return head.Block(append(body, loop, jen.Return(jen.Nil()))...)
}
