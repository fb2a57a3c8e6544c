package templates

import (
	"fmt"
	"go/types"
	"slices"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// get is the body of a get method.
func (f *fn) get(read *model.Read) []jen.Code {
	call := func(f *fn, how string) []jen.Code {
		result := f.handle(read.Method).Dot(how).Call(f.spell(read.Context), f.bundle(read.Args, f.bound))
		if len(read.Value.Vars) == 1 {
			return []jen.Code{jen.Return(result)}
		}
		value, err := f.local("result"), f.local("err")
		f.bindFields(read.Value, value)
		return []jen.Code{jen.List(value, err).Op(":=").Add(result), jen.Return(append(f.spellAll(read.Value.Vars), err)...)}
	}
	body := []jen.Code{f.directInTx(read.Method)}
	if bypass := f.anyOf(read.Bypass); bypass != nil {
		body = append(body, jen.If(bypass).Block(call(f.child(), "Bypass")...))
	}
	return append(body, call(f.child(), "Get")...)
}

func (w *wrapper) invalidate(read *model.Read) {
	used := slices.DeleteFunc(slices.Clone(read.Args.Vars), func(v *model.Var) bool { return !read.KeyUses(v) })
	f := w.newFunc(used...)
	ctx := f.local("ctx")
	w.file.Line().Commentf("%s drops one entry of %s, after its row has changed around the wrapper.", read.Invalidate, read.Name)
	f.declare(read.Invalidate).Params(append([]jen.Code{jen.Add(ctx).Add(w.contextType())}, f.params(read.Method, used)...)...).Error().Block(
		jen.Return(f.handle(read.Method).Dot("Invalidate").Call(ctx, f.bundle(read.Args, f.bound))),
	)
}

func (w *wrapper) warm(read *model.Read) {
	f := w.newFunc()
	ctx, plan := f.local("ctx"), f.local("plan")
	w.file.Line().Commentf("%s fills entries of %s ahead of use.", read.Warm, read.Name)
	f.declare(read.Warm).Params(jen.Add(ctx).Add(w.contextType()), jen.Add(plan).Add(w.runtime("Warm")).Types(w.file.Type(read.Args.Type))).Error().Block(
		jen.Return(f.handle(read.Method).Dot("Warm").Call(ctx, plan)),
	)
}

// read makes the runtime's side of a get.
func (b *builder) read(read *model.Read) jen.Code {
	spec := []jen.Code{
		keyed("Policy", b.policy(read)),
		keyed("Codec", b.values.Codec(read.Value.Shape)),
		keyed("Key", b.key(read)),
		keyed("Load", b.load(read)),
	}
	if read.Absence != nil {
		spec = append(spec, keyed("Absent", b.absent(read)), keyed("NotFound", b.notFound(read)))
	}
	if read.Until != nil {
		f, params := b.withRow(read)
		spec = append(spec, keyed("Until", jen.Func().Params(params...).Add(b.file.Qual("time", "Time")).Add(returning(f.expr(read.Until)))))
	}
	// A background refresh has no caller's context to find a tenant in.
	if read.Args.Shape != nil && read.Tenant == nil {
		if detach, ok := b.values.Detach(read.Args.Shape); ok {
			spec = append(spec, keyed("Detach", detach))
		}
	}
	if read.Scan != nil {
		spec = append(spec, keyed("Scan", b.scan(read.Scan)))
	}

	value := b.instance("ReadSpec", read).Add(lines(spec...))
	if read.Via == nil {
		return b.runtime("NewRead").Call(b.field(b.repo), value)
	}
	target := read.Via.Read
	f, params := b.withRow(read)
	to := jen.Func().Params(params...).Add(b.file.Type(target.Args.Type)).Add(returning(f.arguments(read.Via.Call)))
	return b.runtime("NewVia").Call(b.field(b.repo), value, b.handle(target.Method), b.values.Codec(target.Args.Shape), to)
}

// withRow starts a function of a read's arguments and its result.
func (b *builder) withRow(read *model.Read) (f *fn, params []jen.Code) {
	f = b.child()
	return f, []jen.Code{f.unbundle(read.Args, "args"), f.unbundle(read.Value, "result")}
}

// arguments builds the arguments that call gives to its read.
func (f *fn) arguments(call model.Call) jen.Code {
	return f.bundle(call.Read.Args, func(param *model.Var) jen.Code {
		if e := call.Args[param]; e != nil {
			return f.expr(e)
		}
		return nil
	})
}

func (b *builder) policy(read *model.Read) jen.Code {
	var fields literal
	fields.add(true, "Name", jen.Lit(read.Name))
	fields.add(read.Tag != read, "Tag", jen.Lit(read.Tag.Name))
	fields.add(true, "TTL", b.duration(read.TTL))
	fields.add(read.Null > 0, "Null", b.duration(read.Null))
	fields.add(read.Stale > 0, "Stale", b.duration(read.Stale))
	fields.add(read.Lag > 0, "Lag", b.duration(read.Lag))
	fields.add(read.Jitter > 0, "Jitter", jen.Lit(read.Jitter))
	fields.add(read.Tier == "redis", "Tier", b.runtime("TierRedis"))
	fields.add(read.Tier == "local", "Tier", b.runtime("TierLocal"))
	fields.add(read.Shared, "Shared", jen.True())
	fields.add(read.Optional, "Optional", jen.True())
	fields.add(read.Tenant != nil, "Tenant", b.tenants[read.Tenant])
	var on []jen.Code
	for _, name := range read.On {
		on = append(on, jen.Lit(name))
	}
	fields.add(len(on) > 0, "On", jen.Index().String().Values(on...))
	if filter := read.Filter; filter != nil {
		var size literal
		size.add(filter.N > 0, "N", number(filter.N))
		size.add(filter.P > 0, "P", jen.Lit(filter.P))
		fields.add(true, "Filter", jen.Op("&").Add(b.runtime("Filter")).Values(size...))
	}
	return b.runtime("Policy").Values(fields...)
}

func number[N int64 | uint64](n N) jen.Code { return jen.Id(fmt.Sprint(n)) }

func (b *builder) duration(d time.Duration) jen.Code {
	units := []struct {
		name string
		size time.Duration
	}{{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second}, {"Millisecond", time.Millisecond}}
	for _, unit := range units {
		if d == unit.size {
			return b.file.Qual("time", unit.name)
		}
		if d%unit.size == 0 {
			return jen.Add(number(int64(d / unit.size))).Op("*").Add(b.file.Qual("time", unit.name))
		}
	}
	return number(int64(d))
}

func (b *builder) key(read *model.Read) jen.Code {
	f := b.child()
	args, k := f.unbundle(read.Args, "args"), f.local("k")
	return jen.Func().Params(jen.Add(k).Op("*").Add(b.file.Qual(wirePath, "Key")), args).BlockFunc(func(g *jen.Group) {
		for _, part := range read.Key {
			g.Add(b.values.KeyPart(f.names, k, f.expr(part.Expr), part.Shape, f.fold(read)))
		}
	})
}

func (f *fn) fold(read *model.Read) jen.Code {
	if read.Fold == nil {
		return nil
	}
	return f.expr(read.Fold)
}

// withContext starts a function whose first parameter is the context of m.
func (b *builder) withContext(m *model.Method) (f *fn, param jen.Code) {
	f = b.child()
	ctx := jen.Code(jen.Id("_"))
	if m.Context != nil {
		ctx = f.bind(m.Context, "ctx")
	}
	return f, jen.Add(ctx).Add(b.contextType())
}

func (b *builder) load(read *model.Read) jen.Code {
	if len(read.Params) == 2 && read.Params[0] == read.Context && len(read.Args.Vars) == 1 && len(read.Results) == 2 && !read.Signature.Variadic() {
		return jen.Add(b.bare).Dot(read.Name)
	}
	f, ctx := b.withContext(read.Method)
	head := jen.Func().Params(ctx, f.unbundle(read.Args, "args"))
	call, result := f.forward(b.bare, read.Method), b.file.Type(read.Value.Type)
	if len(read.Value.Vars) == 1 {
		return head.Params(result, jen.Error()).Block(jen.Return(call))
	}
	value, err := f.local("result"), f.local("err")
	f.bindFields(read.Value, value)
	return head.Params(jen.Add(value).Add(result), jen.Add(err).Error()).Block(
		jen.List(append(f.spellAll(read.Value.Vars), err)...).Op("=").Add(call),
		jen.Return(value, err),
	)
}

func (b *builder) absent(read *model.Read) jen.Code {
	f, params := b.withRow(read)
	err := f.bind(read.Err, "err")
	succeeded := jen.Add(err).Op("==").Nil()
	absence, values := read.Absence, read.Value.Vars

	var all []jen.Code
	switch {
	case absence.If != nil && !absence.If.Uses(read.Err):
		all = append(all, succeeded, f.operand(absence.If))
	case absence.If != nil && !slices.ContainsFunc(values, absence.If.Uses):
		all = append(all, notNil(err), f.operand(absence.If))
	case absence.If != nil:
		all = append(all, f.expr(absence.If))
	case absence.Err != nil:
		all = append(all, b.file.Qual("errors", "Is").Call(err, f.expr(absence.Err)))
	default:
		all = append(all, succeeded)
		if len(values) == 2 {
			found := f.spell(values[1])
			if !types.Identical(values[1].Type, types.Typ[types.Bool]) {
				found = jen.Bool().Call(found)
			}
			all = append(all, jen.Op("!").Add(found))
		}
		// In (page, more bool), false comes with rows that an absence would lose.
		// A via read returns one row, and a pointer to a missing one would outlive its insert.
		if len(values) == 1 || read.Via == nil {
			all = append(all, f.isZero(f.spell(values[0]), values[0].Type)...)
		}
	}
	return jen.Func().Params(append(params, jen.Add(err).Error())...).Bool().Add(returning(join("&&", all)))
}

// isZero lists the conditions under which value is zero, as far as this package can see into it.
func (f *fn) isZero(value jen.Code, t types.Type) (conditions []jen.Code) {
	switch under := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		pkg := f.Type.Pkg()
		if types.Comparable(t) && names.Nameable(pkg, t) {
			break
		}
		if fields, ok := under.(*types.Struct); ok {
			for field := range fields.Fields() {
				if field.Exported() || field.Pkg() == pkg && field.Name() != "_" {
					conditions = append(conditions, f.isZero(jen.Add(value).Dot(field.Name()), field.Type())...)
				}
			}
		}
		return conditions
	}
	return []jen.Code{jen.Add(value).Op("==").Add(f.zero(t))}
}

func (b *builder) notFound(read *model.Read) jen.Code {
	f := b.child()
	head := jen.Func().Params(f.unbundle(read.Args, "args")).Params(b.file.Type(read.Value.Type), jen.Error())
	if read.Absence.Err == nil {
		return head.Add(returning(f.zero(read.Value.Type), jen.Nil()))
	}
	return head.Add(returning(f.zero(read.Value.Type), f.expr(read.Absence.Err)))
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
		body = append(body,
			jen.Add(id).Op(":=").Add(f.operand(part.Expr)).Call(ctx),
			jen.If(missing).Block(jen.Return(jen.False())),
			b.values.KeyPart(f.names, k, id, part.Shape, nil),
		)
	}
	key := jen.Func().Params(jen.Add(ctx).Add(b.contextType()), jen.Add(k).Op("*").Add(b.file.Qual(wirePath, "Key"))).Bool()
	return jen.Op("&").Add(b.runtime("Tenant")).Values(keyed("Parts", jen.Lit(len(tenant.Parts))), keyed("Key", key.Block(append(body, jen.Return(jen.True()))...)))
}
