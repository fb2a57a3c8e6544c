package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
)

var (
	sqlcConfig     = regexp.MustCompile(`^sqlc\.(ya?ml|json)$`)
	migrationsName = regexp.MustCompile(`(?i)^(migrat(e|ions?)|schemas?)$`)
	dump           = regexp.MustCompile(`(?i)^(schema|structure)\.sql$`)
	postgresDriver = regexp.MustCompile(`"github\.com/(jackc/pgx|lib/pq)[/"]`)
)

// findSchema looks for the PostgreSQL schema of the origin's statements, and returns its paths as a directive spells them.
// Without one every write drops every read, which is only slower, so a doubt is only noted.
func (p *Plan) findSchema() []string {
	var statements []*origin.Statement
	for _, m := range p.methods {
		if len(m.code) == 1 && m.code[0].Opaque == nil {
			statements = append(statements, m.code[0].Statements...)
		}
	}
	if statements == nil || p.says("schema") {
		return nil
	}
	var found []string
	for file := range p.pkg.module.Files() {
		if sqlcConfig.MatchString(filepath.Base(file)) {
			if paths, generatedHere := p.sqlcSchema(file, statements); generatedHere {
				return p.useSchema(paths, nil)
			}
		} else if place := schemaAt(file); place != "" && !slices.Contains(found, place) {
			found = append(found, place)
		}
	}
	if found != nil && !p.usesPostgres() {
		found = nil
	}
	// Migrations come before a dump, which may be behind them.
	slices.SortStableFunc(found, func(a, b string) int { return len(filepath.Ext(a)) - len(filepath.Ext(b)) })
	for _, place := range found {
		if paths := p.useSchema([]string{place}, statements); paths != nil {
			return paths
		}
	}
	p.notes = append(p.notes, "Each write drops every read. On PostgreSQL, //cache:schema with your migrations makes the drops exact.")
	return nil
}

// schemaAt returns the dump that file is, or the folder of migrations that it is in, or "".
func schemaAt(file string) string {
	dir := filepath.Dir(file)
	switch {
	case !strings.EqualFold(filepath.Ext(file), ".sql"):
		return ""
	case migrationsName.MatchString(filepath.Base(dir)), strings.HasPrefix(filepath.Base(dir), "postgres") && migrationsName.MatchString(filepath.Base(filepath.Dir(dir))):
		return dir
	case dump.MatchString(filepath.Base(file)):
		return file
	}
	return ""
}

func (p *Plan) usesPostgres() bool {
	for _, content := range p.pkg.module.Sources() {
		if postgresDriver.Match(content) {
			return true
		}
	}
	return false
}

// useSchema takes these paths for the schema if they can be read, and if they explain the statements.
func (p *Plan) useSchema(paths []string, statements []*origin.Statement) (spelt []string) {
	var files []schema.File
	for _, path := range paths {
		relative, _ := filepath.Rel(filepath.Dir(p.Path), path)
		spelt = append(spelt, filepath.ToSlash(relative))
		more, err := migrations.Read(path)
		if err != nil {
			p.notes = append(p.notes, fmt.Sprintf("%s is not used as the schema: %v.", relative, err))
			return nil
		}
		files = append(files, more...)
	}
	replayed, problems := schema.Replay(files)
	if len(problems) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("%s is not used as the schema: %v", strings.Join(spelt, ", "), problems[0]))
		return nil
	}
	for _, s := range statements {
		if summary := postgres.Summarize(replayed, s.SQL); len(summary.Accesses) == 0 && summary.ReadsAny+summary.WritesAny != "" {
			return nil // it is another database's
		}
	}
	if len(paths) > 0 {
		p.schema = replayed
	}
	return spelt
}

// A sqlcPackage is an entry of either version of sqlc's configuration.
type sqlcPackage struct {
	Engine, Path string
	Schema       pathList
	Gen          struct{ Go struct{ Out string } }
	Codegen      []struct{ Out string }
}

// A pathList is one path, or a list of them.
type pathList []string

func (l *pathList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = pathList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// sqlcSchema reports whether a configuration generates some of the statements, and returns its schema if that is PostgreSQL's.
func (p *Plan) sqlcSchema(file string, statements []*origin.Statement) (paths []string, generatesThem bool) {
	var config struct{ SQL, Packages []sqlcPackage }
	content, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(content, &config)
	}
	if err != nil {
		p.notes = append(p.notes, fmt.Sprintf("%s cannot be read: %v", file, err))
		return nil, false
	}
	for _, entry := range append(config.SQL, config.Packages...) {
		outputs := []string{entry.Path + entry.Gen.Go.Out}
		for _, plugin := range entry.Codegen {
			outputs = append(outputs, plugin.Out)
		}
		if !slices.ContainsFunc(statements, func(s *origin.Statement) bool {
			return slices.ContainsFunc(outputs, func(out string) bool {
				return out != "" && filepath.Join(filepath.Dir(file), out) == filepath.Dir(p.pkg.pathOf(s.Pos))
			})
		}) {
			continue
		}
		if entry.Engine != "" && entry.Engine != "postgresql" {
			p.notes = append(p.notes, "Each write drops every read, since only PostgreSQL's schemas are read. Name keys in the writes to narrow that.")
			return nil, true
		}
		for _, path := range entry.Schema {
			paths = append(paths, filepath.Join(filepath.Dir(file), path))
		}
		return paths, true
	}
	return nil, false
}
