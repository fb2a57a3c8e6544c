package load

import (
	"go/ast"
	"go/types"
)

// Code is the source of a package of the user's module, whose declarations
// have types. Its functions' bodies get theirs from [Program.TypesIn].
type Code struct {
	// Types is not the package that importers see: match their objects by name.
	Types *types.Package
	Files []*ast.File
}

// ModuleFiles returns the Go files of the package at path, or nil if it is not in the user's module.
func (p *Program) ModuleFiles(path string) []string {
	pkg := p.byPath[path]
	if pkg == nil || pkg.listed.Module == nil || !pkg.listed.Module.Main {
		return nil
	}
	return pkg.listed.GoFiles
}

// Code reads the source of a package that has [Program.ModuleFiles].
func (p *Program) Code(path string) *Code {
	pkg := p.byPath[path]
	code := &Code{Types: pkg.Types}
	if code.Types == nil {
		code.Types, _ = p.check(pkg)
	}
	for _, path := range pkg.listed.GoFiles {
		if file := p.parse(pkg, path); file != nil {
			code.Files = append(code.Files, file)
		}
	}
	return code
}

// TypesIn type-checks one function or initializer of code, and returns nil if it has an error.
// Checking only what is asked for keeps a large generated package cheap to enter.
func (p *Program) TypesIn(code *Code, node ast.Node) *types.Info {
	e, _ := node.(ast.Expr)
	at := node.Pos()
	if fn, ok := node.(*ast.FuncDecl); ok {
		// As a literal inside itself, a function sees its receiver and its type parameters.
		signature := *fn.Type
		signature.TypeParams = nil
		e, at = &ast.FuncLit{Type: &signature, Body: fn.Body}, fn.Body.Lbrace
	}
	info := &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	if types.CheckExpr(p.Fset, code.Types, at, e, info) != nil {
		return nil
	}
	return info
}

// Packages adds the packages that match patterns, whether or not they have directives, and returns their import paths.
func (p *Program) Packages(patterns ...string) (paths []string, err error) {
	listed, err := p.list(patterns...)
	for _, l := range listed {
		if l.Dir == "" && len(l.Errors) > 0 {
			return nil, listError(l)
		} else if len(l.GoFiles) > 0 {
			paths = append(paths, l.PkgPath)
		}
	}
	return paths, err
}
