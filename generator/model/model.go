// Package model describes checked repositories. Everything in it is valid:
// templates and -explain only print it.
package model

import (
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
	"github.com/cachewright/cachewright/internal/rows"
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
	// Members holds the names that the wrapper's methods take.
	Members names.Members

	Methods []*Method // in source order
	Reads   []*Read   // each after the one that it is via
	Tags    []*Read   // one read for each class that writes drop together
	Tenants []*Tenant
	// Schema holds the tables that it uses, and those whose changes can reach them.
	Schema map[string]rows.Definition
	// Reserved lists the names that function literals in directives declare.
	Reserved []string
	// Claims holds what its own directives promise and nothing has checked.
	Claims []string
}

// HasTx reports whether a method begins or ends a transaction, or returns a view of one.
func (r *Repository) HasTx() bool {
	return slices.ContainsFunc(r.Methods, func(m *Method) bool { return m.Tx != nil })
}

// Undropped returns the tags that a write does not drop whole, which in a large repository are few.
func (r *Repository) Undropped(write *Write) (tags []*Read) {
	dropped := write.Drops // in the order of Tags
	for _, tag := range r.Tags {
		if len(dropped) > 0 && dropped[0] == tag {
			dropped = dropped[1:]
		} else {
			tags = append(tags, tag)
		}
	}
	return tags
}

// A Method is one method of the wrapper. At most one of Read, Batch and Write is set. A Write may be a Tx too.
type Method struct {
	Name, Verb      string
	Signature       *types.Signature
	Params, Results []*Var
	Context         *Var     // the context.Context parameter, if any
	Carrier         *Carrier // the parameter of a framework's context type, if any
	Err             *Var     // the last result, if it is an error

	Requires []Require
	// Collect lists iterator parameters that directives read, which may not be restartable.
	Collect []*Var
	Bypass  []*Expr
	InTx    []TxTest
	TxTypes []types.Type // declared with tx=T
	Tenant  *Tenant
	Groups  []string
	// ByHand says that cache:tables gives some of its tables or values.
	ByHand bool
	// Note says why the SQL gave it its verb, and Claims what its directives promise that nothing has checked.
	Note   string
	Claims []string

	Read  *Read
	Batch *Batch
	Write *Write
	Tx    *Tx
}

// IsWrite reports whether its verb is write, update or delete.
func (m *Method) IsWrite() bool { return m.Verb == "write" || m.Verb == "update" || m.Verb == "delete" }

// ShareGroup reports whether two methods have a group in common. A method with none is in all.
func ShareGroup(a, b []string) bool {
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(group string) bool {
		return slices.Contains(b, group)
	})
}

// Values returns the results without the error.
func (m *Method) Values() []*Var {
	if m.Err != nil {
		return m.Results[:len(m.Results)-1]
	}
	return m.Results
}

// HasContext reports whether the method takes a context of any type.
func (m *Method) HasContext() bool { return m.Context != nil || m.Carrier != nil }

