package example

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var pages = []string{
	"README.md", "docs/rollout.md",
	"docs/sqlc.md", "docs/gorm.md", "docs/tenants.md", "docs/transactions.md",
}

var fence = regexp.MustCompile("(?ms)^```(go|sql)\n(.*?)^```$")

// Each go or sql block in the pages is a run of whole lines in a file of this module, so it compiles.
func TestSnippetsAreSource(t *testing.T) {
	var sources []string
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") || strings.HasSuffix(path, ".sql") {
			sources = append(sources, readUnindented(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		t.Run(page, func(t *testing.T) {
			for _, block := range fence.FindAllStringSubmatch(readUnindented(t, "../"+page), -1) {
				if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, "\n"+block[2]) }) {
					t.Errorf("no file under example/ has these lines:\n%s", block[2])
				}
			}
		})
	}
}

func readUnindented(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for line := range strings.Lines("\n" + string(data)) {
		b.WriteString(strings.TrimSpace(line) + "\n")
	}
	return b.String()
}
