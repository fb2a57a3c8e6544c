package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/expr"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/shape"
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
	body := f.loops(expr.LoopsOf(target.Parts...), func(f *fn) (code []jen.Code) {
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
				key = jen.Op("&").Add(k).Dot("Key")
			}
			code = append(code, f.values.KeyPart(f.names, key, value, want, f.fold(target.Read)))
		}
		return append(code, jen.Add(k).Dot("Done").Call())
	})
	return jen.Func().Params(jen.Add(k).Op("*").Add(f.runtime("Keys"))).Error().Block(append(body, jen.Return(jen.Nil()))...)
}

// write makes the runtime's side of a write.
func (b *builder) write(m *model.Method) jen.Code {
	spec := []jen.Code{keyed("Name", jen.Lit(m.Name))}
	if verb := map[string]string{"update": "VerbUpdate", "delete": "VerbDelete"}[m.Verb]; verb != "" {
		spec = append(spec, keyed("Verb", b.runtime(verb)))
	}
	if m.Tenant != nil {
		spec = append(spec, keyed("Tenant", b.tenants[m.Tenant]))
	}
	if len(m.Write.Targets) > 0 {
		spec = append(spec, keyed("Targets", jen.Index().Add(b.runtime("Target")).ValuesFunc(func(g *jen.Group) {
			for _, target := range m.Write.Targets {
				g.Add(b.target(target))
			}
		})))
	}
	if len(m.Write.Drops) > 0 {
		spec = append(spec, keyed("Drops", b.drops(m.Write)))
	}
	return b.runtime("NewWrite").Call(b.field(b.repo), b.runtime("WriteSpec").Add(lines(spec...)))
}

func (b *builder) target(target *model.Target) jen.Code {
	fields := []jen.Code{keyed("Read", b.handle(target.Read.Method))}
	if target.Prefix {
		fields = append(fields, keyed("Prefix", jen.True()), keyed("Parts", jen.Lit(len(target.Parts))))
	}
	if target.FromResults() {
		fields = append(fields, keyed("FromResults", jen.True()))
	}
	return jen.Values(fields...)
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
