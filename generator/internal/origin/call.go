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

// A site is all that a call instruction may run: the functions that are followed, and the calls that are not.
type site struct {
	frames []*frame
	calls  []*call
}

// A call is one of a function that is not followed. Its role says what it does.
type call struct {
	point
	mode      mode
	signature *types.Signature
	// args starts with the receiver, if there is one.
	args []operand
	// byLibrary says that it is not the instruction's own call, and that its arguments are not known.
	byLibrary bool

	fn *types.Func
	// pkg is the function's package, as the table of libraries has it.
	pkg  string
	role library.Role
	// why is the effect of a call that is not understood.
	why Effect
}

// The roles that are in no table.
const (
	appends     library.Role = "append"
	measures    library.Role = "len"
	vouched     library.Role = "harmless"
	callsBack   library.Role = "callback"
	ofFramework library.Role = "framework"
)

var builtins = map[string]library.Role{
	"append": appends, "len": measures, "cap": measures, "ssa:wrapnilchk": library.Same,
	"copy": library.Fills, "delete": library.Fills, "clear": library.Fills, "close": library.Stops,
	"min": library.Reads, "max": library.Reads, "complex": library.Reads, "real": library.Reads, "imag": library.Reads,
	"print": library.Observes, "println": library.Observes, "recover": library.Stops, "ssa:deferstack": library.Stops,
}

// libraryCalls returns the call that a library makes of a function of type t.
func libraryCalls(at point, m mode, t types.Type) call {
	return call{point: at, mode: m, signature: t.Underlying().(*types.Signature), byLibrary: true}
}

func (c *call) isLike(other *call) bool {
	return c.point == other.point && c.fn == other.fn && c.role == other.role && c.why == other.why
}

func (c call) on(receiver operand) call {
	c.args = append([]operand{receiver}, c.args...)
	return c
}

// params returns the arguments without the receiver.
func (c *call) params() []operand { return c.args[max(len(c.args)-c.signature.Params().Len(), 0):] }

// find returns the first argument but the receiver whose type matches, or one with no type.
func (c *call) find(matches func(types.Type) bool) operand {
	if i := slices.IndexFunc(c.params(), func(o operand) bool { return matches(o.typ) }); i >= 0 {
		return c.params()[i]
	}
	return operand{}
}

func (c *call) last() operand { return c.args[len(c.args)-1] }

// result returns the type of a result, counted from the end if i is negative, or nil.
func (c *call) result(i int) types.Type {
	results := c.signature.Results()
	if results.Len() == 0 {
		return nil
	}
	return substitute(results.At((i+results.Len())%results.Len()).Type(), c.frame.typeArgs)
}

func (c *call) fails() bool { return c.result(-1) != nil && model.IsError(c.result(-1)) }

// ways counts the functions that the instruction itself may call.
func (s *site) ways() (n int) {
	for _, f := range s.frames {
		if f.mode == direct {
			n++
		}
	}
	for _, c := range s.calls {
		if !c.byLibrary {
			n++
		}
	}
	return n
}

// site works out what a call instruction may run.
func (r *run) site(at point) *site {
	instr, isCall := at.instr.(ssa.CallInstruction)
	if r.sites[at] != nil {
		return r.sites[at]
	}
	s := &site{}
	r.sites[at] = s
	if !isCall {
		return s
	}
	common := instr.Common()
	c := call{point: at, signature: common.Signature()}
	if _, isGo := instr.(*ssa.Go); isGo {
		c.mode = startedAt(at)
	}
	for _, arg := range common.Args {
		c.args = append(c.args, at.frame.operand(arg))
	}
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		r.recovers = r.recovers || builtin.Name() == "recover"
		c.why = Effect{What: "calls " + builtin.Name()}
		r.stand(s, c, cmp.Or(builtins[builtin.Name()], library.Unknown))
	} else if common.IsInvoke() {
		r.invoke(s, c, at.frame.operand(common.Value), common.Method)
	} else {
		r.callValue(s, c, at.frame.operand(common.Value))
	}
	return s
}

// stand adds a call that is not followed, and the functions that it is given.
func (r *run) stand(s *site, c call, role library.Role) {
	c.role = role
	s.calls = append(s.calls, &c)
	if c.byLibrary || role == appends || role == library.Hook {
		return
	}
	for _, arg := range slices.Concat(c.args, r.boxedFunctions(&c)) {
		given := []operand{arg}
		if isSlice(arg.typ) && isFunc(elementType(arg.typ)) {
			given = []operand{{arg.to(deref + anyElement), elementType(arg.typ)}}
		}
		if isFunc(given[0].typ) {
			back := libraryCalls(c.point, c.modeOfCallbacks(), given[0].typ)
			if role == library.Collect || role == library.One {
				back.args = []operand{c.find(library.IsConnection)}
			}
			r.callValue(s, back, given[0])
		}
	}
}

