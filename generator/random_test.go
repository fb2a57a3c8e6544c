package generator_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestRandomCode")
	seeds     = flag.Uint64("seeds", 1, "how many stores TestRandomCode tries")
)

// A randomMethod is a plain query with random Go around it.
type randomMethod struct {
	name, results, body string
	// ordinary says that it has nothing that should keep it from being cached, and refused that generation has.
	ordinary, refused bool
}

func (m *randomMethod) signature() string {
	return m.name + "(ctx context.Context, id int64) (" + m.results + ", err error)"
}

// A codeMaker puts methods together from the lists in random.txtar.
type codeMaker struct {
	*rand.Rand
	parts    map[string]string
	ordinary bool
}

func (c *codeMaker) pick(list string) string {
	lines := strings.Split(strings.TrimSpace(c.parts[list]), "\n")
	line, ordinary := strings.CutPrefix(lines[c.IntN(len(lines))], "+ ")
	c.ordinary = c.ordinary && ordinary
	if strings.Contains(line, "TENANT") {
		return strings.Replace(line, "TENANT", c.pick("tenants"), 1)
	}
	return line
}

func (c *codeMaker) nest(code string) string { return strings.Replace(c.pick("nests"), "$", code, 1) }

func (c *codeMaker) steps(most int) (code string) {
	for range c.IntN(most + 1) {
		code += c.nest(c.pick("steps")) + "\n"
	}
	return code
}

func (c *codeMaker) read(name string) *randomMethod {
	c.ordinary = true
	body := c.pick("reads") + "\n" + c.pick("failures")
	if c.IntN(6) > 0 {
		source := "v = id"
		if c.IntN(2) > 0 {
			source = c.nest(c.pick("sources"))
		}
		value := source + "\n" + c.steps(2)
		if c.IntN(3) == 0 {
			value = "v = func(s *Store, ctx context.Context, id int64) (v int64) {\n" + value +
				"return v\n}(s, ctx, id)\n"
		}
		body = "var v int64\n" + value + "_ = v\n" + strings.Replace(c.pick("sinks"), "$", body, 1)
	}
	return &randomMethod{name: name, results: "item Item", body: body + "\nreturn item, nil", ordinary: c.ordinary}
}

func (c *codeMaker) write(name string) *randomMethod {
	body := "v = id\n" + c.steps(1) + c.nest(c.pick("writes")) + "\n" + c.steps(1) + "return v, err"
	return &randomMethod{name: name, results: "v int64", body: body}
}

// TestRandomCode wraps plain queries in random Go. Each read that a pattern then caches must give what the bare store
// does, whatever has changed: rows, state, the clock, the context, or the health of the database.
func TestRandomCode(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile(filepath.Join(checkout(t), "testdata", "cases", "random.txtar"))
	must(t, err)
	dir, parts := moduleLike(t, "example", "example.com/random", testenv.BuildDir(t)), map[string]string{}
	for _, file := range archive.Files {
		parts[file.Name] = strings.ReplaceAll(string(file.Data), "\r\n", "\n")
		if strings.Contains(file.Name, ".") {
			write(t, filepath.Join(dir, file.Name), parts[file.Name])
		}
	}
	database := testenv.Postgres(t)
	for seed := range *seeds {
		seed += *firstSeed
		maker := &codeMaker{Rand: rand.New(rand.NewPCG(seed, 0)), parts: parts}
		var methods []*randomMethod
		for i := range 160 {
			methods = append(methods, maker.read(fmt.Sprint("Read", i)))
		}
		for i := range 32 {
			methods = append(methods, maker.write(fmt.Sprint("Write", i)))
		}
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			runRandomStore(t, dir, database, methods, generateRandomStore(t, dir, parts["head"], methods))
		})
	}
}

// generateRandomStore marks each method that is refused as a pass, as a user would.
func generateRandomStore(t *testing.T, dir, head string, methods []*randomMethod) *model.Repository {
	t.Helper()
	for {
		declarations, bodies := head, ""
		for _, m := range methods {
			if m.refused {
				declarations += "//cache:pass\n"
			}
			declarations += m.signature() + "\n"
			bodies += "\nfunc (s *Store) " + m.signature() + " {\n" + m.body + "\n}\n"
		}
		write(t, filepath.Join(dir, "items.go"), declarations+"}\n"+bodies)
		result, err := generator.Generate(generator.Config{Dir: dir})
		problems, ok := errors.AsType[generator.Problems](err)
		if !ok {
			must(t, err)
			must(t, result.Write())
			return result.Repositories[0]
		}
		for _, problem := range problems {
			i := slices.IndexFunc(methods, func(m *randomMethod) bool {
				return strings.HasPrefix(problem.Message, m.name+" ")
			})
			if i < 0 || methods[i].refused {
				t.Fatal(problem)
			}
			methods[i].refused = true
		}
	}
}

func runRandomStore(t *testing.T, dir, database string, methods []*randomMethod, repository *model.Repository) {
	t.Helper()
	var cached, writes []string
	keys := 0
	for i, checked := range repository.Methods {
		switch m := methods[i]; {
		case checked.Read != nil:
			cached = append(cached, m.name)
		case checked.Write != nil:
			writes, keys = append(writes, m.name), keys+len(checked.Write.Slots)
		case m.ordinary || m.results == "v int64":
			t.Errorf("%s is a pass (%s):\n%s", m.name, checked.Note, m.body)
		}
	}
	env := []string{
		"DATABASE_URL=" + database, "CACHED=" + strings.Join(cached, " "), "WRITES=" + strings.Join(writes, " "),
	}
	out, err := command(dir, env, "go", "test", "-gcflags=-N -l -dwarf=false", "-v", "-count=1", "-vet=off", ".")
	if err != nil {
		for _, m := range methods {
			if strings.Contains(out, m.name+"(") || strings.Contains(out, m.name+" gives") {
				out += "\n" + m.name + ":\n" + m.body + "\n"
			}
		}
		t.Fatal(out)
	}
	hits, err := strconv.Atoi(regexp.MustCompile(`hits: (\d+)`).FindStringSubmatch(out)[1])
	must(t, err)
	t.Logf("%d reads are cached, writes name %d keys, and there were %d hits", len(cached), keys, hits)
	if len(cached) < 40 || keys == 0 || hits < 1000 {
		t.Error("that is too few to show anything")
	}
}
