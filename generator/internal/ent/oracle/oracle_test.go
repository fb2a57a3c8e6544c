// Package oracle tests what is derived from ent's calls against the SQL that ent sends to PostgreSQL.
package oracle

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/orm/ormtest"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

var (
	seed    = flag.Uint64("seed", 1, "chooses the chains and the calls")
	chains  = flag.Int("chains", 50, "the number of random reads, and of writes")
	rounds  = flag.Int("rounds", 16, "the number of times that the rows are reset, with 15 writes after each")
	release = flag.String("ent", "", "another release of ent to fetch and test, as in v0.13.1")
)

func TestEnt(t *testing.T) {
	url := testenv.Postgres(t)
	dir := newModule(t)
	bodies := writeStore(t, dir)
	result, err := generator.Generate(generator.Config{Dir: dir, Patterns: []string{"./store"}})
	check.OK(t, err)
	check.OK(t, result.Write())
	program, err := load.Load(dir, "", []string{"./store"})
	check.OK(t, err)
	reader := origin.NewReader(program)
	methods := methodsOf(reader, program, "store")
	models, err := dialect.Models("ent", reader, slices.Collect(maps.Values(methods)))
	check.OK(t, err)

	t.Run("Understood", func(t *testing.T) {
		keyed := 0
		for name, m := range methods {
			if why := m.Opaque(); why != nil {
				t.Errorf("%s %s:\n%s", name, why.What, bodies[name])
			} else if ormtest.HasKeys(m, models) {
				keyed++
			}
		}
		t.Logf("%d of %d methods have keys", keyed, len(methods))
		if keyed < len(methods)*3/4 {
			t.Error("want three in four to")
		}
	})
	t.Run("Narrow", func(t *testing.T) {
		explained := strings.Join(strings.Fields(result.Explain()), " ")
		for _, drop := range []string{
			"WriteLabels ReadUser ReadUser(id) derived",
			"WriteLabels ReadCard ReadCard(_) with id = id derived",
			"WriteLike ReadLikes ReadLikes(who) derived",
			"WritePost ReadLive ReadLive(author) when author is set derived",
			"WritePost ReadTopPosts ReadTopPosts(_) with written_by = author when author is set derived",
			"WriteInTx ReadLive ReadLive(_) with id = id, ReadLive(author) derived",
		} {
			if !strings.Contains(explained, drop) {
				t.Errorf("-explain lacks the row %q", drop)
			}
		}
	})
	t.Run("Opaque", func(t *testing.T) {
		for name, m := range methodsOf(reader, program, "opaque") {
			if why := m.First(origin.Unknown, origin.ORMReads, origin.CallsBack); why == nil {
				t.Errorf("%s is understood", name)
			}
		}
	})
	t.Run("Database", func(t *testing.T) { compare(t, dir, url, methods, bodies, models) })
}

// compare runs the wrapper, which must leave no read stale, and checks each statement that ent has sent.
func compare(
	t *testing.T, dir, url string, methods map[string]*origin.Method, bodies map[string]string, models dialect.Dialect,
) {
	var report struct {
		Schema                        string
		Calls                         []ormtest.Call
		Writes, Failed, Hits, Changed int
	}
	printed := testenv.Run(t, dir, "go", "run", "./run", "-url="+url,
		fmt.Sprint("-seed=", *seed), fmt.Sprint("-rounds=", *rounds))
	check.OK(t, json.Unmarshal([]byte(printed), &report))
	t.Logf("%d writes, of which %d failed; then %d hits, none stale, and %d results that had changed; %d calls checked",
		report.Writes, report.Failed, report.Hits, report.Changed, len(report.Calls))
	if report.Failed > report.Writes/2 || report.Hits < report.Writes*10 || report.Changed < report.Writes {
		t.Error("too few for the test to mean much")
	}
	database, problems := dialect.Databases[0].Replay([]migrations.File{{Path: "schema.sql", Text: report.Schema}})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	failed := map[string]bool{}
	for _, call := range report.Calls {
		sent := call.Sent
		call.Sent = nil
		for _, s := range sent {
			for _, sql := range split(plainly(s.SQL)) {
				call.Sent = append(call.Sent, ormtest.Statement{SQL: sql, Args: s.Args})
			}
		}
		for _, d := range []dialect.Dialect{models, database} {
			if err := ormtest.Covers(methods[call.Method], d, database, call); err != nil && !failed[call.Method] {
				failed[call.Method] = true
				t.Errorf("%s%v: %v\n%s", call.Method, call.Args[1:], err, bodies[call.Method])
			}
		}
	}
}

// newModule copies testdata to a module with this one's requirements, and has ent generate its client.
func newModule(t *testing.T) string {
	dir := filepath.Join(testenv.BuildDir(t), "shop")
	check.OK(t, os.CopyFS(dir, os.DirFS("testdata")))
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(name)
		check.OK(t, err)
		check.OK(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	root, err := filepath.Abs("../../../..")
	check.OK(t, err)
	testenv.Run(t, dir, "go", "mod", "edit", "-module=shop", "-replace=github.com/cachewright/cachewright="+root)
	if *release != "" {
		t.Setenv("GOFLAGS", "-mod=mod")
		testenv.Run(t, dir, "go", "get", "entgo.io/ent@"+*release)
	}
	testenv.Run(t, dir, "go", "run", "./entc")
	return dir
}

// writeStore adds random methods to the store, and the interface. It returns the bodies of those by name.
func writeStore(t *testing.T, dir string) map[string]string {
	random, bodies := rand.New(rand.NewPCG(*seed, 0)), map[string]string{}
	var code strings.Builder
	for i := range *chains * 2 {
		m := &method{Rand: random}
		name, write := fmt.Sprint("Read", i), m.read
		if i >= *chains {
			name, write = fmt.Sprint("Write", i), m.write
		}
		results, body := write()
		bodies[name] = body
		fmt.Fprintf(&code, "func (s store) %s(ctx context.Context, %s) (zero %s, _ error) {\n%s\n}\n",
			name, strings.Join(m.params, ", "), results, body)
	}
	file := filepath.Join(dir, "store", "store.go")
	fixed, err := os.ReadFile(file)
	check.OK(t, err)
	text := string(fixed) + code.String()
	var signatures string
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "func (s store) "); ok {
			signatures += strings.TrimSuffix(rest, " {\n") + "\n"
		}
	}
	text = strings.Replace(text, "type Store interface{}", "type Store interface {\n"+signatures+"}", 1)
	check.OK(t, os.WriteFile(file, []byte(text), 0o600))
	return bodies
}

func methodsOf(reader *origin.Reader, program *load.Program, typeName string) map[string]*origin.Method {
	methods := map[string]*origin.Method{}
	named := program.Roots[0].Types.Scope().Lookup(typeName).Type().(*types.Named)
	for method := range named.Methods() {
		methods[method.Name()] = reader.Method(named, method, nil)
	}
	return methods
}
