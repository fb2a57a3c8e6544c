package origin

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// TestSqlc reads what sqlc generates from testdata/stores/sqlc.
func TestSqlc(t *testing.T) {
	program, _ := loadModule(t, "testdata/stores")
	d := describer{Reader: NewReader(program)}
	shared := map[string]string{
		"GetUser":   "runs: GetUser (id) -> result.ID, result.Org, result.Name",
		"ListUsers": "runs: ListUsers (arg.Org, arg.Ids) -> each(result).ID, each(result).Name",
		"DeleteOrg": "runs: DeleteOrg (org) -> each(result)",
		"Rename":    "runs: Rename (arg.ID, arg.Name) -> #affected=result",
	}
	own := map[string]map[string]string{
		"withpgx": {
			"WithTx":   "later: hands out a connection or rows, and so may finish later",
			"AddUsers": `runs: INSERT INTO "users" ("org", "name") VALUES ($1, $2) (each(arg).Org, each(arg).Name)`,
			"DeleteUsers": "runs: DeleteUsers (each(id)) [followed]\n" +
				"later: hands out a connection or rows, and so may finish later",
		},
		"prepared": {"Close": ""},
	}
	query := regexp.MustCompile(`-- name: (\w+) :\w+\n.*\n`)
	for pkg, methods := range own {
		scope := program.Code("example.com/stores/sqlc/" + pkg).Types.Scope()
		queries := types.NewPointer(scope.Lookup("Queries").Type())
		for _, wanted := range []map[string]string{shared, methods} {
			for name, want := range wanted {
				got := query.ReplaceAllString(d.describe(queries, library.Method(queries, name)), "$1")
				if got != want {
					t.Errorf("%s.%s:\n%s\nwant:\n%s", pkg, name, got, want)
				}
			}
		}
		batch := library.Method(queries, "DeleteUsers")
		if batch != nil && d.Method(queries, batch, nil).First(Later) == nil {
			t.Error("a batch that its caller reads does not finish later")
		}
		absence := d.Method(queries, library.Method(queries, "GetUser"), nil).Absence()
		if describeAbsence(absence) != "ErrNoRows" ||
			absence.Err.Pkg().Name() != map[string]string{"withpgx": "pgx", "prepared": "sql"}[pkg] {
			t.Errorf("%s: the absence is %+v", pkg, absence)
		}
	}
}

// TestManyPreparedStatements has the constructor and the Close that sqlc emits for a large store.
func TestManyPreparedStatements(t *testing.T) {
	const queries = 500
	each := func(format string) (text string) {
		for i := range queries {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	dir := t.TempDir()
	for name, content := range map[string]string{"go.mod": "module example.com/many\ngo 1.26\n", "db.go": `package many
import ("database/sql"; "fmt")
type Queries struct {` + each("s%d *sql.Stmt\n") + `}
func Prepare(db *sql.DB) (_ *Queries, err error) {
	q := Queries{}
	` + each("if q.s%d, err = db.Prepare(\"select %[1]d\"); err != nil { return nil, fmt.Errorf(\"%%w\", err) }\n") + `
	return &q, nil
}
func (q *Queries) Close() (err error) {
	` + each("if q.s%d != nil { if e := q.s%[1]d.Close(); e != nil { err = fmt.Errorf(\"%%w\", e) } }\n") + `
	return err
}
func (q *Queries) Last(id int64) error { _, err := q.s499.Exec(id); return err }
`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	program, paths := loadModule(t, dir)
	d := describer{Reader: NewReader(program)}
	store := types.NewPointer(program.Code(paths[0]).Types.Scope().Lookup("Queries").Type())
	for name, want := range map[string]string{"Last": "runs: select 499 (id)", "Close": ""} {
		if got := d.describe(store, library.Method(store, name)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func BenchmarkSqlcMethod(b *testing.B) {
	program, _ := loadModule(b, "testdata/stores")
	reader := NewReader(program)
	queries := types.NewPointer(program.Code("example.com/stores/sqlc/withpgx").Types.Scope().Lookup("Queries").Type())
	for _, name := range []string{"GetUser", "ListUsers", "Rename"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for method := library.Method(queries, name); b.Loop(); {
				reader.readMethod(reader.ownType(queries), method, nil) // Method would only find its last answer
			}
		})
	}
}
