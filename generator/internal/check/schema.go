package check

import (
	"path/filepath"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
)

// dialect reads "schema postgres PATH, ...". ok is false after a problem.
func (r *repository) dialect() (_ derive.Dialect, ok bool) {
	l, needs := r.Find("schema"), "a schema"
	if l == nil {
		needs = "a get pattern"
	}
	if len(r.origins) != 1 && (l != nil || r.Find("get") != nil) && r.Levels[0].Find("origin") == nil {
		r.Errorf(r.Type.Pos(), "%s has %s, so it must say which type runs its SQL: "+
			"add //cache:origin with that type, as in //cache:origin *db.Queries", r.Type.Name(), needs)
	}
	if l == nil {
		return derive.NoSchema, true
	}
	d := l.Find("schema")
	name, list, _ := strings.Cut(strings.ReplaceAll(d.Args.Source, "\t", " "), " ")
	switch {
	case list == "":
		r.Errorf(d.Pos, "cache:schema needs a dialect and a path, as in //cache:schema postgres ../migrations")
	case name != "postgres":
		r.Errorf(d.Args.Pos, "the dialect %s is not supported: write postgres, "+
			"or remove cache:schema and give each method a verb", name)
	default:
		replayed := r.replay(filepath.Dir(l.File.Path), d.Args.Slice(len(name), len(d.Args.Source)))
		return derive.Postgres(replayed), replayed != nil
	}
	return derive.Dialect{}, false
}

// replay returns the schema of the files in a list, which repositories that have the same list share.
// It returns nil after a problem.
func (r *repository) replay(dir string, list directive.Text) *schema.Schema {
	var texts []directive.Text
	var paths []string
	offset := 0
	for item := range strings.SplitSeq(list.Source, ",") {
		text := list.Slice(offset, offset+len(item))
		offset += len(item) + 1
		path := filepath.FromSlash(strings.Trim(text.Source, `"`))
		if path == "" || filepath.IsAbs(path) {
			r.Errorf(text.Pos, "cache:schema takes paths that are relative to this file, with commas between them")
			return nil
		}
		texts, paths = append(texts, text), append(paths, filepath.Join(dir, path))
	}
	key := strings.Join(paths, "\n")
	if replayed, done := r.Schemas[key]; done {
		return replayed
	}
	var files []schema.File
	before := len(r.Problems)
	for i, path := range paths {
		found, err := migrations.Read(path)
		if err != nil {
			r.Errorf(texts[i].Pos, "cannot read the schema in %s: %v; name migrations, "+
				"or the output of pg_dump --schema-only, relative to this file", texts[i], err)
		}
		files = append(files, found...)
	}
	if len(r.Problems) > before {
		return nil
	}
	replayed, problems := schema.Replay(files)
	r.Problems = append(r.Problems, problems...)
	if len(problems) > 0 {
		replayed = nil
	}
	r.Schemas[key] = replayed
	return replayed
}
