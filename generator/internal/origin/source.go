package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"sync"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// A sourcePackage is a package of the user's module that a run has entered.
type sourcePackage struct {
	*load.Code
	// functions is keyed by "Receiver.Name", with nothing before the dot for a plain function.
	functions map[string]*declaration
	// initializers holds the values that package-level variables are declared with.
	initializers map[string]ast.Expr
	// writes is made when it is first needed.
	writes *writeIndex
}

// A declaration is a function with a body. Its info is nil if that does not compile.
type declaration struct {
	*ast.FuncDecl
	info  *types.Info
	check sync.Once
}

// packageAt returns the package at path, or nil if it is not the user's.
func (r *Reader) packageAt(path string) *sourcePackage {
	if r.packages[path] != nil || r.program.ModuleFiles(path) == nil {
		return r.packages[path]
	}
	r.typing.Lock()
	defer r.typing.Unlock()
	pkg := &sourcePackage{Code: r.program.Code(path), functions: map[string]*declaration{}, initializers: map[string]ast.Expr{}}
	r.packages[path] = pkg
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Body != nil {
					pkg.functions[receiverOf(decl)+"."+decl.Name.Name] = &declaration{FuncDecl: decl}
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if vars, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR && len(vars.Values) == len(vars.Names) {
						for i, name := range vars.Names {
							pkg.initializers[name.Name] = vars.Values[i]
						}
					}
				}
			}
		}
	}
	return pkg
}

// receiverOf returns the name of the type of a method's receiver, or "".
func receiverOf(fn *ast.FuncDecl) string {
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		for node := range ast.Preorder(fn.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}

// declaration returns the code of a function of the user's module, or nil.
func (r *Reader) declaration(fn *types.Func) *declaration {
	pkg := r.packageAt(packageOf(fn))
	if pkg == nil {
		return nil
	}
	return r.checked(pkg, pkg.functions[receiverName(fn)+"."+fn.Name()])
}

func (r *Reader) checked(pkg *sourcePackage, d *declaration) *declaration {
	if d != nil {
		d.check.Do(func() { d.info = r.typesIn(pkg, d.FuncDecl) })
	}
	return d
}

func (r *Reader) typesIn(pkg *sourcePackage, node ast.Node) *types.Info {
	r.typing.Lock()
	defer r.typing.Unlock()
	return r.program.TypesIn(pkg.Code, node)
}
