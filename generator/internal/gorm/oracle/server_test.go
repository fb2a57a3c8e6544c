package oracle

import (
	"slices"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/drive"
	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/models"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/internal/testenv"
)

// A server has a database to which gorm has migrated the models.
type server struct {
	// name is as cache:schema has it, and schema is the database's own dump.
	name, source, schema string
	// dialect reads what gorm sends it.
	dialect dialect.Dialect
}

func newPostgres(t *testing.T) *server {
	url := testenv.Postgres(t)
	return newServer(t, "postgres", url, func() string {
		return testenv.Run(t, "", testenv.Program(t, "pg_dump"), "--schema-only", url)
	})
}

func newMariaDB(t *testing.T) *server {
	addr := testenv.MariaDB(t)
	must(t, open(t, "root@tcp("+addr+")/").Exec("CREATE DATABASE oracle").Error)
	return newServer(t, "mysql", "root@tcp("+addr+")/oracle?parseTime=true&interpolateParams=true", func() string {
		return testenv.DumpMySQL(t, addr, "oracle")
	})
}

func newServer(t *testing.T, name, source string, dump func() string) *server {
	must(t, open(t, source).AutoMigrate(models.All...))
	s, dir := &server{name: name, source: source, schema: dump()}, t.TempDir()
	writeFile(t, dir, "schema.sql", s.schema)
	files, err := migrations.Read(name, dir)
	must(t, err)
	i := slices.IndexFunc(dialect.Databases, func(db dialect.Database) bool { return db.Name == name })
	found, problems := dialect.Databases[i].Replay(files)
	if problems != nil {
		t.Fatal(problems)
	}
	s.dialect = found
	return s
}

func open(t *testing.T, source string) *drive.Database {
	db, err := drive.Open(source)
	must(t, err)
	pool, err := db.DB.DB()
	must(t, err)
	t.Cleanup(func() { pool.Close() })
	return db
}
