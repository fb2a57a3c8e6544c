package templates

import (
	"go/ast"
	"go/types"
	"maps"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/templates/gocode"
)

// fn is a function or block being written. It knows how to spell each variable of the model.
type fn struct {
	*wrapper
	names *gocode.Scope
	self  string
	ctx   jen.Code // the context for the runtime, or nil
	vars  map[*model.Var]jen.Code
}

func (w *wrapper) newFunc(params ...*model.Var) *fn {
	f := &fn{wrapper: w, names: w.file.Scope(), vars: map[*model.Var]jen.Code{}}
	for _, name := range w.Reserved {
		f.names.Name(name)
	}
	f.self = f.names.Name("c")
	for _, param := range params {
		f.bind(param, "arg")
	}
	return f
}

func (f *fn) child() *fn {
	return &fn{wrapper: f.wrapper, names: f.names.Child(), self: f.self, ctx: f.ctx, vars: maps.Clone(f.vars)}
}

func (f *fn) local(want string) jen.Code { return jen.Id(f.names.Name(want)) }

// bind gives v a local name: its own, or else fallback.
func (f *fn) bind(v *model.Var, fallback string) jen.Code {
	switch {
	case v.Name != "":
		fallback = v.Name
	case model.IsContext(v.Type):
		fallback = "ctx"
	}
	f.vars[v] = f.local(fallback)
	return f.vars[v]
}

// unbundle declares a parameter that carries b, and spells b's variables through it.
func (f *fn) unbundle(b model.Bundle, want string) jen.Code {
	if len(b.Vars) == 1 {
		return jen.Add(f.bind(b.Vars[0], want)).Add(f.file.Type(b.Type))
	}
	name := f.local(want)
	f.bindFields(b, name)
	return jen.Add(name).Add(f.file.Type(b.Type))
}

// bindFields spells b's variables through value.
func (f *fn) bindFields(b model.Bundle, value jen.Code) {
	for i, v := range b.Vars {
		f.vars[v] = value
		if len(b.Vars) > 1 {
			f.vars[v] = jen.Add(value).Dot(b.Field(i))
		}
	}
}

// bundle builds a b. A variable for which value returns nil stays zero.
func (f *fn) bundle(b model.Bundle, value func(*model.Var) jen.Code) jen.Code {
	if len(b.Vars) == 1 {
		if code := value(b.Vars[0]); code != nil {
			return code
		}
		return f.zero(b.Type)
	}
	return f.file.Type(b.Type).ValuesFunc(func(g *jen.Group) {
		for i, v := range b.Vars {
			if code := value(v); code != nil {
				g.Id(b.Field(i)).Op(":").Add(code)
			}
		}
	})
}

// bound returns v's spelling, or nil if it has none here.
func (f *fn) bound(v *model.Var) jen.Code { return f.vars[v] }

// spell returns v's spelling. A parameter that this function lacks is empty.
func (f *fn) spell(v *model.Var) jen.Code {
	switch {
	case f.vars[v] != nil:
		return f.vars[v]
	case model.IsContext(v.Type):
		return f.context()
	}
	return jen.Parens(jen.Op("*").New(f.file.Type(v.Type)))
}

func (f *fn) spellAll(vars []*model.Var) (list []jen.Code) {
	for _, v := range vars {
		list = append(list, f.spell(v))
	}
	return list
}

// expr spells a directive's expression.
func (f *fn) expr(e *model.Expr) *jen.Statement {
	code := jen.Null()
	for _, part := range e.Parts {
		switch {
		case part.Var != nil:
			code.Add(f.spell(part.Var))
		case part.Object != nil:
			code.Add(f.file.Object(part.Object))
		case part.Type != nil:
			code.Add(f.file.Type(part.Type))
		default:
			code.Id(part.Text)
		}
	}
	return code
}

// optional spells e, and is nil if e is.
func (f *fn) optional(e *model.Expr) jen.Code {
	if e == nil {
		return nil
	}
	return f.expr(e)
}

// operand spells e so that it can follow an operator, or stand in the head of an if or a for.
func (f *fn) operand(e *model.Expr) *jen.Statement {
	_, binary := e.Syntax.(*ast.BinaryExpr)
	if binary || strings.Contains(e.Source, "{") {
		return jen.Parens(f.expr(e))
	}
	return f.expr(e)
}

