package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// migrate replays a script in which each "|" starts another file.
func migrate(t *testing.T, script string) *catalog.Catalog {
	t.Helper()
	var files []migrations.File
	for i, text := range strings.Split(script, " | ") {
		files = append(files, migrations.File{Path: fmt.Sprint(i+1, ".sql"), Text: text})
	}
	s, problems := postgres.Replay(files)
	if len(problems) > 0 {
		t.Fatalf("%s\n%v", script, problems)
	}
	return s
}

type dropCase struct{ write, read, want string }

func expectDrops(t *testing.T, s *catalog.Catalog, cases []dropCase) {
	t.Helper()
	for _, c := range cases {
		if got := drop(s, c.write, c.read); got != c.want {
			t.Errorf("%s\n\tdrops %q of %s\n\twant %q", c.write, got, c.read, c.want)
		}
	}
}

const texts = `CREATE DOMAIN short AS varchar(2); CREATE DOMAIN tag AS short;
CREATE TABLE t (code varchar(3) PRIMARY KEY, tag tag, label name, word text, n int, id uuid, fixed char(4),
	ratio real, nick citext);
CREATE TABLE log (word text, tag tag);
CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (new.code, new.code); END';
CREATE TRIGGER copy AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION copy();
CREATE FUNCTION by_length(p varchar(1)) RETURNS void LANGUAGE sql AS 'DELETE FROM t WHERE word = p';
CREATE FUNCTION by_domain(p tag) RETURNS void LANGUAGE sql AS 'DELETE FROM t WHERE word = p';`

func by(column string) string { return "SELECT 1 FROM t WHERE " + column + " = $1" }

func TestTextIsCutToItsLength(t *testing.T) {
	const insert = "INSERT INTO t (code) VALUES ($1)"
	s := replay(t, texts)
	expectDrops(t, s, []dropCase{
		{insert, by("code"), "($1[:3])"},
		{insert + " ON CONFLICT (code) DO UPDATE SET n = 1", by("code"), "($1[:3])"},
		{insert + " RETURNING code", by("code"), "($1[:3])"},
		{insert, "SELECT 1 FROM log WHERE word = $1", "($1[:3])"},
		{insert, "SELECT 1 FROM log WHERE tag = $1", "($1[:2])"},
		{"INSERT INTO t (tag) VALUES ($1)", by("tag"), "($1[:2])"},
		{"INSERT INTO t (code) SELECT unnest($1::text[])", by("code"), "(each $1[:3])"},
		{"INSERT INTO t (label) VALUES ($1)", by("label"), "whole"},
		{"INSERT INTO t (word) VALUES ($1::name)", by("word"), "whole"},
		{"DELETE FROM t WHERE code = $1", by("code"), "($1)"},
		{"DELETE FROM t WHERE tag = $1", by("tag"), "($1)"},
		{"DELETE FROM t WHERE word = $1::tag", by("word"), "($1[:2])"},
		{"DELETE FROM t WHERE word = ANY($1::varchar(5)[])", by("word"), "(each $1[:5])"},
		{"DELETE FROM t WHERE word::varchar(1) = $1", by("word"), "whole"},
		{"DELETE FROM t WHERE word = $1", by("word") + "::tag", "whole"},
		{"SELECT by_length($1)", by("word"), "($1)"},
		{"SELECT by_domain($1)", by("word"), "($1[:2])"},
	})

	// A caller that does not cut the value is left with what the statement returns.
	whole := func(v summary.Value, _ summary.Kind) (summary.Value, bool) {
		return summary.Value{Source: v.Source}, true
	}
	uncut := analysis.Summarize(s, insert+" RETURNING code").Bind(whole)
	if got := uncut.Change().Fixed["code"].Values; len(got) != 1 || !got[0].Returned() {
		t.Errorf("the code is fixed by %v", got)
	}
}

