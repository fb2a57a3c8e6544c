package origin

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/model"
)

// A value is an [orm.Value]. Its type is nil if that is not known.
type value struct {
	operand
	x *tracer
}

// describe returns a call as a reader sees it.
func (l *linker) describe(c *call, sure bool) *orm.Call {
	return value{x: &tracer{run: l.run, until: l.until}}.describe(c, sure)
}

func (v value) describe(c *call, sure bool) *orm.Call {
	described := &orm.Call{Func: c.fn, Result: c.result(0), Sure: sure, Needs: v.x.needsField}
	for _, arg := range c.params() {
		described.Args = append(described.Args, v.of(arg))
	}
	if len(c.args) > len(c.params()) {
		described.Receiver = v.of(c.args[0])
	}
	return described
}

// of returns another value. For an interface, that is what it holds.
func (v value) of(o operand) value {
	if o.typ == nil || !types.IsInterface(o.typ) {
		return value{o, v.x}
	}
	var held types.Type
	for i, leaf := range v.x.all(o.term) {
		inside, ok := leaf.unboxed()
		if !ok || i > 0 && !types.Identical(held, inside.typ) || types.IsInterface(inside.typ) {
			return value{operand{term: o.term}, v.x}
		}
		held = inside.typ
	}
	return value{operand{o.to(unbox), held}, v.x}
}

// pointee returns what a pointer leads to, and any other value as it is.
func (v value) pointee() value {
	for v.typ != nil && isPointer(v.typ) {
		v.operand = operand{v.to(deref), v.typ.Underlying().(*types.Pointer).Elem()}
	}
	return v
}

func (v value) Type() types.Type { return v.typ }

func (v value) Texts() []string {
	if !model.Is[*types.Basic](v.typ) {
		return nil
	}
	return v.x.constants(v.term)
}

func (v value) IsZero() bool {
	if !model.Is[*types.Struct](v.typ) {
		return !slices.ContainsFunc(v.x.all(v.term), func(leaf term) bool { return !leaf.isZero() })
	}
	return !slices.ContainsFunc(model.Fields(v.typ), func(f *types.Var) bool { return !v.Field(f.Name()).IsZero() })
}

func (v value) Field(name string) orm.Value { return v.field(name) }

func (v value) field(name string) value {
	if v = v.pointee(); v.typ != nil {
		for _, field := range model.Fields(v.typ) {
			if field.Name() == name {
				return v.of(operand{v.to(fieldStep(name)), field.Type()})
			}
		}
	}
	return value{x: v.x}
}

func (v value) Each() orm.Value { return v.each() }

func (v value) each() value {
	if v = v.pointee(); v.typ == nil || !isSlice(v.typ) {
		return value{x: v.x}
	}
	return v.of(operand{v.to(deref + elementStep("row")), elementType(v.typ)})
}

func (v value) Items() (list []orm.Value, known bool) {
	if v = v.pointee(); v.typ == nil || !isSlice(v.typ) {
		return nil, false
	}
	items, known := v.x.items(v.term)
	for _, item := range items {
		list = append(list, v.of(operand{item, elementType(v.typ)}))
	}
	return list, known
}

func (v value) Entries() (entries []orm.Entry, known bool) {
	v = v.pointee()
	made := only(v.x.all(v.term))
	if _, isMap := made.value.(*ssa.MakeMap); !isMap || made.path != "" {
		return nil, false
	}
	made.memory().traced = true
	for _, w := range made.memory().writes {
		update, ok := w.at.instr.(*ssa.MapUpdate)
		if !ok {
			return nil, false
		}
		keys := v.x.constants(w.at.frame.term(update.Key))
		if keys == nil {
			return nil, false
		}
		isThere := len(keys) == 1 && v.isGivenAfter(w.at)
		for _, key := range keys {
			entry := orm.Entry{Key: key, Value: v.of(w.at.frame.operand(update.Value)), Sure: isThere}
			for i := range entries {
				if entries[i].Key == key {
					entries[i].Sure, entry.Sure = false, false
				}
			}
			entries = append(entries, entry)
		}
	}
	return entries, true
}

// isGivenAfter reports whether a value is put in an interface only after a point. An ORM may read it at once.
func (v value) isGivenAfter(at point) bool {
	held := v.term
	held.path = path(strings.TrimSuffix(string(held.path), string(unbox)))
	box := only(v.x.all(held))
	_, isBox := box.value.(*ssa.MakeInterface)
	return isBox && at.precedes(box.point())
}

func (v value) Choices() (list []orm.Value) {
	for _, leaf := range v.x.all(v.term) {
		if held, ok := leaf.unboxed(); ok {
			list = append(list, v.of(held))
		} else {
			list = append(list, value{operand{leaf, v.typ}, v.x})
		}
	}
	return list
}

func (v value) Made() *orm.Call {
	leaf := only(v.x.all(v.term))
	if c := leaf.call(); c.fn != nil && strings.TrimPrefix(string(leaf.path), string(unbox)) == "" && leaf.index == 0 {
		return v.describe(c, true)
	}
	return nil
}

func (v value) Chain() (orm.Chain, bool) {
	l := &linker{run: v.x.run, until: v.x.until, inputs: map[term][]term{}}
	if v.typ == nil || !isFunc(v.typ) {
		return l.chain(l.madeFrom(v.term))
	}
	fn, closure := functionOf(only(v.x.all(v.term)))
	isIt := func(f *frame) bool {
		return f.mode == detached && (f.fn == fn && f.closure == closure || fn.Object() != nil && f.isOf(fn.Object()))
	}
	i := slices.IndexFunc(l.visited, func(f *frame) bool { return fn != nil && isIt(f) })
	if i < 0 || len(l.visited[i].fn.Params) == 0 {
		return nil, false
	}
	l.within = l.visited[i]
	given := l.within.term(l.within.fn.Params[0])
	var ends []term
	for _, ret := range returns(l.within.fn) {
		if len(ret.Results) == 1 && library.IsConnection(ret.Results[0].Type()) {
			ends = append(ends, l.madeFrom(l.within.term(ret.Results[0]))...)
		} else {
			ends = append(ends, given)
		}
	}
	chain, known := l.chain(ends)
	return chain, known && !l.avoids(ends, given)
}

// sent returns the term that a driver gets for a value, which has no register if that is not known.
func sent(v orm.Value) term {
	own, _ := v.(value)
	if own.typ == nil || !own.x.sendsAsItIs(own.typ) || library.Method(own.typ, "GormValue") != nil {
		return term{}
	} else if own = own.pointee(); isSlice(own.typ) && len(own.x.all(own.to(deref+anyElement))) > 1 {
		return term{} // its elements must be the caller's too
	}
	return own.term
}
