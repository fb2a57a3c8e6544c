package testenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// BuildDir is a test's TempDir for code that it compiles. The path is the same from run to run, unless another
// run has it. Go's build cache goes by a package's path as well as its source, and so serves what has not changed.
func BuildDir(t T) string {
	t.Helper()
	name := strings.ReplaceAll(t.Name(), "/", "-")
	for n := 0; ; n++ {
		dir := filepath.Join(os.TempDir(), fmt.Sprintf("cachewright-%s-%d", name, n))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			check(t, err)
			t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
			return dir
		}
	}
}