func TestAnArgumentHasOneType(t *testing.T) {
	remove := func(condition string) string { return "DELETE FROM t WHERE " + condition }
	expectDrops(t, replay(t, texts), []dropCase{
		{remove("id = $1 AND word = $1::text"), by("word"), "whole"},
		{remove("id = $1 AND word = $1::text"), by("id"), "($1)"},
		{remove("n = $1 AND word = $1::text"), by("word"), "whole"},
		{remove("n = $1 AND word = $1::text"), by("n"), "($1)"},
		{remove("fixed = $1 AND word = $1"), by("word"), "whole"},
		{remove("label = $1 AND word = $1"), by("word"), "whole"},
		{remove("ratio = $1 AND n = $1"), by("n"), "whole"},
		{remove("coalesce($1, id) = id AND word = $1::text"), by("word"), "whole"},
		{remove("$1::tag <> '' AND word = $1"), by("word"), "whole"},
		{remove("id = ANY($1) AND word = ANY($1::text[])"), by("word"), "whole"},
		{"INSERT INTO t (tag, word) VALUES ($1, $1::text)", by("word"), "whole"},
		{remove("word = $1"), "SELECT 1 FROM t WHERE id = $1 AND word = $1::text", "whole"},

		{remove("word = $1 AND code <> $1 AND $1 <> '' AND $1 IS NOT NULL"), by("word"), "($1)"},
		{remove("word = $1 AND code LIKE lower($1) AND code NOT LIKE $1 || '%'"), by("word"), "($1)"},
		{remove("id::text = $1 AND word = $1"), by("word"), "($1)"},
		{remove("nick = $1 AND word = $1"), by("word"), "($1)"},
		{remove("n = ANY($1) AND array_position($1, n) > 1"), by("n"), "(each $1)"},
		{"INSERT INTO t (n) SELECT $1 WHERE NOT EXISTS (SELECT FROM t WHERE n = $1)", by("n"), "($1)"},
		{"INSERT INTO t (code, word) VALUES ($1, $1)", by("word"), "($1)"},
	})
}

func TestQualifiedNames(t *testing.T) {
	s := replay(t, `CREATE SCHEMA ext; CREATE EXTENSION pgcrypto SCHEMA ext; CREATE TABLE t (n int, c audit.text);
CREATE FUNCTION mine(int, int) RETURNS bool RETURN true;
CREATE OPERATOR === (function = mine, leftarg = int, rightarg = int);
CREATE TABLE u (n int); CREATE TRIGGER t BEFORE UPDATE ON u FOR EACH ROW EXECUTE FUNCTION audit.moddatetime(n);`)
	for sql, want := range map[string]string{
		"SELECT log(2), pg_catalog.log(2), public.mine(1, 2), ext.digest('', ''), public.unaccent('')": "",
		"SELECT 1 === 2, 1 OPERATOR(public.===) 2, 1 OPERATOR(ext.=) 2, 1 NOT BETWEEN 2 AND 3":         "",

		"SELECT audit.log(1)":                         "calls audit.log, a function",
		"SELECT public.log(1)":                        "calls public.log, a function",
		"SELECT audit.digest('', '')":                 "calls audit.digest, a function",
		"SELECT audit.mine(1, 2)":                     "calls audit.mine, a function",
		"SELECT * FROM audit.unnest($1)":              "calls audit.unnest, a function",
		"CALL audit.pg_note()":                        "calls audit.pg_note, a function",
		"UPDATE u SET n = 1":                          "calls audit.moddatetime, a function",
		"SELECT 1 OPERATOR(audit.+) 2":                "uses audit.+, an operator",
		"SELECT 1 OPERATOR(audit.===) 2":              "uses audit.===, an operator",
		"SELECT 1 =!= 2":                              "uses =!=, an operator",
		"SELECT 1 OPERATOR(audit.=) ANY (SELECT 2)":   "uses audit.=, an operator",
		"SELECT 1 ORDER BY 1 USING OPERATOR(audit.<)": "uses audit.<, an operator",
	} {
		if got := analysis.Summarize(s, sql).WritesAny; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
	expectDrops(t, s, []dropCase{{"DELETE FROM t WHERE c = $1", by("c"), "whole"}})
}

func TestANameStandsForEachSchemasTable(t *testing.T) {
	s := replay(t, `CREATE SCHEMA shop; CREATE TABLE members (id int PRIMARY KEY, name text);
CREATE TABLE shop.members (id int PRIMARY KEY, level int); CREATE TABLE shop.log (id int); CREATE TABLE log (id int);
CREATE TABLE shop.orders (member int REFERENCES shop.members ON DELETE CASCADE);
CREATE VIEW own AS SELECT id FROM members;
CREATE FUNCTION note(p int) RETURNS void LANGUAGE sql AS 'INSERT INTO log VALUES (p)';
CREATE FUNCTION in_shop(p int) RETURNS void LANGUAGE sql SET search_path = shop, pg_temp AS
	'INSERT INTO log VALUES (p)';
CREATE FUNCTION altered(p int) RETURNS void LANGUAGE sql SET search_path = public AS 'INSERT INTO log VALUES (p)';
ALTER FUNCTION altered SET search_path = shop;
CREATE FUNCTION moves(p int) RETURNS void LANGUAGE sql SET search_path = public AS
	'SET LOCAL search_path = shop; INSERT INTO log VALUES (p)';
CREATE FUNCTION outer_path(p int) RETURNS void LANGUAGE sql SET search_path = shop AS 'SELECT public.note(p)';`)
	const (
		orders    = "SELECT 1 FROM orders WHERE member = $1"
		shopLog   = "SELECT 1 FROM shop.log WHERE id = $1"
		publicLog = "SELECT 1 FROM public.log WHERE id = $1"
	)
	expectDrops(t, s, []dropCase{
		{"DELETE FROM members WHERE id = $1", orders, "($1)"},
		{"DELETE FROM members WHERE id = $1 AND level = 1", orders, "($1)"},
		{"DELETE FROM members m WHERE id = $1 AND m.name = ''", orders, ""},
		{"DELETE FROM public.members WHERE id = $1", orders, ""},
		{"TRUNCATE members CASCADE", orders, "whole"},
		{"DELETE FROM shop.members WHERE id = $1", "SELECT 1 FROM members WHERE id = $1", "($1)"},
		{"DELETE FROM shop.members", "SELECT id AS name FROM members ORDER BY name", "whole"},
		{"DELETE FROM shop.members", "SELECT name FROM members, (SELECT '' AS name) x", "whole"},
		{"DELETE FROM shop.members", "SELECT name FROM members", ""},
		{"DELETE FROM shop.members", "SELECT id FROM own", ""},
		{"SELECT note($1)", shopLog, "($1)"},
		{"SELECT note($1)", publicLog, "($1)"},
		{"SELECT in_shop($1)", shopLog, "($1)"},
		{"SELECT in_shop($1)", publicLog, ""},
		{"SELECT altered($1)", shopLog, "($1)"},
		{"SELECT outer_path($1)", shopLog, "($1)"},
		{"SELECT moves($1)", shopLog, "whole"},
	})
}

// Each script leaves a table a, and a table b that may follow its deletes.
func expectCascades(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		got := drop(migrate(t, c[0]), "DELETE FROM a WHERE id = $1", "SELECT 1 FROM b WHERE a_id = $1")
		if got != c[1] {
			t.Errorf("after %s\n\tgot %q, want %q", c[0], got, c[1])
		}
	}
}

