package adopt

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/types"
	"os"
	"slices"
	"strings"
)

const generateLine = "//go:generate go tool cachewright"

// A fileWriter makes the new text of one file.
type fileWriter struct {
	*Plan
	// spell gives a line as it is written, or with its answer.
	spell   func(line) string
	imports *imports
}

// render returns each file that has one of the stores.
func (p *Plan) render(spell func(line) string) (files []File, err error) {
	for _, s := range p.stores {
		if slices.ContainsFunc(files, func(f File) bool { return f.Path == s.path }) {
			continue
		}
		w, file := &fileWriter{p, spell, p.imports[s.path].clone()}, File{Path: s.path}
		if s.declared == nil {
			file.New, err = format.Source([]byte(w.newFile(s)))
		} else {
			file.Old, file.New, err = w.edit(filter(p.stores, func(other *store) bool { return other.path == s.path }))
		}
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (w *fileWriter) comments(lines []line, indent string) (text string) {
	for _, l := range lines {
		if directive := w.spell(l); l.isOff {
			text += indent + "// //cache:" + directive + "\n"
		} else if directive != "" {
			text += indent + "//cache:" + directive + "\n"
		}
	}
	return text
}

// declare spells a method with its directives.
func (w *fileWriter) declare(m *method, indent string) string {
	var signature bytes.Buffer
	types.WriteSignature(&signature, m.Signature(), w.imports.forCode)
	return w.comments(m.lines(), indent) + indent + m.Name() + signature.String() + "\n"
}

// embedded gives directives to the methods that an embedded interface declares. A
// pattern on the interface does for a plain write. The others are declared again.
func (w *fileWriter) embedded(methods []*method, indent string) (patterns []line, declarations string) {
	var writes []string
	for _, m := range methods {
		switch lines := m.lines(); {
		case len(lines) == 0:
		case slices.Equal(lines, []line{{directive: "write"}}):
			writes = append(writes, m.Name())
		default:
			declarations += "\n" + w.declare(m, indent)
		}
	}
	for some := range slices.Chunk(writes, namesInLine) {
		patterns = append(patterns, line{directive: "write " + strings.Join(some, ", ")})
	}
	return patterns, declarations
}

// generate returns the go:generate line and a blank one, for the first store of a package that lacks it.
func (w *fileWriter) generate(s *store) string {
	isGenerate := func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//go:generate ") && strings.Contains(c.Text, "cachewright")
	}
	for _, file := range w.code.Files {
		for _, group := range file.Comments {
			if slices.ContainsFunc(group.List, isGenerate) {
				return ""
			}
		}
	}
	if s != w.stores[0] {
		return ""
	}
	return generateLine + "\n\n"
}

// txFunc returns the function that [store.addTxTest] asked for, if it goes below this store.
func (w *fileWriter) txFunc(s *store) string {
	if w.txTest.store != s {
		return ""
	}
	context := strings.TrimPrefix(w.imports.forCode(types.NewPackage("context", "context"))+".Context", ".")
	return fmt.Sprintf("\n// %s reports whether the origin would run on a transaction from ctx.\n"+
		"func %[1]s(ctx %s) bool { return ctx.Value(%s) != nil }\n", w.txTest.name, context, w.txTest.key)
}

func (w *fileWriter) newFile(s *store) string {
	patterns, body := w.embedded(filter(s.methods, func(m *method) bool { return !s.canLeaveOut(m.Func) }), "")
	if s.embeds != nil {
		body = s.embeds.Name() + "\n" + body
	}
	own := filter(s.methods, func(m *method) bool { return s.canLeaveOut(m.Func) })
	for i, m := range own {
		if body != "" && (i == 0 || m.lines() != nil || own[i-1].lines() != nil) {
			body += "\n"
		}
		body += w.declare(m, "")
	}
	declaration := fmt.Sprintf("%s// %s is what the cache wraps of [%s].\n//\n%stype %[2]s interface {\n%[5]s}\n%s",
		w.generate(s), s.name, s.source.Name(), w.comments(append(s.lines(), patterns...), ""), body, w.txFunc(s))

	head := "package " + w.code.Types.Name() + "\n\n"
	if s == w.stores[0] {
		head = w.comments(w.defaults, "") + head
	}
	if constraint := w.constraintOf(s.source); constraint != "" {
		head = "//go:build " + constraint + "\n\n" + head
	}
	if imports := w.imports.block(); imports != "" {
		head += importOf(imports) + "\n"
	}
	return head + declaration
}

// edit adds the directives to the interfaces of one file.
func (w *fileWriter) edit(stores []*store) (old, edited []byte, err error) {
	if old, err = os.ReadFile(stores[0].path); err != nil {
		return nil, nil, err
	}
	file := w.fileOf(stores[0].declared)
	e := &editor{text: old, file: w.program.Fset.File(file.Package)}
	for _, s := range stores {
		if err := w.annotate(e, file, s); err != nil {
			return nil, nil, err
		}
	}
	if defaults := w.comments(w.defaults, ""); defaults != "" && stores[0] == w.stores[0] {
		e.above(file.Package, "", defaults, file.Doc != nil)
	}
	e.addImports(file, w.imports.block())
	return old, e.apply(), nil
}

func (w *fileWriter) annotate(e *editor, file *ast.File, s *store) error {
	group, spec := declarationOf(file, s.declared)
	literal, ok := spec.Type.(*ast.InterfaceType)
	if !ok {
		return fmt.Errorf("%s has no methods of its own to annotate: declare it as interface{ %s }",
			s.name, types.ExprString(spec.Type))
	}
	start, doc := group.Pos(), group.Doc
	if group.Lparen.IsValid() {
		start, doc = spec.Pos(), spec.Doc
	}
	indent, before := e.indentAt(start), len(e.insertions)

	inner, elsewhere := indent+"\t", []*method(nil)
	for _, m := range s.methods {
		declares := func(field *ast.Field) bool { return field.Names != nil && field.Names[0].Name == m.Name() }
		if i := slices.IndexFunc(literal.Methods.List, declares); i < 0 {
			elsewhere = append(elsewhere, m)
		} else if field := literal.Methods.List[i]; m.lines() != nil {
			e.above(field.Pos(), inner, w.comments(m.lines(), ""), field.Doc != nil)
		}
	}
	patterns, declarations := w.embedded(elsewhere, inner)
	if declarations != "" || len(e.insertions) > before {
		e.beforeClosing(literal.Methods, indent, declarations)
	}

	top := group.Pos()
	if group.Doc != nil {
		top = group.Doc.Pos()
	}
	e.insert(e.lineStart(top), w.generate(s))
	e.above(start, indent, w.comments(append(s.lines(), patterns...), ""), doc != nil)
	if function := w.txFunc(s); function != "" {
		e.insert(e.nextLine(group.End()), function)
	}
	return nil
}

func declarationOf(file *ast.File, name *types.TypeName) (group *ast.GenDecl, found *ast.TypeSpec) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GenDecl:
			group = node
		case *ast.TypeSpec:
			if node.Name.Pos() == name.Pos() {
				return group, node
			}
		}
	}
	return nil, nil
}
