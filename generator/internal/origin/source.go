package origin

import (
	"bytes"
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// A sourcePackage is a package of the user's module that a run has entered. It has types of its own, so that
// entering one does not mean reading all that it imports. Calls between packages are matched by name.
type sourcePackage struct {
	*load.Bodies
	// declared holds the functions that compile, by their names in the table of libraries.
	declared map[string]*ssa.Function
	// functions holds those, the initializer and all their closures.
	functions []*ssa.Function
	// whole says that no function that matters is missing from them.
	whole bool
	// usages is made when it is first needed.
	usages map[types.Object]*usage
	// mentioned holds the names in the functions that do not compile.
	mentioned map[string]bool
}

func (r *Reader) inModule(object types.Object) bool {
	return r.program.ModuleFiles(library.Path(object)) != nil
}

// source returns a package of the module.
func (r *Reader) source(path string) *sourcePackage {
	if r.packages[path] != nil {
		return r.packages[path]
	}
	pkg := &sourcePackage{
		Bodies: r.program.Bodies(path), declared: map[string]*ssa.Function{}, mentioned: map[string]bool{},
	}
	r.packages[path] = pkg
	for _, imported := range pkg.Types.Imports() {
		if r.ssa.Package(imported) == nil {
			r.ssa.CreatePackage(imported, nil, nil, false)
		}
	}
	files := pkg.compiling()
	built := r.ssa.CreatePackage(pkg.Types, files, pkg.Info, false)
	pkg.whole = build(built)
	if !pkg.whole {
		return pkg
	}
	pkg.functions = []*ssa.Function{built.Func("init")}
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				object, _ := pkg.Info.Defs[decl.Name].(*types.Func)
				if fn := r.ssa.FuncValue(object); fn != nil && fn.Blocks != nil {
					pkg.declared[library.Name(object)], pkg.functions = fn, append(pkg.functions, fn)
				}
			}
		}
	}
	for i := 0; i < len(pkg.functions); i++ {
		pkg.functions = append(pkg.functions, pkg.functions[i].AnonFuncs...)
	}
	return pkg
}

// build reports whether it could. go/ssa panics on code with errors, and not every error has a place.
func build(pkg *ssa.Package) (ok bool) {
	defer func() { ok = recover() == nil }()
	pkg.Build()
	return true
}

// compiling returns the package's files without the bodies and the initializers that do not compile.
// Any code that calls the wrapper's constructor is among those, since the old output is hidden.
func (pkg *sourcePackage) compiling() (files []*ast.File) {
	if len(pkg.Errors) == 0 {
		return pkg.Files
	}
	pkg.Info.InitOrder = slices.DeleteFunc(pkg.Info.InitOrder, func(i *types.Initializer) bool {
		return pkg.isBroken(i.Rhs)
	})
	for _, file := range pkg.Files {
		own := *file
		own.Decls = slices.Clone(file.Decls)
		for i, decl := range own.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && pkg.isBroken(fn) {
				empty := *fn
				empty.Body, own.Decls[i] = nil, &empty
			}
		}
		files = append(files, &own)
	}
	return files
}

func (pkg *sourcePackage) isBroken(node ast.Node) bool {
	broken := slices.ContainsFunc(pkg.Errors, func(e types.Error) bool {
		return node.Pos() <= e.Pos && e.Pos <= node.End()
	})
	// go/types says nothing more of what comes from an earlier error.
	for part := range ast.Preorder(node) {
		switch part := part.(type) {
		case *ast.Ident:
			used, _ := pkg.Info.Uses[part].(*types.Var)
			broken = broken || used != nil && model.Pointee(used.Type()).Underlying() == types.Typ[types.Invalid]
		case *ast.SelectorExpr:
			broken = broken || pkg.Info.Uses[part.Sel] == nil
		case *ast.CallExpr:
			broken = broken || pkg.Info.TypeOf(part) == nil
		}
	}
	for part := range ast.Preorder(node) {
		if assignment, ok := part.(*ast.AssignStmt); ok && broken {
			pkg.mention(assignment.Lhs...)
		} else if pair, ok := part.(*ast.KeyValueExpr); ok && broken && isFunc(pkg.Info.TypeOf(pair.Value)) {
			pkg.mention(pair.Key)
		}
	}
	return broken
}

func (pkg *sourcePackage) mention(list ...ast.Expr) {
	for _, e := range list {
		for part := range ast.Preorder(e) {
			if name, ok := part.(*ast.Ident); ok {
				pkg.mentioned[name.Name] = true
			}
		}
	}
}

// body returns the code of a function of the user's module, or nil.
func (r *Reader) body(fn *types.Func) *ssa.Function {
	if !r.inModule(fn) {
		return nil
	}
	return r.source(library.Path(fn)).declared[library.Name(fn)]
}

// blame returns the error that keeps a function of the module from compiling, or nil if only the hidden output does.
func (r *Reader) blame(object types.Object) *types.Error {
	if own := load.OwnErrors(r.source(library.Path(object)).Errors); len(own) > 0 {
		return &own[0]
	}
	return nil
}

// methodOf returns the function for a method of t, which may lead to an embedded field's. It returns nil for none.
func (r *Reader) methodOf(t types.Type, method *types.Func) *ssa.Function {
	if method == nil {
		return nil
	}
	selection := r.ssa.MethodSets.MethodSet(t).Lookup(method.Pkg(), method.Name())
	if selection == nil {
		return nil
	}
	return r.ssa.MethodValue(selection)
}

// functionsIn returns the functions of one file of the module, whose package may have to be listed first.
func (r *Reader) functionsIn(path, file string) []*ssa.Function {
	r.program.Add(path)
	if r.program.ModuleFiles(path) == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.source(path).functions), func(fn *ssa.Function) bool {
		return fn.Pos().IsValid() && r.program.Fset.File(fn.Pos()).Name() != file
	})
}

func outermost(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}

var generatedBy = regexp.MustCompile(`(?m)^// Code generated by ([^\s,;]*[^\s,;.])`)

// generatorOf returns the tool that a file says has generated it, or "".
func generatorOf(content []byte) string {
	head, _, _ := bytes.Cut(content, []byte("\npackage "))
	if match := generatedBy.FindSubmatch(head); match != nil {
		return string(match[1])
	}
	return ""
}

// libraryOf returns the package of an object as the table of libraries has it.
func (r *Reader) libraryOf(object types.Object) string {
	files := r.program.ModuleFiles(library.Path(object))
	if files == nil {
		return library.Path(object)
	}
	name := filepath.Base(r.program.Fset.PositionFor(object.Pos(), false).Filename)
	file := filepath.Join(filepath.Dir(files[0]), name)
	if _, known := r.generators[file]; !known {
		content, _ := os.ReadFile(file) // a position may be in no file
		r.generators[file] = "by:" + generatorOf(content)
	}
	return r.generators[file]
}
