package origin

import (
	"bytes"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
)

// A Stray is a call that gives a repository a transaction whose end the wrapper will not see.
type Stray struct {
	Pos    token.Pos
	Method *types.Func
}

const runtimePath = "github.com/cachewright/cachewright/runtime"

// Marks reports whether a file of the module may call runtime.Transaction.
func Marks(module *load.Module) bool {
	for _, content := range module.Sources() {
		if bytes.Contains(content, []byte(runtimePath+`"`)) && bytes.Contains(content, []byte(".Transaction(")) {
			return true
		}
	}
	return false
}

// A Store is a repository, as its callers see it.
type Store struct {
	Type *types.TypeName
	// Joiners are the Methods that write in a transaction which they are given.
	// Openers are those that return one which the wrapper does not follow.
	Methods, Joiners, Openers []*types.Func
	// Origins holds the code of the methods, which is no caller.
	Origins []*Method
}

// Strays finds the calls of a store's joiners that are given a transaction whose end the wrapper will not see.
func (r *Reader) Strays(module *load.Module, store Store) (found []Stray) {
	var opaque Harmless
	for _, fn := range store.Methods {
		opaque = append(opaque, fn)
	}
	for _, root := range r.callers(module, store) {
		declared, ok := root.Object().(*types.Func)
		if ok && !slices.ContainsFunc(store.Origins, func(m *Method) bool { return m.Reaches(declared) }) {
			if code := r.newRun(module, opaque).read(root, declared, nil); !code.unfinished {
				found = append(found, code.run.strays(store.Openers)...)
			}
		}
	}
	return slices.DeleteFunc(found, func(s Stray) bool { return !isAmong(s.Method, store.Joiners) })
}

// callers returns, of the packages that mention a joiner, the functions that begin a transaction. It adds
// those that call a joiner in a closure, which a helper may run in one.
func (r *Reader) callers(module *load.Module, store Store) (roots []*ssa.Function) {
	var paths []string
	for file, content := range module.Sources() {
		mentions := func(fn *types.Func) bool { return bytes.Contains(content, []byte("."+fn.Name()+"(")) }
		if slices.ContainsFunc(store.Joiners, mentions) && generatorOf(content) == "" {
			paths = append(paths, module.ImportPath(file))
		}
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	r.program.Add(paths...)
	for _, path := range paths {
		if r.program.ModuleFiles(path) == nil {
			continue
		}
		for _, instr := range instructions(r.source(path).functions...) {
			root, callee := outermost(instr.Parent()), calleeOf(instr)
			if callee == nil || slices.Contains(roots, root) {
				continue
			}
			begins := library.Lookup(r.libraryOf(callee), library.Name(callee)) == library.Begin
			if begins || isAmong(callee, store.Openers) || root != instr.Parent() && isAmong(callee, store.Joiners) {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// calleeOf returns the function or the method of an interface that an instruction calls by name, or nil.
func calleeOf(instr ssa.Instruction) *types.Func {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return nil
	} else if fn := call.Call.StaticCallee(); fn != nil {
		callee, _ := fn.Object().(*types.Func)
		return callee
	}
	return call.Call.Method
}

func isAmong(fn *types.Func, list []*types.Func) bool {
	return fn != nil && slices.ContainsFunc(list, func(other *types.Func) bool { return sameObject(fn, other) })
}

func (r *run) strays(openers []*types.Func) (found []Stray) {
	marks := func(c *call) bool { return c.fn != nil && fullName(c.fn) == runtimePath+".Transaction" }
	if slices.ContainsFunc(r.calls, marks) {
		return nil
	}
	for _, c := range r.calls {
		for _, arg := range c.params() {
			if c.role != vouched || c.fn == nil || !r.holdsConnection(arg) {
				continue
			}
			for _, leaf := range r.inner(arg.term) {
				if r.isOwnLeaf(leaf) || isAmong(leaf.call().fn, openers) {
					found = append(found, Stray{Pos: c.pos(), Method: c.fn})
				}
			}
		}
	}
	return found
}
