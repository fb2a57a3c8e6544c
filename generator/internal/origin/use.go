package origin

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A use is how much a value matters.
type use uint8

const (
	logged   use = iota // it goes nowhere but to loggers, or into the text of an error
	compared            // it is also compared with nil
	used                // anything else
)

// A follower goes forward from a value through the few instructions that only pass it on. Any other uses it.
type follower struct {
	*run
	// rows says that the value holds rows, for which it is no use to be listed, counted or returned.
	rows bool
	// libraries says that only a library's calls are uses.
	libraries bool
	// ofErrors says that the value is an error's text, which it is no use to put in another's.
	ofErrors bool
	seen     map[register]bool
}

func (r *run) useOf(f *frame, v ssa.Value) use { return r.follower().value(register{f, v, -1}) }

func (r *run) follower() *follower { return &follower{run: r, seen: map[register]bool{}} }

// reachesLibrary reports whether a value may get to a library other than a logger.
func (r *run) reachesLibrary(f *frame, v ssa.Value) bool {
	x := r.follower()
	x.libraries = true
	return x.value(register{f, v, -1}) == used
}

// value returns the greatest use of a register. Its index is -1 for all of a call's results.
func (x *follower) value(v register) (most use) {
	if x.seen[v] || v.value.Referrers() == nil || x.isHarmless(v.frame.typeOf(v.value)) ||
		model.IsContext(v.value.Type()) {
		return logged
	}
	x.seen[v], x.work = true, x.work+1
	if x.isSpent() {
		return used
	}
	for _, instr := range *v.value.Referrers() {
		most = max(most, x.instruction(point{v.frame, instr}, v))
		if most == used {
			break
		}
	}
	return most
}

func (x *follower) instruction(at point, v register) use {
	f := at.frame
	next := func(result ssa.Value) use { return x.value(register{f, result, -1}) }
	switch instr := at.instr.(type) {
	case *ssa.FieldAddr, *ssa.Field:
		if x.isOutside(f.term(*instr.Operands(nil)[0])) && !x.rows {
			return logged // it is a read of its own
		}
		return next(instr.(ssa.Value))
	case *ssa.ChangeType, *ssa.Convert, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.Phi, *ssa.Slice, *ssa.IndexAddr:
		return next(instr.(ssa.Value))
	case *ssa.UnOp:
		if instr.Op != token.ARROW {
			return next(instr)
		}
	case *ssa.BinOp:
		if isNil(instr.X) || isNil(instr.Y) {
			return min(next(instr), x.presence(instr))
		}
		return next(instr)
	case *ssa.Extract:
		return x.extract(f, instr, v)
	case *ssa.TypeAssert:
		if instr.CommaOk || x.isHarmless(instr.AssertedType) {
			return next(instr)
		}
		return max(next(instr), compared) // it decides whether the call panics
	case *ssa.Store:
		return x.store(f, instr, v)
	case *ssa.MakeClosure:
		return x.closure(at, slices.Index(instr.Bindings, v.value))
	case *ssa.Return:
		return x.result(f, instr, v)
	case *ssa.If:
		if x.onlyLogs(at) {
			return logged
		}
	case ssa.CallInstruction:
		return x.call(at, v)
	}
	return used
}

func isNil(v ssa.Value) bool { c, ok := v.(*ssa.Const); return ok && c.IsNil() }

// presence returns the most that a comparison with nil can matter. In a row, a nil is a NULL.
func (x *follower) presence(test *ssa.BinOp) use {
	if _, isLoad := test.X.(*ssa.UnOp); x.rows && isLoad {
		return used
	}
	return compared
}

func (x *follower) extract(f *frame, instr *ssa.Extract, v register) use {
	assertion, isAssertion := instr.Tuple.(*ssa.TypeAssert)
	switch {
	case v.index >= 0 && v.index != instr.Index:
		return logged
	case x.rows && v.index < 0 && model.IsError(instr.Type()) && x.isScan(f, instr.Tuple):
		return logged
	case isAssertion && instr.Index == 1 && x.isHarmless(assertion.AssertedType):
		return logged
	case isAssertion && instr.Index == 1:
		return min(x.value(register{f, instr, -1}), compared)
	}
	return x.value(register{f, instr, -1})
}

