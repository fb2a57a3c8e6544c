package origin

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// A Reader reads the origins of one program. It is not safe for concurrent use.
type Reader struct {
	program      *load.Program
	packages     map[string]*sourcePackage
	initializers map[ast.Expr]*types.Info
	// byEnt says of each file that has been looked at whether ent generated it.
	byEnt map[string]bool
	// taken holds what each function that has been asked about takes from a context.
	taken map[*types.Func][]ContextValue
	// typing is held while go/types checks or imports anything, which [Reader.Prepare] does from another goroutine.
	typing sync.Mutex
}

// NewReader returns a reader that has read nothing yet.
func NewReader(program *load.Program) *Reader {
	return &Reader{
		program: program, packages: map[string]*sourcePackage{}, initializers: map[ast.Expr]*types.Info{},
		byEnt: map[string]bool{}, taken: map[*types.Func][]ContextValue{},
	}
}

var testDouble = regexp.MustCompile(`^(?i:mock|fake|stub|noop|nop|unimplemented)|(Mock|Fake|Stub)$`)

// Implementations returns the types of iface's package that implement it, each as T or else *T.
// It leaves out mocks, and wrappers that hold another of the interface.
func (r *Reader) Implementations(iface *types.TypeName) []types.Type {
	return ImplementationsIn(iface.Pkg(), iface)
}

// ImplementationsIn is [Reader.Implementations] for any package.
func ImplementationsIn(pkg *types.Package, iface *types.TypeName) (found []types.Type) {
	methods := iface.Type().Underlying().(*types.Interface)
	for _, name := range pkg.Scope().Names() {
		declared, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || testDouble.MatchString(name) {
			continue
		}
		named, ok := declared.Type().(*types.Named)
		if !ok || types.IsInterface(named) || named.TypeParams().Len() > 0 || wraps(named, methods) {
			continue
		}
		for _, t := range []types.Type{named, types.NewPointer(named)} {
			if types.Implements(t, methods) {
				found = append(found, t)
				break
			}
		}
	}
	return found
}

// wraps reports whether t has a field that is the whole interface. A type that does not compile seems to implement anything, and counts too.
func wraps(t types.Type, iface *types.Interface) bool {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return t.Underlying() == types.Typ[types.Invalid]
	}
	return slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return types.IsInterface(field.Type()) && types.Implements(field.Type(), iface) ||
			field.Embedded() && pointee(field.Type()).Underlying() == types.Typ[types.Invalid]
	})
}

// Package returns a package of the user's module with its unexported names, or nil.
func (r *Reader) Package(path string) *load.Code {
	if pkg := r.packageAt(path); pkg != nil {
		return pkg.Code
	}
	return nil
}

// Method reads origin's implementation of an interface's method. It never returns nil.
func (r *Reader) Method(origin types.Type, method *types.Func) *Method {
	run := r.newRun()
	run.follow(origin, method)
	run.summarize(method.Signature())
	return &run.Method
}

// Prepare returns a function that type-checks the bodies of origin's methods. It may run beside calls of
// [Reader.Method], which then find that work done, but beside no other use of the program.
func (r *Reader) Prepare(origin types.Type) func() {
	var steps []func()
	for method := range types.NewMethodSet(origin).Methods() {
		fn := method.Obj().(*types.Func)
		if pkg := r.packageAt(packageOf(fn)); pkg != nil {
			steps = append(steps, func() { r.checked(pkg, pkg.functions[receiverName(fn)+"."+fn.Name()]) })
		}
	}
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

// SameShape reports whether two methods have as many parameters and results. Their types may come from two readings of a package.
func SameShape(a, b *types.Func) bool {
	return a.Signature().Params().Len() == b.Signature().Params().Len() && a.Signature().Results().Len() == b.Signature().Results().Len()
}

// entry is a call of fn in which each argument is the caller's own.
func entry(fn *types.Func) call {
	c := call{pos: fn.Pos(), signature: fn.Signature()}
	for i := range fn.Signature().Params().Len() {
		c.args = append(c.args, is(input{param: i}))
	}
	return c
}

func (r *run) follow(origin types.Type, method *types.Func) {
	found, indexes, _ := types.LookupFieldOrMethod(origin, true, method.Pkg(), method.Name())
	concrete, ok := found.(*types.Func)
	if !ok || !SameShape(concrete, method) {
		r.opaque(method.Pos(), "is not a method of "+typeName(origin))
		return
	}
	r.Func = concrete
	receiver := is(held{name: typeName(origin), pos: concrete.Pos()})
	r.apply(entry(concrete), r.bind(place{receiver, receiver, origin}, concrete, indexes, concrete.Pos()))
}
