package origin

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/model"
)

// A walk goes along every path from one call to the method's end. On each it keeps a few facts about errors and
// bools, which decide some branches. Where it has none it goes both ways.
type walk struct {
	*run
	// outcomes returns the ways that a library's call can end. ok is false to leave that to the walk.
	outcomes func(c *call, s state) (_ []exit, ok bool)
	// marks says which points a state remembers having passed. It may be nil.
	marks func(point) bool
	// failing says that the first call has failed.
	failing bool
	// lost says that a path went where the walk cannot follow.
	lost bool
}

// A fact is what is sure of a value.
type fact struct {
	kind factKind
	cause
}

type factKind uint8

const (
	isZero factKind = iota + 1 // nil or false
	isTrue
	isFailure // an error that is not nil
)

func truth(holds, known bool) fact {
	if !known {
		return fact{}
	} else if holds {
		return fact{kind: isTrue}
	}
	return fact{kind: isZero}
}

// A state holds the facts at one point of a path: of registers, of places in memory, and of marked points.
type state map[term]fact

func (s state) set(t term, f fact) {
	if f.kind == 0 {
		delete(s, t)
	} else {
		s[t] = f
	}
}

// An exit is a state at the end of a call, with the fact of each result.
type exit struct {
	state
	results []fact
}

func (e exit) equal(other exit) bool {
	return maps.Equal(e.state, other.state) && slices.Equal(e.results, other.results)
}

// returned gives the results to a call's instruction.
func (e exit) returned(at point) state {
	if v, ok := at.instr.(*ssa.Call); ok {
		e.results = append(e.results, make([]fact, v.Call.Signature().Results().Len())...)
		for i := range v.Call.Signature().Results().Len() {
			e.set(term{register: register{at.frame, v, i}}, e.results[i])
		}
	}
	return e.state
}

// factOf returns what the path, or else a trace, shows of a value.
func (w *walk) factOf(s state, t term) fact {
	if known := s[t]; known.kind != 0 || t.value == nil {
		return known
	}
	c, isConstant := t.value.(*ssa.Const)
	switch {
	case isConstant:
		return truth(!t.isZero(), t.isZero() || c.Value.ExactString() == "true")
	case t.path != "" || !isError(t.value.Type()):
		return fact{}
	}
	if leaf := only(w.inner(t)); leaf.path == deref && len(w.trace(t)) == 1 {
		if variable, ok := leaf.value.(*ssa.Global); ok && variable.Object() != nil {
			return w.sentinel(variable.Object())
		}
	}
	return fact{}
}

// placeOf returns the one variable that a pointer leads to, if the walk sees every write of it.
func (w *walk) placeOf(pointer term) term {
	place := only(w.locate(pointer))
	if !place.isAllocation() || slices.ContainsFunc(place.memory().writes, func(write write) bool {
		_, isStore := write.at.instr.(*ssa.Store)
		isUnseen := !isStore || write.at.frame != place.frame && write.at.frame.mode > eachRow
		return isUnseen && write.path.overlaps(place.path)
	}) {
		return term{}
	}
	return place
}

// from walks from the end of a call to the end of the method.
func (w *walk) from(at point, exits []exit) []exit {
	for ; at.frame != nil; at = at.frame.site {
		var next []exit
		for _, e := range exits {
			next = append(next, w.resume(at, e)...)
		}
		exits = w.leave(at.frame, next)
	}
	return exits
}

// resume goes on after a call, to the end of its frame.
func (w *walk) resume(at point, e exit) (exits []exit) {
	if _, deferred := at.instr.(*ssa.Defer); !deferred {
		return w.through(at.frame, at.instr.Block(), indexOf(at.instr)+1, e.returned(at))
	}
	for _, instr := range instructions(at.frame.fn) {
		if _, ok := instr.(*ssa.RunDefers); ok && canFollow(at.instr, instr) {
			for _, s := range w.runDefers(point{at.frame, instr}, at.instr, maps.Clone(e.state)) {
				exits = append(exits, w.through(at.frame, instr.Block(), indexOf(instr)+1, s)...)
			}
		}
	}
	return exits
}

// leave turns the exits of a frame into those of the call that it is in. A library passes on only its error.
func (w *walk) leave(f *frame, exits []exit) []exit {
	w.lost = w.lost || len(exits) > 0 && f.mode > eachRow
	if w.lost {
		return nil
	} else if f.mode == direct {
		return exits
	}
	for i, e := range exits {
		exits[i].results = make([]fact, f.site.instr.(ssa.CallInstruction).Common().Signature().Results().Len())
		if n := len(exits[i].results); n > 0 && len(e.results) > 0 && e.results[len(e.results)-1].kind == isFailure {
			exits[i].results[n-1] = e.results[len(e.results)-1]
		}
	}
	return exits
}

