package values

import (
	"go/types"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
	"github.com/cachewright/cachewright/templates/gocode"
)

// guard collects the layouts of the types that generated code relies on.
type guard struct {
	values, keys shape.Layouts
	listed       map[string]bool
	layouts      []jen.Code

	// check is the constructor's statement, which is filled in once it is known whether there are layouts.
	check *jen.Statement
	err   string
}

// Constructor returns the statement with which a constructor that returns (*T, error) refuses types that have
// changed since generation. origin is its parameter, which the results of later calls to Codec may refer to.
func (em *Emitter) Constructor(scope *gocode.Scope, origin jen.Code) jen.Code {
	em.origin, em.guard.check, em.guard.err = origin, jen.Null(), scope.Child().Name("err")
	return em.guard.check
}

// rely adds the layout of s to the guard, unless it holds no named type or nothing that is new.
func (em *Emitter) rely(layouts *shape.Layouts, s *shape.Shape) {
	spelled := s.Type.String()
	if !strings.Contains(spelled, ".") || !names.Nameable(em.file.Package(), s.Type) {
		return
	}
	text := layouts.Of(s)
	if id := spelled + " " + text; strings.Trim(text, "*[]_") != "" && !em.guard.listed[id] {
		em.guard.listed[id] = true
		em.addLayout(s.Type, text, 0, layouts.Mirrors...)
	}
	unions, oneofs := layouts.Unions, layouts.Oneofs
	layouts.Unions, layouts.Oneofs, layouts.Mirrors = nil, nil, nil
	for _, oneof := range oneofs {
		if names.Nameable(em.file.Package(), oneof.Type) {
			em.addLayout(oneof.Type, oneof.Text, oneof.Fields)
		}
	}
	for _, union := range unions {
		for _, held := range union.Cases {
			em.rely(layouts, held)
		}
	}
}

// addLayout also counts the fields of a message's schema, if it is given their number.
func (em *Emitter) addLayout(t types.Type, text string, fields int, mirrors ...types.Type) {
	pointer := nilPointer(em.file.Type(t))
	layout := []jen.Code{jen.Id("Type").Op(":").Add(pointer), jen.Id("Text").Op(":").Lit(text)}
	if len(mirrors) > 0 {
		layout = append(layout, jen.Id("Mirrors").Op(":").Index().Any().ValuesFunc(func(g *jen.Group) {
			for _, mirror := range mirrors {
				g.Add(nilPointer(em.mirrorType(mirror)))
			}
		}))
	}
	if fields > 0 {
		schema := jen.Add(pointer).Dot("ProtoReflect").Call().Dot("Descriptor").Call()
		differs := schema.Dot("Fields").Call().Dot("Len").Call().Op("!=").Lit(fields)
		layout = append(layout, jen.Id("Differs").Op(":").Func().Params().Bool().Block(jen.Return(differs)))
	}
	em.guard.layouts = append(em.guard.layouts, jen.Values(layout...))
}

func nilPointer(t jen.Code) jen.Code { return jen.Parens(jen.Op("*").Add(t)).Call(jen.Nil()) }

func (em *Emitter) declareGuard() {
	g := &em.guard
	if g.check == nil || len(g.layouts) == 0 {
		return
	}
	name, decl := em.declare("Layouts")
	decl.Var().Id(name).Op("=").Index().Add(em.wire("Layout")).Custom(multiline, g.layouts...)
	g.check.If(jen.Id(g.err).Op(":=").Add(em.wire("Unchanged")).Call(jen.Id(name)), jen.Id(g.err).Op("!=").Nil()).
		Block(jen.Return(jen.Nil(), jen.Id(g.err)))
}
