package generator_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/internal/testenv"
)

func TestShapeFollowsWhatWritesReach(t *testing.T) {
	t.Parallel()
	const list = "//cache:get\nList(ctx context.Context, f Filter) ([]Row, error)\n"
	const between = "//cache:get\nBetween(ctx context.Context, from, to int) ([]Row, error)\n"
	const base = `package p
import "context"
type Row struct{ ID int64; Name string }
type Filter struct{ Shop int64 }
func Org(context.Context) int { return 1 }
//cache:repository ttl=1m
//cache:on none
//cache:notfound nil
//cache:context none
type Store interface {
	//cache:get fold=exact
	Get(ctx context.Context, name string) (*Row, error)
` + list + between + `	//cache:write Get(row.Name)
	Save(ctx context.Context, row Row) error
}
`
	edits := []struct {
		old, new string
		same     bool
	}{
		{"ttl=1m", "ttl=2m", true},
		{"ID int64;", "ID int64; Extra bool;", true},
		{"Get(row.Name)", "Get( row . Name ) // by name", true},
		{"name string", "title string", true},
		{"(row.Name)\n\tSave(ctx context.Context, row Row)", "(r.Name)\n\tSave(ctx context.Context, r Row)", true},
		{list + between, between + list, true},
		{"from, to int", "first, last int", true},
		{"from, to int", "to, from int", false},
		{"Shop int64", "Shop, Page int64", false},
		{"fold=exact", "fold=strings.ToLower", false},
		{"fold=exact", "fold=exact tier=local", false},
		{"fold=exact", "fold=exact lag=1s", false},
		{"context none", "context tenant=Org tx=none", false},
		{"Get(row.Name)", "Get(_)", false},
		{"Get(row.Name)", "Get(row.Name)\n//cache:keep List", false},
		{"cache:write", "cache:delete", false},
	}
	dir := newModule(t, testenv.BuildDir(t))
	shape := func(pkg, source string) string {
		write(t, filepath.Join(dir, pkg, "p.go"), source)
		result, err := generator.Generate(generator.Config{Dir: filepath.Join(dir, pkg)})
		must(t, err)
		return result.Repositories[0].Shape
	}
	first := shape("a", base)
	for _, edit := range edits {
		if same := shape("a", strings.Replace(base, edit.old, edit.new, 1)) == first; same != edit.same {
			t.Errorf("%q to %q: same shape is %v", edit.old, edit.new, same)
		}
	}
	if shape("b", base) == first {
		t.Error("two packages' Store share a shape")
	}
	// Each package's own Filter would be another key type.
	named := strings.NewReplacer("ttl=1m", "name=store", "f Filter", "shop int64").Replace(base)
	if shape("a", named) != shape("b", named) {
		t.Error("with name= and the same key types, moving the package changes the shape")
	}
}

func TestRenamedResultsKeepTheirEntries(t *testing.T) {
	t.Parallel()
	dir := newModule(t, testenv.BuildDir(t))
	fingerprint := func(results string) string {
		write(t, filepath.Join(dir, "store.go"), "package store\n\n//cache:repository\n//cache:notfound nil\n"+
			"type Store interface {\n"+
			"\t//cache:get lag=1s\n\tRange() ("+results+", err error)\n}\n")
		result, err := generator.Generate(generator.Config{Dir: dir})
		must(t, err)
		return regexp.MustCompile(`Fingerprint: +"\w+"`).FindString(string(result.Files[0].New))
	}
	original := fingerprint("first, last int, name string")
	if fingerprint("from, to int, title string") != original {
		t.Error("renaming results changes their fingerprint")
	}
	if fingerprint("last, first int, name string") == original {
		t.Error("swapping results keeps their fingerprint")
	}
}