// A position is where a path has got to in a frame.
type position struct {
	block *ssa.BasicBlock
	index int
	state
}

// through walks a frame from an instruction to each return.
func (w *walk) through(f *frame, block *ssa.BasicBlock, index int, s state) (exits []exit) {
	seen := map[*ssa.BasicBlock][]state{}
	open := []position{{block, index, s}}
	for ; len(open) > 0 && !w.isSpent(); w.work++ {
		p := open[len(open)-1]
		open = open[:len(open)-1]
		at := point{f, p.block.Instrs[p.index]}
		if w.marks != nil && w.marks(at) {
			p.set(term{at: at}, truth(true, true))
		}
		switch instr := at.instr.(type) {
		case *ssa.If, *ssa.Jump:
			for _, next := range w.branch(at, p.state) {
				isSame := func(other state) bool { return maps.Equal(other, next.state) }
				w.work += len(seen[next.block]) + len(next.state)
				if !slices.ContainsFunc(seen[next.block], isSame) {
					seen[next.block], open = append(seen[next.block], maps.Clone(next.state)), append(open, next)
				}
			}
		case *ssa.Return:
			if e := w.exit(f, instr, p.state); !slices.ContainsFunc(exits, e.equal) {
				exits = append(exits, e)
			}
		case *ssa.Panic:
			_, deferred := f.site.instr.(*ssa.Defer)
			w.lost = w.lost || w.recovers && !deferred
		default:
			for _, s := range w.step(at, p.state) {
				open = append(open, position{p.block, p.index + 1, s})
			}
		}
	}
	w.lost = w.lost || w.isSpent()
	return exits
}

func (w *walk) exit(f *frame, ret *ssa.Return, s state) exit {
	e := exit{state: s}
	for _, result := range ret.Results {
		e.results = append(e.results, w.factOf(s, f.term(result)))
	}
	maps.DeleteFunc(s, func(t term, _ fact) bool { return t.frame == f && t.path == "" })
	return e
}

// branch returns where a block may go on. A test of an error against nil settles that error on each way.
func (w *walk) branch(at point, s state) (next []position) {
	f, from := at.frame, at.instr.Block()
	for i, to := range from.Succs {
		own := maps.Clone(s)
		if instr, ok := at.instr.(*ssa.If); ok {
			if known := w.factOf(s, f.term(instr.Cond)); known == truth(i != 0, true) {
				continue
			}
			if test, ok := instr.Cond.(*ssa.BinOp); ok && isNil(test.Y) && model.IsError(test.X.Type()) {
				w.assume(own, f.term(test.X), (i == 0) == (test.Op == token.NEQ))
			}
		}
		chosen := state{}
		for _, instr := range to.Instrs {
			if phi, ok := instr.(*ssa.Phi); ok {
				chosen.set(f.term(phi), w.factOf(own, f.term(phi.Edges[slices.Index(to.Preds, from)])))
			}
		}
		// It forgets the registers that the block cannot use, so that paths meet again.
		maps.DeleteFunc(own, func(t term, _ fact) bool {
			defined := t.point().instr
			isOwnRegister := t.frame == f && t.path == "" && defined != nil
			return isOwnRegister && (defined.Block() == to || !defined.Block().Dominates(to))
		})
		maps.Copy(own, chosen)
		next = append(next, position{to, 0, own})
	}
	return next
}

func (w *walk) assume(s state, err term, failed bool) {
	if w.factOf(s, err).kind != 0 {
		return
	}
	known := fact{kind: isZero}
	if failed {
		known = fact{isFailure, cause{other: true}}
	}
	s.set(err, known)
	// A variable that has just been loaded is the same.
	if load, ok := err.value.(*ssa.UnOp); ok && len(load.Block().Instrs)-indexOf(load) == 3 {
		if place := w.placeOf(err.frame.term(load.X)); place.value != nil {
			s.set(place, known)
		}
	}
}

