package origin

import (
	"go/types"
	"regexp"
	"testing"
)

// TestSqlc reads what sqlc generates from testdata/stores/sqlc.
func TestSqlc(t *testing.T) {
	program, _ := loadModule(t, "testdata/stores")
	d := describer{Reader: NewReader(program)}
	shared := map[string]string{
		"GetUser":   "runs: GetUser (id) -> result.ID, result.Org, result.Name [first]",
		"ListUsers": "runs: ListUsers (arg.Org, arg.Ids) -> each(result).ID, each(result).Name",
		"DeleteOrg": "runs: DeleteOrg (org) -> each(result)",
		"Rename":    "runs: Rename (arg.ID, arg.Name)",
	}
	own := map[string]map[string]string{
		"withpgx": {
			"WithTx":      "opaque: hands out a connection or rows, and so may finish later\nmay write",
			"AddUsers":    `runs: INSERT INTO "users" ("org", "name") VALUES ($1, $2) (each(arg).Org, each(arg).Name) [repeats]`,
			"DeleteUsers": "runs: DeleteUsers (each(id)) [repeats]\nopaque: hands out a connection or rows, and so may finish later\nmay write\npartial",
		},
		"prepared": {"Close": ""},
	}
	query := regexp.MustCompile(`-- name: (\w+) :\w+\n.*\n`)
	for pkg, methods := range own {
		queries := types.NewPointer(d.Package("example.com/stores/sqlc/" + pkg).Types.Scope().Lookup("Queries").Type())
		for _, wanted := range []map[string]string{shared, methods} {
			for name, want := range wanted {
				if got := query.ReplaceAllString(d.describe(queries, methodOf(queries, name)), "$1"); got != want {
					t.Errorf("%s.%s:\n%s\nwant:\n%s", pkg, name, got, want)
				}
			}
		}
		if absence := d.Absence(queries, methodOf(queries, "GetUser")); describeAbsence(absence) != "ErrNoRows" ||
			absence.Err.Pkg().Name() != map[string]string{"withpgx": "pgx", "prepared": "sql"}[pkg] {
			t.Errorf("%s: the absence is %+v", pkg, absence)
		}
	}
}

func BenchmarkSqlcMethod(b *testing.B) {
	program, _ := loadModule(b, "testdata/stores")
	reader := NewReader(program)
	queries := types.NewPointer(reader.Package("example.com/stores/sqlc/withpgx").Types.Scope().Lookup("Queries").Type())
	for _, name := range []string{"GetUser", "ListUsers", "Rename"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for method := methodOf(queries, name); b.Loop(); {
				reader.Method(queries, method)
			}
		})
	}
}
