package generator_test

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
)

// The directive is not at the start of a line, where go generate would find it in this file too.
const userProgram = "package main\n\n//go:generate go tool cachewright\n" + `
import (
	"context"
	"fmt"

	"github.com/cachewright/cachewright/runtime"
)

//cache:repository
//cache:notfound nil
//cache:context none
type Names interface {
	//cache:get
	ByID(ctx context.Context, id int64) (string, error)
}

type database struct{ queries int }

func (d *database) ByID(_ context.Context, id int64) (string, error) {
	d.queries++
	return fmt.Sprint("row ", id), nil
}

func main() {
	cache, err := runtime.New(runtime.Options{})
	if err != nil {
		panic(err)
	}
	defer cache.Close()
	db := &database{}
	names, err := NewCachedNames(db, cache)
	if err != nil {
		panic(err)
	}
	names.ByID(context.Background(), 7)
	name, err := names.ByID(context.Background(), 7)
	fmt.Println(name, err, db.queries)
}
`

// TestInstallAsTool follows a new user: go get -tool, go generate, and a run, in a module outside the checkout.
func TestInstallAsTool(t *testing.T) {
	t.Parallel()
	git := testenv.Program(t, "git")
	root, remote, user := checkout(t), t.TempDir(), t.TempDir()
	fileURL := func(path string) string { return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() }
	goEnv := func(name string) string { return strings.TrimSpace(run(t, root, nil, "go", "env", name)) }
	env := []string{
		// The made-up version must stay out of the real module cache, which serves the dependencies.
		"GOMODCACHE=" + t.TempDir(),
		"GOPROXY=" + fileURL(filepath.Join(goEnv("GOMODCACHE"), "cache", "download")) + "," + goEnv("GOPROXY"),
		"GOFLAGS=-modcacherw -trimpath -buildvcs=false", "GOSUMDB=off", "GOWORK=off", "GOPRIVATE=" + modulePath,
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url." + fileURL(remote) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
	}

	for _, name := range []string{"go.mod", "go.sum", "cmd", "generator", "templates", "runtime", "internal/sizing"} {
		must(t, fs.WalkDir(os.DirFS(root), name, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				write(t, filepath.Join(remote, path), read(t, filepath.Join(root, path)))
			}
			return err
		}))
	}
	run(t, remote, env, git, "init", "--quiet")
	run(t, remote, env, git, "add", ".")
	run(t, remote, env, git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Snapshot")
	run(t, remote, env, git, "tag", "v0.1.0")

	write(t, filepath.Join(user, "main.go"), userProgram)
	run(t, user, env, "go", "mod", "init", "example.com/user")
	run(t, user, env, "go", "get", "-tool", modulePath+"/cmd/cachewright@v0.1.0")
	run(t, user, env, "go", "generate", "./...")
	run(t, user, env, "go", "tool", "cachewright", "-check", "./...")
	binary := filepath.Join(user, "user.exe")
	run(t, user, env, "go", "build", "-o", binary)
	if out := run(t, user, nil, binary); out != "row 7 <nil> 1\n" {
		t.Errorf("the program printed %q", out)
	}

	linked := run(t, user, env, "go", "version", "-m", binary)
	if !strings.Contains(linked, modulePath) || strings.Contains(linked, "jennifer") || strings.Contains(linked, "golang.org/x/tools") {
		t.Errorf("the binary must link the runtime, and nothing of the generator:\n%s", linked)
	}
}
