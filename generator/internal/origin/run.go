package origin

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// maxWork bounds the steps that a run takes for one answer. A query of a hundred columns takes a fortieth of it.
const maxWork = 150_000

// A run visits all the code that one function can reach.
type run struct {
	*Reader
	module   *load.Module
	harmless Harmless
	root     *frame
	// hasCarrier says that the root takes a framework's own context.
	hasCarrier bool
	frames     map[frameKey]*frame
	memories   map[register]*memory
	chains     map[point][]point
	// fields holds the fields that have been used, by name.
	fields map[string][]*types.Var
	// stale says that memory was written after it had been traced, so that the code must be visited again.
	stale bool
	// suspectsEnt says that a query of ent's is not understood.
	suspectsEnt bool
	work        int
	// chained holds the calls of a driver that are being traced back, since a loop can lead to one again.
	chained []term
	pass
}

// A pass is what one visit finds.
type pass struct {
	found   *Method
	sites   map[point]*site
	visited []*frame
	calls   []*call
	// reads holds the instructions that may read from outside the call, and boxes those that make an interface.
	reads, boxes []point
	// functions holds those that are used as values.
	functions []term
	// handed holds the user's types that libraries have been given, and hooks the hooks that have run.
	handed []*types.Named
	hooks  []*hook
	// variables holds the constant variables that have been used.
	variables []types.Object
	// queries holds the statements of each call of an ORM that is understood.
	queries map[*call][]*execution
	// needs is worked out when a reader first asks.
	needs    *needs
	loans    map[loan]bool
	recovers bool
}

func newPass(found *Method) pass {
	return pass{found: found, sites: map[point]*site{}, loans: map[loan]bool{}, queries: map[*call][]*execution{}}
}

// A frame is a function as one chain of calls reaches it. So a helper keeps its callers' arguments apart.
type frame struct {
	run *run
	frameKey
	mode mode
	// args is nil if the function could be given anything.
	args     []operand
	typeArgs map[*types.TypeParam]types.Type
	// seenBy is the pass that has visited it last.
	seenBy *Method
}

type frameKey struct {
	fn *ssa.Function
	// site is the call, and closure the point where the function was made.
	site, closure point
	// outside stands for closure if that is in a constructor or an initializer.
	outside  point
	receiver term
}

// mode is how a function is called.
type mode uint8

const (
	direct   mode = iota // by the user's code
	once                 // once by a library, which returns its error
	eachRow              // for each row by a driver, which returns its error
	detached             // by a library, which makes who knows what of its results
	later                // perhaps after the method has returned
	hooked               // by an ORM or a pool, with each query
)

// within reports whether the frame, or one that leads to it, is called in that way.
func (f *frame) within(m mode) bool { return f != nil && (f.mode == m || f.site.frame.within(m)) }

// isOf reports whether the frame is that of a declared function, under whichever reading of its package.
func (f *frame) isOf(fn types.Object) bool {
	return f.fn.Object() != nil && sameObject(f.fn.Object(), fn)
}

func (f *frame) typeOf(v ssa.Value) types.Type { return substitute(v.Type(), f.typeArgs) }

func (f *frame) term(v ssa.Value) term { return term{register: register{frame: f, value: v}} }

func (f *frame) operand(v ssa.Value) operand { return operand{f.term(v), f.typeOf(v)} }

// A point is an instruction of a frame.
type point struct {
	frame *frame
	instr ssa.Instruction
}

// pos returns the nearest place that is in the source.
func (p point) pos() token.Pos {
	for ; p.frame != nil; p = p.frame.site {
		if p.instr.Pos().IsValid() {
			return p.instr.Pos()
		} else if p.frame.fn.Syntax() != nil {
			return p.frame.fn.Pos()
		}
	}
	return token.NoPos
}

func (r *Reader) newRun(module *load.Module, harmless Harmless) *run {
	return &run{
		Reader: r, module: module, harmless: harmless, pass: newPass(&Method{}),
		frames: map[frameKey]*frame{}, memories: map[register]*memory{}, fields: map[string][]*types.Var{},
		chains: map[point][]point{},
	}
}

func (r *run) isSpent() bool { return r.work >= maxWork }

// read finds all that a function can do.
func (r *run) read(fn *ssa.Function, declared *types.Func, typeArgs []types.Type) (found *Method) {
	// Go has more forms than any test, and one that is not foreseen must not stop a user's build.
	defer func() {
		if bug := recover(); bug != nil {
			found = &Method{Func: declared}
			found.giveUp(fn.Pos(), fmt.Sprintf("has code on which cachewright has a bug (%v)", bug))
		}
	}()
	r.root = r.newFrame(frameKey{fn: fn}, direct, nil, typeArgs)
	for param := range fn.Signature.Params().Variables() {
		r.hasCarrier = r.hasCarrier || isCarrier(param.Type())
	}
	for r.stale = true; r.stale && !r.isSpent(); {
		r.stale, r.pass = false, newPass(&Method{Func: declared, run: r})
		r.visit(r.root)
		r.visitTheRest()
		r.readQueries()
	}
	r.checkResults()
	r.listStatements()
	r.listTransactions()
	// What the code that was reached takes from the context counts, even if there is more.
	isTooMuch := r.isSpent()
	r.work = 0
	r.sortReads()
	if isTooMuch || r.isSpent() {
		r.found.giveUp(fn.Pos(), "has more code than can be followed")
		r.memories = nil
	}
	r.loans = map[loan]bool{}
	return r.found
}