const (
	twoTables = "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a_id int);"
	cascades  = " ADD FOREIGN KEY (a_id) REFERENCES a ON DELETE CASCADE;"
)

func TestTheSearchPathOfAMigration(t *testing.T) {
	const shop = "CREATE SCHEMA shop;"
	later := func(schema string) string { return " | " + twoTables + " | ALTER TABLE " + schema + ".b" + cascades }
	expectCascades(t, [][2]string{
		{shop + "SET search_path = shop;" + later("shop"), "($1)"},
		{shop + "SET search_path = shop;" + later("public"), "($1)"},
		{shop + "SELECT set_config('search_path', '\"$user\", Shop', false);" + later("shop"), "($1)"},
		{shop + "ALTER ROLE app SET search_path = shop;" + later("shop"), "($1)"},
		{shop + "ALTER DATABASE app SET search_path TO shop, public;" + later("shop"), "($1)"},
		{shop + "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = shop', current_database()); END $$" +
			later("shop"), "($1)"},
		{"SET search_path = absent, public;" + twoTables + "ALTER TABLE public.b" + cascades, "($1)"},
		{shop + "BEGIN; SET LOCAL search_path = shop; COMMIT;" + twoTables + "ALTER TABLE public.b" + cascades, "($1)"},
		{shop + "SET search_path = shop; RESET ALL;" + twoTables + "ALTER TABLE public.b" + cascades, "($1)"},
		{twoTables + "ALTER TABLE b" + cascades + shop + "SET search_path = shop; DROP TABLE IF EXISTS b;", "($1)"},

		// The connection decides which b this is.
		{shop + "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE public.b (a_id int); " +
			"CREATE TABLE shop.b (a_id int);" +
			"ALTER TABLE b" + cascades + "DROP TABLE public.b", "($1)"},
		{shop + twoTables + "CREATE TABLE shop.b (a_id int); ALTER TABLE b" + cascades + "DROP TABLE public.b", ""},
	})
}

