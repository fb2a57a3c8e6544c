package values

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// leaves names the wire function that reads each kind with no parts. "Put" and that name writes it.
var leaves = map[shape.Kind]string{
	shape.Bool: "Bool", shape.Int: "Int", shape.Uint: "Uint", shape.String: "String", shape.Bytes: "Bytes",
	shape.Float32: "Float32", shape.Float64: "Float64", shape.Complex64: "Complex64", shape.Complex128: "Complex128",
	shape.Time: "Time", shape.Any: "Any", shape.BigInt: "BigInt",
}

// An element that encodes to nothing is given one byte, so that no input can claim more elements than it has bytes.
const padding = 1

func (b body) encode(s *shape.Shape, v place) []jen.Code {
	if s.MinSize() == 0 {
		return nil
	}
	if b.noting && s.Shares() {
		return b.apply(operation{"EncodePart", "Encoder", "e", true, body.encodePart}, s, v)
	}
	return b.apply(operation{"Encode", "Encoder", "e", true, body.encodeInline}, s, v)
}

// encodePart also notes the memory that v refers to.
func (b body) encodePart(s *shape.Shape, v place) []jen.Code {
	b.noting = true
	switch s.Kind {
	case shape.Pointer, shape.Slice, shape.Bytes, shape.Map:
		return append(one(b.method("Refers", v.address())), b.encodeInline(s, v)...)
	default:
		return b.encodeInline(s, v)
	}
}

// encodeStruct has the outermost struct with references in its plain fields check that they share nothing.
func (b body) encodeStruct(s *shape.Shape, v place) (code []jen.Code) {
	refers := func(f shape.Field) bool { return f.Plain && f.Shape.Shares() }
	if !b.noting && slices.ContainsFunc(s.Fields, refers) {
		return append(b.encodePart(s, v), b.method("Unshared", v.address()))
	}
	for _, f := range s.Fields {
		field := b.encode(f.Shape, b.field(v, f))
		if refers(f) {
			field = slices.Concat(one(b.method("Hide")), field, one(b.method("Show")))
		}
		code = append(code, field...)
	}
	return code
}

func (b body) encodeInline(s *shape.Shape, v place) []jen.Code {
	switch s.Kind {
	case shape.BigInt:
		return one(b.call("PutBigInt", v.address()))
	case shape.ByteArray:
		return one(b.call("PutRaw", v.whole()))
	case shape.Pointer:
		return when(b.method("Present", v.notNil()), b.encode(s.Elem, v.pointee(s))...)
	case shape.Slice:
		length := b.method("Length", jen.Len(v.value()), v.value().Op("==").Nil())
		return b.elements(s, v, length, body.encode, b.method("Present", jen.False()))
	case shape.Array:
		return b.elements(s, v, v.value(), body.encode)
	case shape.Map:
		return b.encodeMap(s, v)
	case shape.Struct:
		return b.encodeStruct(s, v)
	case shape.Converted:
		return b.encode(s.Elem, b.converted(s, v))
	case shape.Marshalled, shape.Paired:
		// The fields go first: a cycle among them is then an error before the marshaller can follow it.
		marshalled := b.method("Marshalled", b.marshal(s, v))
		return b.ifPresent(s, v, append(b.fields(s, v, body.encode), marshalled))
	case shape.Union:
		return b.encodeUnion(s, v)
	case shape.Client:
		return one(b.method("Client", v.address()))
	case shape.Message:
		return one(b.messageCodec().Dot("Put").Call(b.state(), v.address()))
	default:
		return one(b.call("Put"+leaves[s.Kind], v.value()))
	}
}

func (b body) encodeMap(s *shape.Shape, v place) []jen.Code {
	entries := b.local("entries")
	inner := b.nested()
	key, elem := inner.local("key"), inner.local("elem")
	keyCode, elemCode := inner.encode(s.Key, key), inner.encode(s.Elem, elem)
	loop := jen.List(key.value(), elem.value()).Op(":=").Range()
	switch {
	case len(keyCode) == 0 && len(elemCode) == 0:
		loop = jen.Range()
	case len(keyCode) == 0:
		loop = jen.List(jen.Id("_"), elem.value()).Op(":=").Range()
	case len(elemCode) == 0:
		loop = key.value().Op(":=").Range()
	}
	if len(keyCode) == 0 {
		keyCode = one(b.method("Present", jen.False()))
	}
	return []jen.Code{
		entries.value().Op(":=").Add(b.call("PutMap", v.value())),
		jen.For(loop.Add(v.value())).Block(append(append(keyCode, elemCode...), entries.value().Dot("Mark").Call())...),
		entries.value().Dot("Sort").Call(),
	}
}

