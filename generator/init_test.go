package generator_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/internal/testenv"
)

// moduleLike makes dir the module of that name, with the requirements of one of the checkout's own.
func moduleLike(t *testing.T, own, name, dir string) string {
	t.Helper()
	source := filepath.Join(checkout(t), own)
	goMod := read(t, filepath.Join(source, "go.mod"))
	goMod = regexp.MustCompile(`(?m)^module .*`).ReplaceAllString(goMod, "module "+name)
	goMod = regexp.MustCompile(`=> \.\S*`).ReplaceAllStringFunc(goMod, func(target string) string {
		return fmt.Sprintf("=> %q", filepath.ToSlash(filepath.Join(source, target[len("=> "):])))
	})
	write(t, filepath.Join(dir, "go.mod"), goMod)
	write(t, filepath.Join(dir, "go.sum"), read(t, filepath.Join(source, "go.sum")))
	return dir
}

func goFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".go") {
			files[name] = read(t, filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// initTwice runs init, and returns its report with a diff of what it changed. A second run must change nothing.
func initTwice(t *testing.T, config generator.InitConfig) string {
	t.Helper()
	before := goFiles(t, config.Dir)
	report, err := generator.Init(config)
	if err != nil {
		return "error: " + err.Error() + "\n"
	}
	after := goFiles(t, config.Dir)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		diff, err := udiff.ToUnified(name, name, before[name], udiff.Lines(before[name], after[name]), 1)
		must(t, err)
		report += regexp.MustCompile(`(?m)^(---|@@) .*\n`).ReplaceAllString(diff, "")
	}
	again, err := generator.Init(config)
	if must(t, err); !strings.Contains(again, "nothing was changed") || !maps.Equal(after, goFiles(t, config.Dir)) {
		t.Errorf("a second run did more:\n%s", again)
	}
	return report
}

var question = regexp.MustCompile(`//cache:ask .*`)

// TestInit runs init on each case, as a module of its own. Above a case's files, "init TYPE PACKAGE" is one run,
// with - for no type, and each "answer DIRECTIVE" replaces one question, in order. The result must generate and
// compile. A case that declares func Check(*testing.T) is also run, with PostgreSQL at $DATABASE_URL.
func TestInit(t *testing.T) {
	t.Parallel()
	all := moduleLike(t, "example", "example.com/cases", testenv.BuildDir(t))
	var imports, calls strings.Builder
	for _, c := range archives(t, "init") {
		dir := filepath.Join(moduleLike(t, "example", "example.com/cases", testenv.BuildDir(t)), c.name)
		c.initAndGenerate(t, dir)
		must(t, os.CopyFS(filepath.Join(all, c.name), os.DirFS(dir)))
		if strings.Contains(goFiles(t, dir)["check.go"], "\nfunc Check(") {
			fmt.Fprintf(&imports, "\t%s %q\n", c.name, "example.com/cases/"+c.name)
			fmt.Fprintf(&calls, "\tt.Run(%q, %[1]s.Check)\n", c.name)
		}
	}
	write(t, filepath.Join(all, "all_test.go"), fmt.Sprintf("package cases\n\nimport (\n\t\"testing\"\n%s)\n\n"+
		"func TestCases(t *testing.T) {\n%s}\n", &imports, &calls))
	const unoptimized = "-gcflags=example.com/cases/...=-N -l -dwarf=false"
	run(t, all, nil, "go", "build", unoptimized, "./...")
	env := []string{"DATABASE_URL=" + testenv.Postgres(t)}
	out := run(t, all, env, "go", "test", unoptimized, "-v", "-count=1", "-vet=off", ".")
	passed, want := strings.Count(out, "--- PASS: TestCases/"), strings.Count(calls.String(), "\n")
	if passed != want || want == 0 {
		t.Errorf("%d of %d checks passed:\n%s", passed, want, out)
	}
}

// initAndGenerate does what stands above a case's files, and then generates.
func (a archive) initAndGenerate(t *testing.T, dir string) *generator.Result {
	t.Helper()
	a.extract(t, dir)
	var transcript string
	var answers []string
	for line := range strings.Lines(string(a.Comment)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "init" {
			config := generator.InitConfig{Dir: dir, Type: strings.Trim(words[1], "-"), Package: words[2]}
			transcript += "$ " + line + initTwice(t, config)
		} else if answer, ok := strings.CutPrefix(line, "answer "); ok {
			answers = append(answers, strings.TrimSpace(answer))
		}
	}
	a.expect(t, "transcript", transcript)

	config := generator.Config{Dir: dir, Patterns: []string{"./..."}}
	if answers != nil {
		answerQuestions(t, config, answers)
	}
	result, err := generator.Generate(config)
	if err != nil || len(result.Warnings) > 0 {
		t.Fatalf("%s does not generate cleanly: %v %v", a.name, err, result)
	}
	must(t, result.Write())
	return result
}

// TestInitWithLibraries is TestInit for those that the examples do not use. A case may list what its writes drop.
func TestInitWithLibraries(t *testing.T) {
	t.Parallel()
	for _, c := range archives(t, "init/libraries") {
		t.Run(c.name, func(t *testing.T) {
			dir := filepath.Join(moduleLike(t, "testdata/libraries", "example.com/cases", testenv.BuildDir(t)), c.name)
			result := c.initAndGenerate(t, dir)
			run(t, dir, nil, "go", "build", "./...")
			c.expect(t, "drops", strings.Join(dropRow.FindAllString(result.Explain(), -1), ""))
		})
	}
}

var dropRow = regexp.MustCompile(`(?m)^  \S.*  (derived|tables|default)  .*\n`)

// answerQuestions checks that generation fails with each question, and then answers them.
func answerQuestions(t *testing.T, config generator.Config, answers []string) {
	t.Helper()
	_, err := generator.Generate(config)
	files := goFiles(t, config.Dir)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		answered := question.ReplaceAllStringFunc(files[name], func(line string) (answer string) {
			if err == nil || !strings.Contains(err.Error(), line[len("//cache:ask "):]) || len(answers) == 0 {
				t.Fatalf("%s has no answer, or generation does not fail with it: %v", line, err)
			}
			answer, answers = "//cache:"+answers[0], answers[1:]
			return answer
		})
		write(t, filepath.Join(config.Dir, name), answered)
	}
	if len(answers) > 0 {
		t.Errorf("%s asks nothing for %q", config.Dir, answers)
	}
}

