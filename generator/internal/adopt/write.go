package adopt

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/load"
)

const generateLine = "//go:generate go tool cachewright"

// write makes the file's new text.
func (p *Plan) write() (err error) {
	if p.declared == nil {
		p.New, err = format.Source([]byte(p.newFile()))
		return err
	}
	if p.Old, err = os.ReadFile(p.Path); err != nil {
		return err
	}
	e := &editor{text: p.Old, file: p.pkg.program.Fset.File(p.declared.Pos())}
	if err := p.edit(e); err != nil {
		return err
	}
	p.New = e.apply()
	return nil
}

func comments(directives []string, indent string) (text string) {
	for _, directive := range directives {
		text += indent + "//cache:" + directive + "\n"
	}
	return text
}

// declare spells a method with its directives.
func (p *Plan) declare(m *method, indent string) string {
	var signature bytes.Buffer
	types.WriteSignature(&signature, m.Signature(), p.imports.forCode)
	return comments(m.lines(), indent) + indent + m.Name() + signature.String() + "\n"
}

// embedded gives directives to the methods that an embedded interface declares. A
// pattern on the interface does for a plain write. The others are declared again.
func (p *Plan) embedded(methods []*method, indent string) (declarations string) {
	const width = 120
	var line string
	for _, m := range methods {
		switch lines := m.lines(); {
		case len(lines) == 0:
		case !slices.Equal(lines, []string{"write"}):
			declarations += "\n" + p.declare(m, indent)
		case line == "" || len(line)+len(m.Name()) > width:
			line = "write " + m.Name()
			p.directives = append(p.directives, line)
		default:
			line += ", " + m.Name()
			p.directives[len(p.directives)-1] = line
		}
	}
	return declarations
}

// generate returns the go:generate line and a blank one, unless the package has it.
func (p *Plan) generate() string {
	for _, file := range p.pkg.Files {
		for _, group := range file.Comments {
			if slices.ContainsFunc(group.List, func(c *ast.Comment) bool {
				return strings.HasPrefix(c.Text, "//go:generate ") && strings.Contains(c.Text, "cachewright")
			}) {
				return ""
			}
		}
	}
	return generateLine + "\n\n"
}

// txFunc returns the function that [Plan.addTxTest] asked for, if a directive names it.
func (p *Plan) txFunc() string {
	if p.txTest.name == "" || !slices.ContainsFunc(p.directives, func(d string) bool { return strings.HasSuffix(d, " tx="+p.txTest.name) }) {
		return ""
	}
	context := p.imports.forCode(types.NewPackage("context", "context"))
	return fmt.Sprintf("\n// %s reports whether the origin would run on a transaction from ctx.\nfunc %[1]s(ctx %s) bool { return ctx.Value(%s) != nil }\n",
		p.txTest.name, strings.TrimPrefix(context+".Context", "."), p.txTest.key)
}

func (p *Plan) newFile() string {
	var body string
	own := slices.DeleteFunc(slices.Clone(p.methods), func(m *method) bool { return p.comesEmbedded(m.Func) })
	if p.embeds != nil {
		body = p.embeds.Name() + "\n" + p.embedded(slices.DeleteFunc(slices.Clone(p.methods), func(m *method) bool { return slices.Contains(own, m) }), "")
	}
	for i, m := range own {
		if body != "" && (i == 0 || m.lines() != nil || own[i-1].lines() != nil) {
			body += "\n"
		}
		body += p.declare(m, "")
	}
	declaration := fmt.Sprintf("%s// %s is what the cache wraps of [%s].\n//\n%stype %[2]s interface {\n%[5]s}\n%s",
		p.generate(), p.name, p.source.Name(), comments(p.directives, ""), body, p.txFunc())

	head := "package " + p.pkg.Types.Name() + "\n\n"
	source := &load.File{Path: p.pkg.pathOf(p.source.Pos()), Syntax: p.pkg.fileOf(p.source)}
	if constraint := source.Constraint(); constraint != nil {
		head = "//go:build " + constraint.String() + "\n\n" + head
	}
	if imports := p.imports.block(); imports != "" {
		head += importOf(imports) + "\n"
	}
	return head + declaration
}

// edit adds the directives to an interface that is there.
func (p *Plan) edit(e *editor) error {
	file := p.pkg.fileOf(p.declared)
	group, spec := declarationOf(file, p.declared)
	literal, ok := spec.Type.(*ast.InterfaceType)
	if !ok {
		return fmt.Errorf("%s has no methods of its own to annotate: declare it as interface{ %s }", p.name, types.ExprString(spec.Type))
	}
	start, doc := group.Pos(), group.Doc
	if group.Lparen.IsValid() {
		start, doc = spec.Pos(), spec.Doc
	}
	indent := e.indentAt(start)

	inner, elsewhere := indent+"\t", []*method(nil)
	for _, m := range p.methods {
		i := slices.IndexFunc(literal.Methods.List, func(field *ast.Field) bool { return field.Names != nil && field.Names[0].Name == m.Name() })
		if i < 0 {
			elsewhere = append(elsewhere, m)
		} else if field := literal.Methods.List[i]; m.lines() != nil {
			e.above(field.Pos(), inner, m.lines(), field.Doc != nil)
		}
	}
	if declarations := p.embedded(elsewhere, inner); declarations != "" || len(e.insertions) > 0 {
		e.beforeClosing(literal.Methods, indent, declarations)
	}

	top := group.Pos()
	if group.Doc != nil {
		top = group.Doc.Pos()
	}
	e.insert(e.lineStart(top), p.generate())
	e.above(start, indent, p.directives, doc != nil)
	if function := p.txFunc(); function != "" {
		e.insert(e.nextLine(group.End()), function)
	}
	e.addImports(file, p.imports.block())
	return nil
}

func declarationOf(file *ast.File, name *types.TypeName) (*ast.GenDecl, *ast.TypeSpec) {
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
			for _, spec := range group.Specs {
				if spec := spec.(*ast.TypeSpec); spec.Name.Pos() == name.Pos() {
					return group, spec
				}
			}
		}
	}
	panic("a type of the package is in none of its declarations")
}
