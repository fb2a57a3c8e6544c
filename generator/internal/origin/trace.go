package origin

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A register is a value of a frame, or one of the several that a call returns.
type register struct {
	frame *frame
	value ssa.Value
	index int
}

// A term is a part of a register's value. The term with no register is any value at all.
type term struct {
	register
	path path
	// at is the load that has read it, or for a constant the instruction that has used it.
	at point
	// loaded says that the first step of the path is that load's own.
	loaded bool
	// merged says that it may come from another turn of a loop than the values beside it.
	merged bool
}

type operand struct {
	term
	typ types.Type
}

var zero = ssa.NewConst(nil, types.Typ[types.UntypedNil])

func (t term) to(step path) term { t.path += step; return t }

// from returns the same part of another value, after some more steps.
func (t term) from(other term, steps path) term {
	other.loaded, other.merged = t.loaded && !other.path.has(deref), t.merged
	other.path += steps + t.path
	if t.at.frame != nil {
		other.at = t.at
	}
	return other
}

func (t term) isZero() bool {
	c, ok := t.value.(*ssa.Const)
	return ok && (c.Value == nil || slices.Contains([]string{`""`, "0", "false"}, c.Value.ExactString()))
}

func (t term) point() point { instr, _ := t.value.(ssa.Instruction); return point{t.frame, instr} }

// A tracer goes back from a term to where its value can come from: its leaves. They are parameters, constants,
// variables, allocations, and the results of whatever is not on the list in [tracer.step].
type tracer struct {
	*run
	// places says that it stops at the memory that the last pointer on the path leads to, and does not read it.
	places bool
	// stopAt names a function whose calls are leaves.
	stopAt string
	// route, if set, limits it to the ways that a method can go while it succeeds.
	route *route
	// until, if set, limits it to the writes that can come before that point.
	until point

	seen   []term
	leaves []term
}

func (r *run) trace(t term) []term { return (&tracer{run: r}).all(t) }

// locate returns the places that a pointer may lead to.
func (r *run) locate(pointer term) []term {
	return (&tracer{run: r, places: true}).all(pointer.to(deref))
}

func (x tracer) all(t term) []term {
	x.follow(t)
	return x.leaves
}

func isNamed(fn *ssa.Function, name string) bool {
	return fn != nil && fn.Object() != nil && fullName(fn.Object()) == name
}

// only returns the leaf of a term that has just one.
func only(leaves []term) term {
	if len(leaves) != 1 {
		return term{}
	}
	return leaves[0]
}

func (x *tracer) follow(t term) {
	x.work++
	if t.value == nil || x.isSpent() || strings.Count(string(t.path), "\x00") > maxSteps {
		x.leaf(term{})
	} else if !x.step(t) {
		x.reach(t)
	}
}

// first reports whether the tracer has not been at a term where ways meet.
func (x *tracer) first(t term) bool {
	// Most traces meet one or two, for which a map would cost more than all the rest.
	x.work += len(x.seen) / 64
	if slices.Contains(x.seen, t) {
		return false
	}
	x.seen = append(x.seen, t)
	return true
}

func (x *tracer) leaf(t term) {
	if _, isConstant := t.value.(*ssa.Const); !isConstant {
		t = term{register: t.register, path: t.path}
	}
	if !slices.Contains(x.leaves, t) {
		x.leaves = append(x.leaves, t)
	}
}

// step goes back over one instruction, and reports whether it could.
func (x *tracer) step(t term) bool {
	f := t.frame
	back := func(v ssa.Value, steps path) bool { x.follow(t.from(f.term(v), steps)); return true }
	first, rest := t.path.cut()
	switch v := t.value.(type) {
	case *ssa.Parameter, *ssa.FreeVar:
		given := f.binding(v)
		if given.value != nil {
			x.follow(t.from(given, ""))
		}
		return given.value != nil
	case *ssa.Phi:
		x.phi(t, v)
		return true
	case *ssa.ChangeType:
		return back(v.X, "")
	case *ssa.Convert:
		return widens(f.typeOf(v.X), f.typeOf(v)) && back(v.X, "")
	case *ssa.ChangeInterface:
		return (t.path != "" || !isDriver(v.X.Type())) && back(v.X, "")
	case *ssa.MakeInterface:
		t.path = rest
		return first == unbox && back(v.X, "")
	case *ssa.TypeAssert:
		if types.IsInterface(substitute(v.AssertedType, f.typeArgs)) {
			return t.index == 0 && back(v.X, "")
		}
		return t.index == 0 && back(v.X, unbox)
	case *ssa.Extract:
		x.follow(t.from(term{register: register{f, v.Tuple, v.Index}}, ""))
		return true
	case *ssa.Slice:
		return x.slice(t, v)
	case *ssa.Call:
		return x.call(t, point{f, v})
	}
	return x.access(t)
}

