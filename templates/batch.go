package templates

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// getMany is the body of a batch method.
func (f *fn) getMany(m *model.Method) (body []jen.Code) {
	batch, read, keys := m.Batch, m.Batch.Read, f.vars[m.Batch.Keys]
	// shared spells the read's parameters, so that its guards apply to each key.
	shared := func() *fn {
		inner := f.child()
		if read.Context != nil {
			inner.vars[read.Context] = f.context()
		}
		if read.Carrier != nil {
			inner.vars[read.Carrier.Param] = f.vars[m.Carrier.Param]
		}
		for param, own := range batch.Same {
			inner.vars[param] = f.vars[own]
		}
		return inner
	}
	perKey := func(e *model.Expr, code func(*fn) []jen.Code) []jen.Code {
		inner := shared()
		if !e.Uses(batch.Element) {
			return code(inner)
		}
		key := inner.bind(batch.Element, "key")
		return []jen.Code{jen.For(jen.List(jen.Id("_"), key).Op(":=").Range().Add(keys)).Block(code(inner)...)}
	}

	for _, require := range read.Requires {
		subject := require.Rule
		if require.Else != nil && require.Else.Uses(batch.Element) {
			subject = require.Else
		}
		body = append(body, perKey(subject, func(f *fn) []jen.Code { return f.require(m, require) })...)
	}

	// A call with its own origin, transaction or options is loaded here, and still ordered as any other.
	direct, bypass := f.insideTx(m), f.anyOf(m.Bypass)
	if batch.Direct {
		direct, bypass = append(direct, bypass), nil
	}
	get := jen.Code(f.wrap("GetMany"))
	if bypass != nil || len(read.Bypass) > 0 {
		name := f.local("get")
		body, get = append(body, jen.Add(name).Op(":=").Add(f.instance("GetMany", read))), name
		choose := func(condition jen.Code) []jen.Code {
			return []jen.Code{jen.If(condition).Block(jen.Add(name).Op("=").Add(f.instance("BypassMany", read)))}
		}
		if bypass != nil {
			body = append(body, choose(bypass)...)
		}
		for _, condition := range read.Bypass {
			body = append(body, perKey(condition, func(f *fn) []jen.Code { return choose(f.operand(condition)) })...)
		}
	}

	args := keys
	if len(read.Args.Vars) > 1 {
		args = f.local("args")
		inner := shared()
		i, key := inner.local("i"), inner.bind(batch.Element, "key")
		body = append(body,
			jen.Add(args).Op(":=").Make(jen.Index().Add(f.file.Type(read.Args.Type)), jen.Len(keys)),
			jen.For(jen.List(i, key).Op(":=").Range().Add(keys)).
				Block(jen.Add(args).Index(i).Op("=").Add(inner.bundle(read.Args, inner.bound))),
		)
	}
	return append(body, f.collect(m, get, args, join("||", direct))...)
}

// collect calls get, or the origin if direct holds, and returns the rows that it emits.
func (f *fn) collect(m *model.Method, get, args, direct jen.Code) []jen.Code {
	batch, read, result := m.Batch, m.Batch.Read, m.Values()[0].Type
	rows, err, emit := f.local("rows"), f.local("err"), f.local("emit")
	inner := f.child()
	params := []jen.Code{inner.unbundle(read.Args, "args"), inner.unbundle(read.Value, "row")}
	row := convertRow(inner.spell(read.Value.Vars[0]), read.Value.Vars[0].Type, model.Element(result))

	size := []jen.Code{f.file.Type(result), jen.Lit(0), jen.Len(args)}
	keep := jen.Add(rows).Op("=").Append(rows, row)
	if model.Is[*types.Map](result) {
		size, keep = []jen.Code{size[0], size[2]}, jen.Add(rows).Index(inner.spell(batch.Element)).Op("=").Add(row)
		// With fold=, the origin's map has the row's own spelling of the key.
		if batch.RowKey != nil && read.Fold != nil {
			inner.vars[batch.Row] = jen.Parens(row)
			keep = jen.Add(rows).Index(inner.expr(batch.RowKey)).Op("=").Add(row)
		}
	}
	// The read also caches nil with no error, and false with a row that is not zero.
	var exists []jen.Code
	if isPointer(read.Value.Vars[0].Type) {
		exists = append(exists, notNil(inner.spell(read.Value.Vars[0])))
	}
	exists = append(exists, inner.spellAll(read.Value.Vars[1:])...)
	if len(exists) > 0 {
		keep = jen.If(join("&&", exists)).Block(keep)
	}
	finish := func(call jen.Code) []jen.Code {
		checked := jen.If(jen.Add(err).Op(":=").Add(call), notNil(err)).Block(jen.Return(jen.Nil(), err))
		return []jen.Code{checked, jen.Return(rows, jen.Nil())}
	}
	body := []jen.Code{
		jen.Add(rows).Op(":=").Make(size...),
		jen.Add(emit).Op(":=").Func().Params(params...).Block(keep),
	}
	if direct != nil {
		load := f.local("load")
		declare := jen.Add(load).Op(":=").Add(f.loadMany(m, f.field(f.origin)))
		call := f.wrap("LoadMany").Call(f.context(), f.handle(m), args, load, emit)
		body = append(body, jen.If(direct).Block(append([]jen.Code{declare}, finish(call)...)...))
	}
	return append(body, finish(jen.Add(get).Call(f.context(), f.handle(m), args, emit))...)
}

