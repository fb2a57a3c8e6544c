package load

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"iter"
	"math/bits"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Constraint returns the condition under which the file is built, or nil. It spells out what the file
// says by ending in _linux.go or by importing "C", since the output can do neither.
func (f *File) Constraint() (all constraint.Expr) {
	and := func(e constraint.Expr) {
		if all != nil {
			e = &constraint.AndExpr{X: all, Y: e}
		}
		all = e
	}
	for _, e := range writtenConstraints(f.Syntax) {
		and(e)
	}
	stem, _, _ := strings.Cut(filepath.Base(f.Path), ".")
	words := strings.Split(stem, "_")[1:]
	if n := len(words); n > 0 && excluded("", words[n-1]) {
		// In name_a_b.go, a counts if the file is still excluded on the architecture b.
		if n > 1 && excluded(words[n-1], words[n-2]+"_"+words[n-1]) {
			and(&constraint.TagExpr{Tag: words[n-2]})
		}
		and(&constraint.TagExpr{Tag: words[n-1]})
	}
	if slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` }) {
		and(&constraint.TagExpr{Tag: "cgo"})
	}
	return all
}

// writtenConstraints follows the go command: "+build" lines count only where there is no "go:build"
// line, and only outside the package's documentation.
func writtenConstraints(file *ast.File) (old []constraint.Expr) {
	for group := range headerOf(file) {
		for _, comment := range group.List {
			switch e, err := constraint.Parse(comment.Text); {
			case err != nil:
			case constraint.IsGoBuild(comment.Text):
				return []constraint.Expr{e}
			case group != file.Doc:
				old = append(old, e)
			}
		}
	}
	return old
}

// headerOf yields the comments above the package clause.
func headerOf(file *ast.File) iter.Seq[*ast.CommentGroup] {
	return func(yield func(*ast.CommentGroup) bool) {
		for _, group := range file.Comments {
			if group.Pos() > file.Package || !yield(group) {
				return
			}
		}
	}
}

// excluded reports whether a file named x_suffix.go is left out on arch with no operating system.
func excluded(arch, suffix string) bool {
	context := build.Context{GOARCH: arch, OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package x")), nil
	}}
	match, _ := context.MatchFile("", "x_"+suffix+".go")
	return !match
}

// TagsFor returns the fewest tags that put a file in the build: none if it is there already.
// "go generate -tags" does not tell the programs that it runs what the tags were.
func TagsFor(path string) []string {
	file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.PackageClauseOnly)
	if file == nil {
		return nil
	}
	var named []string
	for _, e := range writtenConstraints(file) {
		e.Eval(func(tag string) bool { named = append(named, tag); return false })
	}
	// Only "go generate" sets the tag generate, so no build that matters has it. No tag changes the platform.
	named = slices.DeleteFunc(named, func(tag string) bool {
		return tag == "generate" || tag == "unix" || tag == "cgo" || excluded("", tag)
	})
	const mostTags = 8
	subsets := make([]uint, 1<<min(len(named), mostTags))
	for i := range subsets {
		subsets[i] = uint(i)
	}
	slices.SortStableFunc(subsets, func(a, b uint) int { return bits.OnesCount(a) - bits.OnesCount(b) })
	for _, subset := range subsets {
		context := build.Default
		context.BuildTags = []string{"generate"}
		for i, tag := range named {
			if subset>>i&1 == 1 {
				context.BuildTags = append(context.BuildTags, tag)
			}
		}
		if match, _ := context.MatchFile(filepath.Split(path)); match {
			return context.BuildTags[1:]
		}
	}
	return nil
}

var (
	legalWords = regexp.MustCompile(
		`(?i)copyright|\blicen[cs]ed?(\s|[.,:)]?$|[.,:)]\s)|spdx-|©|\(c\) \d|rights reserved|proprietary|confidential`)
	notLegal = regexp.MustCompile(`^//(\s*(\+build\s|cache:|Code generated .* DO NOT EDIT)|[a-z0-9]+:[a-z0-9]|line )`)
)

// Licence returns the file's copyright and licence notices as they are written, or "".
func (f *File) Licence() string {
	var notices []string
	for group := range headerOf(f.Syntax) {
		var lines []string
		for _, comment := range group.List {
			text := strings.TrimLeft(comment.Text, "/* \t\n")
			if strings.HasPrefix(text, "Package "+f.Syntax.Name.Name) {
				break
			}
			if !notLegal.MatchString(comment.Text) {
				lines = append(lines, comment.Text)
			}
		}
		if notice := strings.Join(lines, "\n"); legalWords.MatchString(notice) {
			notices = append(notices, strings.TrimSuffix(notice, "\n//"))
		}
	}
	return strings.Join(notices, "\n\n")
}

// OtherBuilds returns the package-level names of a package's tests, and of its files under other build constraints.
func (p *Program) OtherBuilds(of *types.Package) map[string]token.Pos {
	pkg, declared := p.byPath[of.Path()], map[string]token.Pos{}
	entries, _ := os.ReadDir(pkg.listed.Dir) // the survey has reported any failure
	for _, entry := range entries {
		path := filepath.Join(pkg.listed.Dir, entry.Name())
		if _, ours := p.Outputs[path]; ours || entry.IsDir() || !isSourceName(entry.Name()) ||
			slices.Contains(pkg.listed.GoFiles, path) {
			continue
		}
		file, _ := parser.ParseFile(p.Fset, path, nil, parser.SkipObjectResolution)
		if file == nil || file.Name.Name != of.Name() {
			continue
		}
		for _, decl := range file.Decls {
			for _, name := range declaredBy(decl) {
				declared[name.Name] = name.Pos()
			}
		}
	}
	return declared
}

func declaredBy(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			names = append(names, decl.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}
