// Package model describes checked repositories. Everything in it is valid:
// templates and -explain only print it.
package model

import (
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/cachewright/cachewright/generator/model/shape"
)

// A File is a source file with annotated interfaces.
type File struct {
	Source       string // its path
	Constraint   string // the expression of its //go:build line, if it needs one
	Repositories []*Repository
}

// A Repository is an interface marked cache:repository.
type Repository struct {
	Type *types.TypeName
	// Name is used in keys. Shape digests all that decides which entries a write reaches.
	Name, Shape string
	// The generated names.
	Wrapper, Constructor, InvalidateAll string

	Methods []*Method // in source order
	Reads   []*Read   // each after the one that it is via
	Tags    []*Read   // one read for each class that writes drop together
	Tenants []*Tenant
	// Reserved lists the names that function literals in directives declare.
	Reserved []string
}

// HasTx reports whether a method starts a transaction or returns a view of one.
func (r *Repository) HasTx() bool {
	return slices.ContainsFunc(r.Methods, func(m *Method) bool { return m.Tx != nil })
}

// A Method is one method of the wrapper. At most one of Read, Batch, Write and Tx is set.
type Method struct {
	Name, Verb      string
	Signature       *types.Signature
	Params, Results []*Var
	Context         *Var // nil if there is none
	Err             *Var // the last result, if it is an error

	Requires []Require
	// Collect lists iterator parameters that directives read, which may not be restartable.
	Collect []*Var
	Bypass  []*Expr
	InTx    []TxTest
	Tenant  *Tenant
	Groups  []string

	Read  *Read
	Batch *Batch
	Write *Write
	Tx    *Tx
}

// Values returns the results without the error.
func (m *Method) Values() []*Var {
	if m.Err != nil {
		return m.Results[:len(m.Results)-1]
	}
	return m.Results
}

// IsVariadic reports whether v is the parameter with dots.
func (m *Method) IsVariadic(v *Var) bool {
	return m.Signature.Variadic() && v == m.Params[len(m.Params)-1]
}

// A Require is a condition on the arguments: a bool, or an error that must be nil.
type Require struct {
	Rule    *Expr
	IsError bool
	Else    *Expr // optional
}

// A TxTest is one way in which a call is seen to be inside a transaction.
type TxTest struct {
	Kind  TxTestKind
	Param *Var
	Func  *Expr      // for TxInContext
	Type  types.Type // for TxHolds
}

// TxTestKind says what a [TxTest] tests.
type TxTestKind int

// The kinds of test.
const (
	TxInContext TxTestKind = iota // Func(ctx) is true
	TxNotNil                      // Param is not nil
	TxAlways                      // Param cannot be nil
	TxGiven                       // Param is variadic and not empty
	TxHolds                       // Param is an interface that holds a Type
)

// A Tenant is one tenant= list.
type Tenant struct{ Parts []KeyPart }

// A KeyPart is one part of a key. In a [Tenant], Expr is the function that gives it.
type KeyPart struct {
	Expr  *Expr
	Shape *shape.Shape
}

// A Bundle is several variables carried as one value: the variable itself if
// there is one, and otherwise a struct with a field for each.
type Bundle struct {
	Vars  []*Var
	Type  types.Type
	Shape *shape.Shape // nil for arguments that cannot be copied
}

// Field returns the name of the field that holds the i-th of several variables.
func (b Bundle) Field(i int) string { return b.Type.Underlying().(*types.Struct).Field(i).Name() }

// Policy holds the options of a read.
type Policy struct {
	TTL, Null, Stale, Lag time.Duration
	Jitter                float64
	Tier                  string
	Shared, Optional      bool
}

// A Read is a get.
type Read struct {
	*Method
	Policy
	Invalidate, Warm string // the generated methods

	Args, Value Bundle
	Key         []KeyPart
	Fold        *Expr    // nil for exact
	Absence     *Absence // nil if the read has none
	Until       *Expr
	Filter      *Filter
	Scan        *Scan
	Via         *Via
	On          []string
	Tag         *Read
}

