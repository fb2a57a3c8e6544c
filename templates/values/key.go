package values

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
	"github.com/cachewright/cachewright/templates/gocode"
)

// scalars gives, for each kind that is one call, the method of wire.Key and the type that it takes.
var scalars = map[shape.Kind]struct {
	method string
	param  types.BasicKind
}{
	shape.Bool: {"Bool", types.Bool}, shape.Int: {"Int", types.Int64}, shape.Uint: {"Uint", types.Uint64},
	shape.Float32: {"Float", types.Float64}, shape.Float64: {"Float", types.Float64},
	shape.String:    {"Text", types.String},
	shape.Complex64: {"Complex", types.Complex128}, shape.Complex128: {"Complex", types.Complex128},
}

// KeyPart returns statements that evaluate expr once and append it to key, a variable of type *wire.Key, as one part.
// Expr must be assignable to s.Type. Fold is nil, or a func(string) string for every string in the part.
func (em *Emitter) KeyPart(scope *gocode.Scope, key, expr jen.Code, s *shape.Shape, fold jen.Code) jen.Code {
	b := body{Emitter: em, scope: scope.Child(), variable: key}
	em.rely(&em.guard.keys, s)
	var code []jen.Code
	v := place{code: expr}
	// A constant must be rounded to a 32-bit type before it is widened.
	narrow := s.Kind == shape.Float32 || s.Kind == shape.Complex64
	if _, ok := scalars[s.Kind]; !ok || narrow || s.Null != shape.NeverNull {
		v = b.local("part")
		if names.Nameable(em.file.Package(), s.Type) {
			code = append(code, jen.Var().Add(v.value(), em.file.Type(s.Type)).Op("=").Add(expr))
		} else {
			code = append(code, v.value().Op(":=").Add(expr))
		}
		if isBlank(s) {
			code = append(code, jen.Id("_").Op("=").Add(v.value()))
		}
	}
	declares := len(code) > 0
	if fold != nil && s.HasString() {
		code = append(append(append(code, b.method("Fold", fold)), b.key(s, v)...), b.method("Fold", jen.Nil()))
	} else {
		code = append(code, b.key(s, v)...)
	}
	if declares {
		return jen.Block(code...)
	}
	lines := jen.Add(code[0])
	for _, line := range code[1:] {
		lines.Line().Add(line)
	}
	return lines
}

// isBlank reports whether the key of s is written without looking at the value.
func isBlank(s *shape.Shape) bool {
	if s.Kind != shape.Struct {
		return false
	}
	for _, f := range s.Fields {
		if !isBlank(f.Shape) {
			return false
		}
	}
	return true
}

func (b body) key(s *shape.Shape, v place) []jen.Code {
	if isBlank(s) {
		return b.composite(b.method("Open"))
	}
	return b.apply(operation{verb: "Key", state: "Key", stateName: "k", inline: body.keyInline}, s, v)
}

func (b body) composite(open jen.Code, items ...jen.Code) []jen.Code {
	return when(open, append(items, b.method("Close"))...)
}

func (b body) keyInline(s *shape.Shape, v place) []jen.Code {
	code := b.keyParts(s, v)
	if s.Null == shape.NeverNull {
		return code
	}
	valid, null := v.field("Valid").value(), b.wire("IsNull").Call(v.field("Value").value().Call())
	switch s.Null {
	case shape.NullUnlessValid:
		return when(b.method("Present", valid), code...)
	case shape.NullIfInvalidAndValuerAgrees:
		return when(b.method("Present", valid.Op("||").Op("!").Add(null)), code...)
	default:
		return append(when(b.mayBeStray(s, v).Op("&&").Add(null), b.method("StrayNull")), code...)
	}
}

// mayBeStray is a cheap test that comes before asking a driver.Valuer whether it is a NULL other than its zero value.
func (b body) mayBeStray(s *shape.Shape, v place) *jen.Statement {
	switch s.Type.Underlying().(type) {
	case *types.Slice, *types.Map:
		return jen.Add(v.notNil()).Op("&&").Len(v.value()).Op("==").Lit(0)
	}
	if types.Comparable(s.Type) {
		return jen.Op("!").Add(b.wire("IsZero")).Call(v.address())
	}
	return jen.Op("!").Add(b.wire("IsBlank")).Call(v.address())
}