// loops runs body for every combination of the loops' elements.
func (f *fn) loops(loops []*model.Loop, body func(*fn) []jen.Code) []jen.Code {
	if len(loops) == 0 {
		return body(f)
	}
	loop, inner := loops[0], f.child()
	element := inner.local("item")
	inner.vars[loop.Element] = element
	if loop.Kind == model.Collection {
		element = jen.List(jen.Id("_"), element)
	}
	return []jen.Code{
		jen.For(jen.Add(element).Op(":=").Range().Add(f.operand(loop.Over))).Block(inner.loops(loops[1:], body)...),
	}
}

func (f *fn) zero(t types.Type) jen.Code {
	switch {
	case model.Nillable(t) || t.Underlying() == types.Typ[types.UnsafePointer]:
		return jen.Nil()
	case model.IsBasic(t, types.IsBoolean):
		return jen.False()
	case model.IsBasic(t, types.IsString):
		return jen.Lit("")
	case model.IsBasic(t, types.IsNumeric):
		return jen.Lit(0)
	}
	return f.file.Type(t).Values()
}

// fail returns err from m, with zero for its other results.
func (f *fn) fail(m *model.Method, err jen.Code) jen.Code {
	return jen.ReturnFunc(func(g *jen.Group) {
		for _, v := range m.Values() {
			g.Add(f.zero(v.Type))
		}
		g.Add(err)
	})
}

// forward calls m on origin. Parameters that have no spelling here are left empty.
func (f *fn) forward(origin jen.Code, m *model.Method) *jen.Statement {
	return jen.Add(origin).Dot(m.Name).CallFunc(func(g *jen.Group) {
		for _, param := range m.Params {
			switch code := f.vars[param]; {
			case m.IsVariadic(param) && code != nil:
				g.Add(code).Op("...")
			case m.IsVariadic(param):
			case code != nil || param == m.Context:
				g.Add(f.spell(param))
			default:
				g.Add(f.zero(param.Type))
			}
		}
	})
}

func (f *fn) field(name string) *jen.Statement { return jen.Id(f.self).Dot(name) }

// handle is the field that holds the runtime's side of m.
func (f *fn) handle(m *model.Method) *jen.Statement { return f.field(f.fields[m]) }

// reader is the runtime's side of a read, without its types.
func (f *fn) reader(read *model.Read) jen.Code { return f.handle(read.Method).Dot("Reader") }

// declare starts a method of the wrapper.
func (f *fn) declare(name string) *jen.Statement {
	return f.file.Func().Params(jen.Id(f.self).Op("*").Id(f.Wrapper)).Id(name)
}

// params declares vars, which are bound. If m is variadic, so is that parameter.
func (f *fn) params(m *model.Method, vars []*model.Var) (list []jen.Code) {
	for _, v := range vars {
		if m.IsVariadic(v) {
			list = append(list, jen.Add(f.vars[v]).Op("...").Add(f.file.Type(v.Type.(*types.Slice).Elem())))
		} else {
			list = append(list, jen.Add(f.vars[v]).Add(f.file.Type(v.Type)))
		}
	}
	return list
}

// lines is the body of a composite literal, with one element on each line.
func lines(items ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}

func keyed(name string, value jen.Code) jen.Code { return jen.Id(name).Op(":").Add(value) }

// literal is the fields of a struct literal that are not zero.
type literal []jen.Code

func (l *literal) add(wanted bool, name string, value jen.Code) {
	if wanted {
		*l = append(*l, keyed(name, value))
	}
}

func notNil(v jen.Code) *jen.Statement { return jen.Add(v).Op("!=").Nil() }

// when runs body under a condition, or always if that is nil.
func when(condition, body jen.Code) jen.Code {
	if condition == nil {
		return body
	}
	return jen.If(condition).Block(body)
}

// join puts an operator between operands. It returns nil if there are none.
func join(operator string, operands []jen.Code) jen.Code {
	if len(operands) == 0 {
		return nil
	}
	code := jen.Add(operands[0])
	for _, operand := range operands[1:] {
		code.Op(operator).Add(operand)
	}
	return code
}

// returning is a function body that is one return statement, on one line.
func returning(results ...jen.Code) jen.Code {
	return jen.Op("{").Return(results...).Op("}")
}
