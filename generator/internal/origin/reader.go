package origin

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/ent"
	"github.com/cachewright/cachewright/generator/internal/gorm"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// A Reader reads the origins of one program. It is not safe for concurrent use.
type Reader struct {
	program *load.Program
	ssa     *ssa.Program
	// outside holds the frames of constructors and initializers.
	outside *run

	// The rest keeps what has been worked out.
	packages        map[string]*sourcePackage
	generators      map[string]string // by file
	methods         map[methodKey]*Method
	named           map[*ssa.Function]*Method
	accessors       map[string]*Accessor
	implementations map[implementationKey][]types.Type
	allHooks        map[hookKey][]*hook
	gorms           map[*load.Module]*gorm.Reader
	ent             *ent.Reader
	readable        map[string]bool
	sentinels       map[string]types.Object
	spellings       map[ast.Node]*spelling
	files           map[string][]byte
}

type methodKey struct{ origin, method, harmless string }

type implementationKey struct {
	module        *load.Module
	iface, method string
}

type hookKey struct {
	module *load.Module
	way    int
}

// NewReader returns a reader that has read nothing yet.
func NewReader(program *load.Program) *Reader {
	r := &Reader{
		program: program, ssa: ssa.NewProgram(program.Fset, ssa.BareInits),
		packages: map[string]*sourcePackage{}, generators: map[string]string{},
		accessors: map[string]*Accessor{}, implementations: map[implementationKey][]types.Type{},
		allHooks: map[hookKey][]*hook{}, sentinels: map[string]types.Object{},
		gorms: map[*load.Module]*gorm.Reader{}, readable: map[string]bool{}, ent: ent.NewReader(program),
		methods: map[methodKey]*Method{}, named: map[*ssa.Function]*Method{},
		spellings: map[ast.Node]*spelling{}, files: map[string][]byte{},
	}
	r.outside = r.newRun(nil, nil)
	return r
}

// Method reads origin's implementation of an interface's method. It never returns nil.
func (r *Reader) Method(origin types.Type, method *types.Func, harmless Harmless) *Method {
	key := methodKey{origin.String(), method.Id(), fmt.Sprint(harmless)}
	if r.methods[key] == nil {
		r.methods[key] = r.readMethod(r.ownType(origin), method, harmless)
	}
	return r.methods[key]
}

func (r *Reader) readMethod(origin types.Type, method *types.Func, harmless Harmless) *Method {
	concrete := MethodFor(origin, method)
	fn := r.methodOf(origin, concrete)
	var typeArgs []types.Type
	if fn != nil && (fn.Origin() != nil || fn.Blocks == nil) {
		fn, typeArgs = r.body(concrete.Origin()), fn.TypeArgs()
	}
	declared := library.Declaration(origin)
	if fn == nil || declared == nil || !r.inModule(declared) {
		unread := &Method{}
		unread.giveUp(method.Pos(), "has no code in this module that compiles")
		if concrete != nil && r.inModule(concrete) {
			unread.Broken = r.blame(concrete)
		}
		return unread
	}
	return r.newRun(r.program.ModuleOf(library.Path(declared)), harmless).read(fn, concrete, typeArgs)
}

// ownType returns a type as its package's own code has it.
func (r *Reader) ownType(t types.Type) types.Type {
	declared := library.Declaration(t)
	if declared == nil || !r.inModule(declared) || types.Unalias(model.Pointee(t)).(*types.Named).TypeArgs().Len() > 0 {
		return t
	}
	own, ok := r.source(library.Path(declared)).Types.Scope().Lookup(declared.Name()).(*types.TypeName)
	if !ok {
		return t
	} else if isPointer(t) {
		return types.NewPointer(own.Type())
	}
	return own.Type()
}

// function reads a function that a directive names. It returns nil if that has no code.
func (r *Reader) function(fn *types.Func) *Method {
	body := r.body(fn.Origin())
	if body != nil && r.named[body] == nil {
		r.named[body] = r.newRun(r.program.ModuleOf(library.Path(fn)), nil).read(body, fn, nil)
	}
	return r.named[body]
}