func (b body) decode(s *shape.Shape, v place) []jen.Code {
	if s.MinSize() == 0 {
		return nil
	}
	return b.apply(operation{"Decode", "Decoder", "d", true, body.decodeInline}, s, v)
}

func (b body) decodeInline(s *shape.Shape, v place) []jen.Code {
	switch s.Kind {
	case shape.ByteArray:
		return one(b.call("Raw", v.whole()))
	case shape.Pointer:
		return b.decodePointer(s, v)
	case shape.Slice:
		return b.decodeSlice(s, v)
	case shape.Array:
		return b.elements(s, v, v.value(), body.decode)
	case shape.Map:
		return b.decodeMap(s, v)
	case shape.Struct:
		return b.fields(s, v, body.decode)
	case shape.Converted:
		return b.decode(s.Elem, b.converted(s, v))
	case shape.Marshalled, shape.Paired:
		code := b.unmarshal(s, v)
		if s.Empty != shape.EmptyUnknown {
			return when(b.method("Present"), code...)
		}
		return code
	case shape.Union:
		return b.decodeUnion(s, v)
	case shape.Client:
		return one(b.method("Client", v.address()))
	case shape.Message:
		return one(b.messageCodec().Dot("Read").Call(b.state(), v.address()))
	default:
		return one(b.call(leaves[s.Kind], v.address()))
	}
}

// ofRows reports whether s is a pointer or slice that leads to one of the program's own structs. Those are made
// by plain code, since Go would compile a generic helper again for each struct.
func (b body) ofRows(s *shape.Shape) bool {
	declared := s.Elem.Declared || s.Elem.Kind == shape.Pointer && s.Elem.Elem.Declared
	return declared && names.Nameable(b.file.Package(), s.Type)
}

func (b body) decodePointer(s *shape.Shape, v place) []jen.Code {
	size, code := jen.Lit(s.Elem.MinSize()), b.decode(s.Elem, v.pointee(s))
	if !s.Elem.Declared {
		return when(b.call("Pointer", v.address(), size), code...)
	}
	made := v.value().Op("=").New(b.file.Type(s.Elem.Type))
	return when(b.method("Pointer", size, jen.Lit(shape.SizeOf(s.Elem.Type))), append(one(made), code...)...)
}

func (b body) decodeSlice(s *shape.Shape, v place) []jen.Code {
	size := jen.Lit(max(s.Elem.MinSize(), padding))
	if !b.ofRows(s) {
		return b.elements(s, v, b.call("Slice", v.address(), size), body.decode, b.method("Present"))
	}
	inner := b.nested()
	n, ok := inner.local("n").value(), inner.local("ok").value()
	made := v.value().Op("=").Make(b.file.Type(s.Type), n)
	return one(jen.If(jen.List(n, ok).Op(":=").Add(b.method("Slice", size, jen.Lit(shape.SizeOf(s.Elem.Type)))), ok).
		Block(append(one(made), inner.elements(s, v, n, body.decode, b.method("Present"))...)...))
}

func (b body) decodeMap(s *shape.Shape, v place) []jen.Code {
	inner := b.nested()
	key, elem := inner.local("key"), inner.local("elem")
	keyCode := inner.decode(s.Key, key)
	if len(keyCode) == 0 {
		keyCode = one(b.method("Present"))
	}
	code := one(jen.List(key.value(), elem.value()).Op(":=").Add(b.wire("Entry")).Call(v.value()))
	code = append(append(code, keyCode...), inner.decode(s.Elem, elem)...)
	code = append(code, b.wire("Insert").Call(v.value(), key.value(), elem.value()))
	size := max(s.Key.MinSize(), padding) + s.Elem.MinSize()
	return one(jen.For(jen.Range().Add(b.call("Map", v.address(), jen.Lit(size)))).Block(code...))
}

func (b body) unmarshal(s *shape.Shape, v place) []jen.Code {
	if s.Kind == shape.Paired {
		return one(b.call("Paired", v.address(), b.file.Object(s.Pair.Decode), jen.Lit(s.Overhead)))
	}
	data := b.method("Marshalled", jen.Lit(s.Overhead))
	unmarshal := b.method("Check", v.field(s.Format.Unmarshal).value().Call(data))
	if len(s.Fields) == 0 {
		return one(unmarshal)
	}
	fields := b.local("fields")
	declare := fields.value().Op(":=").Add(b.wire("ZeroOf")).Call(v.address())
	code := append(one(declare), b.fields(s, fields, body.decode)...)
	return append(append(code, unmarshal), restore(s, v, fields)...)
}

// restore puts back the fields within reach, whatever the unmarshaller made of them.
func restore(s *shape.Shape, to, from place) []jen.Code {
	var code []jen.Code
	for _, f := range s.Fields {
		code = append(code, to.field(f.Var.Name()).value().Op("=").Add(from.field(f.Var.Name()).value()))
	}
	return code
}
