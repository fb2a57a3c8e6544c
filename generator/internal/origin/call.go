package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A call is a call whose arguments have been evaluated. Variadic ones are in one slice.
type call struct {
	pos       token.Pos
	signature *types.Signature
	args      []value
	// site is nil for a call that a library makes.
	site *ast.CallExpr
	// fn and recv are set once the callee is known.
	fn   *types.Func
	recv value
}

// results returns v for each result.
func (c call) results(v value) []value { return slices.Repeat([]value{v}, c.signature.Results().Len()) }

// operands returns the receiver and the arguments.
func (c call) operands() []value { return append([]value{c.recv}, c.args...) }

// data returns the operands that are not contexts.
func (c call) data() []value {
	data := []value{c.recv}
	for i, arg := range c.args {
		if !IsContext(c.param(i)) {
			data = append(data, arg)
		}
	}
	return data
}

func (c call) param(i int) types.Type { return c.signature.Params().At(i).Type() }

// find returns the index of the first parameter whose type matches, or -1.
func (c call) find(matches func(types.Type) bool) int {
	for i := range c.args {
		if matches(c.param(i)) {
			return i
		}
	}
	return -1
}

// name spells the callee for a message.
func (c call) name() string {
	if receiver := receiverName(c.fn); receiver != "" {
		return receiver + "." + c.fn.Name()
	} else if c.fn.Pkg() == nil || c.fn.Signature().Recv() != nil {
		return c.fn.Name()
	}
	return c.fn.Pkg().Name() + "." + c.fn.Name()
}

func (r *run) call(e *ast.CallExpr) []value { return r.prepare(e)() }

// prepare evaluates the operands of a call, and returns the function that makes it.
func (r *run) prepare(e *ast.CallExpr) func() []value {
	if r.frame.info.Types[e.Fun].IsType() {
		return func() []value { return []value{r.convert(r.eval(e.Args[0]), r.typeOf(e.Args[0]), r.typeOf(e.Fun))} }
	} else if name := r.builtinName(e); name != "" {
		return func() []value { return []value{r.builtin(name, e)} }
	}
	signature, ok := r.typeOf(e.Fun).Underlying().(*types.Signature)
	if !ok {
		r.opaque(e.Pos(), "calls a function of a generic type")
		return func() []value { return []value{anything} }
	}
	callee, c := r.eval(e.Fun), call{pos: e.Pos(), signature: signature, site: e}
	if method, ok := e.Fun.(*ast.SelectorExpr); ok {
		c.pos = method.Sel.Pos()
	}
	for _, arg := range e.Args {
		c.args = append(c.args, r.evalAll(arg)...)
	}
	if fixed := signature.Params().Len() - 1; signature.Variadic() && !e.Ellipsis.IsValid() && len(c.args) >= fixed {
		rest := nothing
		if len(c.args) > fixed {
			rest = r.allocate(e.Rparen, listOf(c.args[fixed:]))
		}
		c.args = append(c.args[:fixed:fixed], rest)
	}
	return func() []value { return r.apply(c, callee) }
}

// apply calls each function that callee may be.
func (r *run) apply(c call, callee value) []value {
	results := c.results(value{})
	if r.state == nil {
		return results
	}
	callee = r.resolve(callee).withoutZero()
	if len(callee.atoms) == 0 {
		callee = anything
	}
	r.branching(func() {
		r.decidedBy(callee.from)
		r.anyOf(len(callee.atoms), func(i int) {
			for j, v := range r.applyAtom(c, callee.atoms[i]) {
				if j < len(results) {
					results[j] = r.join(results[j], v)
				}
			}
		})
	})
	return results
}

func (r *run) applyAtom(c call, callee atom) []value {
	switch callee := callee.(type) {
	case closure:
		return r.enter(c, &frame{outer: callee.in, body: callee.literal.Body, info: callee.in.info}, callee.literal.Type)
	case *function:
		c.fn, c.recv = callee.fn, callee.recv
		return r.applyFunction(c)
	case harmless:
		v := r.derive(c.args...)
		r.yielded |= v.from
		return c.results(v)
	case input:
		return r.callback(c, callee.param)
	}
	r.use(is(callee))
	return r.unfollowed(c, "calls a function value that cannot be followed")
}

func (r *run) applyFunction(c call) []value {
	if results, ok := r.contextCall(c); ok {
		return results
	}
	if recv := c.fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		return r.dispatch(c)
	}
	if results, ok := r.knownCall(c); ok {
		return results
	}
	if callee := r.declaration(c.fn); callee != nil && callee.info != nil {
		return r.enter(c, &frame{fn: c.fn, body: callee.Body, info: callee.info}, callee.Type, callee.Recv)
	} else if callee != nil {
		return r.unfollowed(c, "calls "+c.name()+", which does not compile")
	}
	return r.unfollowed(c, "calls "+c.name()+", which is outside the module")
}

// dispatch calls a method of an interface.
func (r *run) dispatch(c call) []value {
	if c.recv.typ == nil || r.program.ModuleFiles(typePackage(c.recv.typ)) == nil {
		if results, ok := r.knownCall(c); ok {
			return results
		}
	}
	if recv := r.resolve(c.recv); recv.typ != nil {
		found, indexes, _ := types.LookupFieldOrMethod(recv.typ, false, c.fn.Pkg(), c.fn.Name())
		// A value that embeds an interface could be said to hold itself.
		if method, ok := found.(*types.Func); ok && r.dispatching < longestPath {
			r.dispatching++
			defer func() { r.dispatching-- }()
			return r.apply(c, r.bind(place{value: recv, typ: recv.typ}, method, indexes, c.pos))
		}
	}
	if results, ok := r.lookalike(c); ok {
		return results
	}
	return r.unfollowed(c, "calls "+c.name()+" through an interface")
}

// unfollowed is a call that may do anything with what it is given.
func (r *run) unfollowed(c call, what string) []value {
	r.opaque(c.pos, what)
	r.reachesStore(c.pos, true, slices.ContainsFunc(c.operands(), isOwnTransaction))
	return r.handOver(c)
}

func (r *run) handOver(c call) []value {
	r.use(c.data()...)
	v := r.derive(c.data()...)
	r.clobber()
	r.callBack(c, v)
	return c.results(v)
}

// callback is a call of a function that the method's own caller gave it.
func (r *run) callback(c call, param int) []value {
	r.noteCallback(param)
	note(&r.Impure, c.pos, "calls a function that it is given")
	if slices.ContainsFunc(c.args, func(v value) bool { return r.leadsToConnection(v) || v.typ == nil && has[held](v) }) {
		r.opaque(c.pos, "gives its connection to a function that it is given")
	}
	return r.handOver(c)
}

func (r *run) noteCallback(param int) {
	if !slices.Contains(r.Callbacks, param) {
		r.Callbacks = append(r.Callbacks, param)
	}
}

// callBack calls the functions among a library call's arguments any number of times, with arg for each of their own.
func (r *run) callBack(c call, arg value) (results value) {
	for i, given := range c.args {
		t := c.param(i)
		if list, ok := t.Underlying().(*types.Slice); ok {
			t, given = list.Elem(), r.project(r.load(given), someIndex)
		}
		if signature, ok := t.Underlying().(*types.Signature); ok && len(given.withoutZero().atoms) > 0 {
			r.repeat(func() {
				args := slices.Repeat([]value{arg}, signature.Params().Len())
				results = r.join(results, r.derive(r.apply(call{pos: c.pos, signature: signature, args: args}, given)...))
			})
		}
	}
	return results
}
