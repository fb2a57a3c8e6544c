package origin

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// A memory is what has been written behind a leaf.
type memory struct {
	writes []write
	traced bool
}

type write struct {
	path path
	at   point
	// value has no register if a library may have written anything.
	value term
	// below says that only what is behind further pointers is written.
	below bool
}

func (t term) memory() *memory {
	key := t.register
	if _, isGlobal := t.value.(*ssa.Global); isGlobal {
		key.frame = nil
	}
	memories := t.frame.run.memories
	if memories[key] == nil {
		memories[key] = &memory{}
	}
	return memories[key]
}

// isAllocation reports whether a leaf is memory that starts empty.
func (t term) isAllocation() bool {
	switch t.value.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap:
		return true
	}
	return t.call().role == appends
}

// startsZero reports whether an allocation has anything in it before it is written.
func (t term) startsZero() bool {
	made, ok := t.value.(*ssa.MakeSlice)
	isEmpty := t.call().role == appends || ok && t.frame.term(made.Len).isZero()
	return !isEmpty
}

// reach adds a leaf, or what has been written there.
func (x *tracer) reach(t term) {
	_, inside := t.path.cut()
	_, isConstant := t.value.(*ssa.Const)
	switch initial := x.initializerOf(t); {
	case isConstant && t.path.has(deref):
		// This would panic, or find nothing.
	case isConstant, t.path == "", x.places && !inside.has(deref):
		x.leaf(t)
	case initial.value != nil:
		t.path, t.loaded = inside, false
		x.follow(t.from(initial, ""))
	case !t.isAllocation():
		x.leaf(t)
		x.written(t)
	case !x.written(t) && t.startsZero() && !inside.has(deref):
		x.leaf(term{register: register{frame: t.frame, value: zero}, at: t.point()})
	}
}

// written follows all that is written at a leaf's path. It reports whether one of those is sure to have been.
func (x *tracer) written(t term) (set bool) {
	m := t.memory()
	m.traced = true
	if len(m.writes) == 0 {
		return false
	}
	var writes []write
	for _, w := range m.writes {
		if !t.path.overlaps(w.path) {
			continue
		}
		x.work++
		if x.mayShow(w, t) {
			writes = append(writes, w)
		}
	}
	writes = x.withoutReplaced(writes, t)
	// What a library has written leads nowhere, and so into no loop.
	leadsOn := slices.ContainsFunc(writes, func(w write) bool { return w.value.value != nil })
	isNew := !leadsOn || x.first(term{register: t.register, path: t.path + "\x00", at: t.at})
	for _, w := range writes {
		rest, whole := t.path.under(w.path)
		switch {
		case w.below && !rest.has(deref), x.places && !rest.has(deref):
			continue
		case !whole:
			x.leaf(t) // a struct that is made of its fields
		case isNew:
			next := t
			next.path, next.loaded = rest, false
			next.merged = t.merged || len(writes) > 1 || t.path.hasAnyElement()
			if rest == "" {
				next.at = w.at
			}
			x.follow(next.from(w.value, ""))
		}
		set = set || !whole || x.isSure(w, t)
	}
	return set
}

// withoutReplaced leaves out the writes whose values the route's ORM is sure to have replaced.
func (x *tracer) withoutReplaced(writes []write, t term) []write {
	if x.route == nil || x.route.spelt == nil || !slices.ContainsFunc(writes, func(w write) bool {
		_, covers := t.path.under(w.path)
		return w.at == x.route.point && w.value.value != nil && covers && x.isSure(w, t)
	}) {
		return writes
	}
	return slices.DeleteFunc(writes, func(w write) bool { return w.at != x.route.point && !x.route.canPrecede(w.at) })
}

// mayShow reports whether a write can have been made by the time that a place is read.
func (x *tracer) mayShow(w write, t term) bool {
	if x.until.frame != nil && w.at.frame.run == x.until.frame.run && !w.at.canPrecede(x.until) {
		return false
	}
	return (!t.loaded || !w.path.isShallow() || w.below || w.at.canPrecede(t.at)) && !x.route.excludes(w.at)
}

// isSure reports whether a write has filled a place by the time that it is read.
func (x *tracer) isSure(w write, t term) bool {
	if w.value.value == nil || w.path.hasAnyElement() || !t.isAllocation() {
		return false
	}
	// What is written as soon as it is made, as in a literal, is there for any code outside that block.
	isInBlock := func(p point) bool { return p.instr.Block() == t.point().instr.Block() }
	if w.at.frame.run != x.run || isInBlock(w.at) && !slices.ContainsFunc(t.at.chain(), isInBlock) {
		return true
	}
	if t.at.frame != nil && (w.at.precedes(t.at) || x.route.passesBefore(w.at, t.at)) {
		return true
	}
	return x.route.mustPass(w.at) && (t.at.frame != w.at.frame || !t.loaded)
}

// store records an instruction that stores a value.
func (r *run) store(at point) {
	switch f := at.frame; instr := at.instr.(type) {
	case *ssa.Store:
		r.put(at, r.locate(f.term(instr.Addr)), f.term(instr.Val), true)
	case *ssa.MapUpdate:
		element := keyStep(instr.Key)
		for _, place := range r.locate(f.term(instr.Map)) {
			r.put(at, []term{place.to(element)}, f.term(instr.Value), true)
		}
	}
}

