package testenv

import (
	"sync"
)

// Module is the path of the root module.
const Module = "github.com/cachewright/cachewright"

var rootDir = sync.OnceValues(func() (string, error) {
	return output("", "go", "list", "-m", "-f", "{{.Dir}}", Module)
})

// Checkout returns the root module's directory, for a test that needs the project's git history.
// It skips the test in a copy that has only part of that, or none.
func Checkout(t T) string {
	t.Helper()
	Program(t, "git")
	root, err := rootDir()
	check(t, err)
	if shallow, err := output(root, "git", "rev-parse", "--is-shallow-repository"); err != nil || shallow != "false" {
		reportMissing(t, "full git history", "skipped")
		t.Skipf("skipped: %s lacks its git history", root)
	}
	return root
}
