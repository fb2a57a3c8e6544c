package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/check"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/load/loadtest"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model/names"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An outcome is a plan for the package "a" of a module.
type outcome struct {
	*Plan
	dir, text string
	steps     []string
}

func plan(t *testing.T, archive string) *outcome {
	t.Helper()
	o := &outcome{dir: loadtest.Write(t, archive)}
	program, err := load.Load(o.dir, "", []string{"./a"})
	must(t, err)
	o.Plan, err = New(program, "./a", "", func(step string) { o.steps = append(o.steps, step) })
	must(t, err)
	for _, file := range o.Files {
		o.text += string(file.New)
	}
	return o
}

var question = regexp.MustCompile(`//cache:ask .*`)

// verbsAfter replaces each question by the first directive in it that matches, and returns what the checker then gives.
func (o *outcome) verbsAfter(t *testing.T, answer string) (verbs []string) {
	t.Helper()
	for _, file := range o.Files {
		answered := question.ReplaceAllStringFunc(string(file.New), regexp.MustCompile(answer).FindString)
		must(t, os.WriteFile(file.Path, []byte(answered), 0o600))
	}
	program, err := load.Load(o.dir, "", []string{"./a"})
	must(t, err)
	checker, pkg := check.New(program, origin.NewReader(program)), program.Roots[0]
	for _, file := range checker.Package(pkg, names.NewPackage(pkg.Types)) {
		for _, r := range file.Repositories {
			for _, m := range r.Methods {
				verbs = append(verbs, m.Verb)
			}
		}
	}
	if problems := slices.Concat(program.Problems, checker.Problems); len(problems)+len(pkg.TypeErrors) > 0 {
		t.Fatalf("the answers do not generate: %v %v\n%s", problems, pkg.TypeErrors, o.text)
	}
	return verbs
}

func (o *outcome) expect(t *testing.T, wanted ...string) {
	t.Helper()
	all := o.text + o.Report(filepath.Base)
	for _, want := range wanted {
		if text, negated := strings.CutPrefix(want, "!"); strings.Contains(all, text) == negated {
			t.Errorf("want %q in:\n%s", want, all)
		}
	}
}

// storeOf returns a type with some reads and a write. Each read runs before first.
func storeOf(name string, reads int, before string) string {
	text := fmt.Sprintf("type %s struct{ db *sql.DB; meter Meter }\n", name)
	for i := range reads {
		text += fmt.Sprintf("func (s *%s) Read%d(ctx context.Context) (n int, err error) {\n%s\n"+
			"return n, s.db.QueryRowContext(ctx, \"SELECT n FROM t\").Scan(&n)\n}\n", name, i, before)
	}
	return text + fmt.Sprintf("func (s *%s) Clear() error { _, err := s.db.Exec(\"DELETE FROM t\"); return err }\n",
		name)
}

const head = "-- a/a.go --\npackage a\nimport (\"context\"; \"database/sql\")\ntype Meter interface{ Mark(string) }\n"

func TestEachCauseIsAskedOnceWithAnswersThatGenerate(t *testing.T) {
	t.Parallel()
	archive := head + storeOf("cats", 7, `s.meter.Mark("cats")`) + storeOf("dogs", 2, `s.meter.Mark("dogs")`)
	for answer, verb := range map[string]string{`harmless \w+`: "get", `write [\w, ]+`: "write"} {
		o := plan(t, archive)
		if asked := question.FindAllString(o.text, -1); len(asked) != 2 || strings.Count(o.text, "//go:generate") != 1 {
			t.Fatalf("want one question about Meter, one about the other store, and one go:generate:\n%s", o.text)
		}
		want := slices.Concat(slices.Repeat([]string{verb}, 7), []string{"write", verb, verb, "write"})
		if got := o.verbsAfter(t, `//cache:(on Cats, Dogs|`+answer+`)`); !slices.Equal(got, want) {
			t.Errorf("after %s, got %v", answer, got)
		}
	}
}

func TestWhatThePackageVouchesForIsNotAsked(t *testing.T) {
	t.Parallel()
	o := plan(t, strings.Replace(head, "package a", "//cache:harmless Meter\npackage a", 1)+
		storeOf("cats", 1, `s.meter.Mark("")`))
	o.expect(t, "!cache:ask", "//cache:get\n\tRead0")
}

func TestAContextThatGoesOutOfSightIsAsked(t *testing.T) {
	t.Parallel()
	guard := strings.Replace(head, "Mark(string)", "Allow(context.Context) error", 1)
	o := plan(t, guard+storeOf("cats", 1, "if err := s.meter.Allow(ctx); err != nil { return 0, err }"))
	o.expect(t, "The context goes to code that is not understood: Meter", "!\n//cache:context none")
	o.verbsAfter(t, `//cache:(context none|pass)`)
}

