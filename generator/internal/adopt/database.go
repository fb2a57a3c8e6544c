package adopt

import (
	"regexp"

	"github.com/cachewright/cachewright/generator/internal/dialect"
)

// A driver says how to tell that a module uses a database.
type driver struct {
	// title is the database's name in a sentence, and engine in sqlc's configuration.
	title, engine string
	source        *regexp.Regexp
}

// drivers is by the names in [dialect.Databases].
var drivers = map[string]driver{
	"postgres": {"PostgreSQL", "postgresql", regexp.MustCompile(`"github\.com/(jackc/pgx|lib/pq)[/"]` +
		`|"gorm\.io/driver/postgres"|/bun/dialect/pgdialect"|/go-zero/core/stores/postgres"`)},
	"mysql": {"MySQL", "mysql", regexp.MustCompile(`"github\.com/go-sql-driver/mysql"` +
		`|"gorm\.io/driver/mysql"|/bun/dialect/mysqldialect"|\bsqlx\.NewMysql\(`)},
}

var otherDriver = regexp.MustCompile(`"(github\.com/(mattn/go-sqlite3|microsoft/go-mssqldb|glebarez/(go-)?sqlite)` +
	`|modernc\.org/sqlite|gorm\.io/driver/(sqlite|sqlserver))"|/bun/dialect/(sqlite|mssql)dialect"`)

// databases returns those whose drivers the module uses outside its tests.
func (p *Plan) databases() []dialect.Database {
	return filter(dialect.Databases, func(db dialect.Database) bool { return p.hasSource(drivers[db.Name].source) })
}

func hasName(name string) func(dialect.Database) bool {
	return func(db dialect.Database) bool { return db.Name == name }
}

func (p *Plan) hasSource(pattern *regexp.Regexp) bool {
	found, known := p.matches[pattern]
	if !known {
		for _, content := range p.module.Sources() {
			found = found || pattern.Match(content)
		}
		p.matches[pattern] = found
	}
	return found
}
