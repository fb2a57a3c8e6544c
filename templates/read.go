package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// get is the body of a get method.
func (f *fn) get(read *model.Read) []jen.Code {
	call := func(f *fn, how string) []jen.Code {
		result := f.wrap(how).Types(f.file.Type(read.Value.Type)).
			Call(f.context(), f.handle(read.Method), f.bundle(read.Args, f.bound))
		if len(read.Value.Vars) == 1 {
			return []jen.Code{jen.Return(result)}
		}
		value, err := f.local("result"), f.local("err")
		f.bindFields(read.Value, value)
		return []jen.Code{
			jen.List(value, err).Op(":=").Add(result),
			jen.Return(append(f.spellAll(read.Value.Vars), err)...),
		}
	}
	var body []jen.Code
	if inside := join("||", f.insideTx(read.Method)); inside != nil {
		body = append(body, jen.If(inside).Block(jen.Return(f.forward(f.field(f.origin), read.Method))))
	}
	if bypass := f.anyOf(read.Bypass); bypass != nil {
		body = append(body, jen.If(bypass).Block(call(f.child(), "Bypass")...))
	}
	return append(body, call(f.child(), "Get")...)
}

// read makes the runtime's side of a get.
func (b *builder) read(read *model.Read) jen.Code {
	spec := []jen.Code{
		keyed("Policy", b.policy(read)),
		keyed("Codec", b.file.Qual(wirePath, "Erase").Call(b.values.Codec(read.Value.Shape))),
		keyed("Key", b.key(read, read.Key, read.Fold)),
		keyed("Load", b.load(read)),
	}
	// Generation refuses code that is seen to write into an argument. Other code is watched as it runs.
	if read.Unread && (read.Args.Shape == nil || read.Args.Shape.Shares()) {
		spec = append(spec, keyed("Unread", jen.True()))
		if len(read.Unkeyed) > 0 {
			spec = append(spec, keyed("Unkeyed", b.key(read, read.Unkeyed, nil)))
		}
	}
	if read.Absence != nil {
		spec = append(spec, keyed("Absent", b.absent(read)))
	}
	if read.Absence != nil && read.Absence.Err != nil {
		spec = append(spec, keyed("NotFound", b.notFound(read)))
	}
	if read.Until != nil {
		spec = append(spec, keyed("Until", b.until(read)))
	}
	if len(read.Slots) > 0 {
		spec = append(spec, keyed("Values", b.readValues(read)))
	}
	if parts := b.parts(read); parts != nil {
		spec = append(spec, keyed("Parts", parts))
	}
	// A background refresh has no caller's context to find a tenant or a framework's context in.
	if read.Args.Shape != nil && read.Tenant == nil && read.Carrier == nil {
		if detach, ok := b.values.Detach(read.Args.Shape); ok {
			spec = append(spec, keyed("Detach", detach))
		}
	}
	if read.Scan != nil {
		spec = append(spec, keyed("Scan", b.scan(read.Scan)))
	}
	if read.Via != nil && read.Via.Read.Connection != nil {
		spec = append(spec, keyed("PassOn", b.passOn(read)))
	}

	value := b.wrap("ReadSpec").Types(b.file.Type(read.Args.Type)).Add(lines(spec...))
	if read.Via == nil {
		return b.wrap("NewRead").Call(b.field(b.repo), value)
	}
	target := read.Via.Read
	f, params := b.withRow(read)
	to := jen.Func().Params(params...).Add(b.file.Type(target.Args.Type)).Add(returning(f.arguments(read.Via.Call)))
	return b.wrap("NewVia").Call(b.field(b.repo), value, b.handle(target.Method), b.values.Codec(target.Args.Shape), to)
}

// passOn hands a via read's connection to its target, since a pointer cannot store one.
func (b *builder) passOn(read *model.Read) jen.Code {
	f, to := b.child(), read.Via.Read
	args, target := f.unbundle(read.Args, "args"), f.local("target")
	field := to.Args.Field(slices.Index(to.Args.Vars, to.Connection))
	theirs := jen.Add(target).Assert(jen.Op("*").Add(b.file.Type(to.Args.Type))).Dot(field)
	return jen.Func().Params(args, jen.Add(target).Add(b.boxed())).Block(theirs.Op("=").Add(f.spell(read.Connection)))
}