// IsContext reports whether v is the method's context, of either kind.
func (m *Method) IsContext(v *Var) bool {
	return v == m.Context || m.Carrier != nil && v == m.Carrier.Param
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

// A KeyPart is one part of a key. In a [Tenant], Expr is the function that gives it.
type KeyPart struct {
	Expr  *Expr
	Shape *shape.Shape
	// FromValue makes the part from a column's value, which is its one variable. It is nil if the part is plain.
	FromValue *Expr
}

// A Slot is a value that a read's dependencies, or a write's changes, name by its number.
type Slot struct {
	// Value has the type in which the runtime takes the kind.
	Value    *Expr
	Kind     rows.Kind
	OfResult bool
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
	Unkeyed     []KeyPart // parameters that the key holds in part or not at all, and that a load could change
	Fold        *Expr     // nil for exact
	Loose       bool      // the key has a string, and nothing says how the database compares it
	Absence     *Absence  // nil if the read has none
	Until       *Expr
	Filter      *Filter
	Scan        *Scan
	Via         *Via
	On          []string
	Tag         *Read
	// FoldGiven says that a directive says how the database compares strings.
	FoldGiven bool
	Depends   []rows.Dependency
	Slots     []Slot
	// UntilFollows lists the pointers on the way to Until. If one is nil, there is no limit.
	UntilFollows []*Expr
	// Unread says that some of the code that loads an entry could not be read, and so may write into an argument.
	Unread bool
	// Connection is the parameter, such as sqlc's DBTX, that a load runs on. It is in no key.
	Connection *Var
	// Code digests the SQL and the Go that load an entry, and Settings lists the origin's fields that they use.
	Code     string
	Settings []string

	Listed       []*Expr // the functions of tx= and ignore=
	AsksAnything bool    // a rule or the key takes the context
}

// KeyUses reports whether the key depends on a parameter.
func (r *Read) KeyUses(param *Var) bool {
	return slices.ContainsFunc(r.Key, func(part KeyPart) bool { return part.Expr.Uses(param) })
}

// PassesOn reports whether a parameter of target is a connection, for which a via can give the read's own.
func (r *Read) PassesOn(target *Read, param *Var) bool {
	return param == target.Connection && len(target.Args.Vars) > 1 &&
		r.Connection != nil && types.Identical(r.Connection.Type, param.Type)
}

// HasText reports whether the key or the tenant has anything but integers, bools and times, and so may be a secret.
func (r *Read) HasText() bool {
	parts := r.Key
	if r.Tenant != nil {
		parts = slices.Concat(parts, r.Tenant.Parts)
	}
	seen := map[*shape.Shape]bool{}
	var isText func(*shape.Shape) bool
	isText = func(s *shape.Shape) bool {
		if seen[s] {
			return false
		}
		seen[s] = true
		switch s.Kind {
		case shape.Bool, shape.Int, shape.Uint, shape.Time:
			return false
		case shape.Pointer, shape.Converted:
			return isText(s.Elem)
		case shape.Slice, shape.Array:
			return isText(s.Elem) || types.Identical(s.Elem.Type.Underlying(), types.Typ[types.Byte])
		case shape.Struct:
			return slices.ContainsFunc(s.Fields, func(f shape.Field) bool { return isText(f.Shape) })
		}
		return true
	}
	return slices.ContainsFunc(parts, func(part KeyPart) bool { return isText(part.Shape) })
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
	// AnyUpdate says that the read tests more than a key, so that any update may make a key exist.
	AnyUpdate bool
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
	Changes []rows.Change
	Slots   []Slot
	// Unmatched is the error, or else Count the result that is zero, by which it says that it has matched no row.
	Unmatched, Count *Expr
	// The reads in Targets and Keeps are not matched against its changes.
	Targets []*Target
	Keeps   []*Read
	// Matches holds what that drops of the others, and Drops the tags that it drops whole in Redis.
	Matches map[*Read][]rows.Drop
	Drops   []*Read
	// AllTenants holds the reads that it drops for every tenant, although it has theirs.
	AllTenants []*Read
	Refused    Refused
	// Derived says that its SQL was read. It then changes only the reads in Effects.
	Derived bool
	Effects map[*Read]*Effect
	// Iterators are the results that may go on writing while the caller ranges over them.
	Iterators []*Var
}

// Refused says which errors mean that a write wrote nothing.
type Refused struct {
	ByDatabase    bool // a driver's errors for a broken constraint and the like
	Errors, Funcs []*Expr
}

// Waits reports whether some of what it drops depends on its results.
func (w *Write) Waits() bool {
	return w.Count != nil || slices.ContainsFunc(w.Slots, func(s Slot) bool { return s.OfResult })
}

// Names reports whether a directive of the write names keys of read.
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
	// Late says that the call stores a part behind a parameter.
	Late bool
}

// FromResults reports whether the key is known only after the call.
func (t *Target) FromResults() bool {
	return t.Late || slices.ContainsFunc(t.Parts, (*Expr).UsesResults)
}

// CanBeMissing reports whether results can say "no such row" without an error: by a nil, or by false after a value.
func CanBeMissing(values []*Var) bool {
	return len(values) == 1 && Nillable(values[0].Type) || len(values) == 2 && IsBasic(values[1].Type, types.IsBoolean)
}
