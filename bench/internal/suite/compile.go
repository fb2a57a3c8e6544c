package suite

import (
	"fmt"
	"os"
	"strings"
)

const (
	compiledPairs    = 150
	compiledEntities = 40
)

// importerSource builds the wrapper, if there is one, and calls it.
const importerSource = `package importer

import (
	"context"

	"` + rootModule + `/runtime"
	"` + scratchModule + `/store"
)

func First(ctx context.Context, s store.Store, cache *runtime.Cache) (row *store.Row0, err error) {
	%s
	return s.Get0(ctx, 1)
}
`

func compile(s *suite) {
	about := fmt.Sprintf("A package whose interface has %d reads and as many writes over %d types, "+
		"and one that imports it, each compiled once. Their dependencies are in the build cache.",
		compiledPairs, compiledEntities)
	s.table("compile", about,
		"Work", "Package", "Time", "Archive", "Time without the wrapper", "Archive without it", "Target")
	s.row(fmt.Sprint(compiledPairs, " reads and writes"), func(st *stage) {
		module := func(construct string) string {
			return st.scratch(map[string]string{
				"store/store.go": largeStore(), "importer/importer.go": fmt.Sprintf(importerSource, construct),
			})
		}
		wrapped := module("if s, err = store.NewCachedStore(s, cache); err != nil {\n\t\treturn nil, err\n\t}")
		bare := module("")
		must(command(wrapped, st.build(rootModule+"/cmd/cachewright"), "./store"))
		dependencies := must(command(wrapped, "go", "list", "-f", `{{join .Imports " "}}`, "./store"))
		must(command(wrapped, "go", append([]string{"build"}, strings.Fields(dependencies)...)...))

		// Each module has a new directory, so the build cache holds neither package.
		cost := func(dir, pkg string) (took, archive string) {
			var path string
			d := timed(func() { path = must(command(dir, "go", "list", "-export", "-f", "{{.Export}}", "./"+pkg)) })
			return duration(float64(d)), size(float64(must(os.Stat(strings.TrimSpace(path))).Size()))
		}
		for i, target := range []string{"at most 5 s and 15 MB", "no more than without"} {
			pkg := []string{"store", "importer"}[i]
			took, archive := cost(wrapped, pkg)
			bareTook, bareArchive := cost(bare, pkg)
			st.print(only(i == 0, st.name), pkg, took, archive, bareTook, bareArchive, target)
		}
	})
}

// largeStore gives each type reads of up to four shapes.
func largeStore() string {
	shapes := []string{
		"id int64) (*Row%d",
		"name string) (Row%d",
		"owner int64, limit, offset int) ([]Row%d",
		"owner int64, tag string) ([]*Row%d",
	}
	var text strings.Builder
	text.WriteString("package store\n\nimport (\n\t\"context\"\n\t\"time\"\n)\n\n")
	for entity := range compiledEntities {
		fmt.Fprintf(&text, "type Row%[1]d struct {\n"+
			"\tID int64\n\tName string\n\tTags []string\n\tMade time.Time\n\tExtra%[1]d int\n}\n\n", entity)
	}
	text.WriteString("//cache:repository\n//cache:notfound nil\n//cache:context none\ntype Store interface {\n")
	for i := range compiledPairs {
		entity := i % compiledEntities
		shape := fmt.Sprintf(shapes[i/compiledEntities], entity)
		fmt.Fprintf(&text, "\t//cache:get\n\tGet%d(ctx context.Context, %s, error)\n", i, shape)
		fmt.Fprintf(&text, "\t//cache:write Get%d(row.ID)\n", entity)
		fmt.Fprintf(&text, "\tPut%d(ctx context.Context, row *Row%d) error\n", i, entity)
	}
	return text.String() + "}\n"
}
