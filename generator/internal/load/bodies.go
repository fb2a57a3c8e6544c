package load

import (
	"go/ast"
	"go/types"
	"slices"
)

// Code is the source of a package of the user's module, with the types of its declarations.
type Code struct {
	// Types is not the package that importers see: match their objects by name.
	Types *types.Package
	Files []*ast.File
}

// Bodies is [Code] whose functions have been type-checked too.
type Bodies struct {
	Code
	Info *types.Info
	// Errors holds what does not compile. A use of the hidden output is one.
	Errors []types.Error
}

// ModuleFiles returns the Go files of the package at path, or nil if it is not in the user's module.
func (p *Program) ModuleFiles(path string) []string {
	pkg := p.byPath[path]
	if pkg == nil || pkg.listed.Module == nil || !pkg.listed.Module.Main {
		return nil
	}
	return pkg.listed.GoFiles
}

// Has reports whether the package at path has been listed.
func (p *Program) Has(path string) bool { return p.byPath[path] != nil }

// Add lists those of the module's packages that have not been. One that cannot be listed is in no build.
func (p *Program) Add(paths ...string) {
	paths = slices.DeleteFunc(slices.Clone(paths), p.Has)
	if len(paths) > 0 {
		_, _ = p.Packages(paths...)
	}
}

// Named returns the paths of the listed packages that have this name, or this very path.
func (p *Program) Named(name string) (paths []string) {
	for path, pkg := range p.byPath {
		if path == name || pkg.listed.Name == name {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Code reads the declarations of a package. It returns nil if that is not in the user's module.
func (p *Program) Code(path string) *Code {
	if p.ModuleFiles(path) == nil {
		return nil
	}
	pkg := p.byPath[path]
	if pkg.Types == nil {
		pkg.Types, pkg.TypeErrors = p.check(pkg, nil)
	}
	return &Code{pkg.Types, p.syntax(pkg)}
}

// Bodies type-checks the whole of a package that has [Program.ModuleFiles].
func (p *Program) Bodies(path string) *Bodies {
	pkg := p.byPath[path]
	if pkg.bodies != nil {
		return pkg.bodies
	}
	info := &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	checked, problems := p.check(pkg, info)
	pkg.bodies = &Bodies{Code{checked, p.syntax(pkg)}, info, problems}
	return pkg.bodies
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