func (x *follower) isScan(f *frame, v ssa.Value) bool { return f.term(v).call().role.UsesDatabase() }

func (x *follower) store(f *frame, instr *ssa.Store, v register) (most use) {
	if instr.Val != v.value {
		return logged
	}
	for _, place := range x.locate(f.term(instr.Addr)) {
		if place.isAllocation() && place.frame.run == x.run {
			most = max(most, x.value(register{place.frame, place.value, -1}))
		} else if !x.rows {
			return used
		}
	}
	return most
}

func (x *follower) closure(at point, index int) (most use) {
	for _, f := range x.visited {
		if f.closure == at {
			most = max(most, x.value(register{f, f.fn.FreeVars[index], -1}))
		}
	}
	return most
}

func (x *follower) result(f *frame, ret *ssa.Return, v register) use {
	site, isValue := f.site.instr.(ssa.Value)
	switch {
	case f == x.root && (x.libraries || x.rows && !model.IsError(v.value.Type())):
		return logged
	case f.mode == direct && f != x.root && !isValue:
		return logged // it was deferred
	case f.mode == direct && f != x.root, x.rows && f.mode <= eachRow && f != x.root && isValue:
		return x.value(register{f.site.frame, site, slices.Index(ret.Results, v.value)})
	}
	return used
}

func (x *follower) call(at point, v register) (most use) {
	site := x.site(at)
	isGiven := func(arg operand) bool { return arg.value == v.value && arg.frame == at.frame }
	common := at.instr.(ssa.CallInstruction).Common()
	isReceiver := common.IsInvoke() && common.Value == v.value
	if isReceiver && site.ways() > 1 && common.Signature().Results().Len() > 0 && !x.libraries {
		most = compared // its type chooses the method
	}
	for _, f := range site.frames {
		for i, arg := range f.args[:min(len(f.args), len(f.fn.Params))] {
			if isGiven(arg) || isReceiver && i == 0 {
				most = max(most, x.value(register{f, f.fn.Params[i], -1}))
			}
		}
	}
	for _, c := range site.calls {
		if isReceiver && !c.byLibrary || slices.ContainsFunc(c.args, isGiven) {
			most = max(most, x.library(c, v))
		}
	}
	return most
}

func (x *follower) library(c *call, v register) use {
	next := logged
	passesOn := c.role.PassesOn() || c.role == appends || c.role == measures
	if result, ok := c.instr.(ssa.Value); ok && passesOn {
		next = x.value(register{c.frame, result, -1})
	}
	if c.takesFromContext() && isCarrier(v.value.Type()) {
		return logged // its result is a read of its own
	}
	switch c.role {
	case library.Observes, vouched, library.Value, library.Clock, ofFramework, library.Starts, library.Waits,
		library.Later:
		return logged
	case library.Fails, library.Wraps:
		if x.isOnlyText(c, v.value.Type()) {
			return logged
		}
	case library.Prints:
		if x.isLog(c.args[0]) {
			return logged
		}
		return used
	case measures:
		if x.rows {
			return logged
		}
	case library.Scan, library.Into, library.All, library.Get, library.Select, library.ForEach, library.Finds,
		library.FindsOne:
		if x.rows {
			return logged // it is a destination
		}
		return used
	}
	if result, ok := c.instr.(*ssa.Call); ok && x.libraries && c.computes() {
		return x.useOf(c.frame, result)
	} else if passesOn {
		return next
	}
	return used
}

// computes reports whether a call makes a new value of its arguments, and does no more with them.
func (c *call) computes() bool { return c.role.PassesOn() && c.role != library.Same }

// isOnlyText reports whether a t that goes into an error becomes no more than its text, which nothing uses.
func (x *follower) isOnlyText(c *call, t types.Type) bool {
	isWrapped := c.role == library.Wraps && (model.IsError(t) || isSlice(t) && model.IsError(elementType(t)))
	return !isWrapped && (x.libraries || x.ofErrors || !x.usesErrorText())
}

