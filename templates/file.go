// Package templates turns the model into Go source. It has nothing left to
// refuse, and the code that it writes holds no caching logic: that is in
// package runtime.
package templates

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/templates/gocode"
	"github.com/cachewright/cachewright/templates/values"
)

const (
	runtimePath = "github.com/cachewright/cachewright/runtime"
	wrapPath    = runtimePath + "/wrap"
	wirePath    = wrapPath + "/wire"
)

// File returns the formatted output for one source file, starting with header.
func File(source *model.File, taken *names.Package, header string) ([]byte, error) {
	f := gocode.NewFile(taken)
	f.HeaderComment(header)
	if source.Constraint != "" {
		f.HeaderComment("//go:build " + source.Constraint)
	}
	// Imports are named before any parameter, so that it is the parameter that gives way.
	for _, r := range source.Repositories {
		for _, m := range r.Methods {
			f.Type(m.Signature)
		}
	}
	for _, path := range []string{"context", "errors", runtimePath, wrapPath} {
		f.Qual(path, "_")
	}
	f.Comment("If this does not compile, the runtime is of another release: run go generate.")
	f.Const().Id("_").Op("=").Add(f.Qual(wrapPath, "Version3")).Line()
	for _, r := range source.Repositories {
		newWrapper(f, r).emit()
	}
	out, err := render(f.File)
	if err != nil {
		return nil, fmt.Errorf("%s: the generated code does not parse, which is a bug in cachewright: %w",
			source.Source, err)
	}
	return out, nil
}

// wrapper writes the code for one repository.
type wrapper struct {
	*model.Repository
	file   *gocode.File
	values *values.Emitter

	// Names of the struct's fields and unexported methods.
	origin, repo, scope, view string
	fields                    map[*model.Method]string
	converters                []converter
	finders                   []finder
}

func newWrapper(f *gocode.File, r *model.Repository) *wrapper {
	w := &wrapper{Repository: r, file: f, values: values.New(f, r.Type.Name()), fields: map[*model.Method]string{}}
	w.origin, w.repo = r.Members.Name("origin"), r.Members.Name("repo")
	w.scope, w.view = r.Members.Name("scope"), r.Members.Name("view")
	for _, m := range r.Methods {
		if m.Read != nil || m.Batch != nil || m.Write != nil {
			w.fields[m] = r.Members.Name(unexported(m.Name))
		}
	}
	return w
}

// unexported lowers a leading word: ByID becomes byID, and URLFor urlFor.
func unexported(name string) string {
	upper := len(name) - len(strings.TrimLeftFunc(name, unicode.IsUpper))
	if upper > 1 && upper < len(name) && name[upper-1] < unicode.MaxASCII && name[upper:] != "s" {
		upper--
	}
	return strings.ToLower(name[:upper]) + name[upper:]
}

func (w *wrapper) emit() {
	w.declare()
	w.constructor()
	for _, m := range w.Methods {
		w.method(m)
	}
	for _, read := range w.Reads {
		w.invalidate(read)
		w.warm(read)
	}
	w.invalidateAll()
	if slices.ContainsFunc(w.Methods, func(m *model.Method) bool { return m.Tx != nil && len(m.Tx.Views) > 0 }) {
		w.viewMethod()
	}
	for _, c := range w.converters {
		w.declareConverter(c)
	}
	for _, of := range w.finders {
		w.declareFinder(of)
	}
	w.values.Flush()
}

