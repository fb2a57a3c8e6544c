package load

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"os"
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

// A Decl is a package-level type declaration in a [File].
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

	decls   map[string]*Decl
	methods map[place]*Method
}

// place identifies a method by as much of its position as export data keeps.
type place struct {
	file, name string
	line       int
}

func (p *Program) placeOf(name string, pos token.Pos) place {
	at := p.Fset.Position(pos)
	return place{filepath.Base(at.Filename), name, at.Line}
}

func newIndex() *Index { return &Index{decls: map[string]*Decl{}, methods: map[place]*Method{}} }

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
		// An unreadable file is left for the parser to report.
		if content, err := os.ReadFile(path); err == nil && len(mentions(content)) == 0 {
			continue
		}
		if syntax := p.parse(pkg, path); syntax != nil {
			pkg.index.add(p, &File{path, syntax, pkg})
		}
	}
	return pkg.index
}

// Decl returns the declaration of a package-level type, or nil if its file has no directives.
func (p *Program) Decl(name *types.TypeName) *Decl { return p.Index(name.Pkg()).decls[name.Name()] }

// Method returns the declaration of an interface's method, or nil if its file has no directives.
func (p *Program) Method(method *types.Func) *Method {
	return p.Index(method.Pkg()).methods[p.placeOf(method.Name(), method.Pos())]
}

func (x *Index) add(p *Program, file *File) {
	attached := map[*ast.CommentGroup]bool{}
	read := func(doc *ast.CommentGroup, onInterface bool) ([]*directive.Directive, bool) {
		attached[doc] = true
		return p.directives(doc, onInterface)
	}
	for _, node := range file.Syntax.Decls {
		// sqlc copies a query's comments to its implementation as well as to Querier.
		if fn, ok := node.(*ast.FuncDecl); ok && ast.IsGenerated(file.Syntax) {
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
			_, isInterface := decl.Spec.Type.(*ast.InterfaceType)
			decl.Directives, decl.Garbled = read(doc, isInterface)
			annotated := len(decl.Directives) > 0
			for _, field := range methodFields(decl.Spec.Type) {
				method := &Method{Pos: field.Pos(), Decl: decl}
				method.Directives, method.Garbled = read(field.Doc, true)
				annotated = annotated || len(method.Directives) > 0
				x.methods[p.placeOf(field.Names[0].Name, field.Pos())] = method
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
		stray, _ := p.directives(comments, false)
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

func (p *Program) directives(doc *ast.CommentGroup, onInterface bool) (found []*directive.Directive, garbled bool) {
	if doc == nil {
		return nil, false
	}
	for _, comment := range doc.List {
		d, err := directive.Parse(comment.Pos(), comment.Text, onInterface)
		if mistake, ok := errors.AsType[*directive.Error](err); ok {
			p.Problems.Add(p.Fset.Position(mistake.Pos), "%s", mistake.Message)
			garbled = true
		} else if d != nil {
			found = append(found, d)
		}
	}
	return found, garbled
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
