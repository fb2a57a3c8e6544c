package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
)

// A File is a source file that mentions directives.
type File struct {
	Path   string
	Syntax *ast.File
	pkg    *Package
}

// File returns a file of pkg whose declarations have been indexed.
func (p *Program) File(pkg *Package, path string) *File { return &File{path, pkg.files[path], pkg} }

// A Decl is a package-level type declaration in a [File], or its package clause, which has no Spec.
type Decl struct {
	File       *File
	Spec       *ast.TypeSpec
	Directives []*directive.Directive
	// Garbled says that one of the directives did not parse, and has been reported.
	Garbled bool
}

// Find returns the first directive of that name, or nil.
func (d *Decl) Find(name string) *directive.Directive {
	for _, found := range d.Directives {
		if found.Name == name {
			return found
		}
	}
	return nil
}

// A Method is a method as one interface declares it.
type Method struct {
	Pos        token.Pos
	Decl       *Decl
	Directives []*directive.Directive
	Garbled    bool
}

// An Index holds the declarations of a package's files that mention directives.
type Index struct {
	// Annotated lists the types that have directives, on themselves or on a method.
	Annotated []*Decl

	defaults []*Decl
	decls    map[string]*Decl
	methods  map[string][]*Method // by name
}

func newIndex() *Index { return &Index{decls: map[string]*Decl{}, methods: map[string][]*Method{}} }

// Index returns the declarations of pkg, reading them on first use.
func (p *Program) Index(of *types.Package) *Index {
	if of == nil || p.byPath[of.Path()] == nil {
		return newIndex()
	}
	pkg := p.byPath[of.Path()]
	if pkg.index != nil {
		return pkg.index
	}
	pkg.index = newIndex()
	for _, path := range pkg.listed.GoFiles {
		// An unreadable file is left for the parser to report. Nobody here can reword a library's prose.
		if content, err := p.ReadFile(path); err == nil {
			if directives, nearMiss := mentions(content); len(directives) == 0 && (!nearMiss || pkg.isLibrary()) {
				continue
			}
		}
		if syntax := p.parse(pkg, path); syntax != nil {
			pkg.index.add(p, &File{path, syntax, pkg})
		}
	}
	return pkg.index
}

// isLibrary reports whether the package is in the standard library or a downloaded module.
func (pkg *Package) isLibrary() bool {
	module := pkg.listed.Module
	if module != nil && module.Replace != nil {
		module = module.Replace
	}
	return module == nil || module.Version != ""
}

// Defaults returns the package clauses of pkg that have directives above them.
func (p *Program) Defaults(pkg *types.Package) []*Decl { return p.Index(pkg).defaults }

// Decl returns the declaration of a package-level type, or nil if its file has no directives.
func (p *Program) Decl(name *types.TypeName) *Decl { return p.Index(name.Pkg()).decls[name.Name()] }

// Method returns the declaration of an interface's method, or nil if its file has no directives.
//
// A position from export data does not match the source's under cgo, a //line comment or coverage.
// So the method is compared with the methods of the declared types, whose positions are as wrong as its own.
func (p *Program) Method(method *types.Func) (unexported *Method) {
	pkg := method.Pkg()
	candidates := p.Index(pkg).methods[method.Name()]
	if len(candidates) > 0 && !pkg.Complete() {
		_, _ = p.Import(pkg.Path()) // fills in pkg, which has already compiled
	}
	at := p.Fset.Position(method.Pos())
	for _, candidate := range candidates {
		if candidate.Pos == method.Pos() {
			return candidate
		}
		owner := pkg.Scope().Lookup(candidate.Decl.Spec.Name.Name)
		if owner != nil {
			own, _, _ := types.LookupFieldOrMethod(owner.Type(), false, pkg, method.Name())
			if own != nil && p.Fset.Position(own.Pos()) == at {
				return candidate
			}
			continue
		}
		// Export data leaves out b in "type A b", so only the file, and perhaps the line, can tell.
		source := p.Fset.Position(candidate.Pos)
		if filepath.Base(source.Filename) == filepath.Base(at.Filename) &&
			(unexported == nil || source.Line == at.Line) {
			unexported = candidate
		}
	}
	return unexported
}

