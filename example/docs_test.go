package example

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv/check"
)

var checkout = os.DirFS("..")

// quoting lists the pages whose code is all copied from the examples.
var quoting = []string{
	"README.md", "docs/tutorial.md", "docs/sqlc.md", "docs/hand-written-sql.md", "docs/gorm.md", "docs/gin.md",
	"docs/ent.md", "docs/mongodb.md", "docs/tenants.md", "docs/transactions.md", "docs/filters.md",
	"docs/testing.md", "docs/rollout.md", "docs/redis.md",
}

var (
	snippet   = regexp.MustCompile("(?ms)^```(go|sql|yaml)\n(.*?)^```$")
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```$")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

// Each block of code is a run of whole lines in a tested file, so it compiles.
func TestSnippetsAreSource(t *testing.T) {
	var sources []string
	for _, file := range slices.Concat(find(t, "example", ".go", ".sql", ".yaml"), find(t, "recipes", ".go")) {
		// The tutorial's reader makes a module of their own.
		const tutorial = "github.com/cachewright/cachewright/example/tutorial"
		sources = append(sources, strings.ReplaceAll(readUnindented(t, file), tutorial, "example.com/shop"))
	}
	for _, page := range quoting {
		for _, block := range snippet.FindAllStringSubmatch(readUnindented(t, page), -1) {
			hasBlock := func(source string) bool { return strings.Contains(source, "\n"+block[2]) }
			if !slices.ContainsFunc(sources, hasBlock) {
				t.Errorf("%s: no example has these lines:\n%s", page, block[2])
			}
		}
	}
}

func TestLinksResolve(t *testing.T) {
	for _, page := range find(t, ".", ".md") {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target, anchor, _ := strings.Cut(match[1], "#")
			if target == "" {
				target = path.Base(page)
			}
			target = path.Join(path.Dir(page), target)
			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, but that page's anchors are %v", page, match[1], anchors(t, target))
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := prose(t, "README.md")
	for _, page := range find(t, "docs", ".md") {
		if !strings.Contains(readme, "]("+page+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

// anchors returns those that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) (list []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		list = append(list, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return list
}

func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(readUnindented(t, page), "")
}

// find returns the checkout's files under dir that have one of the extensions.
func find(t *testing.T, dir string, extensions ...string) (files []string) {
	check.OK(t, fs.WalkDir(checkout, dir, func(file string, _ fs.DirEntry, err error) error {
		if name := path.Base(file); err == nil && (name == "testdata" || name == "node_modules") {
			return fs.SkipDir
		}
		if slices.Contains(extensions, path.Ext(file)) {
			files = append(files, file)
		}
		return err
	}))
	if files == nil {
		t.Fatalf("%s has no %v file", dir, extensions)
	}
	return files
}

func readUnindented(t *testing.T, file string) string {
	t.Helper()
	data, err := fs.ReadFile(checkout, file)
	check.OK(t, err)
	var b strings.Builder
	for line := range strings.Lines("\n" + string(data)) {
		b.WriteString(strings.TrimSpace(line) + "\n")
	}
	return b.String()
}