func TestTheNamesOfConstraints(t *testing.T) {
	const again = "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a_id int REFERENCES a); " +
		"ALTER TABLE b RENAME TO old;"
	const b, remove = "CREATE TABLE b (a_id int REFERENCES a ON DELETE CASCADE);",
		"ALTER TABLE b DROP CONSTRAINT IF EXISTS "
	long := strings.Repeat("é", 31)
	twoLong := "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE " + long + "x (a_id int REFERENCES a);" +
		strings.Replace(b, " b ", " "+long+"y ", 1) + "ALTER TABLE " + long + "yz RENAME TO b;" + remove
	expectCascades(t, [][2]string{
		{again + b + "DROP TABLE old;" + remove + "b_a_id_fkey", "($1)"},
		{again + b + "DROP TABLE old;" + remove + "b_a_id_fkey1", ""},
		{again + "DROP TABLE old;" + b + remove + "b_a_id_fkey", ""},
		{again + "ALTER TABLE old SET SCHEMA archive;" + b + remove + "b_a_id_fkey", ""},
		{again + "ALTER TABLE old RENAME CONSTRAINT b_a_id_fkey TO k;" + b + remove + "b_a_id_fkey", ""},
		{again + "DO $$ BEGIN DROP TABLE old; END $$;" + b + remove + "b_a_id_fkey1", "($1)"},
		{twoLong + strings.Repeat("é", 26) + "_a_id_fkey", "($1)"},
		{twoLong + strings.Repeat("é", 26) + "_a_id_fkey1", ""},
	})

	const table = "CREATE TABLE t (id int, n int);"
	for script, want := range map[string]bool{
		table + "ALTER TABLE t ADD UNIQUE (n)":                                                            true,
		table + "ALTER TABLE t ADD UNIQUE (n), ADD UNIQUE (n); ALTER TABLE t DROP CONSTRAINT t_n_key":     true,
		table + "CREATE INDEX ON t (n); CREATE UNIQUE INDEX ON t (n); DROP INDEX IF EXISTS t_n_idx1":      false,
		table + "CREATE INDEX ON t (n); CREATE UNIQUE INDEX ON t (n); ALTER INDEX t_n_idx1 RENAME TO i":   false,
		table + "CREATE UNIQUE INDEX i ON t (n); ALTER INDEX i RENAME TO j; DROP INDEX j":                 false,
		table + "CREATE INDEX i ON t (n); CREATE UNIQUE INDEX IF NOT EXISTS i ON t (n)":                   false,
		table + "CREATE INDEX i ON t (n); DROP INDEX i; CREATE UNIQUE INDEX IF NOT EXISTS i ON t (n)":     true,
		"CREATE TABLE t (n int UNIQUE PRIMARY KEY); ALTER TABLE t DROP CONSTRAINT t_pkey":                 false,
		"CREATE TABLE t (n int UNIQUE); DO $$ BEGIN EXECUTE 'ALTER TABLE t DROP CONSTRAINT ' || x; END$$": false,
	} {
		if got := analysis.Summarize(migrate(t, script), "SELECT n FROM t WHERE n = $1").Lookup.Unique; got != want {
			t.Errorf("after %s\n\tn is unique: %v", script, got)
		}
	}
}

func TestPartitionsWithComputedNames(t *testing.T) {
	s := migrate(t, `CREATE TABLE events (id int) PARTITION BY HASH (id);
CREATE TABLE old_events (id int); CREATE TABLE log (id int, what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (old.id); END';
DO $$ DECLARE t text; BEGIN FOR i IN 0..7 LOOP
	EXECUTE format('CREATE TABLE events_%s PARTITION OF events FOR VALUES WITH (MODULUS 9, REMAINDER %1$s)', i);
END LOOP;
SELECT name INTO t FROM others; EXECUTE format('ALTER TABLE events ATTACH PARTITION %I DEFAULT', t); END $$;
CREATE TRIGGER note AFTER DELETE ON events_0 FOR EACH ROW EXECUTE FUNCTION note();`)
	expectDrops(t, s, []dropCase{
		{"DELETE FROM events WHERE id = $1", "SELECT what FROM log WHERE id = $1", "($1)"},
		{"DELETE FROM old_events WHERE id = $1", "SELECT 1 FROM events WHERE id = $1", "($1)"},
		{"DELETE FROM log", "SELECT 1 FROM events", ""},
		{"DELETE FROM events_1", "SELECT 1 FROM events", "whole"},
	})
}

