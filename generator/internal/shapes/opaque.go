package shapes

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// formats are in order of preference: text is the most likely to round.
var formats = []shape.Format{
	{Name: "Binary", Marshal: "MarshalBinary", Unmarshal: "UnmarshalBinary"},
	{Name: "Gob", Marshal: "GobEncode", Unmarshal: "GobDecode"},
	{Name: "Text", Marshal: "MarshalText", Unmarshal: "UnmarshalText"},
}

// builtinPairs maps types with no marshalling of their own to the suffix of their functions in wire.
var builtinPairs = map[string]string{"*time.Location": "Location", "*net/url.Userinfo": "Userinfo"}

// canonical types have one encoding for each value, and no method changes what they point to.
var canonical = []string{"net/netip.Addr", "net/netip.AddrPort", "net/netip.Prefix"}

// severalSpellings are types that are carried by their structure, in which one value can be held in several ways.
var severalSpellings = []string{
	"net.IP", "encoding/json.Number", "encoding/json.RawMessage", "github.com/jackc/pgx/v5/pgtype.Numeric",
}

const decimalType = "github.com/shopspring/decimal.Decimal"

// fullName spells t with import paths, seeing through aliases at the top and behind a pointer.
func fullName(t types.Type) string {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return "*" + fullName(p.Elem())
	}
	return types.Unalias(t).String()
}

// fillSpecial handles the types that are not carried by their structure, and reports whether s is one.
func (b *builder) fillSpecial(s *shape.Shape, at place) bool {
	name := fullName(s.Type)
	if pair, ok := findPair(b.pairs, s.Type); ok && (!b.key || b.lastResort) {
		s.Kind, s.Pair = shape.Paired, pair
		for _, k := range b.skips {
			if owner, ok := types.Unalias(k.owner).(*types.Named); ok && !b.key {
				s.Excused = append(s.Excused, owner.Obj().Name()+"."+k.field)
			}
		}
		describeOpaque(s)
		return true
	}
	if suffix, ok := builtinPairs[name]; ok {
		wire := types.NewPackage(shape.WirePath, "wire")
		s.Kind, s.Empty, s.Immutable = shape.Paired, shape.EmptyNil, true
		s.Pair = shape.Pair{
			Type:   s.Type,
			Encode: types.NewFunc(0, wire, "Encode"+suffix, nil),
			Decode: types.NewFunc(0, wire, "Decode"+suffix, nil),
		}
		return true
	}
	s.Spellings = slices.Contains(severalSpellings, name)
	switch base := b.base(s.Type); {
	case name == "time.Time":
		s.Kind = shape.Time
	case name == "math/big.Int":
		s.Kind = shape.BigInt
	case b.isMessage(s.Type):
		s.Kind, s.Floats = shape.Message, mayHoldFloat(s.Type, new(typeutil.Map))
	case base != nil:
		s.Kind, s.Elem = shape.Converted, b.build(base, at)
	default:
		return false
	}
	return true
}

// base returns time.Time for "type Date time.Time", and likewise for any type that is defined
// as one whose fields are out of reach.
func (b *builder) base(t types.Type) types.Type {
	named, isNamed := types.Unalias(t).(*types.Named)
	fields, isStruct := t.Underlying().(*types.Struct)
	if !isNamed || !isStruct || fields.NumFields() == 0 {
		return nil
	}
	home := fields.Field(0).Pkg()
	isHidden := func(f *types.Var) bool { return !b.reaches(f) }
	if home == nil || home == named.Obj().Pkg() || !slices.ContainsFunc(slices.Collect(fields.Fields()), isHidden) {
		return nil
	}
	if home.Path() == "time" && fields.Field(0).Name() == "wall" { // an indirect import may be loaded without its Time
		return types.NewNamed(types.NewTypeName(0, home, "Time", nil), fields, nil)
	}
	for _, name := range home.Scope().Names() {
		candidate, ok := home.Scope().Lookup(name).(*types.TypeName)
		if !ok || !names.Reachable(b.pkg, candidate) || !types.Identical(candidate.Type().Underlying(), fields) {
			continue
		}
		if _, ok := b.ownFormat(candidate.Type()); ok || b.isMessage(candidate.Type()) {
			return candidate.Type()
		}
	}
	return nil
}