// usesErrorText reports whether the text of some error goes anywhere but to a logger.
func (r *run) usesErrorText() bool {
	x := r.follower()
	x.ofErrors = true
	isUsed := func(f *frame, v ssa.Value) bool { return x.value(register{f, v, -1}) == used }
	return slices.ContainsFunc(r.visited, func(f *frame) bool {
		return slices.ContainsFunc(instructions(f.fn), func(instr ssa.Instruction) bool {
			switch instr := instr.(type) {
			case *ssa.ChangeInterface:
				return model.IsError(instr.X.Type()) && isAny(instr.Type()) && isUsed(f, instr)
			case *ssa.Call:
				return instr.Call.IsInvoke() && instr.Call.Method.Pkg() == nil && isUsed(f, instr)
			}
			return false
		})
	})
}

// isLog reports whether a writer is a logger's, or the terminal.
func (r *run) isLog(writer operand) bool {
	held, _ := only(r.trace(writer.term)).unboxed()
	variable, _ := only(r.trace(held.term)).value.(*ssa.Global)
	isTerminal := variable != nil && library.Lookup(variable.Pkg.Pkg.Path(), "var:"+variable.Name()) == library.Observes
	return r.isHarmless(held.typ) || isTerminal
}

// onlyLogs reports whether the ways from a branch meet again, or return, with nothing changed.
func (x *follower) onlyLogs(at point) bool {
	f, branch := at.frame, at.instr.Block()
	matters := func(v ssa.Value) bool { return !x.isHarmless(f.typeOf(v)) }
	for _, join := range slices.Concat(branch.Succs, branch.Dominees(), []*ssa.BasicBlock{nil}) {
		between := blocksAfter(branch, func(b *ssa.BasicBlock) bool { return b == join })
		isLoud := func(b *ssa.BasicBlock) bool {
			ret, leaves := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
			decides := leaves && (join != nil || slices.ContainsFunc(ret.Results, matters))
			return b == branch || decides || !x.isQuiet(f, b.Instrs, false)
		}
		chooses := join != nil && slices.ContainsFunc(join.Instrs, func(instr ssa.Instruction) bool {
			phi, ok := instr.(*ssa.Phi)
			return ok && matters(phi)
		})
		if !chooses && !slices.ContainsFunc(between, isLoud) {
			return true
		}
	}
	return false
}

// isQuiet reports whether some instructions only compute and log. whole says that they are all of their frame's.
func (r *run) isQuiet(f *frame, instrs []ssa.Instruction, whole bool) bool {
	r.work += len(instrs)
	return !r.isSpent() && !slices.ContainsFunc(instrs, func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Store:
			made := allocationOf(instr.Addr)
			return !r.isHarmless(f.typeOf(instr.Val)) && (made == nil || !whole && made.Block() != instr.Block())
		case ssa.CallInstruction:
			site := r.site(point{f, instr})
			isLoud := func(g *frame) bool { return !r.isQuiet(g, instructions(g.fn), true) }
			return slices.ContainsFunc(site.frames, isLoud) ||
				slices.ContainsFunc(site.calls, func(c *call) bool { return !r.isQuietCall(c) })
		case *ssa.MapUpdate, *ssa.Send, *ssa.Select, *ssa.Panic:
			return true
		}
		return false
	})
}

func (r *run) isQuietCall(c *call) bool {
	quiet := []library.Role{
		library.Observes, vouched, library.Fails, library.Clock, library.Value, library.Counts, appends, measures,
	}
	return c.role.PassesOn() || slices.Contains(quiet, c.role) || c.role == library.Prints && r.isLog(c.args[0])
}

// allocationOf returns the variable of its own function that an address is in, or nil.
func allocationOf(address ssa.Value) *ssa.Alloc {
	switch address := address.(type) {
	case *ssa.FieldAddr:
		return allocationOf(address.X)
	case *ssa.IndexAddr:
		return allocationOf(address.X)
	case *ssa.Alloc:
		return address
	}
	return nil
}

// isOutside reports whether a value, or what it points to, is sure to come from outside the call.
func (r *run) isOutside(t term) bool {
	leaves := r.trace(t)
	if isPointer(t.value.Type()) {
		leaves = r.trace(t.to(deref))
	}
	return len(leaves) > 0 && !slices.ContainsFunc(leaves, func(leaf term) bool {
		kind, _ := r.rootOf(leaf)
		return kind <= argument
	})
}
