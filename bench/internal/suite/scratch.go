package suite

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cachewright/cachewright/internal/testenv"
)

const (
	rootModule  = testenv.Module
	benchModule = rootModule + "/bench"
	// scratchModule is below the benchmark, so it may import its internal packages.
	scratchModule = benchModule + "/scratch"
)

// command returns a program's standard output.
func command(dir, program string, args ...string) (string, error) {
	return commandWith(nil, dir, program, args...)
}

func commandWith(env []string, dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, &stderr)
	}
	return string(out), err
}

// build compiles a command, and returns its path.
func (st *stage) build(pkg string) string {
	program := filepath.Join(st.tempDir(), filepath.Base(pkg))
	must(command("", "go", "build", "-o", program, pkg))
	return program
}

// scratch writes a temporary module with the benchmark's dependencies, and returns its directory.
func (st *stage) scratch(files map[string]string) string {
	dir := st.tempDir()
	bench := filepath.Dir(strings.TrimSpace(must(command("", "go", "env", "GOMOD"))))
	for _, name := range []string{"go.mod", "go.sum"} {
		files[name] = string(must(os.ReadFile(filepath.Join(bench, name))))
	}
	for name, text := range files {
		check(os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	edit := []string{"mod", "edit", "-module", scratchModule, "-require", benchModule + "@v0.0.0"}
	for _, module := range []string{"", "/bench", "/runtime/cacheprom", "/runtime/cacheotel"} {
		edit = append(edit, "-replace", rootModule+module+"="+filepath.Join(filepath.Dir(bench), module))
	}
	must(command(dir, "go", edit...))
	return dir
}

// methodPairs declares so many methods on *Row: gets, each with a write that names it and drops the other gets.
func methodPairs(methods int) string {
	var text strings.Builder
	for i := range methods / 2 {
		fmt.Fprintf(&text, `	//cache:get
	Get%[1]d(ctx context.Context, id int64) (*Row, error)
	//cache:write Get%[1]d(row.ID)
	Save%[1]d(ctx context.Context, row *Row) error
`, i)
	}
	return text.String()
}
