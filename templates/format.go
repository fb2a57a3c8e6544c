package templates

import (
	"bytes"
	"go/format"
	"go/scanner"
	"go/token"
	"runtime"
	"slices"

	"github.com/dave/jennifer/jen"
	"golang.org/x/sync/errgroup"
)

// pieceBytes is about how much source is formatted at a time.
const pieceBytes = 32 << 10

// render returns f with its imports grouped, for [Format].
func render(f *jen.File) ([]byte, error) {
	f.NoFormat = true
	var raw bytes.Buffer
	err := f.Render(&raw)
	return groupImports(raw.Bytes()), err
}

// Format returns what [File] made as gofmt would leave it, or old if that is the same code.
// Formatting is most of the cost of a run, so it is avoided where it can be, and otherwise done in parallel.
func Format(source, old []byte) ([]byte, error) {
	if sameCode(source, old) {
		return old, nil
	}
	pieces := split(source)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, piece := range pieces {
		group.Go(func() error {
			formatted, err := format.Source(piece)
			pieces[i] = bytes.TrimSpace(formatted)
			return err
		})
	}
	err := group.Wait()
	return append(bytes.Join(pieces, []byte("\n\n")), '\n'), err
}

// sameCode reports whether formatted differs from raw only in spacing, and in what gofmt does besides:
// it drops the parentheses around a lone result, and gives the body of a long function literal its own line.
func sameCode(raw, formatted []byte) bool {
	nextRaw, nextFormatted := tokensOf(raw), tokensOf(formatted)
	var previous token.Token
	var dropped []bool // for each open parenthesis
	a, b := nextRaw(), nextFormatted()
	for ; a.kind != token.EOF || b.kind != token.EOF; previous, a = a.kind, nextRaw() {
		if a.kind == token.RBRACE && b.kind == token.SEMICOLON {
			b = nextFormatted()
		}
		drop := false
		if a.kind == token.LPAREN {
			drop = a != b && previous == token.RPAREN
			dropped = append(dropped, drop)
		} else if last := len(dropped) - 1; a.kind == token.RPAREN && last >= 0 {
			drop, dropped = dropped[last], dropped[:last]
		}
		if drop {
			continue
		} else if a != b {
			return false
		}
		b = nextFormatted()
	}
	return true
}

type lexeme struct {
	kind token.Token
	text string
}

func tokensOf(source []byte) (next func() lexeme) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	return func() lexeme {
		_, kind, text := s.Scan()
		return lexeme{kind, text}
	}
}

// split cuts source before doc comments, which only top-level declarations have.
func split(source []byte) (pieces [][]byte) {
	for len(source) > pieceBytes {
		next := bytes.Index(source[pieceBytes:], []byte("\n\n// "))
		if next < 0 {
			break
		}
		end := pieceBytes + next + len("\n\n")
		pieces, source = append(pieces, source[:end:end]), source[end:]
	}
	return append(pieces, source)
}

// groupImports puts the standard library first, so that an editor which does so on saving changes nothing.
func groupImports(source []byte) []byte {
	head, rest, _ := bytes.Cut(source, []byte("\nimport (\n"))
	imports, body, _ := bytes.Cut(rest, []byte("\n)\n"))
	var standard, others []byte
	for line := range bytes.SplitSeq(imports, []byte("\n")) {
		if host, _, _ := bytes.Cut(line, []byte("/")); bytes.ContainsRune(host, '.') {
			others = append(append(others, '\n'), line...)
		} else {
			standard = append(append(standard, line...), '\n')
		}
	}
	return slices.Concat(head, []byte("\nimport (\n"), standard, others, []byte("\n)\n"), body)
}
