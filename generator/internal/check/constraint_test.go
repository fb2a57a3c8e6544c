package check

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/load"
)

func TestBuildConstraint(t *testing.T) {
	for _, c := range []struct{ name, head, want string }{
		{"store.go", "", ""},
		{"linux.go", "", ""},
		{"user_store.go", "", ""},
		{"linux_store.go", "", ""},
		{"store_linux.go", "", "linux"},
		{"user_store_arm64.go", "", "arm64"},
		{"store_linux_arm64.go", "", "linux && arm64"},
		{"store_windows.go", "// A licence.\n\n//go:build a || b\n\n", "(a || b) && windows"},
	} {
		syntax, err := parser.ParseFile(token.NewFileSet(), c.name, c.head+"package p\n\n//go:build late\n", parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if got := buildConstraint(&load.File{Path: c.name, Syntax: syntax}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
