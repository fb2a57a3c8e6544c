// Package dialect joins a catalog with the readers of its statements. It lists the names that cache:schema takes.
package dialect

import (
	"sync"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/mysql"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/skim"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
)

// A Dialect reads the statements of one store. It is safe for concurrent use.
type Dialect struct {
	// Catalog is nil for a store with no schema. Its summaries then only show a verb.
	Catalog *catalog.Catalog
	// Definitions is nil with no schema.
	Definitions func() map[string]rows.Definition
	// OfModels says that the schema is an ORM's models, which show no collation.
	OfModels bool

	// written reads a statement as its user wrote it, and built one that is spelt from an ORM's calls.
	written, built reader
}

type reader func(c *catalog.Catalog, sql string, constants ...string) *summary.Summary

func newDialect(c *catalog.Catalog, written, built reader) Dialect {
	definitions := sync.OnceValue(func() map[string]rows.Definition { return analysis.Definitions(c) })
	return Dialect{Catalog: c, Definitions: definitions, written: written, built: built}
}

// HasSchema reports whether the summaries have the tables and the keys.
func (d Dialect) HasSchema() bool { return d.Catalog != nil }

// Summarize says what a statement can read and change.
func (d Dialect) Summarize(s *origin.Statement) *summary.Summary {
	switch {
	case !d.HasSchema():
		return skim.Statement(s.SQL, s.Constants...)
	case s.Built:
		return d.built(d.Catalog, s.SQL, s.Constants...)
	}
	return d.written(d.Catalog, s.SQL, s.Constants...)
}

// A Database is one whose schema is in files of SQL.
type Database struct {
	// Name is as cache:schema has it, and Dump is the command that prints a schema.
	Name, Dump string

	replay         func([]migrations.File) (*catalog.Catalog, diag.List)
	written, built reader
}

// Databases lists those that cache:schema takes.
var Databases = []Database{
	{
		Name: "postgres", Dump: "pg_dump --schema-only",
		replay: postgres.Replay, written: analysis.Summarize, built: analysis.Options{Echoes: true}.Summarize,
	},
	{Name: "mysql", Dump: mysql.Dump, replay: mysql.Replay, written: mysql.Summarize, built: skim.Summarize},
}

// Replay runs files in order. The dialect is valid only if there are no problems.
func (db Database) Replay(files []migrations.File) (Dialect, diag.List) {
	c, problems := db.replay(files)
	if len(problems) > 0 {
		return Dialect{}, problems
	}
	return newDialect(c, db.written, db.built), nil
}
