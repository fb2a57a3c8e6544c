package origin

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A value is all that an expression may hold. Values are never changed in place.
type value struct {
	// atoms are the alternatives. There are none where no call can get, as among an empty slice's elements.
	atoms []atom
	// typ is the concrete type, if that is known.
	typ types.Type
	// from holds the outside inputs that the value was computed from.
	from  sources
	guard *guard
}

// A guard is a narrower value, which holds once a call is known to have succeeded.
type guard struct {
	call  int
	value value
	// decides marks that call's error: where it is nil, the call succeeded.
	decides bool
}

// An atom is one alternative of a value.
type atom interface{ isAtom() }

type (
	unknown struct{}
	zero    struct{}
	// A literal is a constant, other than a zero number, "" or false.
	literal struct {
		kind constant.Kind
		text string
	}
	// An input is a part of an argument, as the caller gave it.
	input struct {
		param int
		path  path
	}
	// A column is a column of a statement's row, by index, or by name if that is set.
	column struct {
		of    *statement
		index int
		name  string
	}
	// A pointer is also a slice or a map. part marks a slice that may lack some of the cell's elements.
	pointer struct {
		cell *cell
		path path
		part bool
	}
	// A held value is in the origin's fields or in a package's variable, and outlives the call.
	held struct {
		name string
		pos  token.Pos
		// field is set where only its own package can assign it.
		field *types.Var
		// fixed marks a variable that nothing assigns.
		fixed bool
	}
	// A contextual value is one from a context, or a field of one.
	contextual struct {
		read *contextRead
		part string
	}
	// A failure is an error that is not nil. sentinel is the variable or the type that it is, or wraps.
	failure struct {
		sentinel types.Object
		wrapped  bool
	}
	// A record is a struct: base, apart from these fields.
	record struct {
		base   value
		fields map[string]value
	}
	// A collection is the elements of a slice, an array or a map. It has just the entries if exact, and otherwise any of rest.
	collection struct {
		exact   bool
		entries map[string]value
		rest    value
		// rowsOf says that there is an element for every row of that statement.
		rowsOf *statement
	}
	closure struct {
		literal *ast.FuncLit
		in      *frame
	}
	// A function is a declared function, or a method with its receiver.
	function struct {
		fn   *types.Func
		recv value
	}
	// A harmless function is one that a known library made, such as a context's cancel.
	harmless struct{}
	// A cursor is the rows of a statement, which is nil if unknown.
	cursor struct{ of *statement }
	// A nextRow is what a cursor's Next returns.
	nextRow  struct{ of *statement }
	prepared struct {
		sql string
		// named says that the text has sqlx's :name arguments.
		named bool
		inTx  bool
	}
	// A transaction is one that the method began.
	transaction struct{}
)

func (unknown) isAtom()     {}
func (zero) isAtom()        {}
func (literal) isAtom()     {}
func (input) isAtom()       {}
func (column) isAtom()      {}
func (pointer) isAtom()     {}
func (held) isAtom()        {}
func (contextual) isAtom()  {}
func (failure) isAtom()     {}
func (*record) isAtom()     {}
func (*collection) isAtom() {}
func (closure) isAtom()     {}
func (*function) isAtom()   {}
func (harmless) isAtom()    {}
func (cursor) isAtom()      {}
func (nextRow) isAtom()     {}
func (prepared) isAtom()    {}
func (transaction) isAtom() {}

var (
	anything = is(unknown{})
	nothing  = is(zero{})
	truth    = is(literal{constant.Bool, "true"})
)

// mostAtoms is how many alternatives a value keeps apart.
const mostAtoms = 16

func is(a atom) value { return value{atoms: []atom{a}} }

func text(s string) value { return constantValue(constant.MakeString(s)) }

func boolean(b bool) value { return constantValue(constant.MakeBool(b)) }

func constantValue(c constant.Value) value {
	switch spelt := c.ExactString(); {
	case spelt == "0" || spelt == "false" || spelt == `""`:
		return nothing
	case c.Kind() == constant.String:
		return is(literal{constant.String, constant.StringVal(c)})
	default:
		return is(literal{c.Kind(), spelt})
	}
}

// only returns v's atom, if it has just one and that is an A.
func only[A atom](v value) (a A, ok bool) {
	if len(v.atoms) == 1 {
		a, ok = v.atoms[0].(A)
	}
	return a, ok
}

// first returns an atom of v that is an A.
func first[A atom](v value) (a A, ok bool) {
	for _, candidate := range v.atoms {
		if a, ok = candidate.(A); ok {
			break
		}
	}
	return a, ok
}

func has[A atom](v value) bool { _, ok := first[A](v); return ok }

func (v value) isZero() bool { _, ok := only[zero](v); return ok }

func (v value) withoutZero() value {
	if has[zero](v) {
		v.atoms = slices.DeleteFunc(slices.Clone(v.atoms), func(a atom) bool { return a == zero{} })
	}
	return v
}