// KeyUses reports whether the key depends on a parameter.
func (r *Read) KeyUses(param *Var) bool {
	return slices.ContainsFunc(r.Key, func(part KeyPart) bool { return part.Expr.Uses(param) })
}

// KeySignature spells the parts of the key, as in "List(shop int64, page Page)".
func (r *Read) KeySignature(pkg *types.Package) string {
	parts := make([]string, len(r.Key))
	for i, part := range r.Key {
		parts[i] = strings.TrimSpace(part.Expr.Source + " " + TypeName(pkg, part.Shape.Type))
	}
	return r.Name + "(" + strings.Join(parts, ", ") + ")"
}

// An Absence says how the origin reports "no such row".
type Absence struct {
	Err *Expr // nil for notfound nil
	If  *Expr // nil for the default condition
}

// A Filter is a Bloom filter. Zero means the default.
type Filter struct {
	N uint64
	P float64
}

// A Call gives arguments of a read, for [Read.Args]. Those left out are zero.
type Call struct {
	Read  *Read
	Args  map[*Var]*Expr
	Loops []*Loop
}

// A Via is the read that a second unique key points to.
type Via struct{ Call }

// A Scan lists the keys of a read. Its first loop is over the method's result or callback.
type Scan struct {
	Call
	Method *Method
}

// A Batch reads many keys of one read.
type Batch struct {
	Read *Read
	// Keys is the slice parameter, whose elements are Read's parameter Element.
	Keys, Element *Var
	// Same maps Read's other parameters to the batch's own.
	Same map[*Var]*Var
	// Row is one element of the result, and RowKey its Element. RowKey is nil if the result's map keys say it.
	Row    *Var
	RowKey *Expr
	// Direct says that bypassed calls have parameters that Read lacks.
	Direct bool
}

// A Write is a write, an update or a delete.
type Write struct {
	Targets []*Target
	Drops   []*Read // the tags that it drops whole
	Keeps   []*Read
}

// Names reports whether the write names keys of read.
func (w *Write) Names(read *Read) bool {
	return slices.ContainsFunc(w.Targets, func(t *Target) bool { return t.Read == read })
}

// A Target is a key, or with Prefix the start of keys, that a write names.
type Target struct {
	Read   *Read
	Source string
	Parts  []*Expr // a part may also return an error
	Prefix bool
	// Widened says that the write named more parts, but equal values of the next can have different keys.
	Widened bool
	// Implied says that this is the target before it, with the read's key expressions applied to its parts.
	Implied bool
}

// FromResults reports whether the key is known only after the call.
func (t *Target) FromResults() bool { return slices.ContainsFunc(t.Parts, (*Expr).UsesResults) }

// A Tx runs a callback in a transaction, or returns a view bound to one.
type Tx struct {
	Callback *Var // nil if the method returns a view
	// Views are the callback's parameters, or the method's results, that hold the repository, by index.
	Views []int
}

// IsContext reports whether t is context.Context.
func IsContext(t types.Type) bool { return IsNamed(t, "context", "Context") }

// IsNamed reports whether t is the type that the package at path declares under name.
func IsNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// Nillable reports whether a t can be nil.
func Nillable(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface, *types.Signature, *types.Chan:
		return true
	}
	return false
}

// IsBasic reports whether t is a basic type of the given kind, such as types.IsBoolean.
func IsBasic(t types.Type, kind types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

// Pointee returns what t points to, or t if it is no pointer.
func Pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// TypeName prints t as code in pkg would.
func TypeName(pkg *types.Package, t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	})
}

// CanBeMissing reports whether results can say "no such row" without an error: by a nil, or by false after a value.
func CanBeMissing(values []*Var) bool {
	return len(values) == 1 && Nillable(values[0].Type) || len(values) == 2 && IsBasic(values[1].Type, types.IsBoolean)
}
