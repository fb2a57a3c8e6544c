package adopt

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/format"
	"go/token"
	"slices"
	"strings"
)

const byteOrderMark = "\ufeff"

// An editor inserts text into a file, and leaves all that was there but the spaces where it breaks a line.
type editor struct {
	text       []byte
	file       *token.File
	insertions []insertion
}

type insertion struct {
	offset int
	text   string
	// spaces counts those after offset that it takes the place of.
	spaces int
}

func (e *editor) insert(offset int, text string) {
	if text != "" {
		e.insertions = append(e.insertions, insertion{offset: offset, text: text})
	}
}

func (e *editor) lineStart(pos token.Pos) int {
	start := bytes.LastIndexByte(e.text[:e.file.Offset(pos)], '\n') + 1
	if start == 0 && bytes.HasPrefix(e.text, []byte(byteOrderMark)) {
		return len(byteOrderMark)
	}
	return start
}

// nextLine returns the start of the line after the one at pos, ending that one if the file does not.
func (e *editor) nextLine(pos token.Pos) int {
	offset := e.file.Offset(pos)
	if i := bytes.IndexByte(e.text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	e.insert(len(e.text), "\n")
	return len(e.text)
}

func (e *editor) before(pos token.Pos) string {
	return string(e.text[e.lineStart(pos):e.file.Offset(pos)])
}

func (e *editor) indentAt(pos token.Pos) string {
	before := e.before(pos)
	return before[:len(before)-len(strings.TrimLeft(before, " \t"))]
}

func (e *editor) startsLine(pos token.Pos) bool { return strings.TrimSpace(e.before(pos)) == "" }

// above puts comments on the lines above pos. indent is used if what is at pos needs a line of its own first.
func (e *editor) above(pos token.Pos, indent, comments string, afterDoc bool) {
	if !e.startsLine(pos) {
		e.breakLine(pos, indented(comments, indent)+indent)
		return
	}
	indent = e.indentAt(pos)
	if start := e.lineStart(pos); afterDoc {
		previous := e.text[bytes.LastIndexByte(e.text[:start-1], '\n')+1 : start]
		// gofmt sets directives off from the prose above them.
		if prose := bytes.Trim(previous, " \t"+byteOrderMark); bytes.HasPrefix(prose, []byte("// ")) {
			e.insert(start, indent+"//\n")
		}
	}
	e.insert(e.lineStart(pos), indented(comments, indent))
}

func indented(lines, indent string) (text string) {
	for line := range strings.Lines(lines) {
		text += indent + line
	}
	return text
}

// beforeClosing adds declarations at the end of an interface, whose brace gets a line of its own.
func (e *editor) beforeClosing(methods *ast.FieldList, indent, declarations string) {
	if e.startsLine(methods.Closing) {
		e.insert(e.lineStart(methods.Closing), declarations)
		return
	}
	if declarations != "" || e.lineStart(methods.Opening) == e.lineStart(methods.Closing) {
		e.breakLine(methods.Closing, declarations+indent)
	}
}

// breakLine moves what is at pos to a new line, with text before it.
func (e *editor) breakLine(pos token.Pos, text string) {
	before := e.before(pos)
	spaces := len(before) - len(strings.TrimRight(before, " \t"))
	e.insertions = append(e.insertions, insertion{e.file.Offset(pos) - spaces, "\n" + text, spaces})
}

// importOf returns the declaration that has these specs.
func importOf(specs string) string {
	if strings.Count(specs, "\n") == 1 {
		return "import " + specs[1:]
	}
	return "import (\n" + specs + ")\n"
}

func (e *editor) addImports(file *ast.File, specs string) {
	if specs == "" {
		return
	}
	after := file.Name.End()
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
			if after = group.End(); group.Rparen.IsValid() && len(group.Specs) > 0 && e.startsLine(group.Rparen) {
				e.insert(e.lineStart(group.Rparen), "\n"+specs)
				return
			}
		}
	}
	// It goes first, in case the go:generate line has the same place.
	e.insertions = slices.Insert(e.insertions, 0, insertion{offset: e.nextLine(after), text: "\n" + importOf(specs)})
}

// apply returns the new text, with the file's own line ends. One that gofmt would leave alone stays so.
func (e *editor) apply() []byte {
	first, _, _ := bytes.Cut(e.text, []byte("\n"))
	withEnds := func(text string) string {
		if bytes.HasSuffix(first, []byte("\r")) {
			return strings.ReplaceAll(text, "\n", "\r\n")
		}
		return text
	}
	slices.SortStableFunc(e.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var edited []byte
	done := 0
	for _, next := range e.insertions {
		edited = append(append(edited, e.text[done:next.offset]...), withEnds(next.text)...)
		done = next.offset + next.spaces
	}
	edited = append(edited, e.text[done:]...)

	formatted := func(text []byte) []byte {
		plain, marked := bytes.CutPrefix(text, []byte(byteOrderMark))
		plain, err := format.Source(plain)
		if err != nil {
			return text
		} else if marked {
			return []byte(byteOrderMark + withEnds(string(plain)))
		}
		return []byte(withEnds(string(plain)))
	}
	if bytes.Equal(formatted(e.text), e.text) {
		return formatted(edited)
	}
	return edited
}
