package adopt

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

var (
	postgresDriver = regexp.MustCompile(`"github\.com/(jackc/pgx|lib/pq)[/"]|"gorm\.io/driver/postgres"`)
	otherDriver    = regexp.MustCompile(`"(github\.com/(go-sql-driver/mysql|mattn/go-sqlite3|microsoft/go-mssqldb)` +
		`|modernc\.org/sqlite)"`)
)

// findSchema looks for the PostgreSQL schema of the origin's statements, and returns the line that names it.
// Without one every write drops every read, which is only slower. With a wrong one, a write would drop too little.
func (s *store) findSchema() line {
	var statements []*origin.Statement
	for _, m := range s.methods {
		for _, code := range m.code {
			statements = append(statements, code.Statements...)
		}
	}
	if statements == nil || len(s.origins) != 1 || s.says("schema") {
		return line{}
	}
	if s.moduleFiles == nil {
		s.moduleFiles = slices.Collect(s.module.Files())
	}
	if paths, isGenerated := s.sqlcSchema(statements); isGenerated {
		return s.useSchema(paths...)
	}
	var fitting []string
	if s.imported(postgresDriver) {
		fitting = s.fitting(statements)
	}
	if fitting == nil {
		s.lacksSchema = true
		return line{}
	}
	l := s.useSchema(fitting[0])
	if s.dialect.HasSchema() && (len(fitting) > 1 || s.imported(otherDriver)) {
		l.cause = diag.Choices(s.relative(fitting))
		l.question = fmt.Sprintf("Is the store's database PostgreSQL, with the schema in %s? Replace this line with "+
			"//cache:schema postgres and the path of its schema, or remove it if there is none", l.cause)
	}
	return l
}

func (s *store) imported(driver *regexp.Regexp) bool {
	for _, content := range s.module.Sources() {
		if driver.Match(content) {
			return true
		}
	}
	return false
}

// fitting returns the schemas that explain the most statements, and half at least, and that differ in what those do.
// One that cannot be read comes last, if it is as near to the store as the first.
func (s *store) fitting(statements []*origin.Statement) (best []string) {
	var kept [][]*summary.Summary
	var refused []string
	most := 0
	for _, path := range migrations.Find(s.moduleFiles) {
		replayed := s.replay(path)
		if !replayed.HasSchema() {
			refused = append(refused, path)
			continue
		}
		summaries, explained := summarize(replayed, statements)
		if explained > most {
			best, kept, most = nil, nil, explained
		}
		isSame := func(other []*summary.Summary) bool { return reflect.DeepEqual(other, summaries) }
		if explained == most && 2*most >= len(statements) && !slices.ContainsFunc(kept, isSame) {
			best, kept = append(best, path), append(kept, summaries)
		}
	}
	slices.SortStableFunc(best, func(a, b string) int { return s.distance(a) - s.distance(b) })
	for _, path := range refused {
		if best == nil || s.distance(path) <= s.distance(best[0]) {
			s.noteUnreadable(path)
		}
		if best != nil && s.distance(path) <= s.distance(best[0]) {
			best = append(best, path)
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

// distance counts the folders that lead up from the store to one that holds path.
func (s *store) distance(path string) int { return strings.Count(s.relative([]string{path})[0], "../") }

// relative spells paths as a directive beside the interface would.
func (s *store) relative(paths []string) (spelt []string) {
	for _, path := range paths {
		relative, _ := filepath.Rel(filepath.Dir(s.path), path)
		spelt = append(spelt, filepath.ToSlash(relative))
	}
	return spelt
}

func (s *store) useSchema(paths ...string) line {
	if paths == nil {
		return line{}
	}
	replayed := s.replay(paths...)
	if !replayed.HasSchema() {
		s.noteUnreadable(paths...)
		return line{}
	}
	s.dialect = replayed
	return line{directive: "schema postgres " + strings.Join(s.relative(paths), ", ")}
}

func (s *store) noteUnreadable(paths ...string) {
	why := s.unreadable[strings.Join(paths, "\n")].Error()
	why = strings.ReplaceAll(why, s.module.Dir+string(filepath.Separator), "")
	s.notes = append(s.notes, strings.Join(s.relative(paths), ", ")+" is not used as the schema: "+why+".")
}

// replay returns no schema if the files cannot be read, and keeps why.
func (p *Plan) replay(paths ...string) dialect.Dialect {
	key := strings.Join(paths, "\n")
	if p.schemas[key].HasSchema() || p.unreadable[key] != nil {
		return p.schemas[key]
	}
	var files []migrations.File
	for _, path := range paths {
		short, _ := filepath.Rel(p.module.Dir, path)
		p.progress("reading the schema in " + short)
		more, err := migrations.Read(path)
		if err != nil {
			p.unreadable[key] = err
			return dialect.Dialect{}
		}
		files = append(files, more...)
	}
	replayed, problems := dialect.Databases[0].Replay(files)
	if len(problems) > 0 {
		p.unreadable[key] = problems[:1]
		return dialect.Dialect{}
	}
	p.schemas[key] = replayed
	return replayed
}