func keyStep(key ssa.Value) path {
	if c, ok := key.(*ssa.Const); ok && c.Value != nil {
		return constantStep(c.Value, "")
	}
	return anyElement
}

// put records a write at some places. surely says that it is no mere chance, and so an effect.
func (r *run) put(at point, places []term, value term, surely bool) {
	for _, place := range places {
		if place.value != nil {
			r.record(place, write{path: place.path, at: at, value: value}, surely)
		} else {
			r.note(Unknown, at, "stores through a pointer that cannot be followed")
		}
	}
}

func (r *run) record(place term, w write, surely bool) {
	if surely {
		r.noteChange(w.at, place)
	}
	m := place.memory()
	if place.frame.run != r || slices.Contains(m.writes, w) {
		return
	}
	m.writes, r.stale = append(m.writes, w), r.stale || m.traced
	// A pointer that a library has made may lead into anything that the library was given.
	calls := []*call{place.call()}
	_, isParam := place.value.(*ssa.Parameter)
	if isParam && place.frame.site.frame != nil && place.frame.receiver.value == nil {
		calls = r.site(place.frame.site).calls
	}
	for _, c := range calls {
		for _, arg := range c.args {
			if c.role != appends && !c.role.UsesDatabase() && !library.IsConnection(arg.typ) {
				r.lend(w.at, arg, false)
			}
		}
	}
}

func (r *run) noteChange(at point, place term) {
	store, _ := at.instr.(*ssa.Store)
	switch kind, index := r.rootOf(place); {
	case kind == argument:
		name := r.root.fn.Signature.Params().At(index).Name()
		r.add(Effect{Kind: Mutates, Pos: at.pos(), What: "writes into its argument " + name, Param: index})
	case kind == fromContext || kind == framework:
		r.note(MustRun, at, "changes a value in its context")
	case kind != own && (store == nil || !r.isHarmless(at.frame.typeOf(store.Val))):
		r.note(Changes, at, "changes state that outlives the call")
	}
}

// A loan is one call of [run.lend].
type loan struct {
	at point
	register
	path   path
	surely bool
}

// lend lets a library write into all that a value points to.
func (r *run) lend(at point, v operand, surely bool) {
	if !hasReferences(v.typ) || isFunc(v.typ) || isContext(v.typ) || v.typ != nil && isError(v.typ) {
		return
	}
	// Memory may point to itself, and many ways may lead to one part of it.
	key := loan{at, v.register, v.path, surely}
	if r.loans[key] || r.isSpent() {
		return
	}
	r.loans[key] = true
	for _, leaf := range r.trace(v.term) {
		if held, ok := leaf.unboxed(); ok {
			r.lend(at, held, surely)
			continue
		} else if leaf.value == nil || leaf.isZero() {
			continue
		}
		places := []term{leaf}
		if leaf.path == "" && !isAggregate(leaf.value.Type()) {
			places = r.locate(leaf)
		}
		for _, place := range slices.DeleteFunc(places, func(place term) bool { return place.value == nil }) {
			r.lendPlace(at, place, place == leaf, surely)
		}
	}
}

// lendPlace lends what is at a place, or if below is set, only what that points to.
func (r *run) lendPlace(at point, place term, below, surely bool) {
	if !below || !place.isAllocation() {
		r.record(place, write{path: place.path, at: at, below: below}, surely)
	}
	for _, w := range slices.Clone(place.memory().writes) {
		rest, whole := place.path.under(w.path)
		switch {
		case w.value.value == nil || !w.path.overlaps(place.path):
		case whole && rest != "":
			r.lend(at, operand{term: w.value.to(rest)}, false)
		default:
			// A list of destinations is there to have them filled.
			r.lend(at, operand{w.value, w.value.typ()}, surely && w.path.has("\x00["))
		}
	}
}

// typ returns the type of a whole register, and nil for a part.
func (t term) typ() types.Type {
	if t.path != "" || t.value == nil {
		return nil
	}
	return t.frame.typeOf(t.value)
}

// root is whose memory a leaf is.
type root uint8

const (
	own         root = iota // the call's, or a library's that works for it
	argument                // the caller's
	receiver                // the origin's
	shared                  // a package's, or a hook's
	fromContext             // that of a value in a context
	framework               // that of a framework's own context
)

// rootOf returns whose a leaf is, and for an argument its index.
func (r *run) rootOf(t term) (_ root, index int) {
	switch v := t.value.(type) {
	case nil, *ssa.Const:
		return own, 0
	case *ssa.Global, *ssa.FreeVar:
		return shared, 0
	case *ssa.Parameter:
		index = slices.Index(t.frame.fn.Params, v) - len(t.frame.fn.Params) + t.frame.fn.Signature.Params().Len()
		switch {
		case t.frame != r.root:
		case index < 0:
			return receiver, 0
		case isCarrier(v.Type()):
			return framework, index
		default:
			return argument, index
		}
	}
	if t.call().takesFromContext() {
		return fromContext, 0
	} else if t.frame.run != r {
		return shared, 0
	}
	return own, 0
}
