package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// do is the body of a write, update or delete method.
func (f *fn) do(m *model.Method) (body []jen.Code) {
	named := len(m.Results) > 1 || m.Write.Waits() || slices.ContainsFunc(m.Write.Targets, (*model.Target).FromResults)
	if named {
		f.nameResults(m)
	}
	// The origin gets the write's own context, so that what it reads with that sees the write.
	inner, ctx := f.withContext(m)
	call := inner.forward(f.field(f.origin), m)
	run := jen.Func().Params(ctx).Error()
	if named {
		run.Block(jen.List(f.spellAll(m.Results)...).Op("=").Add(call), jen.Return(f.spell(m.Err)))
	} else {
		run.Block(jen.Return(call))
	}
	do := func(run jen.Code) jen.Code {
		method, args := "Do", []jen.Code{f.context(), f.currentScope(m), run}
		if len(m.Write.Slots) > 0 || m.Write.Count != nil {
			method, args = "Run", append(args, f.child().writeValues(m.Write))
		}
		for _, target := range m.Write.Targets {
			args = append(args, f.child().keys(target))
		}
		return f.handle(m).Dot(method).Call(args...)
	}
	switch {
	case !named:
		return []jen.Code{jen.Return(do(run))}
	case len(m.Write.Iterators) == 0:
		body = append(body, jen.Add(f.spell(m.Err)).Op("=").Add(do(run)))
	default:
		again, step := f.local("do"), f.local("step")
		body = append(body,
			jen.Add(again).Op(":=").Func().Params(jen.Add(step).Func().Params(f.contextType()).Error()).Error().
				Block(jen.Return(do(step))),
			jen.Add(f.spell(m.Err)).Op("=").Add(again).Call(run))
		for _, result := range m.Write.Iterators {
			body = append(body, f.child().follow(result, again))
		}
	}
	return append(body, jen.Return(f.spellAll(m.Results)...))
}

// follow replaces an iterator that a write returns with one that runs as another step of that write.
func (f *fn) follow(result *model.Var, do jen.Code) jen.Code {
	iterator, yieldName := f.local("iterator"), f.names.Name("yield")
	yield := jen.Id(yieldName)
	iterate := jen.Func().Params().Op("{").Add(iterator).Call(yield).Op("}")
	body := f.wrap("MustContinue").Call(do, iterate)
	if element, kind := model.LoopOver(result.Type); kind == model.Fallible {
		err := f.local("err")
		body = jen.If(jen.Add(err).Op(":=").Add(f.wrap("Continue")).Call(do, iterate), notNil(err)).
			Block(jen.Add(yield).Call(f.zero(element), err))
	}
	return jen.If(jen.Add(iterator).Op(":=").Add(f.vars[result]), notNil(iterator)).Block(
		jen.Add(f.vars[result]).Op("=").Func().
			Add(f.file.Signature(result.Type.Underlying().(*types.Signature), []string{yieldName}, nil)).Block(body))
}

// keys is the function that lists a target's keys.
func (f *fn) keys(target *model.Target) jen.Code {
	k := f.local("k")
	body := f.loops(model.LoopsOf(target.Parts...), func(f *fn) (code []jen.Code) {
		for i, part := range target.Parts {
			want, value := target.Read.Key[i].Shape, jen.Code(f.expr(part))
			if got := part.Fallible(); got != nil {
				name, err := f.local("value"), f.local("err")
				code = append(code, jen.List(name, err).Op(":=").Add(value), jen.If(notNil(err)).Block(jen.Return(err)))
				if value = name; !types.AssignableTo(got, want.Type) {
					value = jen.Parens(f.file.Type(want.Type)).Call(name)
				}
			}
			// A scalar needs only the methods that wrap.Keys embeds.
			key := k
			if !slices.Contains([]shape.Kind{shape.Bool, shape.Int, shape.Uint, shape.String}, want.Kind) {
				key = f.local("key")
				code = append(code, jen.Add(key).Op(":=").Op("&").Add(k).Dot("Key"))
			}
			code = append(code, f.values.KeyPart(f.names, key, value, want, f.optional(target.Read.Fold)))
		}
		return append(code, jen.Add(k).Dot("Done").Call())
	})
	return jen.Func().Params(jen.Add(k).Op("*").Add(f.wrap("Keys"))).Error().
		Block(append(body, jen.Return(jen.Nil()))...)
}

// write makes the runtime's side of a write.
func (b *builder) write(m *model.Method) jen.Code {
	var targets []jen.Code
	for _, target := range m.Write.Targets {
		fields := literal{keyed("Read", b.reader(target.Read))}
		fields.addFlag("Prefix", target.Prefix)
		fields.add(target.Prefix, "Parts", jen.Lit(len(target.Parts)))
		fields.addFlag("FromResults", target.FromResults())
		fields.addFlag("AllTenants", slices.Contains(m.Write.AllTenants, target.Read))
		targets = append(targets, jen.Values(fields...))
	}
	spec := literal{keyed("Name", jen.Lit(m.Name))}
	spec.add(m.Verb == "update", "Verb", b.wrap("VerbUpdate"))
	spec.add(m.Verb == "delete", "Verb", b.wrap("VerbDelete"))
	spec.add(m.Tenant != nil, "Tenant", b.tenants[m.Tenant])
	changes, keeps := b.changes(m.Write.Changes), b.readers(m.Write.Keeps)
	spec.add(changes != nil, "Changes", changes)
	spec.addFlag("Claimed", m.ByHand)
	spec.add(len(targets) > 0, "Targets", jen.Index().Add(b.wrap("Target")).Values(targets...))
	spec.add(len(keeps) > 0, "Keeps", jen.Index().Add(b.wrap("Reader")).Values(keeps...))
	refused := b.refused(m.Write.Refused)
	spec.add(refused != nil && (len(targets) > 0 || m.Write.Waits() || m.ByHand), "Refused", refused)
	spec.add(m.Write.Unmatched != nil, "Unmatched", b.optional(m.Write.Unmatched))
	return b.wrap("NewWrite").Call(b.field(b.repo), b.wrap("WriteSpec").Add(lines(spec...)))
}

// refused is the test for an error that says nothing was written, or nil if there is none.
func (b *builder) refused(refused model.Refused) jen.Code {
	if len(refused.Errors)+len(refused.Funcs) == 0 {
		if !refused.ByDatabase {
			return nil
		}
		return b.wrap("RefusedByDatabase")
	}
	err := b.child().local("err")
	var tests []jen.Code
	for _, e := range refused.Errors {
		tests = append(tests, b.file.Qual("errors", "Is").Call(err, b.expr(e)))
	}
	for _, e := range refused.Funcs {
		tests = append(tests, b.operand(e).Call(err))
	}
	if refused.ByDatabase {
		tests = append(tests, b.wrap("RefusedByDatabase").Call(err))
	}
	return jen.Func().Params(jen.Add(err).Error()).Bool().Add(returning(join("||", tests)))
}

func (b *builder) readers(reads []*model.Read) (list []jen.Code) {
	for _, read := range reads {
		list = append(list, b.reader(read))
	}
	return list
}
