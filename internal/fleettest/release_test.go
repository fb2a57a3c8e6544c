package fleettest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
)

// The commits that users upgrade from.
const (
	firstRelease = "e8d4497" // format 1
	lastRelease  = "fa28a5c" // format 2
)

// childSources are the files that a child process needs besides the repositories.
// They keep to what the earlier releases have too.
var childSources = []string{
	"main_test.go", "child_test.go", "fleet_test.go", "ledger_test.go", "model_test.go",
	"origin_test.go", "memory_test.go", "postgres_test.go", "workload_test.go",
}

// newerDirectives matches those that the first release would refuse.
var newerDirectives = regexp.MustCompile(`\t//cache:refused .*\n`)

// checkOut unpacks a commit, and returns a directory in it that has the child's sources and these others.
func checkOut(t *testing.T, commit string, sources ...string) (dir string) {
	root := testenv.BuildDir(t)
	archive, dir := filepath.Join(root, "release.tar"), filepath.Join(root, "internal", "fleettest", "child")
	testenv.Run(t, testenv.Checkout(t), "git", "archive", "--output", archive, commit)
	testenv.Run(t, root, "tar", "-xf", archive)
	must(t, os.Mkdir(dir, 0o755))
	testenv.Run(t, "", slices.Concat([]string{"cp", "repositories.go"}, childSources, sources, []string{dir})...)
	return dir
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func editFile(t *testing.T, path string, edit func(string) string) {
	must(t, os.WriteFile(path, []byte(edit(readFile(t, path))), 0o644))
}

// runGo gives way to the other tests' fleets, which would take a starved Redis for a failing one.
func runGo(t *testing.T, dir string, args ...string) {
	testenv.Run(t, dir, append([]string{"nice", "go"}, args...)...)
}

// compile builds the child against the release's runtime.
func compile(t *testing.T, dir string) (program string) {
	program = filepath.Join(dir, "child.test")
	runGo(t, dir, "test", "-ldflags=-w", "-vet=off", "-c", "-o", program)
	return program
}

func TestBesideTheFirstRelease(t *testing.T) {
	t.Parallel()
	dir := checkOut(t, firstRelease)
	editFile(t, filepath.Join(dir, "repositories.go"), func(source string) string {
		return newerDirectives.ReplaceAllString(source, "")
	})
	runGo(t, dir, "generate")
	each := newSubtests(t, 4)
	defer each.wait()
	runItemsBeside(each, compile(t, dir))
}

func TestBesideTheLastRelease(t *testing.T) {
	t.Parallel()
	dir := checkOut(t, lastRelease, "defaults.go", "notes.go", "notes_test.go",
		"stock.go", "stock.sql", "stock_test.go", "stock_workload_test.go")
	runGo(t, dir, "generate")
	shareEntries(t, filepath.Join(dir, "notes_cache.go"))
	program := compile(t, dir)
	each := newSubtests(t, 12)
	defer each.wait()
	runItemsBeside(each, program)
	runStockBeside(each, program)
	runNotesBeside(each, program)
}

// runItemsBeside runs the checked workload, filters and all, on an older program and this one.
func runItemsBeside(each *subtests, program string) {
	for name, ownWindow := range map[string]time.Duration{"defaults": 0, "Window=5ms": 5 * time.Millisecond} {
		for _, first := range []string{"old", "new"} {
			each.run(fmt.Sprintf("%s, the %s one writes first", name, first), func(t *testing.T) {
				s, load := newSite(t, "", testenv.Redis(t).Addr), paced(10*time.Millisecond, 0.05)
				older, newer := s, s
				// On a busy machine an old release gives up on a healthy Redis, which nothing in this one can mend.
				older.RedisTimeout, newer.Window = patience, ownWindow
				writer, reader := older.childOf(t, program, load), newer.child(t, load)
				if first == "new" {
					writer, reader = reader, writer
				}
				checkSideBySide(t, openLedger(t, s.Ledger), writer, reader)
			})
		}
	}
}

// checkSideBySide has each child write what the other holds in memory, or would reject.
// It then lets both work at random.
func checkSideBySide(t *testing.T, l *ledger, writer, reader *child) {
	defer l.verify(t)
	writer.do(floodFilters)
	reader.do(floodFilters)
	// This slot begins with no row, so its first write meets filters that lack the ID and the code.
	const slot = life - 1
	for range 2 {
		for range life {
			reader.doWith(readSlot, slot)
			writer.doWith(writeSlot, slot)
			reader.doWith(readSlot, slot)
		}
		writer, reader = reader, writer
	}
	writer.do(work)
	reader.do(work)
	await(t, "the workload to advance", func() bool { return l.writes.Load() >= 100 })
	writer.finish()
	reader.finish()
}
