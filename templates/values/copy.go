package values

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/shape"
)

// copy returns the statements that turn v, a shallow copy, into a deep one.
func (b body) copy(s *shape.Shape, v place) []jen.Code {
	if !s.Shares() {
		return nil
	}
	return b.apply(operation{verb: "Copy", inline: body.copyInline}, s, v)
}

func (b body) copyInline(s *shape.Shape, v place) []jen.Code {
	switch s.Kind {
	case shape.Pointer:
		if s.Elem.Kind == shape.Message {
			return one(b.call("CopyMessage", v.address(), b.merge(s.Elem)))
		}
		return when(b.call("CopyPointer", v.address()), b.copy(s.Elem, v.pointee(s))...)
	case shape.Bytes, shape.Slice:
		if s.Kind == shape.Slice && isPlainPointer(s.Elem) {
			return b.copyPointers(s, v)
		}
		if s.Kind == shape.Slice && b.ofRows(s) {
			empty := v.operand().Index(jen.Empty(), jen.Lit(0), jen.Lit(0))
			cloned := v.value().Op("=").Append(empty, v.value().Op("..."))
			return append(one(cloned), b.elements(s, v, v.value(), body.copy)...)
		}
		copied := b.call("CopySlice", v.address())
		if s.Kind == shape.Bytes || !s.Elem.Shares() {
			return one(copied)
		}
		return b.elements(s, v, copied, body.copy)
	case shape.Array:
		return b.elements(s, v, v.value(), body.copy)
	case shape.Map:
		return b.copyMap(s, v)
	case shape.Struct:
		return b.fields(s, v, body.copy)
	case shape.Converted:
		return b.copy(s.Elem, b.converted(s, v))
	case shape.Marshalled, shape.Paired:
		code := b.copyOpaque(s, v)
		if test := b.nonEmpty(s, v); test != nil {
			return when(test, code...)
		}
		return code
	case shape.Union:
		return b.copyUnion(s, v)
	case shape.Message:
		return one(b.call("CopyMessageValue", v.address(), b.merge(s)))
	default:
		return one(b.call("Copy"+leaves[s.Kind], v.address()))
	}
}

func isPlainPointer(s *shape.Shape) bool {
	_, literal := types.Unalias(s.Type).(*types.Pointer)
	return literal && s.Kind == shape.Pointer && s.Elem.Kind != shape.Message
}

func (b body) copyPointers(s *shape.Shape, v place) []jen.Code {
	copied := b.call("CopyPointers", v.address())
	if !s.Elem.Elem.Shares() {
		return one(copied)
	}
	return b.elements(s, v, copied, func(b body, pointer *shape.Shape, p place) []jen.Code {
		return when(p.notNil(), b.copy(pointer.Elem, p.pointee(pointer))...)
	})
}

func (b body) merge(message *shape.Shape) jen.Code {
	if message.Floats {
		return b.messageCodec().Dot("Recode")
	}
	return b.proto("Merge")
}

func (b body) copyMap(s *shape.Shape, v place) []jen.Code {
	if !s.Elem.Shares() {
		return one(b.call("CopyMap", v.address()))
	}
	inner := b.nested()
	key, elem := inner.local("key"), inner.local("elem")
	return one(jen.For(jen.List(key.value(), elem.value()).Op(":=").Range().Add(b.call("RenewMap", v.address()))).
		Block(append(inner.copy(s.Elem, elem), v.index(key).value().Op("=").Add(elem.value()))...))
}

func (b body) copyOpaque(s *shape.Shape, v place) []jen.Code {
	if s.Kind == shape.Paired {
		return one(b.call("CopyPaired", v.address(), b.file.Object(s.Pair.Encode), b.file.Object(s.Pair.Decode)))
	}
	copied := b.call("CopyMarshalled", v.address(), b.wire(s.Format.Name+"Format"))
	if len(s.Fields) == 0 {
		return one(copied)
	}
	original := b.local("original")
	code := append(one(original.value().Op(":=").Add(copied)), restore(s, v, original)...)
	return append(code, b.fields(s, v, body.copy)...)
}
