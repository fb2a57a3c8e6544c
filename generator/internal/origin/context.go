package origin

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A ContextValue is one use of a value in a context, or of a part of one.
type ContextValue struct {
	// Pos is the call of Value, or of the function that makes it and is not followed.
	Pos token.Pos
	// Chain lists the functions on the way there, from the one that the method calls to the innermost.
	Chain []*types.Func
	// Connection says that the value is a transaction or another handle of the database.
	Connection bool
	// Library says that a function which is not followed takes it.
	Library bool
	// Framework spells a part of a framework's own context, as in `.Header.Get("Club")`. It is "" for other values.
	Framework string
	// Key is the key as code in KeyPackage can spell it, or "".
	Key, KeyPackage string

	// key is the same for two reads of one value, and empty if unknown. part spells the field of it that is used.
	key, part string
	// presence says that the code only tests whether that is there.
	presence bool
}

// Through spells the chain for a message, as in "scope, which calls auth.Tenant".
func (v ContextValue) Through(from *types.Package) string {
	names := make([]string, len(v.Chain))
	for i, fn := range v.Chain {
		names[i] = fn.Name()
		if library.Path(fn) != from.Path() && fn.Signature().Recv() == nil {
			names[i] = shortName(fn)
		}
	}
	return strings.Join(names, ", which calls ")
}

// takesFromContext reports whether a call gives a value of its context. One that is not understood does if it
// is a function of nothing else, or if it cannot fail and returns plain data, a connection or a type of the module.
func (c *call) takesFromContext() bool {
	if c.role != library.Unknown {
		return (c.role == library.Value || c.role == library.Takes) && !c.byLibrary
	}
	isGivenContext := c.find(isContext).typ != nil || c.find(isCarrier).typ != nil
	if c.fn == nil || c.result(0) == nil || !isGivenContext {
		return false
	}
	t, declared := c.result(0), library.Declaration(c.result(0))
	if isContext(t) || len(c.args) == 1 {
		return !isContext(t)
	}
	isBuilder := len(c.args) > len(c.params()) && alike(t, c.args[0].typ)
	isData := !hasReferences(t) || isAny(t) || library.IsConnection(t) ||
		declared != nil && c.frame.run.inModule(declared)
	return !c.fails() && !isBuilder && isData
}

// isCarrier reports whether t is a framework's own context: it is a context.Context and more, or it gives one.
func isCarrier(t types.Type) bool {
	if model.Is[*types.Basic](t) || model.IsContext(t) || library.IsConnection(t) {
		return false
	}
	getters := []string{"Context", "UserContext", "Ctx", "Request"}
	return isContext(t) || slices.ContainsFunc(getters, func(name string) bool {
		getter := library.Method(t, name)
		if getter == nil || getter.Signature().Params().Len() > 0 || getter.Signature().Results().Len() != 1 {
			return false
		}
		result := getter.Signature().Results().At(0).Type()
		return isContext(result) || model.IsNamed(model.Pointee(result), "net/http", "Request")
	})
}

func (r *run) isOfFramework(v operand) bool {
	if !r.hasCarrier || model.IsContext(v.typ) {
		return false
	}
	kind, _ := r.rootOf(only(r.trace(v.term)))
	return kind == framework
}

// frameworkStep makes a call of a framework's method a step to a part of its context.
func (c *call) frameworkStep() path { return fieldStep(c.fn.Name() + c.constants()) }

// constants spells the arguments of a call but its context, with "…" for one that is not a constant string.
func (c *call) constants() string {
	var args []string
	for _, arg := range c.params() {
		if texts := c.frame.run.constants(arg.term); len(texts) == 1 && isString(arg.typ) {
			args = append(args, strconv.Quote(texts[0]))
		} else if !isContext(arg.typ) && !isNil(arg.value) {
			args = append(args, "…")
		}
	}
	return "(" + strings.Join(args, ",") + ")"
}

// identify returns which value of a context, and which part of it, a leaf is.
func (r *run) identify(leaf term) (v ContextValue) {
	switch kind, _ := r.rootOf(leaf); {
	case kind == framework:
		v.key, v.Framework = "framework", "."+strings.Join(leaf.path.plain(), ".")
	case kind != fromContext:
		return v
	case leaf.call().role == library.Value:
		v = r.keyOf(leaf.call().params()[0].term)
	default:
		v = ContextValue{key: fullName(leaf.call().fn) + leaf.call().constants(), Library: true}
	}
	v.part = strings.Join(append(leaf.path.plain(), ""), ".")
	return v
}

