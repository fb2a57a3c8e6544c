package generator_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

const modulePath = "github.com/cachewright/cachewright"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func checkout(t testing.TB) string {
	t.Helper()
	root, err := filepath.Abs("..")
	must(t, err)
	return root
}

// newModule makes dir the module example.com/cases, which uses this checkout at its own versions.
func newModule(t testing.TB, dir string) string {
	t.Helper()
	root := checkout(t)
	goMod := read(t, filepath.Join(root, "go.mod"))
	goMod = strings.Replace(goMod, "module "+modulePath, "module example.com/cases", 1)
	write(t, filepath.Join(dir, "go.mod"),
		goMod+"\nrequire "+modulePath+" v0.0.0\n\nreplace "+modulePath+" => \""+filepath.ToSlash(root)+"\"\n")
	write(t, filepath.Join(dir, "go.sum"), read(t, filepath.Join(root, "go.sum")))
	return dir
}

// An archive is one file under testdata/cases.
type archive struct {
	*txtar.Archive
	name, path string
}

func archives(t testing.TB, kind string) (list []archive) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(checkout(t), "testdata", "cases", kind, "*.txtar"))
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("no %s cases", kind)
	}
	for _, path := range paths {
		text := strings.ReplaceAll(read(t, path), "\r\n", "\n")
		list = append(list, archive{txtar.Parse([]byte(text)), strings.TrimSuffix(filepath.Base(path), ".txtar"), path})
	}
	return list
}

func (a archive) extract(t testing.TB, dir string) {
	t.Helper()
	for _, file := range a.Files {
		write(t, filepath.Join(dir, file.Name), string(file.Data))
	}
}

var packageClause = regexp.MustCompile(`(?m)^package \w+`)

// extractApart is extract for a case that shares its module with others, none of which writes its rows.
func (a archive) extractApart(t testing.TB, dir string) {
	t.Helper()
	a.extract(t, dir)
	for _, file := range a.Files {
		if bytes.Contains(file.Data, []byte("cache:repository")) && strings.HasSuffix(file.Name, ".go") &&
			!strings.HasSuffix(file.Name, "_test.go") {
			write(t, filepath.Join(dir, filepath.Dir(file.Name), "apart.go"),
				"//cache:on none\n"+string(packageClause.Find(file.Data))+"\n")
		}
	}
}

// command runs a program in dir and returns all that it printed.
func command(dir string, env []string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func run(t testing.TB, dir string, env []string, args ...string) string {
	t.Helper()
	out, err := command(dir, env, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}
