package check

import (
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/load/loadtest"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

func checkAll(program *load.Program) (c *Checker, repositories []*model.Repository) {
	c = New(program, origin.NewReader(program))
	for _, pkg := range program.Roots {
		for _, file := range c.Package(pkg, names.NewPackage(pkg.Types)) {
			repositories = append(repositories, file.Repositories...)
		}
	}
	return c, repositories
}

// TestMethods checks the archives in testdata. The comment after each method of a repository lists, with semicolons
// between them, the starts of lines that must be in its description. One that starts with "!" must not be.
func TestMethods(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			_, files, _ := strings.Cut(string(archive), "\n")
			c, repositories := checkAll(loadtest.Load(t, files))
			for _, r := range repositories {
				for _, field := range c.Program.Decl(r.Type).Spec.Type.(*ast.InterfaceType).Methods.List {
					expect(t, r.Type.Name()+"."+field.Names[0].Name, describe(c, r, field), field.Comment.Text())
				}
			}
			if len(repositories) == 0 {
				t.Error("it has no repository")
			}
		})
	}
}

func expect(t *testing.T, name string, lines []string, comment string) {
	t.Helper()
	if !strings.Contains(comment, "refused") {
		comment += "; !refused"
	}
	for want := range strings.SplitSeq(comment, ";") {
		start, negated := strings.CutPrefix(strings.TrimSpace(want), "!")
		found := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) })
		if found == negated || start == "" {
			t.Errorf("%s: want %s, but got:\n\t%s", name, strings.TrimSpace(want), strings.Join(lines, "\n\t"))
		}
	}
}

func describe(c *Checker, r *model.Repository, field *ast.Field) (lines []string) {
	m := r.Methods[slices.IndexFunc(r.Methods, func(m *model.Method) bool { return m.Name == field.Names[0].Name })]
	add := func(applies bool, line string) {
		if applies {
			lines = append(lines, line)
		}
	}
	add(true, m.Verb+" "+strings.TrimPrefix(m.Note, "not cached, since it "))
	for _, problem := range c.Problems {
		rest, isOwn := strings.CutPrefix(problem.Message, m.Name+" ")
		add(isOwn && problem.Pos.Filename == c.Fset.Position(field.Pos()).Filename, "refused: "+rest)
	}
	for _, warning := range c.Warnings {
		rest, isOwn := strings.CutPrefix(warning.Message, m.Name+" ")
		add(isOwn, "warning: "+rest)
	}
	if read := m.Read; read != nil {
		add(read.Via != nil, "via")
		add(read.Null > 0 && read.Absence != nil, "caches absences")
		add(read.Settings != nil, "settings "+strings.Join(read.Settings, ", "))
	}
	if write := m.Write; write != nil {
		for _, target := range write.Targets {
			add(true, "drops "+target.Source)
		}
		for _, read := range r.Reads {
			for _, drop := range write.Matches[read] {
				add(len(drop.Pairs) > 0 || drop.Absences, "drops "+write.Spell(read, drop))
			}
			add(slices.Contains(write.Drops, read.Tag), "drops all of "+read.Name)
		}
		for _, read := range write.AllTenants {
			add(true, "for all tenants "+read.Name)
		}
	}
	return lines
}

func TestAPatternCountsWhatItLeavesUncached(t *testing.T) {
	t.Parallel()
	c, _ := checkAll(loadtest.Load(t, codeUnderTest))
	const want = "the get pattern leaves 1 of the 3 reads of Store uncached: cachewright -explain says why"
	if len(c.Problems) > 0 || len(c.Notes) != 1 || c.Notes[0].Message != want {
		t.Errorf("got the problems %v and the notes %v", c.Problems, c.Notes)
	}
}

func TestCodeThatDoesNotCompileIsNotCached(t *testing.T) {
	t.Parallel()
	source := strings.Replace(codeUnderTest, "return strings.ToUpper(", "return notYetWritten(", 1)
	c, _ := checkAll(loadtest.Load(t, source))
	if !strings.Contains(c.Problems.Error(), "undefined: notYetWritten: fix that first") {
		t.Errorf("got %v", c.Problems)
	}
}

func TestCodeThatBranchesWithoutEndIsGivenUp(t *testing.T) {
	t.Parallel()
	source := strings.Replace(codeUnderTest, "return n, err", "return twice0(n), err", 1) +
		"func twice60(n int) int { return n }\n"
	for i := range 60 {
		source += fmt.Sprintf("func twice%d(n int) int { return twice%d(n) + twice%[2]d(n+1) }\n", i, i+1)
	}
	c, _ := checkAll(loadtest.Load(t, source))
	if len(c.Problems) != 1 || !strings.HasPrefix(c.Problems[0].Message, "Toys has more code than can be followed") {
		t.Errorf("got %v", c.Problems)
	}
}