// access is step for the instructions that load a value, or select a part of one.
func (x *tracer) access(t term) bool {
	f := t.frame
	back := func(v ssa.Value, steps path) bool { x.follow(t.from(f.term(v), steps)); return true }
	first, rest := t.path.cut()
	switch v := t.value.(type) {
	case *ssa.UnOp:
		if function := f.captured(v.X); function.value != nil {
			x.follow(function.to(t.path))
			return true
		}
		t.at, t.loaded = point{f, v}, true
		return v.Op == token.MUL && back(v.X, deref)
	case *ssa.Field:
		return back(v.X, x.field(f.typeOf(v.X), v.Field))
	case *ssa.FieldAddr:
		t.path = rest
		return first == deref && back(v.X, deref+x.field(f.typeOf(v.X), v.Field))
	case *ssa.IndexAddr:
		t.path = rest
		return first == deref && back(v.X, deref+t.element(v.Index))
	case *ssa.Lookup:
		t.at, t.loaded = point{f, v}, true
		return t.index == 0 && model.Is[*types.Map](v.X.Type()) && back(v.X, deref+t.element(v.Index))
	case *ssa.Next:
		t.at, t.loaded = point{f, v}, true
		return t.index == 2 && !v.IsString && back(v.Iter.(*ssa.Range).X, deref+t.element(v))
	}
	return false
}

// binding returns what a parameter or a free variable is given, if that is known.
func (f *frame) binding(v ssa.Value) term {
	if free, ok := v.(*ssa.FreeVar); ok && f.closure.frame != nil {
		return f.closure.frame.term(f.closure.instr.(*ssa.MakeClosure).Bindings[slices.Index(f.fn.FreeVars, free)])
	} else if param, ok := v.(*ssa.Parameter); ok && slices.Index(f.fn.Params, param) < len(f.args) {
		return f.args[slices.Index(f.fn.Params, param)].term
	}
	return term{}
}

func (x *tracer) phi(t term, phi *ssa.Phi) {
	t.merged = true
	if !x.first(t) {
		return
	}
	for i, edge := range phi.Edges {
		from := phi.Block().Preds[i]
		end := point{t.frame, from.Instrs[len(from.Instrs)-1]}
		if x.route.excludes(end) {
			continue
		} else if t.path == "" {
			t.at = end
		}
		x.follow(t.from(t.frame.term(edge), ""))
	}
}

// element returns the step for the term's index. Two equal steps are sure to be one element.
func (t term) element(index ssa.Value) path {
	if t.merged {
		return anyElement
	}
	key, ok := index.(*ssa.Const)
	if !ok || key.Value == nil {
		return elementStep(fmt.Sprintf("%p%p", t.frame, index))
	}
	// In another block, the slice may have moved on.
	return constantStep(key.Value, fmt.Sprintf("\x01%p%p", t.frame, t.point().instr.Block()))
}

func constantStep(key constant.Value, where string) path {
	return elementStep("=" + key.ExactString() + where)
}

// slice goes back over an expression that cuts a slice. The elements are the same, under other indexes.
func (x *tracer) slice(t term, v *ssa.Slice) bool {
	if isString(v.Type()) || t.path == "" && (v.Low != nil || v.High != nil || !isSlice(v.X.Type())) {
		return false
	} else if isEmpty(v) && !x.places {
		return true
	}
	_, inside := t.path.cut()
	element, rest := inside.cut()
	cut := path(fmt.Sprintf("%p", v))
	if v.Low != nil && element.isElement() && element != anyElement && !element.has(cut) {
		t.path = deref + "\x00[" + cut + element[2:] + rest
	}
	x.follow(t.from(t.frame.term(v.X), ""))
	return true
}

