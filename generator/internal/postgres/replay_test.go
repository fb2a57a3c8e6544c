package postgres_test

import (
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
)

func TestWhatIsNotUnderstoodHasAPosition(t *testing.T) {
	const (
		dynamic = "AS $$ BEGIN EXECUTE 'CREATE TRIGGER ' || 'x'; END $$;\n"
		table   = "CREATE TABLE a (id int PRIMARY KEY);\n"
		missing = "2:1: the table b is not defined at this point"
	)
	each := func(text string) string {
		return table + "DO $$ DECLARE x text; BEGIN FOR x IN SELECT n FROM names LOOP EXECUTE " + text +
			"; END LOOP; END $$"
	}
	for _, c := range [][2]string{
		{"CREATE TABLE a (é int,, b int);", `1:24: syntax error at or near ","`},
		{"CREATE TABLE a (id int AUTO_INCREMENT);\nCREATE TABLE `b` ();", "a.sql:2:14: syntax error"},
		{"INSERT INTO a VALUES ('x);\nCREATE TABLE b ();", "1:23: unterminated quoted string"},
		{"INSERT INTO a VALUES (1)\nCREATE TABLE b ();", "2:1: syntax error"},
		{"/* open\nCREATE TABLE b ();", "1:1: unterminated /* comment"},
		{"C\x00R\x00E\x00", "1:2: the statement holds a zero byte"},
		{"\n\\ir other.sql\n", `2:1: \ir runs statements that only psql can see`},
		{"\\! psql -f other.sql\n", `1:1: \! runs statements that only psql can see`},
		{"\\connect one\n" + table + "\\connect two\n", `3:1: \connect goes on in another database`},
		{"CREATE TABLE a ();\n  CREATE TABLE a ();", "2:3: the table a is already defined at a.sql:1"},
		{"CREATE TABLE a PARTITION OF b DEFAULT", "1:1: the table b is not defined"},
		{"CREATE TABLE a (); ALTER TABLE a INHERIT a", "1:20: a would inherit from itself"},
		{"DO " + dynamic[3:], "1:1: this block builds a statement for EXECUTE"},
		{"DO LANGUAGE plperl 'x'", "1:1: this block is written in plperl"},
		{"SELECT audit.watch('users')", "1:1: this statement calls watch, which may change the schema"},
		{"SELECT audit.log(1)", "1:1: this statement calls log, which may change the schema"},
		{"CREATE PROCEDURE p() LANGUAGE plpgsql " + dynamic + "CALL p()", "2:1: this statement calls p"},
		{"CREATE PROCEDURE p() LANGUAGE sql AS 'CREATE TABLE a (); CALL p(); CALL p()';\nCALL p()",
			"2:1: this statement calls p"},
		{"CREATE FUNCTION f() RETURNS event_trigger LANGUAGE plpgsql " + dynamic +
			"CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE FUNCTION f();\nCREATE TABLE a ()",
			"3:1: the event trigger's function f"},
		{"SELECT " + strings.Repeat("(", 1000), "the statement is nested too deeply"},
		{"SELECT " + strings.Repeat("- ", 1<<20), "1:1: the statement is longer than 256 KiB"},

		{table + "ALTER TABLE b ADD c int", missing},
		{table + "ALTER TABLE b DROP c, ADD c int", missing},
		{table + "ALTER TABLE b RENAME TO c", missing},
		{table + "ALTER TABLE b RENAME c TO d", missing},
		{table + "ALTER TABLE b SET SCHEMA c", missing},
		{table + "ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES b; CREATE TABLE b (id int PRIMARY KEY)", missing},
		{table + "CREATE TABLE c (id int REFERENCES b)", missing},
		{table + "CREATE TABLE c (LIKE b)", missing},
		{table + "CREATE INDEX ON b (id)", missing},
		{table + "CREATE TRIGGER t AFTER DELETE ON b EXECUTE FUNCTION f()", missing},
		{table + "CREATE RULE r AS ON DELETE TO b DO NOTHING", missing},
		{table + "CREATE POLICY p ON b USING (true)", missing},
		{table + "ALTER TABLE shop.a ADD c int", "2:1: the table shop.a is not defined, though public.a is (a.sql:1)"},
		{table + "DO $$ BEGIN ALTER TABLE shop.a ADD c int; END $$", "2:1: the table shop.a is not defined"},

		{each("x"), "2:1: this block builds a statement for EXECUTE"},
		{each("'ALTER TABLE a ' || x"), "2:1: this block builds a statement for EXECUTE"},
		{each("format('ALTER TABLE a RENAME TO %I', x)"),
			"2:1: this statement renames something whose name is computed"},
		{each("format('ALTER TABLE a DROP %I', x)"), "2:1: this statement changes a column whose name is computed"},
	} {
		_, problems := postgres.Replay([]migrations.File{{Path: "a.sql", Text: c[0]}})
		if !strings.Contains(problems.Error(), c[1]) {
			t.Errorf("%.200q:\n\tgot %q\n\twant %q", c[0], problems.Error(), c[1])
		}
	}
}

func TestWhatNeedsNoTable(t *testing.T) {
	const script = `
DROP DATABASE shop; CREATE DATABASE shop;
\connect shop
ALTER TABLE ONLY public.b DROP CONSTRAINT b_fkey; ALTER TABLE public.b ALTER COLUMN id DROP DEFAULT;
DROP TRIGGER t ON public.b; DROP POLICY p ON b; DROP INDEX i; DROP TABLE b; DROP FUNCTION f();
ALTER TABLE IF EXISTS b ADD FOREIGN KEY (id) REFERENCES c; ALTER TABLE IF EXISTS b RENAME TO c;
CREATE TABLE a (id serial PRIMARY KEY, parent int REFERENCES a); CREATE INDEX by_parent ON a (parent);
CREATE SEQUENCE counter; ALTER TABLE counter OWNER TO app; ALTER TABLE a_id_seq RENAME TO ids;
ALTER TABLE by_parent RENAME TO children; ALTER TABLE children SET TABLESPACE fast;
CREATE TEMP TABLE scratch (id int); CREATE INDEX ON scratch (id);
CREATE TYPE pair AS (a int); ALTER TYPE pair RENAME ATTRIBUTE a TO b; ALTER TYPE pair ADD ATTRIBUTE c int;
ALTER TABLE versions ENABLE ROW LEVEL SECURITY;
DO $$ BEGIN IF to_regclass('b') IS NOT NULL THEN ALTER TABLE b ADD c int; END IF; END $$;
UPDATE a SET parent = from_an_extension(); INSERT INTO a VALUES (from_an_extension());`
	files := []migrations.File{{Path: "a.sql", Text: script, Ledger: "versions"}}
	if _, problems := postgres.Replay(files); problems != nil {
		t.Error(problems)
	}
}
