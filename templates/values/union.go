package values

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/shape"
)

// The cases of a union are numbered from 1. Case 0 is nil, or what package wire knows by itself.

// switchOn returns a type switch over the union v. For the default, each gets no shape.
func (b body) switchOn(
	s *shape.Shape, v place, each func(b body, number int, s *shape.Shape, held place) []jen.Code,
) []jen.Code {
	outer := b.nested()
	held := outer.local("held")
	var clauses []jen.Code
	for i, c := range s.Cases {
		clauses = append(clauses, jen.Case(b.file.Type(c.Type)).Block(each(outer.nested(), i+1, c, held)...))
	}
	clauses = append(clauses, jen.Default().Block(each(outer, 0, nil, held)...))
	return one(jen.Switch(held.value().Op(":=").Add(v.operand()).Assert(jen.Type())).Block(clauses...))
}

func (b body) encodeUnion(s *shape.Shape, v place) []jen.Code {
	return b.switchOn(s, v, func(b body, number int, s *shape.Shape, held place) []jen.Code {
		code := one(b.method("Case", jen.Lit(number)))
		if s == nil {
			return append(code, b.call("PutAny", held.value()))
		}
		return append(code, b.encode(s, held)...)
	})
}

func (b body) decodeUnion(s *shape.Shape, v place) []jen.Code {
	var clauses []jen.Code
	for i, c := range s.Cases {
		inner := b.nested()
		held := inner.local("held")
		code := append(one(jen.Var().Add(held.value(), b.file.Type(c.Type))), inner.decode(c, held)...)
		code = append(code, v.value().Op("=").Add(b.call("Boxed", held.value())))
		clauses = append(clauses, jen.Case(jen.Lit(i+1)).Block(code...))
	}
	clauses = append(clauses, jen.Default().Block(b.call("Any", v.address())))
	return one(jen.Switch(b.method("Case", jen.Lit(len(s.Cases)))).Block(clauses...))
}

func (b body) copyUnion(s *shape.Shape, v place) []jen.Code {
	return b.switchOn(s, v, func(b body, _ int, s *shape.Shape, held place) []jen.Code {
		put := v.value().Op("=").Add(held.value())
		if s == nil {
			return []jen.Code{b.call("CopyAny", held.address()), put}
		} else if !s.Shares() {
			return nil
		}
		return append(b.copy(s, held), put)
	})
}

func (b body) keyUnion(s *shape.Shape, v place) []jen.Code {
	return b.switchOn(s, v, func(b body, number int, s *shape.Shape, held place) []jen.Code {
		if s == nil {
			return one(b.method("Any", held.value()))
		}
		// Package wire numbers its own types upwards.
		return b.composite(b.method("Open"), append(one(b.method("Int", jen.Lit(-number))), b.key(s, held)...)...)
	})
}
