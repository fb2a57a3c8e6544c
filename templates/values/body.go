package values

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/shape"
	"github.com/cachewright/cachewright/templates/gocode"
)

// body is a block of generated code.
type body struct {
	*Emitter
	scope    *gocode.Scope
	variable jen.Code // the *wire.Encoder, Decoder or Key; nil in a copy
	noting   bool     // it encodes part of a struct whose plain fields must share no memory
}

// body starts a function whose parameters are a state, if that is named, and a value.
func (em *Emitter) body(state string) (body, place) {
	b := body{Emitter: em, scope: em.file.Scope()}
	if state != "" {
		b.variable = jen.Id(b.scope.Name(state))
	}
	return b, b.local("v")
}

func (b body) nested() body {
	b.scope = b.scope.Child()
	return b
}

func (b body) local(name string) place { return place{code: jen.Id(b.scope.Name(name))} }

func (b body) state() *jen.Statement {
	if b.variable == nil {
		return jen.Null()
	}
	return jen.Add(b.variable)
}

func (b body) param(wireType string) jen.Code {
	if b.variable == nil {
		return jen.Null()
	}
	return b.state().Op("*").Add(b.wire(wireType))
}

// method calls a method of the state.
func (b body) method(name string, args ...jen.Code) *jen.Statement {
	return b.state().Dot(name).Call(args...)
}

// call calls a function of package wire, with the state first.
func (b body) call(name string, args ...jen.Code) *jen.Statement {
	return b.wire(name).Call(append(one(b.state()), args...)...)
}

// step makes the statements for one value.
type step func(body, *shape.Shape, place) []jen.Code

func (b body) fields(s *shape.Shape, v place, each step) []jen.Code {
	var code []jen.Code
	for _, f := range s.Fields {
		code = append(code, each(b, f.Shape, b.field(v, f))...)
	}
	return code
}

// field is the place of f in v. For a client, whose type has no name here, it is v itself.
func (b body) field(v place, f shape.Field) place {
	switch {
	case f.Shape.Kind == shape.Client:
		return v
	case f.Hidden:
		reach := b.wire("Hidden")
		if f.Plain {
			reach = b.wire("HiddenAs")
		}
		address := reach.Types(b.mirrorType(f.Shape.Type)).Call(v.address(), jen.Lit(f.Index))
		return place{code: address, indirect: true}
	default:
		return v.field(f.Var.Name())
	}
}

// elements loops over the slice or array v, with over as the range expression.
// Where elements need no statements, so that the index would go unused, the loop runs otherwise.
func (b body) elements(s *shape.Shape, v place, over jen.Code, each step, otherwise ...jen.Code) []jen.Code {
	inner := b.nested()
	i := inner.local("i")
	if code := each(inner, s.Elem, v.index(i)); len(code) > 0 {
		return one(jen.For(i.value().Op(":=").Range().Add(over)).Block(code...))
	}
	if len(otherwise) == 0 {
		return nil
	}
	return one(jen.For(jen.Range().Add(over)).Block(otherwise...))
}

// converted is v as the type that a Converted shape is defined as.
func (b body) converted(s *shape.Shape, v place) place {
	return place{code: jen.Parens(jen.Op("*").Add(b.file.Type(s.Elem.Type))).Call(v.address()), indirect: true}
}

// nonEmpty tests whether a Marshalled or Paired value is other than zero. It is nil if there is no such test.
func (b body) nonEmpty(s *shape.Shape, v place) jen.Code {
	switch s.Empty {
	case shape.EmptyNil:
		return v.notNil()
	case shape.EmptyZero:
		return jen.Op("!").Add(b.wire("IsZero")).Call(v.address())
	default:
		return nil
	}
}

// marshal calls the marshaller of a Marshalled or Paired value.
func (b body) marshal(s *shape.Shape, v place) jen.Code {
	if s.Kind == shape.Paired {
		if s.Pair.Encode.Pkg().Path() == shape.WirePath {
			return b.file.Object(s.Pair.Encode).Call(v.value())
		}
		args := []jen.Code{v.value(), b.file.Object(s.Pair.Encode), b.file.Object(s.Pair.Decode)}
		for _, field := range s.Excused {
			args = append(args, jen.Lit(field))
		}
		return b.wire("VerifiedPair").Call(args...)
	}
	if len(s.Checked) == 0 {
		return v.field(s.Format.Marshal).value().Call()
	}
	args := one(v.address())
	for _, name := range s.Checked {
		args = append(args, jen.Lit(name))
	}
	return b.wire(s.Format.Name + "Format").Dot("Verified").Call(args...)
}

// ifPresent runs code if the Marshalled or Paired value v is not zero, which the Encoder or Key records.
func (b body) ifPresent(s *shape.Shape, v place, code []jen.Code) []jen.Code {
	if test := b.nonEmpty(s, v); test != nil {
		return when(b.method("Present", test), code...)
	}
	return code
}

func one(code jen.Code) []jen.Code { return []jen.Code{code} }

// when returns an if statement, or only the call that is its condition if it would be empty.
func when(condition jen.Code, code ...jen.Code) []jen.Code {
	if len(code) == 0 {
		return one(condition)
	}
	return one(jen.If(condition).Block(code...))
}

// place is an addressable expression: code, or *code if indirect.
type place struct {
	code     jen.Code
	indirect bool
}

func (p place) value() *jen.Statement {
	if p.indirect {
		return jen.Op("*").Add(p.code)
	}
	return jen.Add(p.code)
}

func (p place) address() *jen.Statement {
	if p.indirect {
		return jen.Add(p.code)
	}
	return jen.Op("&").Add(p.code)
}

// operand is the value, in a form that can be indexed or selected from.
func (p place) operand() *jen.Statement {
	if p.indirect {
		return jen.Parens(p.value())
	}
	return p.value()
}

// pointee is what p, a pointer of shape s, points to.
func (p place) pointee(s *shape.Shape) place {
	to := place{code: p.operand(), indirect: true}
	if _, defined := types.Unalias(s.Type).(*types.Named); defined { // such a pointer has none of its element's methods
		return place{code: to.operand()}
	}
	return to
}

func (p place) field(name string) place { return place{code: jen.Add(p.code).Dot(name)} }

func (p place) index(i place) place { return place{code: p.operand().Index(i.value())} }

func (p place) whole() jen.Code { return p.operand().Index(jen.Op(":")) }

func (p place) notNil() jen.Code { return p.value().Op("!=").Nil() }