// giveUp leaves a method with one effect, which says that it may do anything.
func (m *Method) giveUp(pos token.Pos, why string) {
	m.Statements, m.Effects = nil, []Effect{{Kind: Unknown, Pos: pos, What: why, SeesContext: true}}
	m.unfinished = true
}

func (r *run) visit(f *frame) {
	if f.seenBy == r.found {
		return
	}
	f.seenBy, r.visited = r.found, append(r.visited, f)
	var operands []*ssa.Value
	for _, block := range f.fn.DomPreorder() {
		r.work += len(block.Instrs)
		if r.isSpent() {
			return
		}
		for _, instr := range block.Instrs {
			operands = instr.Operands(operands[:0])
			r.visitOperands(point{f, instr}, operands)
			r.visitInstruction(point{f, instr})
		}
	}
}

func (r *run) visitOperands(at point, operands []*ssa.Value) {
	call, _ := at.instr.(ssa.CallInstruction)
	_, isClosure := at.instr.(*ssa.MakeClosure)
	for _, operand := range operands {
		switch v := (*operand).(type) {
		case *ssa.Global, *ssa.FreeVar:
			r.reads = append(r.reads, at)
		case *ssa.Function, *ssa.MakeClosure:
			if !isClosure && (call == nil || operand != &call.Common().Value) {
				r.functions = append(r.functions, term{register: register{frame: at.frame, value: v}, at: at})
			}
		}
	}
}

func (r *run) visitInstruction(at point) {
	switch instr := at.instr.(type) {
	case *ssa.Store, *ssa.MapUpdate:
		r.store(at)
	case *ssa.FieldAddr, *ssa.Field, *ssa.ChangeInterface:
		r.reads = append(r.reads, at)
	case *ssa.MakeInterface:
		r.boxes = append(r.boxes, at)
	case *ssa.TypeAssert:
		r.noteAssertion(at, instr)
	case *ssa.Send:
		r.lend(at, at.frame.operand(instr.X), false)
	case *ssa.Select:
		r.found.Waits = true
		for _, state := range instr.States {
			if state.Send != nil {
				r.lend(at, at.frame.operand(state.Send), false)
			}
		}
	case *ssa.UnOp:
		r.found.Waits = r.found.Waits || instr.Op == token.ARROW
	case ssa.CallInstruction:
		site := r.site(at)
		for _, c := range site.calls {
			r.calls = append(r.calls, c)
			r.apply(c)
		}
		for i := 0; i < len(site.frames); i++ {
			r.visit(site.frames[i])
		}
	}
}

// visitTheRest visits the code that runs with no call to be seen: the methods that libraries look
// for, and the functions that are only stored or returned.
func (r *run) visitTheRest() {
	for visited := -1; visited < len(r.visited) && !r.isSpent(); {
		visited = len(r.visited)
		r.visitConverters()
		for i := 0; i < len(r.functions); i++ {
			value := r.functions[i]
			fn, closure := functionOf(value)
			entered := func(f *frame) bool { return f.fn == fn && f.closure == closure }
			isGiven := func(c *call) bool {
				return c.byLibrary && c.fn != nil && fn.Object() != nil && sameObject(c.fn, fn.Object())
			}
			if !slices.ContainsFunc(r.visited, entered) && !slices.ContainsFunc(r.calls, isGiven) && !r.isEntered(fn) {
				r.callUnseen(value.at, later, operand{value, fn.Signature})
			}
		}
	}
}

// isEntered reports whether a declared function has been visited.
func (r *run) isEntered(fn *ssa.Function) bool {
	return fn.Object() != nil && slices.ContainsFunc(r.visited[1:], func(f *frame) bool { return f.isOf(fn.Object()) })
}

// callUnseen visits a function that something else calls, with any arguments.
func (r *run) callUnseen(at point, m mode, fn operand) {
	own := &site{}
	r.callValue(own, libraryCalls(at, m, fn.typ), fn)
	r.visitSite(own)
}

func (r *run) visitSite(s *site) {
	for _, c := range s.calls {
		if !slices.ContainsFunc(r.calls, c.isLike) {
			r.calls = append(r.calls, c)
			r.apply(c)
		}
	}
	for _, f := range s.frames {
		r.visit(f)
	}
}

func (r *run) note(kind Kind, at point, what string) {
	r.add(Effect{Kind: kind, Pos: at.pos(), What: what})
}

func (r *run) add(e Effect) {
	isSame := func(other Effect) bool {
		return other.Kind == e.Kind && other.What == e.What && other.SeesContext == e.SeesContext
	}
	if !slices.ContainsFunc(r.found.Effects, isSame) {
		r.found.Effects = append(r.found.Effects, e)
	}
}