// keyOf returns a value with only its key filled in, as far as that is known.
func (r *run) keyOf(t term) (v ContextValue) {
	key := operand{t, t.typ()}
	if held, ok := only(r.trace(t)).unboxed(); ok {
		key = held
	}
	if load, ok := key.value.(*ssa.UnOp); ok {
		if g, ok := load.X.(*ssa.Global); ok && g.Object() != nil {
			return ContextValue{key: fullName(g.Object()), Key: g.Name(), KeyPackage: library.Path(g.Object())}
		}
	}
	spelling := "{}"
	if c, ok := only(r.trace(key.term)).value.(*ssa.Const); ok && c.Value != nil {
		spelling = "(" + c.Value.ExactString() + ")"
	} else if !model.Is[*types.Struct](key.typ) || model.Fields(key.typ) != nil {
		return v
	}
	v.key = types.TypeString(types.Unalias(key.typ), nil) + spelling
	if named, ok := types.Unalias(key.typ).(*types.Named); ok && named.TypeArgs().Len() == 0 {
		v.Key, v.KeyPackage = named.Obj().Name()+spelling, library.Path(named.Obj())
	}
	return v
}

// noteAssertion records an assertion that the method's context is a framework's.
func (r *run) noteAssertion(at point, instr *ssa.TypeAssert) {
	if model.IsContext(instr.X.Type()) && isCarrier(instr.AssertedType) {
		if kind, _ := r.rootOf(only(r.trace(at.frame.term(instr.X)))); kind == argument {
			r.note(Asserts, at, types.TypeString(instr.AssertedType, (*types.Package).Name))
		}
	}
}

// addContextValue lists a use of a leaf that is in a context, unless that is a logger or only the way to a context.
func (r *run) addContextValue(at point, leaf term, typ types.Type, how use) {
	v := r.identify(leaf)
	if v.Framework == "" && leaf.value != nil {
		at = leaf.point()
	} else if how == compared && isCarrier(typ) {
		return
	}
	asserted := []types.Type{leaf.call().resultOrNil()}
	for _, instr := range instructions(at.frame.fn) {
		assertion, ok := instr.(*ssa.TypeAssert)
		if ok && slices.Contains(r.trace(at.frame.term(assertion.X)), term{register: leaf.register}) {
			asserted = append(asserted, substitute(assertion.AssertedType, at.frame.typeArgs))
		}
	}
	if slices.ContainsFunc(asserted, r.isHarmless) {
		return
	}
	isConnection := func(t types.Type) bool { return t != nil && library.IsConnection(t) }
	v.Connection = v.Framework == "" && (r.runsOn(leaf) || slices.ContainsFunc(asserted, isConnection))
	for _, p := range at.chain() {
		if fn, ok := p.frame.fn.Object().(*types.Func); ok && p.frame.fn.Synthetic == "" &&
			!sameObject(fn, r.found.Func) {
			v.Chain = append(v.Chain, fn)
		}
	}
	v.Pos, v.presence = at.pos(), how == compared
	if v.Library {
		v.Chain = append(v.Chain, leaf.call().fn)
	}
	r.found.Context = append(r.found.Context, v)
}

func (c *call) resultOrNil() types.Type {
	if c.signature == nil {
		return nil
	}
	return c.result(0)
}

// runsOn reports whether a statement runs on a leaf, or on a part of it.
func (r *run) runsOn(leaf term) bool {
	return slices.ContainsFunc(r.calls, func(c *call) bool {
		isLeaf := func(conn term) bool { return conn.register == leaf.register }
		return c.role.UsesDatabase() && slices.ContainsFunc(r.inner(c.connection()), isLeaf)
	})
}

// Setters returns the functions that put v in a context, or nil if other packages can too.
func (r *Reader) Setters(v ContextValue) (setters []*types.Func) {
	if v.Key == "" || token.IsExported(v.Key) || r.program.ModuleFiles(v.KeyPackage) == nil {
		return nil
	}
	for _, instr := range instructions(r.source(v.KeyPackage).functions...) {
		if staticRole(instr) != library.WithValue {
			continue
		}
		key := r.outside.keyOf(r.frameOutside(instr.Parent()).term(instr.(*ssa.Call).Call.Args[1])).key
		fn, ok := outermost(instr.Parent()).Object().(*types.Func)
		if key == "" || key == v.key && !ok {
			return nil
		} else if key == v.key {
			setters = append(setters, fn)
		}
	}
	return setters
}

// Reaches reports whether the method may call a function.
func (m *Method) Reaches(fn *types.Func) bool {
	return m.run != nil && slices.ContainsFunc(m.run.visited, func(f *frame) bool { return f.isOf(fn) })
}
