package generator_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/format"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	goimports "golang.org/x/tools/imports"
	"golang.org/x/tools/txtar"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected text in testdata/cases")

// expect compares got with the section of that name, if the case has one.
func (a archive) expect(t *testing.T, section, got string) {
	t.Helper()
	i := slices.IndexFunc(a.Files, func(f txtar.File) bool { return f.Name == section })
	switch {
	case i < 0 || string(a.Files[i].Data) == got:
	case *update:
		a.Files[i].Data = []byte(got)
		write(t, a.path, string(txtar.Format(a.Archive)))
	default:
		t.Errorf("%s differs (go test -update accepts it):\n%s",
			a.name, udiff.Unified(section, "got", string(a.Files[i].Data), got))
	}
}

// followAdvice edits a refused case as its errors say. Each line of its advice section is
// "OLD => NEW", for the first OLD in any file. In both, \n starts an indented line, and \r one that is not.
func (a archive) followAdvice(t *testing.T) {
	t.Helper()
	i := slices.IndexFunc(a.Files, func(f txtar.File) bool { return f.Name == "advice" })
	if i < 0 {
		t.Fatalf("%s must follow the advice of its errors, in a section named advice", a.name)
	}
	for line := range strings.Lines(string(a.Files[i].Data)) {
		line = strings.NewReplacer(`\n`, "\n\t", `\r`, "\n").Replace(strings.TrimSuffix(line, "\n"))
		old, edited, _ := strings.Cut(line, " =>")
		at := slices.IndexFunc(a.Files, func(f txtar.File) bool {
			return filepath.Ext(f.Name) != "" && bytes.Contains(f.Data, []byte(old))
		})
		if at < 0 {
			t.Fatalf("%s has no %q to edit", a.name, old)
		}
		a.Files[at].Data = bytes.Replace(a.Files[at].Data, []byte(old), []byte(strings.TrimPrefix(edited, " ")), 1)
	}
}

// byCase groups problems by the first folder of their paths.
func byCase(problems generator.Problems) map[string]string {
	text := map[string]string{}
	for _, problem := range problems {
		name, rest, _ := strings.Cut(filepath.ToSlash(problem.Pos.String()), "/")
		text[name] += rest + ": " + problem.Message + "\n"
	}
	return text
}

// TestAccepted generates all the accepted cases, and the refused ones with their advice followed, in one
// run as packages of one module, and vets them. A case that declares func Check(*testing.T) is also run.
func TestAccepted(t *testing.T) {
	t.Parallel()
	dir := newModule(t, testenv.BuildDir(t))
	accepted := archives(t, "accepted")
	refused := archives(t, "refused")
	for _, c := range refused {
		c.followAdvice(t)
	}
	cases := slices.Concat(accepted, refused)
	var imports, calls strings.Builder
	checks := 0
	for _, c := range cases {
		c.extractApart(t, filepath.Join(dir, c.name))
		if bytes.Contains(txtar.Format(c.Archive), []byte("\nfunc Check(")) {
			fmt.Fprintf(&imports, "\t%s %q\n", c.name, "example.com/cases/"+c.name)
			fmt.Fprintf(&calls, "\tt.Run(%q, %[1]s.Check)\n", c.name)
			checks++
		}
	}
	write(t, filepath.Join(dir, "all_test.go"),
		fmt.Sprintf("package cases\n\nimport (\n\t\"testing\"\n%s)\n\nfunc TestCases(t *testing.T) {\n%s}\n",
			&imports, &calls))

	write(t, filepath.Join(dir, "manual", "manual.go"), manualExample(t))

	config := generator.Config{Dir: dir, Patterns: []string{"./..."}}
	result, err := generator.Generate(config)
	must(t, err)
	must(t, result.Write())
	warnings := byCase(result.Warnings)
	for _, c := range accepted {
		isWarnings := func(f txtar.File) bool { return f.Name == "warnings" }
		if warnings[c.name] != "" && !slices.ContainsFunc(c.Files, isWarnings) {
			t.Errorf("%s must list its warnings:\n%s", c.name, warnings[c.name])
		}
		c.expect(t, "warnings", warnings[c.name])
	}
	formatOnly := &goimports.Options{FormatOnly: true, Comments: true, TabIndent: true, TabWidth: 8}
	for _, file := range result.Files {
		formatted, err := goimports.Process(file.Path, file.New, formatOnly)
		if err != nil || !bytes.Equal(formatted, file.New) {
			t.Errorf("%s is not as goimports would leave it: %v", file.Path, err)
		}
	}
	const unoptimized = "-gcflags=example.com/cases/...=-N -l -dwarf=false" // halves the time
	run(t, dir, nil, "go", "vet", unoptimized, "./...")
	env := []string{"REDIS_ADDR=" + testenv.AnyRedis(t)}
	out := run(t, dir, env, "go", "test", unoptimized, "-v", "-count=1", "-vet=off", ".")
	if passed := strings.Count(out, "\n    --- PASS: TestCases/"); passed != checks {
		t.Errorf("%d of %d checks passed:\n%s", passed, checks, out)
	}
	t.Log(out)

	again, err := generator.Generate(config)
	must(t, err)
	if diff := again.Diff(); diff != "" {
		t.Errorf("a second run differs:\n%s", diff)
	}
}