func isPointer(t types.Type) bool { return model.Pointee(t) != t }

// convertRow turns a row into a pointer to it, or the reverse.
func convertRow(row jen.Code, from, to types.Type) jen.Code {
	switch {
	case isPointer(from) == isPointer(to):
		return row
	case isPointer(to):
		return jen.Op("&").Add(row)
	}
	return jen.Op("*").Add(row)
}

// batch makes the runtime's side of a batch.
func (b *builder) batch(m *model.Method) jen.Code {
	return b.wrap("NewBatch").Call(b.handle(m.Batch.Read.Method), jen.Lit(m.Name), b.loadMany(m, b.bare))
}

// loadMany is the function that reads the missing keys of a batch from origin.
func (f *fn) loadMany(m *model.Method, origin jen.Code) jen.Code {
	batch, read := m.Batch, m.Batch.Read
	f, ctx := f.withContext(m)
	missing, found := f.local("missing"), f.local("found")
	argsType := f.file.Type(read.Args.Type)

	var body []jen.Code
	f.vars[batch.Keys] = missing
	if len(read.Args.Vars) > 1 {
		keys := f.bind(batch.Keys, "keys")
		inner := f.child()
		i := inner.local("i")
		inner.bindFields(read.Args, jen.Add(missing).Index(i))
		body = append(body,
			jen.Add(keys).Op(":=").Make(f.file.Type(batch.Keys.Type), jen.Len(missing)),
			jen.For(jen.Add(i).Op(":=").Range().Add(missing)).
				Block(jen.Add(keys).Index(i).Op("=").Add(inner.spell(batch.Element))),
		)
		f.bindFields(read.Args, jen.Add(missing).Index(jen.Lit(0)))
		for param, own := range batch.Same {
			f.vars[own] = f.vars[param]
		}
	}

	rows, err, key, row := f.local("rows"), f.local("err"), jen.Code(jen.Id("_")), f.local("row")
	if batch.RowKey == nil {
		key = f.local("key")
		f.vars[batch.Element] = key
	} else {
		f.vars[batch.Row] = row
		f.vars[batch.Element] = f.expr(batch.RowKey)
	}
	rowType := model.Element(m.Values()[0].Type)
	value := f.bundle(read.Value, func(v *model.Var) jen.Code {
		if v != read.Value.Vars[0] {
			return jen.True()
		}
		return convertRow(row, rowType, v.Type)
	})
	report := jen.Add(found).Call(f.bundle(read.Args, f.bound), value)
	if isPointer(rowType) {
		report = jen.If(notNil(row)).Block(report)
	}
	body = append(body,
		jen.List(rows, err).Op(":=").Add(f.forward(origin, m)),
		jen.For(jen.List(key, row).Op(":=").Range().Add(rows)).Block(report),
		jen.Return(err),
	)
	foundParam := jen.Add(found).Func().Params(argsType, f.file.Type(read.Value.Type))
	return jen.Func().Params(ctx, jen.Add(missing).Index().Add(argsType), foundParam).Error().Block(body...)
}
