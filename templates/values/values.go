// Package values turns shapes into the code that encodes, decodes and copies values, and builds keys.
package values

import (
	"go/types"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/model/shape"
	"github.com/cachewright/cachewright/templates/gocode"
)

// Emitter writes the code for one interface's values and keys. All its shapes come from the rules of that interface.
type Emitter struct {
	file     *gocode.File
	prefix   string
	codecs   typeutil.Map // of names
	mirrors  typeutil.Map // of names
	funcs    map[funcID]*typeutil.Map
	messages string
	decls    []*jen.Statement
	guard    guard
	origin   jen.Code
}

// funcID tells apart the functions of one type. A key's shape depends on whether it needed a pair.
type funcID struct{ verb, fingerprint string }

// New returns an Emitter whose declarations are named after owner, the interface.
func New(file *gocode.File, owner string) *Emitter {
	return &Emitter{
		file: file, prefix: mapFirst(owner, unicode.ToLower),
		funcs: map[funcID]*typeutil.Map{}, guard: guard{listed: map[string]bool{}},
	}
}

// Flush appends the declarations that the code returned so far refers to. Call it once, last.
func (em *Emitter) Flush() {
	em.declareGuard()
	for _, decl := range em.decls {
		em.file.Line().Add(decl)
	}
}

// Codec returns an expression of type *wire.Codec[T].
func (em *Emitter) Codec(s *shape.Shape) jen.Code {
	if em.origin != nil && s.NeedsClient() {
		return em.wire("Attach").Call(em.codec(s), em.origin)
	}
	return em.codec(s)
}

func (em *Emitter) codec(s *shape.Shape) jen.Code {
	if name, ok := em.codecs.At(s.Type).(string); ok {
		return jen.Id(name)
	}
	name, decl := em.declare(label(s.Type) + "Codec")
	em.codecs.Set(s.Type, name)
	em.rely(&em.guard.values, s)
	t := em.file.Type(s.Type)
	fields := []jen.Code{jen.Id("Fingerprint").Op(":").Lit(s.Fingerprint())}

	b, v := em.body("e")
	fields = append(fields, jen.Id("Encode").Op(":").Func().
		Params(b.param("Encoder"), v.value().Add(t)).Block(b.encode(s, v)...))

	b, v = em.body("d")
	fields = append(fields, jen.Id("Decode").Op(":").Func().
		Params(b.param("Decoder")).Params(v.value().Add(t)).Block(append(b.decode(s, v), jen.Return(v.value()))...))

	if s.Shares() {
		b, v = em.body("")
		fields = append(fields, jen.Id("Copy").Op(":").Func().
			Params(v.value().Add(t)).Add(t).Block(append(b.copy(s, v), jen.Return(v.value()))...))
	}
	decl.Var().Id(name).Op("=").Op("&").Add(em.wire("Codec")).Types(t).Custom(multiline, fields...)
	return jen.Id(name)
}

// Detach returns an expression of type func(T) (T, bool) that copies arguments, strings included.
// It reports false if a copy would lack a skipped field, or a client of ent.
func (em *Emitter) Detach(s *shape.Shape) (jen.Code, bool) {
	switch {
	case s.Lossy() || s.NeedsClient():
		return nil, false
	case s.Flat():
		em.rely(&em.guard.values, s)
		return em.wire("Same").Types(em.file.Type(s.Type)), true
	default:
		return em.wire("Detach").Call(em.codec(s)), true
	}
}

var multiline = jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}

func (em *Emitter) wire(name string) *jen.Statement { return em.file.Qual(shape.WirePath, name) }

// declare allocates a package-level name, and a place for its declaration before those that it will need.
func (em *Emitter) declare(suffix string) (string, *jen.Statement) {
	decl := jen.Null()
	em.decls = append(em.decls, decl)
	return em.file.Name(em.prefix + suffix), decl
}

// mirrorType spells the type as which a hidden field is read. One that spells out a struct is declared, once.
func (em *Emitter) mirrorType(t types.Type) jen.Code {
	if !strings.Contains(t.String(), "struct{") {
		return em.file.Type(t)
	}
	name, ok := em.mirrors.At(t).(string)
	if !ok {
		var decl *jen.Statement
		name, decl = em.declare(label(t) + "Mirror")
		em.mirrors.Set(t, name)
		decl.Type().Id(name).Op("=").Add(em.file.Type(t))
	}
	return jen.Id(name)
}