func (v value) with(from sources) value {
	if v.from |= from; v.guard != nil && from != 0 {
		v.guard = &guard{v.guard.call, v.guard.value.with(from), v.guard.decides}
	}
	return v
}

// texts returns the strings that v may be, or nil if one is not a constant.
func (v value) texts() (list []string) {
	for _, a := range v.atoms {
		if l, ok := a.(literal); ok && l.kind == constant.String {
			list = append(list, l.text)
		} else if a == (zero{}) {
			list = append(list, "")
		} else {
			return nil
		}
	}
	return list
}

// join returns the value that may be a or b.
func (r *run) join(a, b value) value {
	switch {
	case len(a.atoms) == 0:
		return b.with(a.from)
	case len(b.atoms) == 0 || a.guard == b.guard && same(a, b):
		return a.with(b.from)
	case !r.spend(len(b.atoms)):
		return anything
	}
	joined := value{atoms: slices.Clone(a.atoms), from: a.from | b.from}
	switch {
	case a.typ == nil && a.isZero():
		joined.typ = b.typ
	case b.typ == nil && b.isZero(), a.typ != nil && b.typ != nil && types.Identical(a.typ, b.typ):
		joined.typ = a.typ
	}
	for _, next := range b.atoms {
		if i := slices.IndexFunc(joined.atoms, func(old atom) bool { return alike(old, next) }); i < 0 {
			joined.atoms = append(joined.atoms, next)
		} else {
			joined.atoms[i] = r.blend(joined.atoms[i], next)
		}
	}
	if has[unknown](joined) {
		// Beside an unknown value these say nothing, and a loop could go on making more.
		joined.atoms = slices.DeleteFunc(joined.atoms, func(a atom) bool { _, ok := a.(literal); return ok || a == zero{} })
	}
	if len(joined.atoms) > mostAtoms {
		return r.derive(joined)
	}
	return joined
}

// alike reports whether one atom can stand for both.
func alike(a, b atom) bool {
	switch a := a.(type) {
	case *record:
		_, ok := b.(*record)
		return ok
	case *collection:
		_, ok := b.(*collection)
		return ok
	case *function:
		b, ok := b.(*function)
		return ok && a.fn == b.fn
	}
	return a == b
}

// blend joins two atoms that are [alike].
func (r *run) blend(a, b atom) atom {
	if a == b {
		return a
	}
	switch a := a.(type) {
	case *record:
		b := b.(*record)
		if r.isTooWide(a) {
			return &record{r.derive(is(a), is(b)), map[string]value{}}
		}
		blended := &record{r.join(a.base, b.base), map[string]value{}}
		for _, fields := range []map[string]value{a.fields, b.fields} {
			for name := range fields {
				blended.fields[name] = r.join(r.field(a, name), r.field(b, name))
			}
		}
		return blended
	case *collection:
		b := b.(*collection)
		blended := &collection{}
		if a.rowsOf == b.rowsOf {
			blended.rowsOf = a.rowsOf
		}
		if blended.exact = a.exact && b.exact && maps.EqualFunc(a.entries, b.entries, func(_, _ value) bool { return true }); !blended.exact {
			blended.rest = r.join(r.elements(a), r.elements(b))
			return blended
		}
		blended.entries = map[string]value{}
		for key, entry := range a.entries {
			blended.entries[key] = r.join(entry, b.entries[key])
		}
		return blended
	case *function:
		return &function{a.fn, r.join(a.recv, b.(*function).recv)}
	}
	return a
}

// same reports whether two values have the same alternatives. It leaves guards out.
func same(a, b value) bool {
	if len(a.atoms) != len(b.atoms) || a.from != b.from || a.typ != b.typ && (a.typ == nil || b.typ == nil || !types.Identical(a.typ, b.typ)) {
		return false
	}
	for _, x := range a.atoms {
		if !slices.ContainsFunc(b.atoms, func(y atom) bool { return x == y || alike(x, y) && sameParts(x, y) }) {
			return false
		}
	}
	return true
}

func sameParts(a, b atom) bool {
	switch a := a.(type) {
	case *record:
		b := b.(*record)
		return same(a.base, b.base) && maps.EqualFunc(a.fields, b.fields, same)
	case *collection:
		b := b.(*collection)
		return a.exact == b.exact && a.rowsOf == b.rowsOf && same(a.rest, b.rest) && maps.EqualFunc(a.entries, b.entries, same)
	case *function:
		return same(a.recv, b.(*function).recv)
	}
	return false
}

// inOrder returns a map's values by key, so that no result depends on the order of a map.
func inOrder(m map[string]value) []value {
	list := make([]value, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, m[key])
	}
	return list
}

func (r *run) elements(c *collection) value {
	all := c.rest
	for _, entry := range inOrder(c.entries) {
		all = r.join(all, entry)
	}
	return all
}

// each joins what f makes of each atom of v.
func (r *run) each(v value, f func(atom) value) (result value) {
	if len(v.atoms) == 1 {
		return f(v.atoms[0]).with(v.from)
	}
	for _, a := range v.atoms {
		result = r.join(result, f(a))
	}
	return result.with(v.from)
}