// isEmpty reports whether an expression makes a new slice of no elements.
func isEmpty(v *ssa.Slice) bool {
	made, ok := v.X.(*ssa.Alloc)
	high, isConstant := v.High.(*ssa.Const)
	array, isArray := model.Pointee(v.X.Type()).(*types.Array)
	return ok && isArray && len(*made.Referrers()) == 1 && (array.Len() == 0 || isConstant && high.Int64() == 0)
}

func (x *tracer) call(t term, at point) bool {
	if !x.first(t) {
		return true
	}
	site := at.frame.run.site(at)
	for _, f := range site.frames {
		if f.mode == direct && x.stopAt != "" && isNamed(f.fn, x.stopAt) {
			x.leaf(t)
		} else if f.mode == direct {
			x.results(t, f)
		}
	}
	for _, c := range site.calls {
		if !c.byLibrary && !x.libraryCall(t, c, site) {
			x.reach(t)
		}
	}
	return site.ways() > 0
}

func (x *tracer) results(t term, f *frame) {
	for _, ret := range returns(f.fn) {
		if x.route.mayPass(point{f, ret}) && t.index < len(ret.Results) {
			result := t.from(f.term(ret.Results[t.index]), "")
			if t.path == "" {
				result.at = point{f, ret}
			}
			x.follow(result)
		}
	}
}

// libraryCall goes back over the calls whose results are their arguments', or their function's.
func (x *tracer) libraryCall(t term, c *call, s *site) bool {
	first, inside := t.path.cut()
	element, rest := inside.cut()
	var callback *frame
	if len(s.frames) == 1 && s.frames[0].mode <= eachRow {
		callback = s.frames[0]
	}
	switch {
	case c.role == library.Same:
		x.follow(t.from(c.args[0].term, ""))
	case c.role == ofFramework:
		x.follow(t.from(c.args[0].term, c.frameworkStep()))
	case c.role == appends && first == deref:
		x.reach(t)
		t.path, t.merged, t.at, t.loaded = deref+anyElement+rest, true, c.point, false
		for _, list := range c.args {
			x.follow(t.from(list.term, ""))
			if x.places && !rest.has(deref) {
				break // only the first may share its memory
			}
		}
	case callback != nil && c.role == library.Collect && t.index == 0 && element != "":
		x.written(t)
		t.path, t.loaded = rest, false
		x.results(t, callback)
	case callback != nil && c.role != library.Collect &&
		callback.fn.Signature.Results().Len() == c.signature.Results().Len():
		x.results(t, callback)
	default:
		return false
	}
	return true
}

// field returns the step to a field, and notes which one that is.
func (r *run) field(of types.Type, index int) path {
	field := fieldAt(of, index)
	if field == nil {
		return fieldStep("?")
	} else if !slices.Contains(r.fields[field.Name()], field) {
		r.fields[field.Name()] = append(r.fields[field.Name()], field)
	}
	return fieldStep(field.Name())
}

// call returns the library's call whose result a leaf is, or one with no role.
func (t term) call() *call {
	if _, ok := t.value.(*ssa.Call); ok {
		for _, c := range t.frame.run.site(t.point()).calls {
			if !c.byLibrary {
				return c
			}
		}
	}
	return noCall
}

var noCall = &call{}

// unboxed returns what a leaf puts in an interface, and its type. ok is false if the leaf is something else.
func (t term) unboxed() (_ operand, ok bool) {
	switch v := t.value.(type) {
	case *ssa.MakeInterface:
		return t.frame.operand(v.X), t.path == ""
	case *ssa.ChangeInterface:
		return t.frame.operand(v.X), t.path == ""
	}
	return operand{}, false
}

// inner returns the leaves of a value, or if it is an interface, those of what it holds. Nil is left out.
func (r *run) inner(t term) (leaves []term) {
	for _, leaf := range r.trace(t) {
		if held, ok := leaf.unboxed(); ok {
			leaves = append(leaves, r.inner(held.term)...)
		} else if !leaf.isZero() {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}