func (c *call) modeOfCallbacks() mode {
	switch {
	case c.mode == later || c.role == library.Later:
		return later
	case c.role == library.Starts:
		return startedAt(c.point)
	case c.role == library.Runs || c.role == library.Begin || c.role == vouched:
		return once
	case c.role == library.Collect || c.role == library.One || c.role == library.ForEach:
		return eachRow
	}
	return detached
}

func (r *run) standUnknown(s *site, c call, what string, cause types.Object) {
	c.why = Effect{What: what, Cause: cause}
	r.stand(s, c, library.Unknown)
}

// functionOf returns the function that a leaf is, or nil. closure is where its free variables are bound.
func functionOf(t term) (fn *ssa.Function, closure point) {
	if made, ok := t.value.(*ssa.MakeClosure); ok && t.path == "" {
		return made.Fn.(*ssa.Function), t.point()
	}
	fn, _ = t.value.(*ssa.Function)
	return fn, point{}
}

// callValue calls each function that a value may be.
func (r *run) callValue(s *site, c call, callee operand) {
	for _, leaf := range r.stored(r.trace(callee.term)) {
		fn, closure := functionOf(leaf)
		kind, index := r.rootOf(leaf)
		declared := library.Declaration(callee.typ)
		switch made := leaf.call().role; {
		case leaf.isZero():
		case fn != nil:
			r.callFunction(s, c, fn, closure)
		case r.isHarmless(callee.typ):
			r.stand(s, c, vouched)
		case isClock(c.signature):
			r.stand(s, c, library.Clock)
		case kind == argument:
			c.why = Effect{What: "calls a function that it is given", Param: index}
			r.stand(s, c, callsBack)
		case made == library.Observes:
			r.stand(s, c, made)
		case made != "" && made != library.Unknown:
			r.stand(s, c, library.Computes) // a library has made it of what it was given
		case declared != nil:
			r.standUnknown(s, c, "calls a "+shortName(declared)+", which cannot be followed", declared)
		default:
			r.standUnknown(s, c, "calls a function in a variable, which cannot be followed", nil)
		}
	}
}

func isClock(f *types.Signature) bool {
	return f.Params().Len() == 0 && f.Results().Len() == 1 && model.IsNamed(f.Results().At(0).Type(), "time", "Time")
}

func (r *run) callFunction(s *site, c call, fn *ssa.Function, closure point) {
	typeArgs := fn.TypeArgs()
	if fn.Origin() != nil && fn.Parent() == nil {
		fn = fn.Origin()
	}
	// The wrapper for a promoted or a bound method is followed to its call of the method.
	isWrapper := fn.Synthetic != "" && fn.Blocks != nil
	c.fn, _ = fn.Object().(*types.Func)
	if c.fn == nil || isWrapper {
		r.enter(s, c, fn, closure, nil)
	} else if role := r.roleOf(&c); role != library.Unknown {
		r.stand(s, c, role)
	} else if !r.inModule(c.fn) {
		r.standUnknown(s, c, "calls "+shortName(c.fn)+", which is not understood", c.fn)
	} else if body := r.body(c.fn); body != nil {
		r.enter(s, c, body, point{}, typeArgs)
	} else {
		r.found.Broken = cmp.Or(r.found.Broken, r.blame(c.fn))
		r.standUnknown(s, c, "calls "+shortName(c.fn)+", which has no Go code that compiles", c.fn)
	}
}

// roleOf returns what the user's directives, or the table of libraries, say of a call's function.
func (r *run) roleOf(c *call) library.Role {
	recv := c.fn.Signature().Recv()
	if c.fn.Pkg() == nil {
		return library.Reads // an error's Error
	} else if r.harmless.has(c.fn) || recv != nil && r.harmless.hasType(recv.Type()) {
		return vouched
	}
	c.pkg = r.libraryOf(c.fn)
	role := library.Lookup(c.pkg, library.Name(c.fn))
	if strings.HasPrefix(c.pkg, byEnt) {
		role = entRole(c.fn, role)
	}
	asks := recv != nil && !c.byLibrary && role != library.Value && role != library.Observes && !r.inModule(c.fn)
	if asks && r.isOfFramework(c.args[0]) {
		return ofFramework
	}
	return role
}

