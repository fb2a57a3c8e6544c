package suite

import (
	"fmt"
	"path/filepath"
	"strconv"
)

func generator(s *suite) {
	s.raceTable("generator", s.Time, "A whole run of the command over its own earlier output, "+
		"with a warm build cache, against a program that only loads the same sources. "+
		"A package has one interface, of 10 methods unless the row says otherwise.")
	annotated := func(name string, packages, methods int) {
		generatorRow(s, name, packages, 1.5, func() map[string]string {
			files := map[string]string{}
			for i := range packages {
				files[fmt.Sprintf("store%d/store.go", i)] = fmt.Sprintf(storeSource, i, methodPairs(methods))
			}
			return files
		})
	}
	annotated("1 package", 1, 10)
	annotated("100 packages", 100, 10)
	annotated("500 methods", 1, 500)
	generatorRow(s, "100 tables and 500 queries", 1, 2, sqlStore)
	generatorRow(s, "the same for MySQL", 1, 2, mysqlStore)
	generatorRow(s, "the same for gorm", 1, 2, gormStore)
	if s.Large {
		annotated("1,000 packages", 1000, 10)
		annotated("5,000 methods", 1, 5000)
	}
}

const storeSource = `package store%d

import (
	"context"
	"database/sql"
	"time"
)

type Row struct {
	ID, Version int64
	Name        sql.NullString
	Tags        []string
	Created     time.Time
}

//cache:repository
//cache:on none
//cache:notfound sql.ErrNoRows
//cache:context none
type Store interface {
%s}
`

// trimmed lets the build cache serve the same sources in any temporary directory.
var trimmed = []string{"GOFLAGS=-trimpath"}

func generatorRow(s *suite, name string, packages int, target float64, sources func() map[string]string) {
	s.row(name, func(st *stage) {
		files := sources()
		// The bare load has a copy of its own, where it need not check generated code.
		generated, bare := st.scratch(files), st.scratch(files)
		tool, loader := st.build(rootModule+"/cmd/cachewright"), st.build(benchModule+"/internal/bareload")

		load := &lane{name: "go/packages load", do: func(int64, bool) error {
			loaded, err := commandWith(trimmed, bare, loader, "./...")
			if err == nil && loaded != strconv.Itoa(packages) {
				err = fmt.Errorf("loaded %s packages of %d", loaded, packages)
			}
			return err
		}}
		st.race(race{ids: 1, subprocess: true},
			&lane{name: us, do: func(_ int64, warming bool) error {
				if _, err := commandWith(trimmed, generated, tool, "./..."); err != nil || !warming {
					return err
				}
				outputs, err := filepath.Glob(filepath.Join(generated, "*", "store_cache.go"))
				if err == nil && len(outputs) != packages {
					err = fmt.Errorf("%d files for %d packages", len(outputs), packages)
				}
				return err
			}},
			load.within(target))
	})
}