func TestInitKeepsLineEndsAndLayout(t *testing.T) {
	t.Parallel()
	const source = `package p
import ("context"; "database/sql")

type table struct{ db *sql.DB }
func (t *table) Get(_ context.Context, id int) (s *string, err error) {
  return s, t.db.QueryRow("SELECT s FROM t").Scan(&s) }
func (t *table) Put(_ context.Context, id int, s string) error { return t.db.QueryRow("UPDATE t SET s = ?", s).Err() }

type (
  // Store   has its own layout.
  Store interface {
    /* one row */
    Get(ctx context.Context,   id int) (*string, error) // by ID
    Put(ctx context.Context, id int, s string) error }
)`
	const want = `package p
import ("context"; "database/sql")

type table struct{ db *sql.DB }
func (t *table) Get(_ context.Context, id int) (s *string, err error) {
  return s, t.db.QueryRow("SELECT s FROM t").Scan(&s) }
func (t *table) Put(_ context.Context, id int, s string) error { return t.db.QueryRow("UPDATE t SET s = ?", s).Err() }

` + "//go:generate" + ` go tool cachewright

type (
  // Store   has its own layout.
  //
  //cache:repository
  //cache:notfound sql.ErrNoRows
  //cache:context none
  //cache:origin *table
  Store interface {
    /* one row */
    //cache:get
    Get(ctx context.Context,   id int) (*string, error) // by ID
    //cache:write
    Put(ctx context.Context, id int, s string) error }
)`
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for _, as := range []func(string) string{strings.Clone, windows} {
		dir := newModule(t, testenv.BuildDir(t))
		write(t, filepath.Join(dir, "p.go"), as(source))
		initTwice(t, generator.InitConfig{Dir: dir})
		if got := read(t, filepath.Join(dir, "p.go")); got != as(want) {
			t.Error(udiff.Unified("want", "got", as(want), got))
		}
		_, err := generator.Generate(generator.Config{Dir: dir})
		must(t, err)
	}
}

// TestInitOnTheRecipes takes the directives off the recipes for ent and MongoDB, and adds methods whose names mislead.
func TestInitOnTheRecipes(t *testing.T) {
	t.Parallel()
	directives := regexp.MustCompile(`(?m)^\s*//(cache:|go:generate go tool).*\n`)
	for _, c := range archives(t, "init/recipes") {
		own := filepath.Join("recipes", c.name)
		dir := testenv.BuildDir(t)
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout(t), own))))
		moduleLike(t, own, modulePath+"/"+filepath.ToSlash(own), dir)
		for name, content := range goFiles(t, dir) {
			write(t, filepath.Join(dir, name), directives.ReplaceAllString(content, ""))
		}
		c.extract(t, dir)
		report, err := generator.Init(generator.InitConfig{Dir: dir, Type: "misleading"})
		must(t, err)
		report, _, _ = strings.Cut(report, "\nNext:")
		c.expect(t, "report", report)
	}
}
