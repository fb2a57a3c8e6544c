package origin

import (
	"bytes"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// applyORM records a call of a library whose statements cannot be read. Its role says whether it writes.
func (r *run) applyORM(c *call) {
	r.note(ORMReads, c.point, "uses an ORM")
	r.noteRole(c, c.role, "calls "+shortName(c.fn))
	for _, arg := range c.params() {
		r.readQuery(c, arg.term, map[term]bool{})
	}
	destination := c.find(func(t types.Type) bool { return isAny(t) || isPointer(t) && !library.IsConnection(t) })
	switch c.role {
	case library.Raw:
		if r.constants(c.find(isString).term) == nil {
			r.note(Unknown, c.point, "builds its SQL")
		}
	case library.Changes:
		r.lendAll(c)
		r.runHooks(c, library.OnWrite)
	case library.Pipeline:
		// Each stage must be written out, so that its name has been seen.
		stages := r.inner(c.find(isAny).term)
		if slices.ContainsFunc(append(stages, r.inner(only(stages).to(deref+anyElement))...), r.isUnseen) {
			r.note(Unknown, c.point, "runs a pipeline that may have $out or $merge")
		}
	case library.Finds, library.FindsOne:
		r.lend(c.point, destination, true)
		r.runHooks(c, library.OnRead)
	}
}

func (r *run) isUnseen(leaf term) bool {
	_, isLiteral := leaf.value.(*ssa.Slice)
	return !isLiteral && !leaf.isAllocation()
}

// noteRole records the effect of an ORM's function, or of a word or a clause that it is given.
func (r *run) noteRole(c *call, role library.Role, what string) {
	switch role {
	case library.Changes:
		r.note(ORMWrites, c.point, what)
	case library.Locks:
		r.note(MustRun, c.point, "locks rows")
	case library.Clock:
		r.note(Clock, c.point, "uses the time")
	case library.Chance:
		r.note(Chance, c.point, what)
	}
}

// readQuery looks through what an ORM is given for words, clauses and pieces of SQL.
func (r *run) readQuery(c *call, t term, seen map[term]bool) {
	for _, text := range r.texts(t) {
		r.noteRole(c, library.Lookup(c.pkg, "word:"+text.s), "uses "+text.s)
		// A value that is mistaken for SQL only keeps the method from being cached.
		if strings.Contains(text.s, " ") || strings.HasSuffix(text.s, "()") || strings.Contains(text.s, "CURRENT_") {
			r.addFragment(text.s)
		}
	}
	for _, part := range r.partsOf(t, seen) {
		if held, ok := part.unboxed(); ok {
			r.noteRole(c, library.OfType(held.typ), "uses "+types.TypeString(held.typ, (*types.Package).Name))
		}
		r.readQuery(c, part, seen)
	}
}

// partsOf returns the values that a composite one is made of, the keys of a map too, unless they have been seen.
func (r *run) partsOf(t term, seen map[term]bool) (parts []term) {
	for _, leaf := range r.trace(t) {
		if _, isConstant := leaf.value.(*ssa.Const); isConstant || leaf.value == nil || seen[leaf] {
			continue
		}
		seen[leaf] = true
		if held, ok := leaf.unboxed(); ok {
			parts = append(parts, leaf, held.term)
			continue
		}
		for _, place := range append(r.locate(leaf), leaf) {
			if !place.isAllocation() {
				continue
			}
			for _, w := range place.memory().writes {
				parts = append(parts, w.value)
				if is[*types.Map](place.value.Type()) && w.value.value != nil {
					parts = append(parts, w.at.frame.term(*w.at.instr.Operands(nil)[1]))
				}
			}
			for _, arg := range place.call().args {
				parts = append(parts, arg.term)
			}
		}
	}
	return parts
}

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
		if !strings.HasPrefix(c.pkg, way.Library) && !way.Pool || c.frame.within(hooked) {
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
