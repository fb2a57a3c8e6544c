package origin

import (
	"bytes"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// A hook is code that the module has a library run with each query.
type hook struct {
	// on says with which queries, and is "" for all.
	on   library.Role
	code []term
	// plugin is set for a library's plugin that is not understood.
	plugin types.Object
}

// runHooks visits, once in a pass, each hook that the module registers for a library's calls.
func (r *run) runHooks(c *call, on library.Role) {
	for i, way := range library.Registrations {
		if !strings.HasPrefix(c.pkg, way.Library) && !way.Pool || c.frame.within(hooked) ||
			way.Library == byEnt && !r.suspectsEnt {
			continue
		}
		for _, h := range r.registered(i) {
			if slices.Contains(r.hooks, h) || h.on != "" && h.on != on {
				continue
			}
			r.hooks = append(r.hooks, h)
			if h.plugin != nil && !r.harmless.has(h.plugin) {
				what := "runs under the plugin " + shortName(h.plugin) + ", which is not understood"
				r.add(Effect{Kind: Unknown, Pos: c.pos(), What: what, Cause: h.plugin})
			}
			for _, code := range h.code {
				r.runHook(c.point, code)
			}
		}
	}
}

func (r *run) runHook(at point, code term) {
	if fn, _ := functionOf(code); fn != nil {
		r.callUnseen(at, hooked, operand{code, fn.Signature})
	} else if held, ok := code.unboxed(); ok && !isFunc(held.typ) {
		var names []string
		for method := range code.value.Type().Underlying().(*types.Interface).Methods() {
			names = append(names, method.Name())
		}
		r.visitMethods(at, held.typ, names)
	}
}

// registered returns the hooks that the module sets up in one of the ways of [library.Registrations].
func (r *run) registered(index int) []*hook {
	key := hookKey{r.module, index}
	if found, done := r.allHooks[key]; done {
		return found
	}
	way := library.Registrations[index]
	var found []*hook
	for file, content := range r.module.Sources() {
		marked := slices.ContainsFunc(way.Marks, func(mark string) bool {
			return bytes.Contains(content, []byte(mark))
		})
		if !marked || !bytes.Contains(content, []byte(way.Imported)) || generatorOf(content) != "" {
			continue
		}
		for _, instr := range instructions(r.functionsIn(r.module.ImportPath(file), file)...) {
			if h := r.outside.hookAt(instr, way); h != nil {
				found = append(found, h)
			}
		}
	}
	r.allHooks[key] = found
	return found
}

// hookAt returns the hook that an instruction registers, or nil.
func (r *run) hookAt(instr ssa.Instruction, way library.Registration) *hook {
	code := func(v ssa.Value) []term { return r.codeIn(r.frameOutside(instr.Parent()).term(v), map[term]bool{}) }
	switch instr := instr.(type) {
	case *ssa.Return:
		if slices.Contains(way.Methods, instr.Parent().Name()) && len(instr.Results) == 1 {
			return &hook{code: code(instr.Results[0])}
		}
	case *ssa.Store:
		if to, ok := instr.Addr.(*ssa.FieldAddr); ok && way.Pool && isDriver(to.X.Type()) {
			owner := library.Declaration(to.X.Type())
			name := "field:" + owner.Name() + "." + fieldAt(to.X.Type(), to.Field).Name()
			if library.Lookup(library.Path(owner), name) == library.Hook {
				return &hook{code: code(instr.Val)}
			}
		}
	case *ssa.Call:
		callee := instr.Call.StaticCallee()
		if callee == nil || callee.Object() == nil || !strings.HasPrefix(r.libraryOf(callee.Object()), way.Library) {
			return nil
		}
		switch c := r.frameOutside(instr.Parent()).term(instr).call(); c.role {
		case library.Hook:
			return &hook{on: r.chosenBy(c), code: code(c.last().value)}
		case library.Plugin:
			return &hook{plugin: r.pluginOf(c)}
		}
	}
	return nil
}

// chosenBy returns which of gorm's queries a chain such as Callback().Query().Before(…) is for.
func (r *run) chosenBy(c *call) library.Role {
	for range maxSteps {
		if c.role == library.OnRead || c.role == library.OnWrite {
			return c.role
		} else if len(c.args) > 0 {
			c = only(r.trace(c.args[0].term)).call()
		}
	}
	return ""
}

// pluginOf returns the type or the constructor of a plugin that is not understood, or nil.
// The module's own plugins register their hooks in their own code.
func (r *run) pluginOf(c *call) types.Object {
	leaf := only(r.trace(c.last().term))
	if held, ok := leaf.unboxed(); ok && library.OfType(held.typ) == library.Unknown {
		if declared := library.Declaration(held.typ); declared != nil && !r.inModule(declared) {
			return declared
		}
	} else if made := leaf.call(); made.role == library.Unknown && made.fn != nil {
		return made.fn
	}
	return nil
}

// codeIn returns the functions, and the values with methods, that a hook is made of.
func (r *run) codeIn(t term, seen map[term]bool) (code []term) {
	parts := r.partsOf(t, seen)
	for _, leaf := range r.trace(t) {
		_, isBox := leaf.unboxed()
		if fn, _ := functionOf(leaf); fn != nil || isBox {
			code = append(code, leaf)
		}
		// A library often wraps a hook.
		for _, arg := range leaf.call().args {
			if !seen[arg.to(unbox)] {
				seen[arg.to(unbox)], parts = true, append(parts, arg.term)
			}
		}
	}
	for _, part := range parts {
		code = append(code, r.codeIn(part, seen)...)
	}
	return code
}
