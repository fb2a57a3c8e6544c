package origin

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/constant"
	"go/scanner"
	"go/token"
	"go/types"
	"io"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// A spelling is a declaration without its comments, its layout and its strings, which are kept apart.
type spelling struct {
	tokens  [sha256.Size]byte
	strings []string
}

// WriteCode writes out all the Go code that the method has been followed through. No comment or position is part
// of that. Neither is the text of a statement, since only a reader of SQL can leave its comments out.
func (m *Method) WriteCode(w io.Writer) {
	if m.run == nil {
		return
	}
	var spellings []*spelling
	for _, f := range m.run.visited {
		if fn := outermost(f.fn); fn.Syntax() != nil && fn.Object() != nil {
			spellings = append(spellings, m.run.spell(fn.Object(), fn.Syntax()))
		}
	}
	for _, variable := range m.run.variables {
		spellings = append(spellings, m.run.spell(variable, m.run.initializer(variable)))
	}
	for i, s := range spellings {
		if slices.Index(spellings, s) < i {
			continue
		}
		_, _ = w.Write(s.tokens[:])
		for _, text := range s.strings {
			if i := slices.IndexFunc(m.Statements, func(s *Statement) bool { return s.wasWrittenAs(text) }); i >= 0 {
				fmt.Fprintln(w, i)
			} else {
				fmt.Fprintf(w, "%q\n", text)
			}
		}
	}
	var names []string
	for _, t := range m.run.handed {
		names = append(names, t.Underlying().String())
	}
	for _, c := range m.run.calls {
		if c.fn != nil {
			names = append(names, library.Path(c.fn))
		}
	}
	slices.Sort(names)
	fmt.Fprintln(w, slices.Compact(names))
}

func (s *Statement) wasWrittenAs(text string) bool {
	return s.SQL == text || s.executions[0].written == text
}

// WriteFunction is [Method.WriteCode] for a function that a directive names.
func (r *Reader) WriteFunction(w io.Writer, fn *types.Func) {
	if code := r.function(fn); code != nil {
		code.WriteCode(w)
	}
}

func (r *Reader) spell(declared types.Object, node ast.Node) *spelling {
	if r.spellings[node] != nil {
		return r.spellings[node]
	}
	s, hash, info := &spelling{}, sha256.New(), r.source(library.Path(declared)).Info
	r.writeTokens(hash, node)
	// A constant counts by its value, wherever it is declared.
	ast.Inspect(node, func(part ast.Node) bool {
		e, _ := part.(ast.Expr)
		value := info.Types[e].Value
		if value != nil && value.Kind() == constant.String {
			s.strings = append(s.strings, constant.StringVal(value))
		} else if value != nil {
			fmt.Fprintln(hash, value.ExactString())
		}
		return value == nil
	})
	hash.Sum(s.tokens[:0])
	r.spellings[node] = s
	return s
}

func (r *Reader) writeTokens(w io.Writer, node ast.Node) {
	file := r.program.Fset.File(node.Pos())
	if r.files[file.Name()] == nil {
		r.files[file.Name()], _ = r.program.ReadFile(file.Name()) // it has just been parsed
	}
	content := r.files[file.Name()]
	text := content[min(file.Offset(node.Pos()), len(content)):min(file.Offset(node.End()), len(content))]
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var words []string
	for _, kind, word := s.Scan(); kind != token.EOF; _, kind, word = s.Scan() {
		// Where lines break decides which commas and semicolons there are.
		closes := kind == token.RBRACE || kind == token.RPAREN || kind == token.RBRACK
		if last := len(words) - 1; closes && last >= 0 && (words[last] == "," || words[last] == ";") {
			words = words[:last]
		}
		if kind != token.IDENT {
			word = kind.String()
		}
		words = append(words, word)
	}
	fmt.Fprintln(w, strings.Join(words, " "))
}
