package templates

import (
	"bytes"
	"go/format"
	"runtime"
	"slices"

	"github.com/dave/jennifer/jen"
	"golang.org/x/sync/errgroup"
)

// pieceBytes is about how much source is formatted at a time.
const pieceBytes = 32 << 10

// render returns f as gofmt and goimports would leave it. Formatting is most of
// the cost of a large interface, so the declarations are done in parallel.
func render(f *jen.File) ([]byte, error) {
	f.NoFormat = true
	var raw bytes.Buffer
	if err := f.Render(&raw); err != nil {
		return nil, err
	}
	pieces := split(groupImports(raw.Bytes()))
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