// manualExample makes a package of the interface at the top of the directive reference.
func manualExample(t *testing.T) string {
	_, rest, _ := strings.Cut(read(t, filepath.Join(checkout(t), "docs", "directives.md")), "```go")
	example, _, _ := strings.Cut(rest, "```")
	if !strings.Contains(example, "//cache:repository") {
		t.Fatal("the directive reference has no example")
	}
	return "//cache:on none\npackage manual\n\nimport (\n\t\"context\"\n\t\"iter\"\n)\n\n" +
		"type Product struct {\nID int64\nSKU string\n}\n\ntype Page struct{ N int }\n" + example
}

// TestRefused checks every refusal's place and wording, and that one run reports them all.
func TestRefused(t *testing.T) {
	t.Parallel()
	dir := newModule(t, testenv.BuildDir(t))
	cases := archives(t, "refused")
	support := slices.DeleteFunc(archives(t, "accepted"), func(c archive) bool { return c.name != "support" })
	for _, c := range slices.Concat(cases, support) {
		c.extractApart(t, filepath.Join(dir, c.name))
	}
	_, err := generator.Generate(generator.Config{Dir: dir, Patterns: []string{"./..."}})
	problems, ok := errors.AsType[generator.Problems](err)
	if !ok {
		t.Fatalf("got %v, want a list of problems", err)
	}
	got := byCase(problems)
	for _, c := range cases {
		if got[c.name] == "" || !slices.ContainsFunc(c.Files, func(f txtar.File) bool { return f.Name == "errors" }) {
			t.Errorf("%s must be refused, and list its errors", c.name)
		}
		c.expect(t, "errors", got[c.name])
		delete(got, c.name)
	}
	if len(got) > 0 {
		t.Errorf("problems outside any case: %v", got)
	}
}

// generateCase generates one accepted case by itself.
func generateCase(t *testing.T, name string) (archive, func() *generator.Result) {
	t.Helper()
	cases := archives(t, "accepted")
	dir := newModule(t, testenv.BuildDir(t))
	for _, c := range cases {
		c.extractApart(t, filepath.Join(dir, c.name))
	}
	return cases[slices.IndexFunc(cases, func(c archive) bool { return c.name == name })], func() *generator.Result {
		result, err := generator.Generate(generator.Config{Dir: filepath.Join(dir, name)})
		must(t, err)
		return result
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"collation", "derived", "differential", "drops"} {
		c, generate := generateCase(t, name)
		c.expect(t, "explain", generate().Explain())
	}
}

func TestTwentyRunsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	_, generate := generateCase(t, "differential")
	must(t, generate().Write())
	for range 20 {
		if diff := generate().Diff(); diff != "" {
			t.Fatal(diff)
		}
	}
}

// manyMethods returns an interface of n reads and n writes, each write naming one read.
func manyMethods(n int) string {
	var source strings.Builder
	source.WriteString("package many\n\nimport \"context\"\n\n" +
		"type Row struct {\n\tID int64\n\tName string\n\tTags []string\n}\n\n" +
		"//cache:repository\n//cache:notfound nil\n//cache:context none\n//cache:on none\ntype Store interface {\n")
	for i := range n {
		fmt.Fprintf(&source, "\t//cache:get\n\tGet%d(ctx context.Context, id int64) (*Row, error)\n"+
			"\t//cache:write Get%[1]d(row.ID)\n\tSave%[1]d(ctx context.Context, row *Row) error\n", i)
	}
	return source.String() + "}\n"
}

func TestOutputGrowsWithTheMethodsAndNotTheirSquare(t *testing.T) {
	t.Parallel()
	size := func(n int) int {
		dir := newModule(t, testenv.BuildDir(t))
		write(t, filepath.Join(dir, "store.go"), manyMethods(n))
		result, err := generator.Generate(generator.Config{Dir: dir})
		must(t, err)
		formatted, err := format.Source(result.Files[0].New)
		if err != nil || !bytes.Equal(formatted, result.Files[0].New) {
			t.Errorf("formatting %d methods in pieces differs from gofmt: %v", 2*n, err)
		}
		return len(result.Files[0].New)
	}
	if small, large := size(25), size(250); large > 11*small {
		t.Errorf("50 methods take %d bytes, and 500 take %d", small, large)
	}
}
