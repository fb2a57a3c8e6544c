package fleettest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
)

// lastRelease is the commit that users upgrade from.
const lastRelease = "e8d4497"

// childSources are the files that a child process needs besides the repositories. They keep to what the last release has too.
var childSources = []string{
	"main_test.go", "child_test.go", "fleet_test.go", "ledger_test.go", "model_test.go",
	"origin_test.go", "memory_test.go", "postgres_test.go", "workload_test.go",
}

// newerDirectives matches those that the last release would refuse.
var newerDirectives = regexp.MustCompile(`\t//cache:refused .*\n`)

// buildLastRelease compiles the child against the last release's runtime, with a wrapper from its generator.
func buildLastRelease(t *testing.T) (program string) {
	root := t.TempDir()
	archive, dir := filepath.Join(root, "release.tar"), filepath.Join(root, "internal", "fleettest", "child")
	testenv.Run(t, testenv.Checkout(t), "git", "archive", "--output", archive, lastRelease)
	testenv.Run(t, root, "tar", "-xf", archive)
	must(t, os.Mkdir(dir, 0o755))
	testenv.Run(t, "", append(append([]string{"cp"}, childSources...), dir)...)
	source, err := os.ReadFile("repositories.go")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "repositories.go"), newerDirectives.ReplaceAll(source, nil), 0o644))
	program = filepath.Join(root, "child.test")
	// With -trimpath, the build cache serves the same sources in any directory.
	testenv.Run(t, dir, "env", "GOFLAGS=-trimpath", "go", "generate")
	testenv.Run(t, dir, "go", "test", "-trimpath", "-vet=off", "-c", "-o", program)
	return program
}

func TestBesideTheLastRelease(t *testing.T) {
	t.Parallel()
	program := buildLastRelease(t)
	each := newSubtests(t, 4)
	defer each.wait()
	for name, ownWindow := range map[string]time.Duration{"defaults": 0, "Window=5ms": 5 * time.Millisecond} {
		for _, first := range []string{"old", "new"} {
			each.run(fmt.Sprintf("%s, the %s one writes first", name, first), func(t *testing.T) {
				s, load := newSite(t, "", testenv.Redis(t).Addr), paced(10*time.Millisecond, 0.05)
				older, newer := s, s
				// On a busy machine the last release gives up on a healthy Redis, which nothing in this one can mend.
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

// checkSideBySide has each child write what the other holds in memory, or would reject, and then lets both work at random.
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
