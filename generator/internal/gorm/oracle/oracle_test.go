// Package oracle checks what the generator derives from gorm's calls against what gorm does.
//
// It makes up stores of random chains, adds the scenes in testdata, and generates their wrappers. Package drive then
// calls them on real databases. No entry may be stale, and each summary must cover the SQL that gorm sent.
package oracle

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/drive"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/internal/testenv"
)

var (
	seed   = flag.Uint64("seed", 1, "that of the first store")
	stores = flag.Int("stores", 1, "how many to make up for each schema")
	chains = flag.Int("chains", 30, "the random reads in each store, and the random writes")
	rounds = flag.Int("rounds", 3, "how often each write is called")
	keep   = flag.String("keep", "", "a new folder to leave the programs in")
)

const module = testenv.Module + "/generator/internal/gorm/oracle"

// A store is a program's package main.
type store struct {
	name, schema string
	seed         uint64
	servers      []*server
	// methods holds the text of each, and code what the generator makes of it in the dialect.
	methods map[string]string
	code    map[string]*origin.Method
	dialect dialect.Dialect
}

func TestOracle(t *testing.T) {
	pg, maria := newPostgres(t), newMariaDB(t)
	dir := newModule(t, pg, maria)
	var total tally
	for n := range uint64(*stores) {
		all := []*store{
			{name: "models", schema: "gorm", servers: []*server{pg, maria}},
			{name: "postgres", schema: "postgres ../../postgres.sql", servers: []*server{pg}},
			{name: "mysql", schema: "mysql ../../mysql.sql", servers: []*server{maria}},
		}
		for i, s := range all {
			s.seed = (*seed+n)*10 + uint64(i)
			s.write(t, dir)
		}
		build(t, dir)
		readCode(t, dir, all)
		for _, s := range all {
			total.addMethods(t, s)
			for _, on := range s.servers {
				t.Run(fmt.Sprint(s.name, s.seed, "/", on.name), func(t *testing.T) {
					s.judge(t, on, s.run(t, dir, on), &total)
				})
			}
		}
	}
	total.check(t)
}

// newModule copies this one, since the generator reads only the hooks of a store's own module.
func newModule(t *testing.T, servers ...*server) string {
	dir := *keep
	if dir == "" {
		dir = testenv.BuildDir(t)
	}
	root, err := filepath.Abs("../../../..")
	must(t, err)
	for _, name := range []string{"models", "drive"} {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(name)))
	}
	writeFile(t, dir, "go.mod", strings.Replace(readFile(t, "go.mod"), "../../../..", fmt.Sprintf("%q", root), 1))
	writeFile(t, dir, "go.sum", readFile(t, "go.sum"))
	for _, s := range servers {
		writeFile(t, dir, s.name+".sql", s.schema)
	}
	return dir
}

var methodCode = regexp.MustCompile(`(?ms)^func \(s \*Store\) ((\w+)\(.*?) \{$.*?^\}$`)

const program = `package main

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"%[1]s/drive"
	. "%[1]s/models"
	"%[2]s/runtime"
)

func main() {
	drive.Main(func(db *gorm.DB, cache *runtime.Cache) (any, any, error) {
		wrapper, err := NewCachedRepository(&Store{db}, cache)
		return &Store{db}, wrapper, err
	})
}

type Store struct{ db *gorm.DB }

//cache:repository name=%[3]s
//cache:origin *Store
//cache:schema %[4]s
//cache:notfound gorm.ErrRecordNotFound
//cache:context none
//cache:on none
type Repository interface {
%[5]s}

%[6]s`

func (s *store) write(t *testing.T, dir string) {
	code, random := readFile(t, "testdata/scenes.txt"), rand.New(rand.NewPCG(s.seed, 0))
	for n := range *chains {
		code += "\n" + (&method{Rand: random}).read(n) + "\n" + (&method{Rand: random}).write(n)
	}
	var list strings.Builder
	s.methods = map[string]string{}
	for _, match := range methodCode.FindAllStringSubmatch(code, -1) {
		// A method that is opaque needs a verb.
		verb := "write"
		if strings.HasPrefix(match[2], "Get") {
			verb = "get fold=exact"
		}
		fmt.Fprintf(&list, "\t//cache:%s\n\t%s\n", verb, match[1])
		s.methods[match[2]] = match[0]
	}
	dir = filepath.Join(dir, "stores", s.name)
	must(t, os.RemoveAll(dir))
	writeFile(t, dir, "main.go", fmt.Sprintf(program, module, testenv.Module, s.name, s.schema, &list, code))
}

func build(t *testing.T, dir string) {
	result, err := generator.Generate(generator.Config{Dir: dir, Patterns: []string{"./stores/..."}})
	must(t, err)
	must(t, result.Write())
	testenv.Run(t, dir, "go", "build", "-gcflags="+module+"/stores/...=-N -l", "-ldflags=-s -w", "-o", "bin/",
		"./stores/...")
}

func (s *store) run(t *testing.T, dir string, on *server) (report drive.Report) {
	writes := 0
	for name := range s.methods {
		if !strings.HasPrefix(name, "Get") {
			writes += *rounds
		}
	}
	t.Setenv("TZ", "UTC")
	output := testenv.Run(t, dir, filepath.Join(dir, "bin", s.name),
		"-source", on.source, "-seed", fmt.Sprint(s.seed), "-writes", fmt.Sprint(writes))
	must(t, json.Unmarshal([]byte(output), &report))
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func writeFile(t *testing.T, dir, name, content string) {
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
}
