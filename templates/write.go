package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// do is the body of a write, update or delete method.
func (f *fn) do(m *model.Method) []jen.Code {
	call := f.forward(f.field(f.origin), m)
	named := len(m.Results) > 1 || slices.ContainsFunc(m.Write.Targets, (*model.Target).FromResults)
	run := jen.Func().Params().Error()
	if named {
		run.Block(jen.Add(f.nameResults(m)).Op("=").Add(call), jen.Return(f.spell(m.Err)))
	} else {
		run.Block(jen.Return(call))
	}
	args := []jen.Code{f.spell(m.Context), f.currentScope(m), run}
	for _, target := range m.Write.Targets {
		args = append(args, f.child().keys(target))
	}
	do := f.handle(m).Dot("Do").Call(args...)
	if !named {
		return []jen.Code{jen.Return(do)}
	}
	return []jen.Code{jen.Add(f.spell(m.Err)).Op("=").Add(do), jen.Return(f.spellAll(m.Results)...)}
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
			// A scalar needs only the methods that runtime.Keys embeds.
			key := k
			if !slices.Contains([]shape.Kind{shape.Bool, shape.Int, shape.Uint, shape.String}, want.Kind) {
				key = f.local("key")
				code = append(code, jen.Add(key).Op(":=").Op("&").Add(k).Dot("Key"))
			}
			code = append(code, f.values.KeyPart(f.names, key, value, want, f.fold(target.Read)))
		}
		return append(code, jen.Add(k).Dot("Done").Call())
	})
	return jen.Func().Params(jen.Add(k).Op("*").Add(f.runtime("Keys"))).Error().Block(append(body, jen.Return(jen.Nil()))...)
}

// write makes the runtime's side of a write.
func (b *builder) write(m *model.Method) jen.Code {
	var targets []jen.Code
	for _, target := range m.Write.Targets {
		fields := literal{keyed("Read", b.handle(target.Read.Method))}
		fields.add(target.Prefix, "Prefix", jen.True())
		fields.add(target.Prefix, "Parts", jen.Lit(len(target.Parts)))
		fields.add(target.FromResults(), "FromResults", jen.True())
		targets = append(targets, jen.Values(fields...))
	}
	spec := literal{keyed("Name", jen.Lit(m.Name))}
	spec.add(m.Verb == "update", "Verb", b.runtime("VerbUpdate"))
	spec.add(m.Verb == "delete", "Verb", b.runtime("VerbDelete"))
	spec.add(m.Tenant != nil, "Tenant", b.tenants[m.Tenant])
	spec.add(len(targets) > 0, "Targets", jen.Index().Add(b.runtime("Target")).Values(targets...))
	spec.add(len(m.Write.Drops) > 0, "Drops", b.drops(m.Write))
	return b.runtime("NewWrite").Call(b.field(b.repo), b.runtime("WriteSpec").Add(lines(spec...)))
}

// dropsMost reports whether a write is shorter told by what it spares.
// That keeps the output linear in the number of methods.
func (b *builder) dropsMost(write *model.Write) bool {
	const longList = 8
	return write != nil && len(write.Drops) > max(longList, len(b.Tags)/2)
}

func (b *builder) declareTags() jen.Code {
	if !slices.ContainsFunc(b.Methods, func(m *model.Method) bool { return b.dropsMost(m.Write) }) {
		return jen.Null()
	}
	b.tags = b.local("reads")
	return jen.Add(b.tags).Op(":=").Index().Add(b.runtime("Reader")).Add(lines(b.handles(b.Tags)...))
}

func (b *builder) drops(write *model.Write) jen.Code {
	if !b.dropsMost(write) {
		return jen.Index().Add(b.runtime("Reader")).Values(b.handles(write.Drops)...)
	}
	// Drops is in the order of Tags.
	var spared []*model.Read
	dropped := write.Drops
	for _, tag := range b.Tags {
		if len(dropped) > 0 && dropped[0] == tag {
			dropped = dropped[1:]
		} else {
			spared = append(spared, tag)
		}
	}
	return b.runtime("Except").Call(append([]jen.Code{b.tags}, b.handles(spared)...)...)
}

func (b *builder) handles(reads []*model.Read) (list []jen.Code) {
	for _, read := range reads {
		list = append(list, b.handle(read.Method))
	}
	return list
}