// ownMethod finds a method of *t, unless it is promoted: an embedded field's method knows nothing of the other fields.
func (b *builder) ownMethod(t types.Type, name string) *types.Func {
	obj, index, _ := types.LookupFieldOrMethod(t, true, b.pkg, name)
	if method, ok := obj.(*types.Func); ok && len(index) == 1 {
		return method
	}
	return nil
}

func (b *builder) ownFormat(t types.Type) (shape.Format, bool) {
	for _, f := range formats {
		marshal, unmarshal := b.ownMethod(t, f.Marshal), b.ownMethod(t, f.Unmarshal)
		if marshal != nil && isFunc(marshal, nil, byteSlice, errorType) &&
			unmarshal != nil && isFunc(unmarshal, []types.Type{byteSlice}, errorType) {
			return f, true
		}
	}
	return shape.Format{}, false
}

// mayAlter reports whether the marshalling of the named struct t is not known to keep all of it.
func mayAlter(t types.Type) bool {
	return fullName(t) != decimalType && !shape.IsStandard(types.Unalias(t).(*types.Named).Obj().Pkg())
}

func (b *builder) isMessage(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.Named); !ok || types.IsInterface(t) {
		return false
	}
	method := b.ownMethod(t, "ProtoReflect")
	if method == nil || method.Signature().Results().Len() != 1 {
		return false
	}
	// A dynamic message has no type until one is given to it, so there is nothing to decode into.
	result := method.Signature().Results().At(0).Type()
	return fullName(result) == "google.golang.org/protobuf/reflect/protoreflect.Message" &&
		fullName(t) != "google.golang.org/protobuf/types/dynamicpb.Message"
}

func mayHoldFloat(t types.Type, seen *typeutil.Map) bool {
	if seen.Set(t, true) != nil {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&types.IsFloat != 0
	case interface{ Elem() types.Type }:
		return mayHoldFloat(t.Elem(), seen)
	case *types.Struct:
		for i := range t.NumFields() {
			if shape.InSchema(t, i) && mayHoldFloat(t.Field(i).Type(), seen) {
				return true
			}
		}
		return false
	default: // a oneof
		return true
	}
}

// describeOpaque looks inside a Marshalled or Paired type for what its copy and its key depend on.
func describeOpaque(s *shape.Shape) {
	name := fullName(s.Type)
	var inside contents
	if !slices.Contains(canonical, name) {
		inside.scan(s.Type)
	}
	s.Immutable = !inside.pointers || name == decimalType
	s.Overhead = inside.overhead
	s.Folded = inside.strings && s.Format.Name == "Text"
	s.Spellings = inside.floats || inside.spellings || inside.strings && !s.Folded
	switch s.Type.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface, *types.Signature, *types.Chan:
		s.Empty = shape.EmptyNil
	default:
		if types.Comparable(s.Type) && !inside.floats { // == takes -0 for 0
			s.Empty = shape.EmptyZero
		}
	}
}

// contents is what a type holds, within reach or not.
type contents struct {
	pointers, strings, floats bool
	spellings                 bool // one value can be held in several ways
	overhead                  int
	seen                      typeutil.Map
}

func (c *contents) scan(t types.Type) {
	if c.seen.Set(t, true) != nil {
		return
	}
	switch fullName(t) {
	case "time.Time":
		c.spellings = true
		return
	case "math/big.Int", "math/big.Float":
		c.pointers, c.spellings = true, true
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		c.strings = c.strings || t.Info()&types.IsString != 0
		c.floats = c.floats || t.Info()&(types.IsFloat|types.IsComplex) != 0
		c.pointers = c.pointers || t.Kind() == types.UnsafePointer
	case *types.Struct:
		for field := range t.Fields() {
			c.scan(field.Type())
		}
	case *types.Array:
		c.scan(t.Elem())
	case *types.Pointer:
		c.pointers = true
		c.overhead += shape.SizeOf(t.Elem())
		c.scan(t.Elem())
	case *types.Slice:
		c.pointers = true
		c.scan(t.Elem())
	case *types.Map:
		c.pointers = true
		c.scan(t.Key())
		c.scan(t.Elem())
	default:
		c.pointers, c.spellings = true, true
	}
}
