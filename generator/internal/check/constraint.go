package check

import (
	"go/build"
	"go/build/constraint"
	"io"
	"path/filepath"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// buildConstraint returns the condition under which file is built. The output's
// name cannot end in _linux.go as the source's does, so that part is spelled out.
func buildConstraint(file *load.File) string {
	var all constraint.Expr
	and := func(e constraint.Expr) {
		if all != nil {
			e = &constraint.AndExpr{X: all, Y: e}
		}
		all = e
	}
	for _, group := range file.Syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() > file.Syntax.Package || !constraint.IsGoBuild(comment.Text) {
				continue
			}
			if e, err := constraint.Parse(comment.Text); err == nil {
				and(e)
			}
		}
	}

	stem, _, _ := strings.Cut(filepath.Base(file.Path), ".")
	words := strings.Split(stem, "_")[1:]
	if n := len(words); n > 0 && excluded("", words[n-1]) {
		// In name_a_b.go, a counts if the file is still excluded on the architecture b.
		if n > 1 && excluded(words[n-1], words[n-2]+"_"+words[n-1]) {
			and(&constraint.TagExpr{Tag: words[n-2]})
		}
		and(&constraint.TagExpr{Tag: words[n-1]})
	}
	if all == nil {
		return ""
	}
	return all.String()
}

// excluded reports whether a file named x_suffix.go is left out on arch with no operating system.
func excluded(arch, suffix string) bool {
	context := build.Context{GOARCH: arch, OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package x")), nil
	}}
	match, _ := context.MatchFile("", "x_"+suffix+".go")
	return !match
}