// enter adds the frame of a function that is followed. In a recursion, the third stands for all that are deeper.
func (r *run) enter(s *site, c call, fn *ssa.Function, closure point, typeArgs []types.Type) {
	depth := 0
	for f := c.frame; f != nil; f = f.site.frame {
		if f.fn == fn {
			depth++
		}
	}
	if depth >= 2 {
		deeper := c
		deeper.args = c.params()
		r.stand(s, deeper, library.Computes)
		c.args, c.mode = nil, max(c.mode, detached)
	}
	key := frameKey{fn: fn, site: c.point, closure: closure}
	if closure.frame != nil && closure.frame.run != r {
		key.closure, key.outside = point{}, closure // what it has captured lives on between calls
	}
	if fn.Signature.Recv() != nil && len(c.args) > 0 {
		key.receiver = c.args[0].term
	}
	if r.frames[key] == nil && depth <= 2 {
		r.frames[key] = r.newFrame(key, c.mode, c.args, typeArgs)
	}
	if f := r.frames[key]; f != nil && !slices.Contains(s.frames, f) {
		s.frames = append(s.frames, f)
	}
}

func (r *run) newFrame(key frameKey, m mode, args []operand, typeArgs []types.Type) *frame {
	f := &frame{run: r, frameKey: key, mode: m, args: args}
	if maker := cmp.Or(key.closure.frame, key.outside.frame, key.site.frame); maker != nil {
		f.typeArgs = maker.typeArgs
	}
	if outer := f.typeArgs; len(typeArgs) > 0 && len(typeArgs) == f.fn.TypeParams().Len() {
		f.typeArgs = map[*types.TypeParam]types.Type{}
		for i, arg := range typeArgs {
			f.typeArgs[f.fn.TypeParams().At(i)] = substitute(arg, outer)
		}
	}
	if r == r.outside {
		r.frames[key] = f
		for _, instr := range instructions(f.fn) {
			r.store(point{f, instr})
		}
	}
	return f
}

// invoke calls a method of each value that an interface may hold.
func (r *run) invoke(s *site, c call, receiver operand, method *types.Func) {
	if r.harmless.hasType(receiver.typ) {
		c.fn = method
		r.stand(s, c.on(receiver), vouched)
		return
	} else if !types.IsInterface(receiver.typ) {
		r.callMethod(s, c, receiver, method) // its type was a parameter
		return
	}
	var others []term
	for _, leaf := range r.trace(receiver.term) {
		if held, ok := leaf.unboxed(); ok {
			r.callMethod(s, c, held, method)
		} else if !leaf.isZero() {
			others = append(others, leaf)
		}
	}
	if others != nil {
		r.callAbstract(s, c, receiver, method, others)
	}
}

func (r *run) callMethod(s *site, c call, receiver operand, method *types.Func) {
	switch own := MethodFor(receiver.typ, method); {
	case own == nil:
		// An assertion has kept this value away.
	case types.IsInterface(receiver.typ):
		r.invoke(s, c, receiver, own)
	case r.methodOf(receiver.typ, own) != nil:
		r.callFunction(s, c.on(receiver), r.methodOf(receiver.typ, own), point{})
	default:
		r.standUnknown(s, c.on(receiver), "calls "+shortName(own)+" of a generic type", own)
	}
}

// callAbstract stands for a call through an interface whose value comes from outside the call.
func (r *run) callAbstract(s *site, c call, receiver operand, method *types.Func, leaves []term) {
	own := c.on(receiver)
	own.fn = method
	if role := r.roleOf(&own); role != library.Unknown {
		r.stand(s, own, role)
		return
	}
	role, driver := r.driverOf(method)
	own.pkg = driver
	if driver != "" {
		r.stand(s, own, role)
	}
	implemented := false
	for _, t := range r.implementationsFor(receiver.typ, method) {
		// A type that wraps another of the interface calls that one, and not itself.
		if !c.leadsThrough(MethodFor(t, method)) {
			r.callMethod(s, c, operand{receiver.to(unbox), t}, method)
			implemented = true
		}
	}
	isOutside := func(leaf term) bool { kind, _ := r.rootOf(leaf); return kind != 0 }
	switch declared := library.Declaration(receiver.typ); {
	case driver != "" || implemented:
	case isClock(c.signature):
		r.stand(s, own, library.Clock)
	case r.isOfFramework(receiver):
		r.stand(s, own, ofFramework)
	case len(c.args) == 0 && model.Is[*types.Basic](c.result(0)) && !slices.ContainsFunc(leaves, isOutside):
		r.stand(s, own, library.Reads) // of a library's value, as an error's SQLState is
	case declared != nil:
		r.standUnknown(s, own, "calls "+shortName(declared)+", an interface with no implementation to follow", declared)
	default:
		r.standUnknown(s, own, "calls "+method.Name()+" through an interface", nil)
	}
}

// leadsThrough reports whether a method is under way at the point.
func (p point) leadsThrough(method *types.Func) bool {
	return slices.ContainsFunc(p.chain(), func(q point) bool {
		return q.frame.fn.Synthetic == "" && q.frame.isOf(method)
	})
}