func TestDDLThatIsBuiltOrCalled(t *testing.T) {
	const (
		tables = twoTables + "CREATE TABLE c (a_id int); CREATE FUNCTION clear() RETURNS trigger LANGUAGE plpgsql AS " +
			"'BEGIN DELETE FROM b WHERE a_id = old.id; END';"
		trigger = "CREATE TRIGGER t AFTER DELETE ON %s FOR EACH ROW EXECUTE FUNCTION clear()"
	)
	helper := func(body string) string {
		return tables + "CREATE FUNCTION helper(t text) RETURNS int LANGUAGE plpgsql AS $$ DECLARE q text; BEGIN " +
			body + "; END $$;"
	}
	watch := helper("EXECUTE format('" + trigger + "', t)")
	loop := func(over string) string {
		return tables + "DO $$ DECLARE t text; list text[] := '{c, a}'; BEGIN " + over +
			" LOOP EXECUTE format('" + trigger + "', t); END LOOP; END $$"
	}
	expectCascades(t, [][2]string{
		{watch, ""},
		{watch + "SELECT helper('c')", ""},
		{watch + "SELECT helper('a')", "($1)"},
		{watch + "SELECT helper(t => 'public.a'::text)", "($1)"},
		{watch + "SELECT helper(relname) FROM pg_class", "whole"},
		{watch + "DO $$ BEGIN PERFORM helper('a'); END $$", "($1)"},
		{watch + "INSERT INTO c SELECT helper('a');\n", "($1)"},
		{watch + "UPDATE c SET a_id = helper('a')", "($1)"},
		{helper("q := 'ALTER TABLE ' || quote_ident(t) || '"+cascades+"'; EXECUTE q") + "SELECT helper('b')", "($1)"},
		{helper("t := lower(t); EXECUTE format('"+trigger+"', t)") + "SELECT helper('A')", "whole"},
		{helper("ALTER TABLE b"+cascades+" RETURN 1") + "SELECT helper('')", "($1)"},
		{helper("EXECUTE 'ALTER TABLE ' || t || ' ' || upper(t) USING 1") + "SELECT helper('b')", "whole"},
		{helper("q := 'CREATE TRIGGER t '; EXECUTE q || upper(t)") + "SELECT helper('c')", ""},
		{helper("q := 'CREATE TRIGGER t '; EXECUTE q || upper(t)") + "SELECT helper('a')", "whole"},
		{tables + "SELECT audit.watch('c')", ""},
		{tables + "SELECT audit.watch('public.a')", "whole"},
		{tables + "SELECT audit.watch(ARRAY['c', 'b'])", "whole"},
		{loop("FOREACH t IN ARRAY ARRAY['b', 'c']"), ""},
		{loop("FOREACH t IN ARRAY list"), "($1)"},
		{loop("FOR t IN SELECT unnest(ARRAY['b', 'c'])"), ""},
		{loop("FOR t IN SELECT x FROM unnest(list) x"), "($1)"},
		{helper("SELECT format('"+trigger+"', t) INTO q FROM c; EXECUTE q") + "SELECT helper('a')", "($1)"},
		{helper("EXECUTE (SELECT format('"+trigger+"', t) FROM c)") + "SELECT helper('a')", "($1)"},
		{loop("FOR t IN SELECT tablename FROM pg_tables"), "whole"},

		{tables + "DO $$ BEGIN DROP TABLE b; CREATE TABLE b (a_id int REFERENCES a ON DELETE CASCADE); END $$", "($1)"},
		{tables + "ALTER TABLE b" + cascades + "DO $$ BEGIN DROP TABLE b; CREATE TABLE b (a_id int); END $$", "($1)"},
		{tables + "ALTER TABLE b" + cascades + "DO $$ BEGIN DROP TABLE b; END $$; CREATE TABLE b (a_id int)", ""},
		{tables + fmt.Sprintf(trigger, "a") + "; DO $$ BEGIN CREATE OR REPLACE FUNCTION clear() RETURNS trigger " +
			"LANGUAGE plpgsql AS 'BEGIN END'; END $$", "($1)"},
		{"CREATE TABLE a (id int); CREATE VIEW b AS SELECT id AS a_id FROM a;" +
			"DO $$ BEGIN CREATE OR REPLACE VIEW b AS SELECT 1 AS a_id; END $$", "whole"},
	})
}