func (x *Index) add(p *Program, file *File) {
	attached := map[*ast.CommentGroup]bool{}
	read := func(doc *ast.CommentGroup, at directive.Place) ([]*directive.Directive, bool) {
		attached[doc] = true
		return p.directives(doc, at)
	}
	clause := &Decl{File: file}
	for group := range headerOf(file.Syntax) {
		found, garbled := read(group, directive.AtTopLevel)
		clause.Directives, clause.Garbled = append(clause.Directives, found...), clause.Garbled || garbled
	}
	if len(clause.Directives) > 0 || clause.Garbled {
		x.defaults = append(x.defaults, clause)
	}
	generated := ast.IsGenerated(file.Syntax)
	for _, node := range file.Syntax.Decls {
		// sqlc copies a query's comments to its implementation as well as to Querier.
		if fn, ok := node.(*ast.FuncDecl); ok && generated {
			attached[fn.Doc] = true
		}
		group, ok := node.(*ast.GenDecl)
		if !ok || group.Tok != token.TYPE {
			continue
		}
		for _, spec := range group.Specs {
			decl := &Decl{File: file, Spec: spec.(*ast.TypeSpec)}
			doc := decl.Spec.Doc
			if !group.Lparen.IsValid() {
				doc = group.Doc
			}
			decl.Directives, decl.Garbled = read(doc, placeOn(decl.Spec))
			annotated := len(decl.Directives) > 0
			for _, field := range methodFields(decl.Spec.Type) {
				method := &Method{Pos: field.Pos(), Decl: decl}
				method.Directives, method.Garbled = read(field.Doc, directive.OnAnInterface)
				annotated = annotated || len(method.Directives) > 0
				x.methods[field.Names[0].Name] = append(x.methods[field.Names[0].Name], method)
			}
			x.decls[decl.Spec.Name.Name] = decl
			if annotated {
				x.Annotated = append(x.Annotated, decl)
			}
		}
	}
	for _, comments := range file.Syntax.Comments {
		if attached[comments] {
			continue
		}
		stray, _ := p.directives(comments, placeOf(file.Syntax, comments, p.Fset.File(comments.Pos())))
		for _, d := range stray {
			p.Problems.Add(p.Fset.Position(d.Pos), "cache:%s is attached to nothing: put it directly above "+
				"a package-level interface or one of its methods, with no blank line between", d.Name)
		}
	}
}

func methodFields(t ast.Expr) (fields []*ast.Field) {
	literal, ok := ast.Unparen(t).(*ast.InterfaceType)
	if !ok {
		return nil
	}
	for _, field := range literal.Methods.List {
		if len(field.Names) > 0 {
			fields = append(fields, field)
		} else {
			fields = append(fields, methodFields(field.Type)...)
		}
	}
	return fields
}

// Methods returns the declarations of a type's methods that have bodies.
func (p *Program) Methods(name *types.TypeName) (methods []*ast.FuncDecl) {
	pkg := p.byPath[name.Pkg().Path()]
	if pkg == nil {
		return nil
	}
	for _, path := range pkg.listed.GoFiles {
		if file := p.parse(pkg, path); file != nil {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && fn.Body != nil &&
					firstName(fn.Recv) == name.Name() {
					methods = append(methods, fn)
				}
			}
		}
	}
	return methods
}

// Imports returns the packages that file imports under name. "." gives its dot imports.
func (p *Program) Imports(file *File, name string) []string {
	return importsNamed(file.pkg, file.Syntax, name)
}

// PackageImports is like [Program.Imports] over all the files of file's package.
func (p *Program) PackageImports(file *File, name string) (paths []string) {
	for _, path := range file.pkg.listed.GoFiles {
		if syntax := p.parse(file.pkg, path); syntax != nil {
			paths = append(paths, importsNamed(file.pkg, syntax, name)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func importsNamed(pkg *Package, file *ast.File, name string) (paths []string) {
	for _, spec := range file.Imports {
		imported := pkg.listed.Imports[spec.Path.Value[1:len(spec.Path.Value)-1]]
		if imported == nil {
			continue
		}
		// A blank import is how a file gives a package to its directives alone.
		as := imported.Name
		if spec.Name != nil && spec.Name.Name != "_" {
			as = spec.Name.Name
		}
		if as == name {
			paths = append(paths, imported.PkgPath)
		}
	}
	return paths
}
