package check

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// schemaLevel returns the nearest level with a cache:schema, or nil.
func (r *repository) schemaLevel() *level {
	for _, l := range r.levels {
		if l.decl.Find("schema") != nil {
			return l
		}
	}
	return nil
}

// loadSchema reads "schema postgres PATH, ...". After a problem the repository has a schema level, but no dialect.
func (r *repository) loadSchema() {
	l := r.schemaLevel()
	if l == nil {
		for _, l := range r.levels {
			if d := l.decl.Find("get"); d != nil {
				r.errorf(d.Pos, "only the SQL can show which matches are safe to cache: add //cache:schema postgres PATH, or put //cache:get on each method")
			}
		}
		return
	}
	d := l.decl.Find("schema")
	dialect, list, _ := strings.Cut(strings.ReplaceAll(d.Args.Source, "\t", " "), " ")
	switch {
	case list == "":
		r.errorf(d.Pos, "cache:schema needs a dialect and a path, as in //cache:schema postgres ../migrations")
	case dialect != "postgres":
		r.errorf(d.Args.Pos, "the dialect %s is not supported: write postgres, or remove cache:schema and give each method a verb", dialect)
	default:
		r.dialect = r.replay(filepath.Dir(l.decl.File.Path), d.Args.Slice(len(dialect), len(d.Args.Source)))
	}
	if r.origin == nil {
		if r.dialect = nil; r.levels[0].decl.Find("origin") == nil {
			r.errorf(r.Type.Pos(), "%s has a schema, so it must say which type runs its SQL: add //cache:origin with that type, as in //cache:origin *db.Queries", r.Type.Name())
		}
	}
}

// readSQL summarizes every method. Each takes little time, but a store has hundreds.
func (r *repository) readSQL() {
	if r.dialect == nil {
		return
	}
	var others sync.WaitGroup
	others.Go(r.origins.Prepare(r.origin))
	for methods := range slices.Chunk(r.methods, 16) {
		for _, m := range methods {
			m.code() // only one goroutine may do this
		}
		others.Go(func() {
			for _, m := range methods {
				m.sql = derive.Read(m.code(), r.dialect)
			}
		})
	}
	others.Wait()
}

// replay returns the dialect of the files in a list, which repositories that have the same list share.
func (r *repository) replay(dir string, list directive.Text) derive.Dialect {
	var files []schema.File
	var paths string
	offset, complete := 0, true
	for item := range strings.SplitSeq(list.Source, ",") {
		text := list.Slice(offset, offset+len(item))
		offset += len(item) + 1
		path := filepath.FromSlash(strings.Trim(text.Source, `"`))
		if path == "" || filepath.IsAbs(path) {
			r.errorf(text.Pos, "cache:schema takes paths that are relative to this file, with commas between them")
			return nil
		}
		found, err := migrations.Read(filepath.Join(dir, path))
		if err != nil {
			r.errorf(text.Pos, "cannot read the schema in %s: %v; name migrations, or the output of pg_dump --schema-only, relative to this file", text, err)
			complete = false
		}
		files, paths = append(files, found...), paths+filepath.Join(dir, path)+"\n"
	}
	if _, done := r.dialects[paths]; complete && !done {
		replayed, problems := schema.Replay(files)
		if r.Problems, r.dialects[paths] = append(r.Problems, problems...), nil; len(problems) == 0 {
			r.dialects[paths] = func(sql string) *summary.Summary { return postgres.Summarize(replayed, sql) }
		}
	}
	return r.dialects[paths]
}