func (w *wrapper) declare() {
	f := w.file
	f.Commentf("%s is a caching wrapper of %s.", w.Wrapper, w.Type.Name())
	f.File.Type().Id(w.Wrapper).StructFunc(func(g *jen.Group) {
		g.Id(w.origin).Add(f.Object(w.Type))
		g.Id(w.repo).Op("*").Add(w.wrap("Repository"))
		if w.HasTx() {
			g.Id(w.scope).Add(w.wrap("Scope"))
		}
		g.Line()
		for _, m := range w.Methods {
			switch {
			case m.Read != nil:
				g.Id(w.fields[m]).Op("*").Add(w.wrap("Read")).Types(f.Type(m.Read.Args.Type))
			case m.Batch != nil:
				g.Id(w.fields[m]).Op("*").Add(w.instance("Batch", m.Batch.Read))
			case m.Write != nil:
				g.Id(w.fields[m]).Op("*").Add(w.wrap("Write"))
			}
		}
	})
	f.Line().Var().Id("_").Add(f.Object(w.Type)).Op("=").Parens(jen.Op("*").Id(w.Wrapper)).Call(jen.Nil())
	for _, read := range w.Reads {
		if name := structName(read.Args); name != "" {
			f.Line().Commentf("%s holds the arguments of %s.", name, read.Name)
			f.DeclareStruct(name, read.Args.Type.Underlying().(*types.Struct))
		}
		if name := structName(read.Value); name != "" && read.Via == nil {
			f.Line()
			f.DeclareStruct(name, read.Value.Type.Underlying().(*types.Struct))
		}
	}
}

// structName returns the name of the struct that b needs declared, if any.
func structName(b model.Bundle) string {
	if len(b.Vars) < 2 {
		return ""
	}
	return b.Type.(*types.Named).Obj().Name()
}

func (w *wrapper) runtime(name string) *jen.Statement { return w.file.Qual(runtimePath, name) }

func (w *wrapper) wrap(name string) *jen.Statement { return w.file.Qual(wrapPath, name) }

func (w *wrapper) contextType() *jen.Statement { return w.file.Qual("context", "Context") }

// instance instantiates one of the runtime's generic types for a read.
func (w *wrapper) instance(name string, read *model.Read) *jen.Statement {
	return w.wrap(name).Types(w.file.Type(read.Args.Type), w.file.Type(read.Value.Type))
}

func (w *wrapper) constructor() {
	f, fn := w.file, w.newFunc()
	origin, cache, options := fn.local("origin"), fn.local("cache"), fn.local("options")
	b := &builder{fn: fn, bare: origin, tenants: map[*model.Tenant]jen.Code{}}
	body := []jen.Code{
		jen.If(jen.Add(origin).Op("==").Nil()).
			Block(jen.Return(jen.Nil(), f.Qual("errors", "New").Call(jen.Lit(w.Constructor+": the origin is nil")))),
		w.values.Constructor(fn.names, origin),
		jen.Id(fn.self).Op(":=").Op("&").Id(w.Wrapper).Add(lines(
			jen.Id(w.origin).Op(":").Add(origin),
			jen.Id(w.repo).Op(":").Add(w.wrap("NewRepository")).Call(jen.Lit(w.Name), jen.Lit(w.Shape), options),
		)),
	}
	body = append(body, b.defineTables()...)
	for _, tenant := range w.Tenants {
		b.tenants[tenant] = fn.local("tenant")
		body = append(body, jen.Add(b.tenants[tenant]).Op(":=").Add(b.tenant(tenant)))
	}
	for _, read := range w.Reads {
		body = append(body, fn.handle(read.Method).Op("=").Add(b.read(read)))
	}
	for _, m := range w.Methods {
		if m.Batch != nil {
			body = append(body, fn.handle(m).Op("=").Add(b.batch(m)))
		} else if m.Write != nil {
			body = append(body, fn.handle(m).Op("=").Add(b.write(m)))
		}
	}
	err := fn.local("err")
	body = append(body,
		jen.If(jen.Add(err).Op(":=").Add(fn.field(w.repo)).Dot("Open").Call(cache), notNil(err)).
			Block(jen.Return(jen.Nil(), err)),
		jen.Return(jen.Id(fn.self), jen.Nil()),
	)
	f.Line().Commentf("%s wraps origin. Every write must go through the wrapper from then on.", w.Constructor)
	f.Func().Id(w.Constructor).Params(
		jen.Add(origin).Add(f.Object(w.Type)),
		jen.Add(cache).Op("*").Add(w.runtime("Cache")),
		jen.Add(options).Op("...").Add(w.runtime("RepositoryOption")),
	).Params(jen.Op("*").Id(w.Wrapper), jen.Error()).Block(body...)
}

// builder writes the specs in the constructor.
type builder struct {
	*fn
	bare    jen.Code // the origin
	tenants map[*model.Tenant]jen.Code
}
