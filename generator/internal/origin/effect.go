package origin

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// Harmless lists the functions and the types that cache:harmless vouches for.
type Harmless []types.Object

func (h Harmless) has(object types.Object) bool {
	return slices.ContainsFunc(h, func(other types.Object) bool { return sameObject(other, object) })
}

func (h Harmless) hasType(t types.Type) bool {
	return library.Declaration(t) != nil && h.has(library.Declaration(t))
}

// isHarmless reports whether a t holds nothing that a result can depend on.
func (r *run) isHarmless(t types.Type) bool {
	if t == nil {
		return false
	} else if library.Declaration(t) == nil && (isSlice(t) || model.Is[*types.Map](t)) {
		return r.isHarmless(elementType(t))
	}
	return r.harmless.hasType(t) || library.OfType(t) == library.Observes
}

// apply records what a call that is not followed does to memory, and the effects that it has whatever its results
// are used for. Those of the clock, of chance and of the context are left to [run.sortReads].
func (r *run) apply(c *call) {
	if c.byLibrary && c.role.UsesDatabase() && c.role != library.RowTo {
		r.note(Unknown, c.point, "gives a function of its driver to another")
		return
	}
	switch c.role {
	case library.Computes, library.As, library.Chance, library.Prints:
		r.lendAll(c)
	case library.Fills:
		r.fills(c)
	case appends:
		// What is added to a part of a slice takes the place of the rest.
		for _, leaf := range r.trace(c.args[0].term) {
			if cut, ok := leaf.value.(*ssa.Slice); ok && cut.High != nil && isSlice(cut.X.Type()) {
				r.lend(c.point, operand{leaf, cut.Type()}, false)
			}
		}
	case library.Waits:
		r.found.Waits = true
	case library.Secret:
		r.note(MustRun, c.point, "gives a password to "+shortName(c.fn)+", and a key must not hold one")
	case ofFramework:
		r.lendAll(&call{point: c.point, args: c.params()})
	case callsBack:
		r.callsBack(c)
	case library.Unknown:
		r.lendAll(c)
		seesContext := c.find(isContext).typ != nil && c.result(0) != nil && !c.takesFromContext()
		r.add(Effect{Kind: Unknown, Pos: c.pos(), What: c.why.What, Cause: c.why.Cause, SeesContext: seesContext})
	default:
		if c.role.UsesDatabase() {
			r.applyDatabase(c)
		}
	}
}

func (r *run) lendAll(c *call) {
	for _, arg := range c.args {
		if !r.isHarmless(arg.typ) && !library.IsConnection(arg.typ) {
			r.lend(c.point, arg, false)
		}
	}
}

// fills lends a call its receiver or its destination, which is the first or the last of its arguments.
func (r *run) fills(c *call) {
	for i, arg := range c.args {
		switch {
		case c.fn == nil && i > 0:
		case c.fn == nil:
			r.put(c.point, r.locate(arg.term), term{}, true) // copy, delete and clear
		case isBytes(arg.typ) && i < len(c.args)-1:
		default:
			isReceiver := i == 0 && len(c.params()) < len(c.args)
			r.lend(c.point, arg, isReceiver || i == len(c.args)-1 && !isBytes(arg.typ))
		}
	}
}

func (r *run) callsBack(c *call) {
	r.add(Effect{Kind: CallsBack, Pos: c.pos(), What: c.why.What, Param: c.why.Param})
	r.lendAll(c)
	takesOne := slices.ContainsFunc(slices.Collect(c.signature.Params().Variables()), func(param *types.Var) bool {
		return library.HoldsConnection(param.Type())
	})
	if slices.ContainsFunc(c.args, r.holdsConnection) || takesOne {
		r.note(Unknown, c.point, "gives its connection to a function that it is given")
	}
}

func (r *run) holdsConnection(v operand) bool {
	boxesOne := func(leaf term) bool {
		held, ok := leaf.unboxed()
		return ok && library.HoldsConnection(held.typ)
	}
	return library.HoldsConnection(v.typ) || types.IsInterface(v.typ) && slices.ContainsFunc(r.trace(v.term), boxesOne)
}

// checkResults notes a result through which the caller can go on with the database.
func (r *run) checkResults() {
	for _, ret := range returns(r.root.fn) {
		for _, result := range ret.Results {
			if !model.IsError(result.Type()) && r.holdsConnection(r.root.operand(result)) {
				const what = "hands out a connection or rows, and so may finish later"
				r.add(Effect{Kind: Later, Pos: r.root.fn.Pos(), What: what})
			}
		}
	}
}

// startedAt returns the mode of a goroutine: later, unless a group is waited for on every way to the function's end.
func startedAt(at point) mode {
	waits := func(instrs []ssa.Instruction) bool {
		return slices.ContainsFunc(instrs, func(instr ssa.Instruction) bool {
			return staticRole(instr) == library.Waits
		})
	}
	block := at.instr.Block()
	unwaited := append(blocksAfter(block, func(b *ssa.BasicBlock) bool { return waits(b.Instrs) }), block)
	leaves := func(ret *ssa.Return) bool { return slices.Contains(unwaited, ret.Block()) }
	if waits(block.Instrs[indexOf(at.instr):]) || !slices.ContainsFunc(returns(at.frame.fn), leaves) {
		return detached
	}
	return later
}

// staticRole returns the role of the library's function that an instruction calls by name.
func staticRole(instr ssa.Instruction) library.Role {
	callee := calleeOf(instr)
	if callee == nil {
		return library.Unknown
	}
	return library.Lookup(library.Path(callee), library.Name(callee))
}