// until gives the time past which an entry is not served. The zero time, and a nil on the way to it, set no limit.
func (b *builder) until(read *model.Read) jen.Code {
	f, params := b.withRow(read)
	head, t := jen.Func().Params(params...).Add(b.file.Qual("time", "Time")), model.Pointee(read.Until.Type)
	unlimitedIf := func(conditions []jen.Code) jen.Code {
		if len(conditions) == 0 {
			return jen.Null()
		}
		return jen.If(join("||", conditions)).Block(jen.Return(b.file.Qual("time", "Time").Values()))
	}
	var nils []jen.Code
	for _, pointer := range read.UntilFollows {
		nils = append(nils, f.operand(pointer).Op("==").Nil())
	}
	nullable := model.Nullable(t)
	if nullable == nil && t == read.Until.Type {
		return head.Block(unlimitedIf(nils), jen.Return(f.expr(read.Until)))
	}
	limit := f.local("limit")
	var none []jen.Code
	value := jen.Op("*").Add(limit)
	if t != read.Until.Type {
		none = append(none, jen.Add(limit).Op("==").Nil())
	}
	if nullable != nil {
		none, value = append(none, jen.Op("!").Add(limit).Dot("Valid")), jen.Add(limit).Dot(nullable.Name())
	}
	body := []jen.Code{unlimitedIf(nils), jen.Add(limit).Op(":=").Add(f.expr(read.Until)), unlimitedIf(none)}
	// pgtype keeps -infinity beside a zero time.
	if infinity, _, _ := types.LookupFieldOrMethod(t, true, nil, "InfinityModifier"); infinity != nil {
		longAgo := b.file.Qual("time", "Unix").Call(jen.Lit(1), jen.Lit(0))
		body = append(body, jen.If(jen.Add(limit).Dot(infinity.Name()).Op("<").Lit(0)).Block(jen.Return(longAgo)))
	}
	return head.Block(append(body, jen.Return(value))...)
}

// withRow starts a function of a read's arguments and its boxed result.
func (b *builder) withRow(read *model.Read) (f *fn, params []jen.Code) {
	f = b.child()
	args, row := f.unbundle(read.Args, "args"), f.local("row")
	value := jen.Add(row).Assert(b.file.Type(read.Value.Type))
	if types.IsInterface(read.Value.Type) {
		value = b.wrap("Unbox").Types(b.file.Type(read.Value.Type)).Call(row)
	}
	f.bindFields(read.Value, value)
	return f, []jen.Code{args, jen.Add(row).Add(b.boxed())}
}

// boxed is any, spelled out in a package that declares that name for itself.
func (b *builder) boxed() jen.Code {
	if b.Type.Pkg().Scope().Lookup("any") != nil {
		return jen.Interface()
	}
	return jen.Any()
}

// arguments builds the arguments that call gives to its read.
func (f *fn) arguments(call model.Call) jen.Code {
	return f.bundle(call.Read.Args, func(param *model.Var) jen.Code {
		return f.optional(call.Args[param])
	})
}

var plainKeys = map[types.Type]string{types.Typ[types.Int64]: "Int", types.Typ[types.String]: "Text"}

func (b *builder) key(read *model.Read, parts []model.KeyPart, fold *model.Expr) jen.Code {
	// The commonest keys need no function of their own.
	if len(parts) == 1 && len(read.Args.Vars) == 1 && parts[0].Expr.Bare() != nil && fold == nil {
		if method := plainKeys[read.Args.Type]; method != "" {
			return jen.Parens(jen.Op("*").Add(b.file.Qual(wirePath, "Key"))).Dot(method)
		}
	}
	f := b.child()
	args, k := f.unbundle(read.Args, "args"), f.local("k")
	return jen.Func().Params(jen.Add(k).Op("*").Add(b.file.Qual(wirePath, "Key")), args).BlockFunc(func(g *jen.Group) {
		for _, part := range parts {
			g.Add(b.values.KeyPart(f.names, k, f.expr(part.Expr), part.Shape, f.optional(fold)))
		}
	})
}

func (b *builder) load(read *model.Read) jen.Code {
	f, ctx := b.withContext(read.Method)
	head := jen.Func().Params(ctx, f.unbundle(read.Args, "args"))
	call := f.forward(b.bare, read.Method)
	if len(read.Value.Vars) == 1 {
		return head.Params(b.boxed(), jen.Error()).Add(returning(call))
	}
	value, err := f.local("result"), f.local("err")
	f.bindFields(read.Value, value)
	return head.Params(jen.Id("_").Add(b.boxed()), jen.Add(err).Error()).Block(
		jen.Var().Add(value).Add(b.file.Type(read.Value.Type)),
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
	return jen.Func().Params(f.unbundle(read.Args, "args")).Error().Add(returning(f.expr(read.Absence.Err)))
}