// operation is one of encode, decode, copy and key.
type operation struct {
	verb      string
	state     string // the wire type of its first parameter, if any
	stateName string
	guarded   bool // its state counts recursion by Enter and Leave
	inline    func(body, *shape.Shape, place) []jen.Code
}

// apply returns op's statements for v: a call if s has a function of its own, which is declared on first use.
func (b body) apply(op operation, s *shape.Shape, v place) []jen.Code {
	if !s.Declared {
		return op.inline(b, s, v)
	}
	id := funcID{verb: op.verb}
	if op.state == "Key" {
		id.fingerprint = s.Fingerprint()
	}
	if b.funcs[id] == nil {
		b.funcs[id] = new(typeutil.Map)
	}
	name, ok := b.funcs[id].At(s.Type).(string)
	if !ok {
		var decl *jen.Statement
		name, decl = b.declare(op.verb + label(s.Type))
		b.funcs[id].Set(s.Type, name)
		decl.Func().Id(name).Add(b.function(op, s))
	}
	return one(jen.Id(name).Call(b.state(), v.address()))
}

func (em *Emitter) function(op operation, s *shape.Shape) jen.Code {
	b, v := em.body(op.stateName)
	code := op.inline(b, s, place{code: v.code, indirect: true})
	if s.Recursive && op.guarded {
		code = append(append(one(b.method("Enter")), code...), b.method("Leave"))
	}
	return jen.Params(b.param(op.state), v.value().Op("*").Add(em.file.Type(s.Type))).Block(code...)
}

// messageCodec returns the variable that connects wire to protobuf.
func (em *Emitter) messageCodec() *jen.Statement {
	if em.messages == "" {
		var decl *jen.Statement
		em.messages, decl = em.declare("Messages")
		reflected := func(name string) *jen.Statement { return em.file.Qual(protobuf+"reflect/protoreflect", name) }
		partial := jen.Id("AllowPartial").Op(":").True()
		m := em.file.Scope().Name("m")
		decl.Var().Id(em.messages).Op("=").Add(em.wire("Messages")).
			Types(em.proto("Message"), reflected("Message"),
				reflected("FieldDescriptor"), reflected("MapKey"), reflected("Value")).
			Custom(multiline,
				jen.Id("Append").Op(":").Add(em.proto("MarshalOptions")).
					Values(partial, jen.Id("Deterministic").Op(":").True()).Dot("MarshalAppend"),
				jen.Id("Unmarshal").Op(":").Add(em.proto("UnmarshalOptions")).Values(partial).Dot("Unmarshal"),
				jen.Id("Measure").Op(":").Func().Params(jen.Id(m).Add(reflected("Message"))).
					Params(jen.Int(), jen.Int()).Block(jen.Return(
					jen.Id(m).Dot("Descriptor").Call().Dot("Fields").Call().Dot("Len").Call(),
					jen.Len(jen.Id(m).Dot("GetUnknown").Call()),
				)),
			)
	}
	return jen.Id(em.messages)
}

const protobuf = "google.golang.org/protobuf/"

func (em *Emitter) proto(name string) *jen.Statement { return em.file.Qual(protobuf+"proto", name) }

// label is a word for t in the names of its declarations.
func label(t types.Type) string {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		name := mapFirst(t.Obj().Name(), unicode.ToUpper)
		for arg := range t.TypeArgs().Types() {
			name += label(arg)
		}
		return name
	case *types.Basic:
		return mapFirst(t.Name(), unicode.ToUpper)
	case *types.Pointer:
		return label(t.Elem())
	case *types.Map:
		return label(t.Elem()) + "Map"
	case interface{ Elem() types.Type }:
		return label(t.Elem()) + "List"
	default:
		return "Value"
	}
}

func mapFirst(s string, change func(rune) rune) string {
	first, size := utf8.DecodeRuneInString(s)
	return string(change(first)) + s[size:]
}
