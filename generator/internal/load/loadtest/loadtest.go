// Package loadtest loads small programs for the tests of the generator's stages.
package loadtest

import (
	"os"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// Write makes a module of an archive's files, which may import only the standard library. It returns the folder.
func Write(t *testing.T, archive string) string {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte("-- go.mod --\nmodule example.com/m\n\ngo 1.26\n" + archive)))
	dir := t.TempDir()
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Load writes such a module, and loads all of it.
func Load(t *testing.T, archive string) *load.Program {
	t.Helper()
	program, err := load.Load(Write(t, archive), "", []string{"./..."})
	if err != nil {
		t.Fatal(err)
	}
	if len(program.Problems) > 0 {
		t.Fatal(program.Problems)
	}
	return program
}
