package adopt

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/check"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A schema is some migrations or a dump, as one database would read them.
type schema struct {
	db    dialect.Database
	paths []string
}

func (s schema) key() string { return check.SchemaKey(s.db, s.paths) }

// schemasInModule returns the module's schemas that can be read, and those that no database of its own can read.
func (s *store) schemasInModule() (readable, refused []schema) {
	for _, path := range migrations.Find(s.moduleFiles) {
		var all []schema
		for _, db := range s.databases() {
			all = append(all, schema{db, []string{path}})
		}
		read := filter(all, func(files schema) bool { return s.replay(files).HasSchema() })
		if readable = append(readable, read...); len(read) == 0 && all != nil {
			refused = append(refused, all[0])
		}
	}
	return readable, refused
}

// fitting returns the schemas that explain the most statements, and half at least, and that differ in what those do.
// One that cannot be read comes last, if it is as near to the store as the first.
func (s *store) fitting(statements []*origin.Statement) (best []schema) {
	var kept [][]*summary.Summary
	readable, refused := s.schemasInModule()
	most := 1
	for _, files := range readable {
		summaries, explained := summarize(s.replay(files), statements)
		if explained > most {
			best, kept, most = nil, nil, explained
		}
		isSame := func(other []*summary.Summary) bool { return reflect.DeepEqual(other, summaries) }
		if explained == most && 2*most >= len(statements) && !slices.ContainsFunc(kept, isSame) {
			best, kept = append(best, files), append(kept, summaries)
		}
	}
	slices.SortStableFunc(best, func(a, b schema) int { return s.distance(a) - s.distance(b) })
	for _, files := range refused {
		if best == nil || s.distance(files) <= s.distance(best[0]) {
			s.noteUnreadable(files)
		}
		if best != nil && s.distance(files) <= s.distance(best[0]) {
			best = append(best, files)
		}
	}
	return best
}

// summarize also counts the statements whose tables are all in the schema.
func summarize(d dialect.Dialect, statements []*origin.Statement) (summaries []*summary.Summary, explained int) {
	for _, statement := range statements {
		found := *d.Summarize(statement)
		if len(found.Accesses) > 0 && found.ReadsAny+found.WritesAny == "" {
			explained++
		}
		found.Code = nil // a dump spells the same definitions in another way
		summaries = append(summaries, &found)
	}
	return summaries, explained
}

// distance counts the folders that lead up from the store to one that holds a schema.
func (s *store) distance(files schema) int { return strings.Count(s.spell(files), "../") }

// spell lists a schema's paths as a directive beside the interface would.
func (s *store) spell(files schema) string { return strings.Join(s.relative(files.paths), ", ") }

func (s *store) relative(paths []string) (spelt []string) {
	for _, path := range paths {
		relative, _ := filepath.Rel(filepath.Dir(s.path), path)
		spelt = append(spelt, filepath.ToSlash(relative))
	}
	return spelt
}

func (s *store) noteUnreadable(files schema) {
	why := strings.ReplaceAll(s.unreadable[files.key()].Error(), s.module.Dir+string(filepath.Separator), "")
	s.notes = append(s.notes, s.spell(files)+" is not used as the schema: "+why+".")
}

// replay returns no schema if the files cannot be read, and keeps why. The checker's trials use what it has read.
func (p *Plan) replay(from schema) dialect.Dialect {
	key := from.key()
	if p.schemas[key].HasSchema() || p.unreadable[key] != nil {
		return p.schemas[key]
	}
	var files []migrations.File
	for _, path := range from.paths {
		short, _ := filepath.Rel(p.module.Dir, path)
		p.progress("reading the schema in " + short)
		more, err := migrations.Read(from.db.Name, path)
		if err != nil {
			p.unreadable[key] = err
			return dialect.Dialect{}
		}
		files = append(files, more...)
	}
	replayed, problems := from.db.Replay(files)
	if len(problems) > 0 {
		p.unreadable[key] = problems[:1]
		return dialect.Dialect{}
	}
	p.schemas[key] = replayed
	return replayed
}
