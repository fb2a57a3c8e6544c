package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

// dialect reads "schema DATABASE PATH, ..." or "schema ORM". ok is false after a problem.
func (r *repository) dialect() (_ dialect.Dialect, ok bool) {
	l, needs := r.Find("schema"), "a schema"
	if l == nil {
		needs = "a get pattern"
	}
	if len(r.origins) != 1 && (l != nil || r.Find("get") != nil) && r.Levels[0].Find("origin") == nil {
		r.Errorf(r.Type.Pos(), "%s has %s, so it must say which type runs its SQL: "+
			"add //cache:origin with that type, as in //cache:origin *db.Queries", r.Type.Name(), needs)
	}
	if l == nil {
		return dialect.Dialect{}, true
	}
	d := l.Find("schema")
	name, list, _ := strings.Cut(strings.ReplaceAll(d.Args.Source, "\t", " "), " ")
	i := slices.IndexFunc(dialect.Databases, func(db dialect.Database) bool { return db.Name == name })
	switch {
	case i >= 0 && list != "":
		found := r.replay(dialect.Databases[i], filepath.Dir(l.File.Path), d.Args.Slice(len(name), len(d.Args.Source)))
		return found, found.HasSchema()
	case r.hasModels():
		found, err := dialect.Models(name, r.reader, r.sources())
		if err == nil {
			return found, true
		}
		r.Errorf(d.Args.Pos, "cannot take the models of %s for the schema: %v", name, err)
	case slices.Contains(dialect.ORMs, name):
		r.Errorf(d.Args.Pos, "cache:schema %s takes no path, since the models are the schema: "+
			"remove it, or write postgres or mysql before the path of migrations", name)
	case list == "":
		r.Errorf(d.Pos, "cache:schema needs a dialect and a path, as in //cache:schema postgres ../migrations")
	default:
		r.Errorf(d.Args.Pos, "the dialect %s is not supported: write postgres, mysql, gorm or ent, "+
			"or remove cache:schema and give each method a verb", name)
	}
	return dialect.Dialect{}, false
}

// hasModels reports whether an ORM's models are the schema.
func (r *repository) hasModels() bool {
	l := r.Find("schema")
	return l != nil && slices.Contains(dialect.ORMs, l.Find("schema").Args.Source)
}

// sources returns the code of every method of every origin.
func (r *repository) sources() (all []*origin.Method) {
	for _, m := range r.methods {
		for _, t := range r.origins {
			all = append(all, r.reader.Method(t, m.Func, r.harmless))
		}
	}
	return all
}

// replay returns the schema of the files in a list, which repositories that have the same list share.
// It returns no schema after a problem.
func (r *repository) replay(db dialect.Database, dir string, list directive.Text) dialect.Dialect {
	var texts []directive.Text
	var paths []string
	offset := 0
	for item := range strings.SplitSeq(list.Source, ",") {
		text := list.Slice(offset, offset+len(item))
		offset += len(item) + 1
		path := filepath.FromSlash(strings.Trim(text.Source, `"`))
		if path == "" || filepath.IsAbs(path) {
			r.Errorf(text.Pos, "cache:schema takes paths that are relative to this file, with commas between them")
			return dialect.Dialect{}
		}
		texts, paths = append(texts, text), append(paths, filepath.Join(dir, path))
	}
	key := SchemaKey(db, paths)
	if replayed, done := r.Schemas[key]; done {
		return replayed
	}
	var files []migrations.File
	before := len(r.Problems)
	for i, path := range paths {
		found, err := migrations.Read(db.Name, path)
		if err != nil {
			r.Errorf(texts[i].Pos, "cannot read the schema in %s: %v; name migrations, "+
				"or the output of %s, relative to this file", texts[i], err, db.Dump)
		}
		files = append(files, found...)
	}
	if len(r.Problems) > before {
		return dialect.Dialect{}
	}
	replayed, problems := db.Replay(files)
	r.Problems = append(r.Problems, problems...)
	r.Schemas[key] = replayed
	return replayed
}

// SchemaKey returns the key under which [Checker.Schemas] has the schema in some files.
func SchemaKey(db dialect.Database, paths []string) string {
	return db.Name + strings.Join(paths, "\n")
}
