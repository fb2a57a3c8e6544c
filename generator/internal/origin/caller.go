package origin

import (
	"bytes"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
)

// A Stray is a call that gives a repository a transaction whose end the wrapper will not see.
type Stray struct {
	Pos    token.Pos
	Method *types.Func
	// Opener is the repository's method that began the transaction, and Commit is where the caller commits it.
	// Opener is nil if the caller began it on a driver.
	Opener *types.Func
	Commit token.Pos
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

// Strays reads each function of the module that begins a transaction, on a driver or with one of the openers, and
// is no part of an origin. It finds the calls of the repository's methods that are given that transaction.
func (r *Reader) Strays(module *load.Module, methods, openers []*types.Func, origins []*Method) (found []Stray) {
	pattern := `Begin|Transaction\(|\.Tx\(`
	for _, fn := range openers {
		pattern += `|\.` + fn.Name() + `\(`
	}
	begins := regexp.MustCompile(pattern)
	var roots []*ssa.Function
	for file, content := range module.Sources() {
		if generatorOf(content) != "" || !begins.Match(content) {
			continue
		}
		for _, instr := range instructions(r.functionsIn(module.ImportPath(file), file)...) {
			if root := outermost(instr.Parent()); r.begins(instr, openers) && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	var opaque Harmless
	for _, fn := range methods {
		opaque = append(opaque, fn)
	}
	for _, root := range roots {
		declared, ok := root.Object().(*types.Func)
		if ok && !slices.ContainsFunc(origins, func(m *Method) bool { return m.Reaches(declared) }) {
			if code := r.newRun(module, opaque).read(root, declared, nil); !code.unfinished {
				found = append(found, code.run.strays(openers)...)
			}
		}
	}
	return found
}

func (r *Reader) begins(instr ssa.Instruction, openers []*types.Func) bool {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	callee := call.Call.Method
	if fn := call.Call.StaticCallee(); fn != nil {
		callee, _ = fn.Object().(*types.Func)
	}
	return callee != nil && (isAmong(callee, openers) ||
		library.Lookup(r.libraryOf(callee), library.Name(callee)) == library.Begin)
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
				if r.isOwnLeaf(leaf) {
					found = append(found, Stray{Pos: c.pos(), Method: c.fn})
				} else if commit := r.commitOf(leaf); commit != nil && isAmong(leaf.call().fn, openers) {
					found = append(found, Stray{c.pos(), c.fn, leaf.call().fn, commit.pos()})
				}
			}
		}
	}
	return found
}

// commitOf returns a driver's call that commits a leaf, or a part of it, or nil.
func (r *run) commitOf(leaf term) *call {
	isLeaf := func(conn term) bool { return conn.register == leaf.register }
	for _, c := range r.calls {
		if c.role == library.Commit && slices.ContainsFunc(r.inner(c.connection()), isLeaf) {
			return c
		}
	}
	return nil
}
