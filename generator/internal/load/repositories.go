package load

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
)

// An Outline is what syntax alone shows of a repository, which need not be in the loaded packages.
type Outline struct {
	Path, Package, Name string
	// Schema says that it or its package has one, and Tables that it or a method lists some.
	Schema, Tables bool
	// MayWrite is false if all its methods are in sight and none has a verb that writes.
	MayWrite bool
	// Names holds the identifiers in its declaration.
	Names map[string]bool
	// Optional says that its file is not in every build.
	Optional bool
}

// NameIn spells the repository as code in the package at path would.
func (o Outline) NameIn(path string) string {
	if o.Path == path {
		return o.Name
	}
	return o.Package + "." + o.Name
}

// IsUnseenBy reports whether a write through the repository may change what another reads, and not drop it.
// Two that have tables, from a schema or by hand, drop each other's reads by those.
func (o Outline) IsUnseenBy(hasTables bool) bool { return o.MayWrite && (!hasTables || !o.HasTables()) }

// HasTables reports whether it has any, from a schema or by hand.
func (o Outline) HasTables() bool { return o.Schema || o.Tables }

// Repositories outlines every repository of a module. It reads the module once a run.
func (p *Program) Repositories(m *Module) []Outline {
	if m.outlines != nil {
		return m.outlines
	}
	found := []Outline{}
	schemas := map[string]bool{}
	for path, content := range m.Sources() {
		if !bytes.Contains(content, []byte("cache:repository")) && !bytes.Contains(content, []byte("cache:schema")) {
			continue
		}
		var syntax *ast.File
		if pkg := p.byPath[m.ImportPath(path)]; pkg != nil {
			syntax = pkg.files[path]
		}
		if syntax == nil {
			// A file that does not parse is reported when its own package is generated.
			syntax, _ = parser.ParseFile(token.NewFileSet(), path, content,
				parser.ParseComments|parser.SkipObjectResolution)
		}
		file := Outline{Path: m.ImportPath(path), Package: syntax.Name.Name,
			Optional: (&File{Path: path, Syntax: syntax}).Constraint() != nil}
		for group := range headerOf(syntax) {
			schemas[file.Path] = schemas[file.Path] || says(group, "schema")
		}
		for _, decl := range syntax.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				found = append(found, outlines(file, group)...)
			}
		}
	}
	for i, outline := range found {
		found[i].Schema = outline.Schema || schemas[outline.Path]
		found[i].MayWrite = outline.MayWrite || found[i].Schema
	}
	m.outlines = found
	return found
}

func outlines(file Outline, group *ast.GenDecl) (found []Outline) {
	writes := []string{"write", "update", "delete"}
	for _, spec := range group.Specs {
		spec, doc := spec.(*ast.TypeSpec), group.Doc
		if group.Lparen.IsValid() {
			doc = spec.Doc
		}
		if !says(doc, "repository") {
			continue
		}
		outline := file
		outline.Name, outline.Schema, outline.Names = spec.Name.Name, says(doc, "schema"), map[string]bool{}
		literal, ok := spec.Type.(*ast.InterfaceType)
		outline.MayWrite = !ok || says(doc, writes...) ||
			slices.ContainsFunc(literal.Methods.List, func(field *ast.Field) bool {
				return field.Names == nil || says(field.Doc, writes...)
			})
		outline.Tables = says(doc, "tables") || ok &&
			slices.ContainsFunc(literal.Methods.List, func(field *ast.Field) bool { return says(field.Doc, "tables") })
		for node := range ast.Preorder(spec.Type) {
			if name, ok := node.(*ast.Ident); ok {
				outline.Names[name.Name] = true
			}
		}
		found = append(found, outline)
	}
	return found
}

func says(doc *ast.CommentGroup, names ...string) bool {
	found, _ := directive.ParseGroup(doc, directive.OnAnInterface)
	return slices.ContainsFunc(found, func(d *directive.Directive) bool { return slices.Contains(names, d.Name) })
}
