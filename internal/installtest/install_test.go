// Package installtest follows a new user, in modules outside the checkout that fetch it with git.
package installtest

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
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

// exportingProgram prints whether each exporter has metrics.
const exportingProgram = `package main

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cacheotel"
	"github.com/cachewright/cachewright/runtime/cacheprom"
)

func main() {
	cache, err := runtime.New(runtime.Options{})
	if err != nil {
		panic(err)
	}
	defer cache.Close()
	registry := prometheus.NewRegistry()
	registry.MustRegister(cacheprom.NewCollector(cache))
	families, promErr := registry.Gather()
	scopes, otelErr := cacheotel.NewProducer(cache).Produce(context.Background())
	fmt.Println(len(families) > 0, promErr, len(scopes[0].Metrics) > 0, otelErr)
}
`

func TestInstall(t *testing.T) {
	commit := publish(t)

	t.Run("tool", func(t *testing.T) {
		user := newUser(t, userProgram)
		testenv.Run(t, user, "go", "get", "-tool", testenv.Module+"/cmd/cachewright@"+commit)
		testenv.Run(t, user, "go", "generate", "./...")
		testenv.Run(t, user, "go", "tool", "cachewright", "-check", "./...")
		binary := filepath.Join(user, "user.exe")
		testenv.Run(t, user, "go", "build", "-o", binary)
		if out := testenv.Run(t, user, binary); out != "row 7 <nil> 1" {
			t.Errorf("the program printed %q", out)
		}

		linked := testenv.Run(t, user, "go", "version", "-m", binary)
		ofGenerator := regexp.MustCompile(`jennifer|golang.org/x/tools|oliphant|marino|inflection`)
		if !strings.Contains(linked, testenv.Module) || ofGenerator.MatchString(linked) {
			t.Errorf("the binary must link the runtime, and nothing of the generator:\n%s", linked)
		}
		graph := testenv.Run(t, user, "go", "mod", "graph")
		needless := regexp.MustCompile(`.*(opentelemetry|prometheus|miniredis|grpc|gorm\.io|entgo\.io).*`)
		if extra := needless.FindString(graph); extra != "" {
			t.Errorf("the tool brings a module that neither it nor the runtime needs: %s", extra)
		}
	})

	// With nothing else asked for, the runtime is the commit that the exporters' go.mod files name.
	t.Run("exporters", func(t *testing.T) {
		user := newUser(t, exportingProgram)
		testenv.Run(t, user, "go", "get",
			testenv.Module+"/runtime/cacheprom@"+commit, testenv.Module+"/runtime/cacheotel@"+commit)
		testenv.Run(t, user, "go", "get", ".")
		if out := testenv.Run(t, user, "go", "run", "."); out != "true <nil> true <nil>" {
			t.Errorf("the program printed %q", out)
		}
	})
}

// publish commits the working tree to a clone, which the go command then takes for the module's repository.
func publish(t *testing.T) (commit string) {
	root, remote := testenv.Checkout(t), t.TempDir()
	fileURL := func(path string) string { return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() }
	downloads := filepath.Join(testenv.Run(t, root, "go", "env", "GOMODCACHE"), "cache", "download")
	date := testenv.Run(t, root, "git", "log", "-1", "--format=%cI")
	for name, value := range map[string]string{
		// The made-up version must stay out of the real module cache, which serves the dependencies.
		"GOMODCACHE": testenv.BuildDir(t),
		"GOPROXY":    fileURL(downloads) + "," + testenv.Run(t, root, "go", "env", "GOPROXY"),
		"GOFLAGS":    "-modcacherw -trimpath -buildvcs=false",
		"GOSUMDB":    "off", "GOWORK": "off", "GOPRIVATE": testenv.Module,
		// The same tree gets the same version, which the build cache then knows.
		"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date,
		"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_COUNT": "1",
		"GIT_CONFIG_KEY_0": "url." + fileURL(remote) + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + testenv.Module,
	} {
		t.Setenv(name, value)
	}
	testenv.Run(t, root, "git", "clone", "--quiet", "--no-checkout", root, remote)
	testenv.Run(t, remote, "git", "checkout", "--quiet", "-B", "published")
	testenv.Run(t, remote, "git", "--work-tree", root, "add", "--all")
	testenv.Run(t, remote, "git",
		"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false",
		"commit", "--quiet", "--no-verify", "--allow-empty", "--message", "Snapshot")
	return testenv.Run(t, remote, "git", "rev-parse", "HEAD")
}

func newUser(t *testing.T, program string) (dir string) {
	dir = testenv.BuildDir(t)
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o644); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, "go", "mod", "init", "example.com/user")
	return dir
}
