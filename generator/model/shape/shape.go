// Package shape describes how a Go type is encoded, copied and made into a key.
package shape

import (
	"go/types"
	"slices"
)

// WirePath is the import path of the package that generated codecs and keys call.
const WirePath = "github.com/cachewright/cachewright/runtime/wrap/wire"

// Kind says how a value is carried.
type Kind uint8

// The kinds. Their numbers are part of every fingerprint, so new ones go last.
const (
	Bool Kind = iota
	Int
	Uint
	Float32
	Float64
	Complex64
	Complex128
	String
	Bytes      // a slice of byte
	ByteArray  // an array of byte
	Time       // time.Time
	BigInt     // big.Int
	Any        // an empty interface, holding JSON-like data
	Pointer    // to Elem
	Slice      // of Elem
	Array      // of Len Elem
	Map        // from Key to Elem
	Struct     // of Fields
	Converted  // as Elem, which has the same underlying type
	Marshalled // by its own methods in Format, and then the Fields within reach, which they might leave out
	Paired     // by the functions in Pair
	Message    // a protobuf message
	Union      // an interface that holds one of Cases, or what Any does
	Client     // the config by which an entity of ent reaches its database
)

// Shape describes one type. The shapes of a recursive type form a cycle.
type Shape struct {
	Kind      Kind
	Type      types.Type
	Elem, Key *Shape
	Len       int64
	Fields    []Field
	Cases     []*Shape
	Format    Format
	Pair      Pair

	// Declared types get functions of their own. Others are written inline, and may have no usable name.
	Declared bool
	// Recursive is set on at least one Declared shape in every cycle.
	Recursive bool

	// Bundled is set on the struct of a method's parameters or results, whose names mean nothing.
	Bundled bool

	// Floats is set on a Message that may hold one.
	Floats bool

	// The rest describe Marshalled and Paired values, whose insides generated code does not see.
	Empty     Empty
	Checked   []string // unexported fields that the type's marshalling might forget, redact or round
	Excused   []string // the skipped fields, as Type.field, which a Pair may lose
	Sole      bool     // as a key, it is the one scalar that it wraps
	Immutable bool     // no method changes what it points to, so copies may share that
	Overhead  int      // bytes that it allocates besides its data
	Folded    bool     // its text is a string that fold applies to

	Spellings bool         // one value of this very type can be held in several ways
	LeftOut   []*types.Var // the fields of this very struct that skip or key leaves out
	Null      Null         // set only in keys
}

// Field is a field of a struct, or one promoted to it.
type Field struct {
	Var   *types.Var
	Tag   string
	Shape *Shape
	// Hidden says that only reflection reaches the field, by its Index.
	Hidden bool
	Index  int
	// Plain is set on a Hidden field that is carried for being plain data. The type of its Shape mirrors its own:
	// it lies the same in memory, and has no name that is out of reach.
	Plain bool
}

// Null is how a key treats SQL's NULL, which a write must reach however Go holds it.
type Null uint8

// The treatments of NULL.
const (
	NeverNull                    Null = iota
	NullUnlessValid                   // one key wherever the field Valid is false
	NullIfInvalidAndValuerAgrees      // likewise, if the method Value then returns nil
	NullOnlyIfZero                    // no key where Value returns nil for other than the zero value
)

// Pair is two package-level functions that carry Type.
type Pair struct {
	Type           types.Type
	Encode, Decode types.Object
}

// Format is a pair of marshalling methods.
type Format struct{ Name, Marshal, Unmarshal string }

// Empty is how to recognise the zero value, which is carried without calling a marshaller:
// many fail on it, or turn it into something else.
type Empty uint8

// The tests for a zero value.
const (
	EmptyUnknown Empty = iota
	EmptyNil
	EmptyZero
)

// HasString reports whether a key of this shape can hold a string.
func (s *Shape) HasString() bool {
	return s.contains(func(s *Shape) bool { return s.Kind == String || s.Kind == Any || s.Kind == Union || s.Folded })
}

// Ambiguous reports whether values that a database finds equal can have different keys: one instant in two
// zones, 1.0 and 1.00, 0 and -0, or strings that fold cannot reach. A write cannot name such a key exactly.
func (s *Shape) Ambiguous() bool {
	return s.contains(func(s *Shape) bool {
		return s.Spellings ||
			slices.Contains([]Kind{Float32, Float64, Complex64, Complex128, Time, Any, Union, Message}, s.Kind)
	})
}

// Lossy reports whether a field was skipped.
func (s *Shape) Lossy() bool { return s.contains(func(s *Shape) bool { return len(s.LeftOut) > 0 }) }

// NeedsClient reports whether a value can hold an entity of ent.
func (s *Shape) NeedsClient() bool {
	return s.contains(func(s *Shape) bool { return s.Kind == Client })
}

// Functions returns the functions and the methods by which a value carries itself.
func (s *Shape) Functions() (list []*types.Func) {
	s.contains(func(s *Shape) bool {
		found := []types.Object{s.Pair.Encode, s.Pair.Decode}
		if s.Kind == Marshalled {
			for i, name := range []string{s.Format.Marshal, s.Format.Unmarshal} {
				found[i], _, _ = types.LookupFieldOrMethod(s.Type, true, nil, name)
			}
		}
		for _, object := range found {
			if fn, ok := object.(*types.Func); ok {
				list = append(list, fn)
			}
		}
		return false
	})
	return list
}

// Shares reports whether assigning a value leaves the two with mutable memory in common.
func (s *Shape) Shares() bool {
	return s.contains(func(s *Shape) bool {
		switch s.Kind {
		case Bytes, BigInt, Any, Union, Pointer, Slice, Map, Message:
			return true
		case Marshalled, Paired:
			return !s.Immutable
		default:
			return false
		}
	})
}

// Flat reports whether assigning a value leaves the two with nothing in common that could change,
// even if its strings were made over reused bytes.
func (s *Shape) Flat() bool {
	return !s.Shares() && !s.contains(func(s *Shape) bool {
		return s.Kind == String || s.Kind == Marshalled || s.Kind == Paired
	})
}

// MinSize is the fewest bytes that encode a value, not counting what it points to.
func (s *Shape) MinSize() int {
	switch s.Kind {
	case Float32:
		return 4
	case Float64, Complex64:
		return 8
	case Complex128:
		return 16
	case ByteArray:
		return int(s.Len)
	case Array:
		return int(s.Len) * s.Elem.MinSize()
	case Converted:
		return s.Elem.MinSize()
	case Struct:
		size := 0
		for _, f := range s.Fields {
			size += f.Shape.MinSize()
		}
		return size
	default:
		return 1
	}
}

// SizeOf is the memory that a t takes on a 64-bit machine, so that generated code is the same on all.
func SizeOf(t types.Type) int { return int(types.SizesFor("gc", "amd64").Sizeof(t)) }

func (s *Shape) children() []*Shape {
	var list []*Shape
	for _, child := range []*Shape{s.Key, s.Elem} {
		if child != nil {
			list = append(list, child)
		}
	}
	for _, f := range s.Fields {
		list = append(list, f.Shape)
	}
	return append(list, s.Cases...)
}

func (s *Shape) contains(match func(*Shape) bool) bool {
	seen := map[*Shape]bool{}
	var visit func(*Shape) bool
	visit = func(s *Shape) bool {
		if seen[s] {
			return false
		}
		seen[s] = true
		return match(s) || slices.ContainsFunc(s.children(), visit)
	}
	return visit(s)
}