// step returns the states after an instruction that stays in its block.
func (w *walk) step(at point, s state) (next []state) {
	f := at.frame
	switch instr := at.instr.(type) {
	case *ssa.Call:
		for _, e := range w.call(at, s) {
			next = append(next, e.returned(at))
		}
		return next
	case *ssa.RunDefers:
		return w.runDefers(at, nil, s)
	case *ssa.Store:
		known := w.factOf(s, f.term(instr.Val))
		for _, place := range w.locate(f.term(instr.Addr)) {
			maps.DeleteFunc(s, func(t term, _ fact) bool {
				return t.register == place.register && t.path != "" && t.path.overlaps(place.path)
			})
		}
		// Only errors are kept in fields, since each further fact may double the paths.
		if _, isVariable := instr.Addr.(*ssa.FieldAddr); known.kind == isFailure || known.kind != 0 && !isVariable {
			if place := w.placeOf(f.term(instr.Addr)); place.value != nil {
				s.set(place, known)
			}
		}
	case *ssa.Alloc:
		maps.DeleteFunc(s, func(t term, _ fact) bool { return t.register == f.term(instr).register })
	case *ssa.Phi:
	case ssa.Value:
		s.set(f.term(instr), w.evaluate(at, s))
	}
	return []state{s}
}

func (w *walk) evaluate(at point, s state) fact {
	of := func(v ssa.Value) fact { return w.factOf(s, at.frame.term(v)) }
	switch instr := at.instr.(type) {
	case *ssa.Extract:
		if assertion, ok := instr.Tuple.(*ssa.TypeAssert); ok && instr.Index == 1 {
			err := of(assertion.X)
			isSentinel := err.missing && !err.other
			return truth(false, err.kind == isZero || isSentinel && !types.IsInterface(assertion.AssertedType))
		}
		return s[term{register: register{at.frame, instr.Tuple, instr.Index}}]
	case *ssa.ChangeType:
		return of(instr.X)
	case *ssa.ChangeInterface:
		return of(instr.X)
	case *ssa.MakeInterface:
		return w.box(at, instr, s)
	case *ssa.FieldAddr:
		// The fact of one of gorm's chains is that of its Error.
		field := fieldAt(instr.X.Type(), instr.Field)
		if field != nil && model.IsError(field.Type()) && isPointer(instr.X.Type()) {
			return of(instr.X)
		}
	case *ssa.BinOp:
		return w.compare(instr.Op, of(instr.X), of(instr.Y))
	case *ssa.UnOp:
		if instr.Op == token.NOT {
			return truth(of(instr.X).kind == isZero, of(instr.X).kind != 0)
		} else if _, isField := instr.X.(*ssa.FieldAddr); isField && of(instr.X).kind != 0 {
			return of(instr.X)
		} else if instr.Op == token.MUL {
			return s[only(w.locate(at.frame.term(instr.X)))]
		}
	}
	return fact{}
}

// runDefers runs the calls that may have been deferred by a point, the last first.
// It starts before one, if that is given.
func (w *walk) runDefers(at point, before ssa.Instruction, s state) []state {
	states := []state{s}
	for _, instr := range slices.Backward(instructions(at.frame.fn)) {
		_, deferred := instr.(*ssa.Defer)
		if !deferred || !canFollow(instr, at.instr) || before != nil && (instr == before || dominates(before, instr)) {
			continue
		}
		var next []state
		for _, s := range states {
			if !dominates(instr, at.instr) {
				next = append(next, s)
			}
			for _, e := range w.call(point{at.frame, instr}, s) {
				next = append(next, e.state)
			}
		}
		states = next
	}
	return states
}

// call returns the ways that a call instruction can end.
func (w *walk) call(at point, s state) (exits []exit) {
	site, common := w.site(at), at.instr.(ssa.CallInstruction).Common()
	for _, f := range site.frames {
		if f.mode <= once {
			own := maps.Clone(s)
			for i, arg := range f.args {
				if common.IsInvoke() && i == 0 {
					arg.term = at.frame.term(common.Value)
				}
				own.set(f.term(f.fn.Params[i]), w.factOf(s, arg.term))
			}
			exits = append(exits, w.leave(f, w.through(f, f.fn.Blocks[0], 0, own))...)
		}
	}
	for _, c := range site.calls {
		if c.byLibrary || c.role == vouched && len(site.frames) > 0 {
			continue
		} else if own, ok := w.outcomes(c, maps.Clone(s)); ok {
			exits = append(exits, own...)
		} else {
			exits = append(exits, w.errorCall(c, maps.Clone(s)))
		}
	}
	if site.ways() == 0 {
		return []exit{{state: s}}
	}
	return exits
}