func (b body) keyParts(s *shape.Shape, v place) []jen.Code {
	switch s.Kind {
	case shape.Bytes:
		return one(b.method("Binary", v.value()))
	case shape.ByteArray:
		return one(b.method("Raw", v.whole()))
	case shape.Time, shape.Any:
		return one(b.method(leaves[s.Kind], v.value()))
	case shape.BigInt:
		return one(b.method("BigInt", v.address()))
	case shape.Pointer:
		code := b.key(s.Elem, v.pointee(s))
		if canBeNil(s.Elem) { // a pointer to nil is not nil
			code = b.composite(b.method("Open"), code...)
		}
		return when(b.method("Present", v.notNil()), code...)
	case shape.Slice, shape.Array:
		open := b.method("Open")
		if s.Kind == shape.Slice {
			open = b.call("KeySlice", v.value())
		}
		if isBlank(s.Elem) {
			return b.composite(open, jen.For(jen.Range().Add(v.value())).Block(b.key(s.Elem, v)...))
		}
		return b.composite(open, b.elements(s, v, v.value(), body.key)...)
	case shape.Map:
		return b.keyMap(s, v)
	case shape.Struct:
		return b.composite(b.method("Open"), b.fields(s, v, body.key)...)
	case shape.Converted:
		return b.key(s.Elem, b.converted(s, v))
	case shape.Marshalled, shape.Paired:
		return b.ifPresent(s, v, b.keyOpaque(s, v))
	case shape.Union:
		return b.keyUnion(s, v)
	case shape.Message:
		return one(b.messageCodec().Dot("Key").Call(b.state(), v.address()))
	default:
		scalar := scalars[s.Kind]
		value, param := v.value(), types.Typ[scalar.param]
		if !types.Identical(s.Type, param) {
			value = b.file.Type(param).Call(value)
		}
		return one(b.method(scalar.method, value))
	}
}

func canBeNil(s *shape.Shape) bool {
	switch s.Kind {
	case shape.Bytes, shape.Any, shape.Union, shape.Pointer, shape.Slice, shape.Map:
		return true
	case shape.Converted:
		return canBeNil(s.Elem)
	default:
		return s.Empty != shape.EmptyUnknown || s.Null != shape.NeverNull
	}
}

func (b body) keyMap(s *shape.Shape, v place) []jen.Code {
	inner := b.nested()
	entries, ok, key, elem := inner.local("entries"), inner.local("ok"), inner.local("key"), inner.local("elem")
	loop := jen.List(key.value(), elem.value()).Op(":=").Range()
	entry := append(inner.key(s.Key, key), inner.key(s.Elem, elem)...)
	if isBlank(s.Key) || isBlank(s.Elem) {
		entry = append(entry, jen.Id("_, _ =").List(key.value(), elem.value()))
	}
	entry = append(entry, b.method("Close"), entries.value().Dot("Mark").Call())
	open := jen.List(entries.value(), ok.value()).Op(":=").Add(b.call("KeyMap", v.value()))
	return one(jen.If(open, ok.value()).Block(
		jen.For(loop.Add(v.value())).Block(when(b.method("Open"), entry...)...),
		entries.value().Dot("Sort").Call(),
		b.method("Close"),
	))
}

func (b body) keyOpaque(s *shape.Shape, v place) []jen.Code {
	if s.Sole {
		return one(b.method("Sole", v.address(), jen.Lit(s.Folded)))
	}
	method := "Marshalled"
	if s.Folded {
		method = "FoldedText"
	} else if s.Format.Name == "Text" {
		method = "MarshalledText"
	}
	marshalled := b.method(method, b.marshal(s, v))
	if len(s.Fields) == 0 {
		return one(marshalled)
	}
	// A cycle among the fields fails the key before the marshaller can follow it.
	rest := when(jen.Op("!").Add(b.method("Failed")), marshalled)
	return b.composite(b.method("Open"), append(b.fields(s, v, body.key), rest...)...)
}
