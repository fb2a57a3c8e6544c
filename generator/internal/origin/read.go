package origin

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// sortReads counts each read from outside the call, unless it is only logged.
func (r *run) sortReads() {
	for _, at := range r.reads {
		switch instr := at.instr.(type) {
		case *ssa.FieldAddr:
			field := at.frame.operand(instr)
			r.sortRead(at, field.to(deref), model.Pointee(field.typ), register{at.frame, instr, -1})
		case *ssa.Field:
			r.sortRead(at, at.frame.term(instr), at.frame.typeOf(instr), register{at.frame, instr, -1})
		case *ssa.ChangeInterface:
			if model.IsContext(instr.X.Type()) && isAny(instr.Type()) && r.useOf(at.frame, instr) == used {
				r.note(State, at, "uses its whole context as a value")
			}
		}
		r.sortVariables(at)
	}
	for _, param := range r.root.fn.Params {
		if !isContext(param.Type()) || isCarrier(param.Type()) {
			start := point{r.root, r.root.fn.Blocks[0].Instrs[0]}
			r.sortRead(start, r.root.term(param), param.Type(), register{r.root, param, -1})
		}
	}
	for _, c := range r.calls {
		r.sortCall(c)
	}
}

func (r *run) sortRead(at point, t term, typ types.Type, v register) {
	for _, leaf := range r.trace(t) {
		kind, _ := r.rootOf(leaf)
		if kind <= argument || kind == shared && r.isConstant(leaf) || kind <= shared && r.isInert(typ) {
			continue
		}
		if how := r.follower().value(v); how != logged && kind <= shared {
			r.addState(at, leaf, typ, how)
		} else if how != logged {
			r.addContextValue(at, leaf, typ, how)
		}
	}
}

func (r *run) sortCall(c *call) {
	result, _ := c.instr.(*ssa.Call)
	isUsed := func() bool { return c.byLibrary || result != nil && r.useOf(c.frame, result) != logged }
	mayBeFilled := func(o operand) bool { return hasReferences(o.typ) }
	switch {
	case c.role == library.Clock && isUsed():
		r.note(Clock, c.point, "uses the time")
	case c.role == library.Chance && (slices.ContainsFunc(c.params(), mayBeFilled) || isUsed()):
		r.note(Chance, c.point, "uses "+shortName(c.fn))
	case c.role == library.Observes && c.fn != nil && model.Is[*types.Basic](c.result(0)) && !c.byLibrary && isUsed():
		r.add(Effect{Kind: Chance, Pos: c.pos(), What: "uses what " + shortName(c.fn) + " returns", Cause: c.fn})
	case c.role == ofFramework && result != nil && (c.result(0) == nil || c.frameworkStep().has("…")):
		// It may answer through its argument, or do something to the response.
		r.addContextValue(c.point, only(r.trace(c.frame.term(result))), nil, used)
	case result != nil && (c.role == ofFramework || c.takesFromContext()):
		r.sortRead(c.point, c.frame.term(result), c.result(0), register{c.frame, result, -1})
	}
}

// sortVariables counts the variables of packages, and of hooks, that an instruction uses.
func (r *run) sortVariables(at point) {
	for _, operand := range at.instr.Operands(nil) {
		v := at.frame.term(*operand)
		_, isGlobal := v.value.(*ssa.Global)
		_, isFree := v.value.(*ssa.FreeVar)
		if isOfHook := isFree && at.frame.closure.frame == nil; !isGlobal && !isOfHook {
			continue
		}
		typ := model.Pointee(v.value.Type())
		if r.isInert(typ) || r.isConstant(v) || at.frame.captured(v.value).value != nil {
			continue
		}
		if how := r.follower().instruction(at, register{at.frame, v.value, -1}); how != logged {
			r.addState(at, v, typ, how)
		}
	}
}

// isInert reports whether a variable of type t is no state, whatever it holds.
func (r *run) isInert(t types.Type) bool {
	if (isSlice(t) || model.Is[*types.Map](t)) && library.IsConnection(elementType(t)) {
		return true
	}
	return library.IsConnection(t) || r.isHarmless(t) || isError(t)
}

// addState counts a read of shared memory as state, or as a setting if only a constructor can set it.
func (r *run) addState(at point, leaf term, typ types.Type, how use) {
	kind, _ := r.rootOf(leaf)
	isSetting := kind == receiver && (how == compared || !hasReferences(typ))
	// Between any two pointers on the way, one field that never changes keeps the rest as it is.
	for between := range strings.SplitSeq(strings.ReplaceAll(string(leaf.path), string(unbox), ""), string(deref)) {
		isConstant := between == ""
		for _, step := range path(between).steps() {
			fields := r.fields[step[1:]]
			if slices.ContainsFunc(fields, func(f *types.Var) bool { return r.isInert(f.Type()) }) {
				return // it is inside a connection or a logger
			}
			changes := func(f *types.Var) bool { return !r.usageOf(f).isConstant() }
			isConstant = isConstant || fields != nil && !slices.ContainsFunc(fields, changes)
		}
		isSetting = isSetting && isConstant
	}
	name := strings.Join(leaf.path.plain(), ".")
	if variable, ok := leaf.value.(*ssa.Global); ok {
		name = variable.Pkg.Pkg.Name() + "." + variable.Name()
	}
	switch {
	case kind == receiver && name == "" && how == compared:
	case !isSetting || name == "":
		name = cmp.Or(strings.ReplaceAll(name, "."+Each, Each), leaf.value.Name())
		r.note(State, at, "depends on "+name+", which can change")
	case !slices.Contains(r.found.Settings, name):
		r.found.Settings = append(r.found.Settings, name)
	}
}
