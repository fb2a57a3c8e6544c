package schema_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestMigrationsAsPeopleSaveThem(t *testing.T) {
	const (
		create = "CREATE TABLE users (id int);\n"
		add    = "ALTER TABLE users ADD name text;\n"
		rename = "ALTER TABLE users RENAME name TO email;\n"
		undo   = "DROP TABLE users; it's not even SQL\n"
	)
	for name, files := range map[string]map[string]string{
		"golang-migrate": {"1_a.up.sql": create, "1_a.down.sql": undo, "9_b.up.sql": add, "10_c.up.sql": rename, "README.md": undo, ".#2_x.sql": undo},
		"goose":          {"01_a.sql": "-- +goose Up\n" + create + "-- +goose Down\n" + undo, "02_b.sql": "-- +goose down\n" + undo + "-- +goose up\n" + add + rename},
		"dbmate":         {"1.sql": "-- migrate:up\n" + create + add + rename + "-- migrate:down transaction:false\n" + undo},
		"sql-migrate":    {"1.sql": "-- +migrate Up\n" + create + add + rename + "-- +migrate Down\n" + undo},
		"tern":           {"1.sql": create + add + rename + "---- create above / drop below ----\n" + undo},
		"flyway":         {"V1__a.sql": create, "V1.2__b.sql": add, "V1.10__c.sql": rename, "U1__a.sql": undo},
		"folders":        {"1_a/up.sql": create, "1_a/down.sql": undo, "2_b/migration.sql": add + rename},
		"windows":        {"1.sql": "\ufeff" + strings.ReplaceAll("-- +goose Up\n"+create+add+rename+"-- caf\xe9\n-- +goose Down\n"+undo, "\n", "\r\n")},
		"quoted marker":  {"1.sql": create + "COMMENT ON TABLE users IS '\n-- +goose Down\n\\i x';" + add + rename},
		"pg_dump": {"dump.sql": "\\restrict key\nSET statement_timeout = 0;\nSELECT pg_catalog.set_config('search_path', '', false);\n" +
			"CREATE TABLE \"public\".\"users\" (\"id\" integer NOT NULL);\nALTER TABLE public.users_id_seq OWNER TO app;\n" +
			"COPY public.users (id) FROM stdin;\n1\tit's; $$\n\\.\nSELECT pg_catalog.setval('public.users_id_seq', 1, true);\n" +
			"ALTER TABLE ONLY public.users ADD email text;\n\\unrestrict key\n"},
	} {
		read, err := migrations.Read(folder(t, files))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s, problems := schema.Replay(read)
		if len(problems) > 0 {
			t.Errorf("%s: %v", name, problems)
		} else if got := s.Resolve(&ast.RangeVar{Relname: "users"}).Names; !slices.Equal(got, []string{"id", "email"}) {
			t.Errorf("%s: users has the columns %v", name, got)
		}
	}
}

func TestFoldersThatCannotBeReplayed(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"it holds no .sql file":             {"1.down.sql": ""},
		"2_b.go changes the schema from Go": {"1_a.sql": "", "2_b.go": "tx.Exec(`alter table a add b int`)"},
	} {
		if _, err := migrations.Read(folder(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatIsNotUnderstoodHasAPosition(t *testing.T) {
	const dynamic = "AS $$ BEGIN EXECUTE 'CREATE TRIGGER ' || 'x'; END $$;\n"
	for script, want := range map[string]string{
		"CREATE TABLE a (é int,, b int);":                               `1:24: syntax error at or near ","`,
		"CREATE TABLE a (id int AUTO_INCREMENT);\nCREATE TABLE `b` ();": "a.sql:2:14: syntax error",
		"INSERT INTO a VALUES ('x);\nCREATE TABLE b ();":                "1:23: unterminated quoted string",
		"/* open\nCREATE TABLE b ();":                                   "1:1: unterminated /* comment",
		"C\x00R\x00E\x00":                                               "1:2: the statement holds a zero byte",
		"\n\\ir other.sql\n":                                            `2:1: \ir runs statements that only psql can see`,
		"CREATE TABLE a ();\n  CREATE TABLE a ();":                      "2:3: the table a is already defined at a.sql:1",
		"CREATE TABLE a PARTITION OF b DEFAULT":                         "1:1: the table b is not defined",
		"CREATE TABLE a (); ALTER TABLE a INHERIT a":                    "1:20: a would inherit from itself",
		"DO " + dynamic[3:]:                                             "1:1: this block builds a statement for EXECUTE",
		"DO LANGUAGE plperl 'x'":                                        "1:1: this block is written in plperl",
		"SELECT audit.watch('users')":                                   "1:1: this statement calls watch, which may change the schema",
		"CREATE PROCEDURE p() LANGUAGE plpgsql " + dynamic + "CALL p()": "2:1: this statement calls p",
		"CREATE FUNCTION f() RETURNS event_trigger LANGUAGE plpgsql " + dynamic +
			"CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE FUNCTION f();\nCREATE TABLE a ()": "3:1: the event trigger's function f",
		"SELECT " + strings.Repeat("(", 1000):   "the statement is nested too deeply",
		"SELECT " + strings.Repeat("- ", 1<<20): "1:1: the statement is longer than 256 KiB",
	} {
		if _, problems := schema.Replay([]schema.File{{Path: "a.sql", Text: script}}); !strings.Contains(problems.Error(), want) {
			t.Errorf("%.80q:\n\tgot %q\n\twant %q", script, problems.Error(), want)
		}
	}
}