func TestOnlyStoresAreTaken(t *testing.T) {
	t.Parallel()
	o := plan(t, head+storeOf("Repo", 1, "")+`
		type Service struct{ repo *Repo }
		func (s Service) Reset() error { return s.repo.Clear() }

		type Search struct{ db *sql.DB }
		func (s *Repo) Search() *Search { return &Search{s.db} }
		func (s *Search) Run() error { return s.db.QueryRow("SELECT 1").Err() }

		type Traced struct{ db *sql.DB }
		func (t Traced) Exec(query string, args ...any) (sql.Result, error) { return t.db.Exec(query, args...) }`)
	if len(o.stores) != 1 || o.stores[0].source.Name() != "Repo" {
		t.Error(o.Report(filepath.Base))
	}
	want := []string{
		"compiling ./a and what it imports", "looking for stores", "reading the code of Repo",
		"checking the directives",
	}
	if !slices.Equal(o.steps, want) {
		t.Errorf("got the steps %q", o.steps)
	}
}

func TestANewInterfaceCompilesInEveryBuild(t *testing.T) {
	t.Parallel()
	o := plan(t, head+storeOf("Repo", 1, "")+`
func (s *Repo) Bare(fn func(*Repo)) {}
func (s *Repo) Feed() (c chan int, err error) { return c, s.db.QueryRow("SELECT 1").Err() }
-- a/names.go --
package a
import . "example.com/m/shops"
var _ Store
-- a/a_test.go --
package a
type CachedRepository struct{}
-- a/debug.go --
//go:build !release
package a
func (s *Repo) Dump() error { return s.db.Ping() }
-- shops/shops.go --
package shops
type Store struct{}
`)
	o.expect(t, "type RepoInterface interface", "Dump is not in every build", "!\tDump(", "!\tBare(",
		"//cache:pass // has a result that cannot be cached whole")
	o.verbsAfter(t, "nothing is asked")
}

func TestTheSchemaIsTheOneThatFits(t *testing.T) {
	t.Parallel()
	const (
		driver  = "-- driver.go --\n//go:build ignore\n\npackage main\nimport _ \"github.com/lib/pq\"\n"
		plain   = "CREATE TABLE t (n int PRIMARY KEY);\n"
		cascade = plain + "CREATE TABLE u (n int REFERENCES t ON DELETE CASCADE);\n"
	)
	base := head + storeOf("Repo", 1, "") + driver
	for name, c := range map[string]struct{ files, want string }{
		"another's tables": {"-- x/migrations/1_x.sql --\nCREATE TABLE x (n int);\n", "Each write drops every read"},
		"a dump beside it": {"-- a/migrations/1_t.sql --\n" + plain + "-- schema.sql --\n" + plain,
			"\n//cache:schema postgres migrations\n"},
		"two that differ": {"-- a/migrations/1_t.sql --\n" + plain + "-- b/migrations/1_t.sql --\n" + cascade,
			"in migrations or ../b/migrations?"},
		"its own is refused": {
			"-- a/migrations/1_t.sql --\nCREATE TABEL t;\n-- b/migrations/1_t.sql --\n" + cascade,
			"in ../b/migrations or migrations?",
		},
	} {
		t.Run(name, func(t *testing.T) { plan(t, base+c.files).expect(t, c.want) })
	}
}

func TestTheDatabaseIsTheOneThatTheModuleUses(t *testing.T) {
	t.Parallel()
	const (
		table = "-- a/migrations/1_t.sql --\nCREATE TABLE t (n int PRIMARY KEY);\n"
		sqlc  = "-- sqlc.yaml --\nsql: [{engine: %s, schema: a/migrations, gen: {go: {out: a}}}]\n"
		mysql = "github.com/go-sql-driver/mysql"
	)
	using := func(drivers ...string) string {
		return "-- driver.go --\n//go:build ignore\n\npackage main\nimport _ \"" +
			strings.Join(drivers, "\"\nimport _ \"") + "\"\n"
	}
	for name, c := range map[string]struct{ files, want string }{
		"a driver":        {using(mysql), "\n//cache:schema mysql migrations\n"},
		"no driver":       {"", "!\n//cache:schema"},
		"sqlc":            {fmt.Sprintf(sqlc, "mysql"), "\n//cache:schema mysql migrations\n"},
		"sqlc for SQLite": {fmt.Sprintf(sqlc, "sqlite") + using(mysql), "!\n//cache:schema"},
		"two drivers":     {using(mysql, "github.com/lib/pq"), "ask Is the store's database PostgreSQL or MySQL"},
		"SQLite too":      {using(mysql, "modernc.org/sqlite"), "//cache:ask Is the store's database MySQL"},
	} {
		t.Run(name, func(t *testing.T) { plan(t, head+storeOf("Repo", 1, "")+table+c.files).expect(t, c.want) })
	}
}
