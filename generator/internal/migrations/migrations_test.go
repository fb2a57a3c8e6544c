package migrations_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
)

type files = map[string]string

func folder(t *testing.T, files files) string {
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

// Each folder leaves users with id and email only if just the right steps run, in the right order.
const (
	create   = "CREATE TABLE users (id int);\n"
	add      = "ALTER TABLE users ADD name text;\n"
	rename   = "ALTER TABLE users RENAME name TO email;\n"
	all      = create + add + rename
	drop     = "DROP TABLE users;\n"
	undo     = "DROP TABLE users; it's not even SQL\n"
	rows     = "INSERT INTO users VALUES (1)\n"
	cascade  = "ALTER TABLE users ADD boss int REFERENCES users ON DELETE CASCADE;\n"
	up, down = "-- +goose Up\n", "-- +goose Down\n"
	tern     = "---- create above / drop below ----\n"
)

// inGo returns a migration for goose whose up step has this body, on line 4.
func inGo(body string) string {
	return "package m\nfunc init() { goose.AddMigrationContext(up, down) }\n" +
		"func up(ctx context.Context, tx *sql.Tx) error {\n" + body + "\n}\n" +
		"func down(ctx context.Context, tx *sql.Tx) error { return other(tx, `ALTER TABLE users DROP id`) }\n"
}

var accepted = map[string]files{
	"golang-migrate": {
		"1_a.up.sql": create, "1_a.down.sql": undo, "9_b.up.sql": add, "10_c.up.pgsql": rename,
		"README.md": undo, ".#2_x.sql": undo, "seed.sql": rows, "old/2_x.up.sql": drop, "testdata/1_a.up.sql": cascade,
		"atlas.sum": "", "embed.go": "", "schema.sql": "--\n-- PostgreSQL database dump\n--\n" + create + cascade,
	},
	"golang-migrate with headings": {
		"1_a.up.sql": "-- Up Migration\n" + all, "1_a.down.sql": "-- Down Migration\n" + drop,
	},
	"golang-migrate with the markers of sql-migrate": {
		"1_a.up.sql": "-- +migrate Up\n" + all, "1_a.down.sql": "-- +migrate Down\n" + drop,
	},
	"bun": {"1_a.tx.up.sql": create + rows + "--bun:split\n" + add + rename, "1_a.tx.down.sql": undo},
	"pop": {
		"1_a.up.sql": create, "2_b.up.sql": undo, "2_b.postgres.up.sql": add, "2_b.mysql.up.sql": undo,
		"3_c.autocommit.up.sql": `ALTER TABLE {{ index .Options "Namespace" }}.users RENAME name TO email`,
	},
	"goose": {
		"01_a.sql": up + create + down + undo, "02_b.sql": "-- +goose down\n" + undo + "-- +goose up\n" + add + rename,
	},
	"goose by number": {
		"9_a.sql": up + create, "10_thumbs_down.sql": up + add + rename, "10_test.go": undo, "sub/11_b.sql": up + drop,
	},
	"goose with a statement's end": {
		"1_a.sql": up + create + "-- +goose StatementBegin\n" + rows + "-- +goose StatementEnd\n" + add + rename,
	},
	"goose with variables": {
		"1_a.sql": "-- +goose ENVSUB ON\n" + up + "CREATE TABLE ${SCHEMA}.users (id int);\n" +
			"CREATE ROLE $ROLE PASSWORD ${WORD:-'x'};\n-- +goose ENVSUB OFF\n" +
			"DO $body$ BEGIN END $body$;" + add + rename,
	},
	"goose in Go": {
		"1_a.sql": up + create,
		"2_b.go":  inGo("const q = `" + add + "`; _, err := tx.ExecContext(ctx, q); return err"),
		"3_c.go": inGo("s, _ := tx.Prepare(`UPDATE users SET id = $1`); s.Exec(n); return fill(ctx, tx)") +
			"func fill(ctx context.Context, db execer) error { db.Exec(fmt.Sprintf(`DELETE FROM %s`, t)); return nil }",
		"4_d.sql": up + rename,
	},
	"dbmate": {"1.sql": "-- migrate:up\n" + all + "-- migrate:down transaction:false\n" + undo},
	"dbmate by name": {
		"10_a.sql": "-- migrate:up\n" + create + add + "-- migrate:down\n" + undo,
		"9_b.sql":  "-- migrate:up\n" + rename + "-- migrate:down\n",
	},
	"sql-migrate": {"1.sql": "-- +migrate Up\n" + all + "-- +migrate Down\n" + undo},
	"sql-migrate by number, then name": {
		"9-a.sql": "-- +migrate Up\n" + create, "10-b.sql": "-- +migrate Up notransaction\n" + add,
		"a.sql": "-- +migrate Up\n" + rename,
	},
	"tern": {"1.sql": all + tern + undo},
	"tern with templates": {
		"001_a.sql": create + "{{/* why */}}GRANT ALL ON users TO {{ .role }};\n" + tern + undo,
		"002_b.sql": `{{ template "shared/add.sql" . }}`, "shared/add.sql": add, "shared/unused.sql": cascade,
		"003_c.sql":                 `{{ install_snapshot "003" }}`,
		"snapshots/003/install.sql": `{{ template "more.sql" . }}`, "snapshots/003/more.sql": rename,
	},
	"tern by its configuration": {"tern.conf": "", "1_a.sql": all, "2_b.sql": "GRANT ALL ON users TO {{.role}}"},
	"Flyway":                    {"V1__a.sql": create, "V1.2__b.sql": add, "V1.10__c.sql": rename, "U1__a.sql": undo},
	"Flyway in folders":         {"b/V1__a.sql": create, "a/V1_1__b.sql": add, "V2__c.sql": rename},
	"Flyway with a baseline": {
		"V1__a.sql": undo, "B1__a.sql": undo, "V2__b.sql": undo, "B2.0__b.sql": create, "V3__c.sql": add + rename,
	},
	"Flyway with repeatables": {"V1__a.sql": create, "R__a_z.sql": add, "R__aA.sql": rename},
	"Flyway with callbacks": {
		"beforeMigrate.sql": create, "V1__a.sql": "GRANT ALL ON users TO ${app.role};", "afterEachMigrate__x.sql": add,
		"afterMigrate.sql": rename, "afterClean.sql": undo, "afterMigrateError.sql": undo,
	},
	"Flyway with a schema": {
		"flyway.conf": "flyway.schemas=shop,audit", "sql/V1__a.sql": create + "ALTER TABLE shop.users ADD email text",
	},
	"Flyway with a condition": {"V1__a.sql": all, "V2__b.sql": drop, "V2__b.sql.conf": "shouldExecute=${env}==test"},
	"atlas":                   {"atlas.sum": "", "10_a.sql": create, "9_b.sql": add + rename},
	"atlas with a checkpoint": {"1.sql": undo, "2.sql": "-- atlas:checkpoint\n\n" + create, "3.sql": add + rename},
	"atlas with sections": {
		"1.sql": "-- atlas:txtar\n\n-- checks.sql --\n" + drop + "-- migration.sql --\n" + all + "-- down.sql --\n" +
			undo,
	},
	"atlas with a delimiter": {"1.sql": "-- atlas:delimiter -- end\n\n" + strings.ReplaceAll(all, ";", "\n-- end")},
	"Diesel": {
		"00000000000000_setup/up.sql": create, "2024-01-02-000000_b/up.sql": rename, "20240101000000_a/up.sql": add,
		"20240101000000_a/down.sql": undo, "20240101000000_a/metadata.toml": "",
	},
	"Prisma": {"0_init/migration.sql": create, "20240101_b/migration.sql": add + rename, "20240101_b/down.sql": undo},
	"node-pg-migrate": {
		"20200101000000000_a.sql": "-- Up Migration\n" + create + "-- Down Migration\n" + undo,
		"1700000000000_b.sql":     "-- down migration\n" + undo + "---- up migration\n" + add,
		"1700000000001_c.sql":     rename,
	},
	"numbered": {"1.sql": create, "9-b.SQL": add, "10_thumbs_down.sql": rename, "seed.sql": rows},
	"numbered in pairs": {"1_a_up.sql": create, "1_a_down.sql": undo, "2_b.sql": add + rename,
		"2_b.undo.sql": undo},
	"numbered after a word":  {"step_9.sql": create, "step_10.sql": add + rename},
	"numbered in folders":    {"2024/1.sql": create, "2024/2.sql": add, "2025/1.sql": rename},
	"in folders of releases": {"v9/tables.sql": create, "v10/changes.sql": add + rename},
	"in an inner folder":     {"db.go": "", "migrations/1_a.sql": up + all + down + undo},
	"a heading that is none": {"1.sql": "-- Rollback:\n-- drop it\nDROP TABLE IF EXISTS users;" + all +
		"-- Down\n-- DROP it"},
	"unnumbered": {
		"a.sql": "CREATE TABLE a (id int REFERENCES users);", "reset.sql": drop, "queries/q.sql": "SELECT sqlc.arg(x)",
		"users.sql": "CREATE TABLE users (id int PRIMARY KEY, email text);", "z.sql": "DROP TABLE IF EXISTS users",
	},
	"windows":       {"1.sql": "\ufeff" + strings.ReplaceAll(up+all+"-- caf\xe9\n"+down+undo, "\n", "\r\n")},
	"quoted marker": {"1.sql": create + "COMMENT ON TABLE users IS '\n-- +goose Down\n\\i x';" + add + rename},
	"pg_dump": {"dump.sql": "\\restrict key\nSET statement_timeout = 0;\n" +
		"SELECT pg_catalog.set_config('search_path', '', false);\n" +
		"CREATE TABLE \"public\".\"users\" (\"id\" integer NOT NULL);\n" +
		"ALTER TABLE public.users_id_seq OWNER TO app;\n" +
		"COPY public.users (id) FROM stdin;\n1\tit's; $$\n\\.\n" +
		"SELECT pg_catalog.setval('public.users_id_seq', 1, true);\n" +
		"ALTER TABLE ONLY public.users ADD email text;\n\\unrestrict key\n"},
}

func expectUsers(t *testing.T, path string) {
	t.Helper()
	read, err := migrations.Read("postgres", path)
	if err != nil {
		t.Fatal(err)
	}
	s, problems := postgres.Replay(read)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	users := s.Resolve(&ast.RangeVar{Relname: "users"}, nil)
	if len(users) != 1 || !slices.Equal(users[0].Names, []string{"id", "email"}) {
		t.Errorf("users is %v", users)
	}
}

func TestMigrationsAsPeopleSaveThem(t *testing.T) {
	for name, files := range accepted {
		t.Run(name, func(t *testing.T) { expectUsers(t, folder(t, files)) })
	}
}

func TestFilesAndPatterns(t *testing.T) {
	for path, files := range map[string]files{
		"1_a.sql":    {"1_a.sql": up + all + down + undo, "2_b.sql": undo},
		"schema.txt": {"schema.txt": all},
		"*.up.sql":   {"9_a.up.sql": create, "10_b.up.sql": add + rename, "triggers.sql": cascade},
		"*.sql":      {"1_a.up.sql": all, "1_a.down.sql": undo, ".2_b.up.sql": undo, "old/1_a.up.sql": cascade},
		"*/up.sql":   {"1_a/up.sql": create, "2_b/up.sql": add + rename},
		"*/V*.sql":   {"b/V1__a.sql": create, "a/V2__b.sql": add, "b/V3__c.sql": rename},
		"*/migrations": {"a/migrations/1_a.up.sql": create, "b/migrations/1_a.sql": up + add + rename + down +
			undo},
		"*/migrations/*.*": {"a/migrations/1_a.up.sql": create, "b/migrations/1_a.up.sql": add + rename,
			"c/migrations/README.md": undo},
	} {
		t.Run(path, func(t *testing.T) { expectUsers(t, filepath.Join(folder(t, files), path)) })
	}
}

func TestFoldersThatCannotBeReplayed(t *testing.T) {
	for _, c := range []struct {
		want  string
		files files
	}{
		{"it holds no .sql file", files{"1.down.sql": ""}},
		{"it holds no .sql file", files{"README.md": ""}},
		{"it fits both goose and golang-migrate", files{"1_a.up.sql": up + create + down + drop}},
		{"it fits both goose and dbmate",
			files{"1_a.sql": up + "-- migrate:up\n" + create + "-- migrate:down\n" + drop}},
		{"2_b.sql:1: no comment of goose starts an up step",
			files{"1_a.sql": up + create, "2_b.sql": "-- migrate:up\n" + add}},
		{"2_b/migration.sql changes the schema, but Diesel would not",
			files{"1_a/up.sql": create, "2_b/migration.sql": add}},
		{"2_b.sql changes the schema, but golang-migrate would not", files{"1_a.up.sql": create, "2_b.sql": add}},
		{"more.sql changes the schema, but goose would not", files{"1_a.sql": up, "more.sql": cascade}},
		{"new/2_b.sql changes the schema, but goose would not", files{"1_a.sql": up, "new/2_b.sql": up + cascade}},
		{"V2_b.sql changes the schema, but Flyway would not", files{"V1__a.sql": create, "V2_b.sql": add}},
		{"createKeys.sql changes the schema, but Flyway", files{"V1__a.sql": create, "createKeys.sql": cascade}},
		{"more.sql changes the schema, but has no place", files{"1.sql": create, "more.sql": add}},
		{"down/1.sql changes the schema, but has no place", files{"1.sql": create, "down/1.sql": drop}},
		{"whether 3.sql runs before 2024/2.sql", files{"1.sql": create, "3.sql": rename, "2024/2.sql": add}},
		{"whether 1_down.sql is the down step of 1_a.sql", files{"1_a.sql": create, "1_down.sql": drop}},
		{"whether Prisma runs", files{"1_a/migration.sql": create, "10_b/migration.sql": add}},
		{"1_b.sql has the same version as 01_a.sql", files{"01_a.sql": up, "1_b.sql": up}},
		{"V1__b.sql has the same version as V1.0__a.sql", files{"V1.0__a.sql": "", "V1__b.sql": ""}},
		{"1.sql:2: this comment seems to start a down step", files{"1.sql": create + "-- ==== DOWN ====\n" + drop}},
		{"1.sql:2: this comment seems to start a down step", files{"1.sql": create + "--//@UNDO\n" + drop}},
		{"1.sql:2: this comment seems to start a down step", files{"1.sql": create + "-- +mig Down\n" + drop}},
		{"2_b.js is a migration that is not SQL", files{"1_a.sql": "-- Up Migration\n", "2_b.js": ""}},
		{"2_b.ts is a migration that is not SQL", files{"1_a.sql": "", "2_b.ts": ""}},
		{"2_b.up.fizz is a migration that is not SQL", files{"1_a.up.sql": "", "2_b.up.fizz": ""}},
		{"x/V2__b.java is a migration that is not SQL", files{"V1__a.sql": "", "x/V2__b.java": ""}},
		{"src/main/java/db/V2__b.java is a migration that is not SQL",
			files{"src/main/resources/db/V1__a.sql": "", "src/main/java/db/V2__b.java": ""}},
		{"1_a.sql:2: which statements this template gives",
			files{"1_a.sql": "\n{{ if .x }}" + create + "{{ end }}" + tern}},
		{"1_a.sql:1: the template x/y.sql is not among the files", files{"1_a.sql": `{{ template "x/y.sql" }}` + tern}},
		{"x/y.sql:1: templates may be 8 deep",
			files{"1_a.sql": `{{ template "x/y.sql" }}` + tern, "x/y.sql": `{{ template "x/y.sql" }}`}},

		{"2_b.go:1:1: expected 'package'", files{"1_a.sql": "", "2_b.go": "tx.Exec(`alter table a add b int`)"}},
		{"2_b.go:2: this migration in Go changes the schema, and registers no up step",
			files{"1_a.sql": "", "2_b.go": "package m\nfunc Up(tx *sql.Tx) { tx.Exec(`alter table a add b int`) }"}},
		{"2_b.go:4: this migration in Go gives its connection",
			files{"1_a.sql": up, "2_b.go": inGo("return orm.Sync(tx)")}},
		{"2_b.go:4: this migration in Go gives its connection",
			files{"1_a.sql": up, "2_b.go": inGo("db := tx; use(db)")}},
		{"2_b.go:4: this migration in Go runs a statement that is not a constant",
			files{"1_a.sql": up, "2_b.go": inGo("tx.Exec(embedded)")}},
		{"2_b.go:4: this migration in Go runs a statement that is not a constant",
			files{"1_a.sql": up, "2_b.go": inGo("q := `ALTER TABLE a`; q += more; tx.Exec(q)")}},
	} {
		_, err := migrations.Read("postgres", folder(t, c.files))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestStatementsKeepTheirLines(t *testing.T) {
	const broken = "ALTER TABLE nothing ADD a int;"
	for want, files := range map[string]files{
		"1_a.sql:5:1": {"1_a.sql": down + drop + drop + up + broken},
		"1.sql:3:1":   {"1.sql": "-- atlas:delimiter //\n\n" + broken},
		"1_a.go:4:":   {"1_a.go": inGo("tx.Exec(`ALTER nothing`)")},
	} {
		read, err := migrations.Read("postgres", folder(t, files))
		if err != nil {
			t.Fatal(err)
		}
		if _, problems := postgres.Replay(read); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %q, want it at %s", problems, want)
		}
	}
}

func TestFind(t *testing.T) {
	var paths []string
	for name := range strings.FieldsSeq(`main.go db/query.sql db/schema.sql db/queries/users.sql
		db/migrations/postgres/1_a.up.sql db/migrations/postgres/1_a.down.sql db/migrations/mysql/1_a.up.sql
		goose/00001_a.sql goose/00002_b.go prisma/migrations/0_init/migration.sql prisma/migrations/1_b/migration.sql
		diesel/2024-01-01-000000_a/up.sql diesel/2024-01-01-000000_a/down.sql
		flyway/V1__a.sql flyway/views/R__v.sql years/2025/V1__a.sql years/2026/V2__b.sql
		vendors/postgresql/V1__a.sql vendors/h2/V1__a.sql sql/schema/users.sql`) {
		paths = append(paths, filepath.Join("/app", name))
	}
	var want []string
	for name := range strings.FieldsSeq(`db/migrations/mysql db/migrations/postgres diesel flyway goose
		prisma/migrations sql/schema vendors/h2 vendors/postgresql years db/schema.sql`) {
		want = append(want, filepath.Join("/app", name))
	}
	if got := migrations.Find(paths); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestMySQLFolders(t *testing.T) {
	read, err := migrations.Read("mysql", folder(t, map[string]string{
		"1_a.up.sql": "any", "1_a.mysql.up.sql": "own", "1_a.postgres.up.sql": "other", "2_b.up.sql": "next",
	}))
	if err != nil || len(read) != 2 || read[0].Text != "own" || read[1].Text != "next" {
		t.Errorf("pop runs %v, %v", read, err)
	}
	_, err = migrations.Read("mysql", folder(t, map[string]string{
		"1_a.up.sql": "", "more.sql": "# it's by hand\nCREATE DEFINER=`a`@`%` TRIGGER t",
	}))
	if err == nil || !strings.Contains(err.Error(), "more.sql changes the schema") {
		t.Errorf("a trigger that the tool would not run gives %v", err)
	}
}
