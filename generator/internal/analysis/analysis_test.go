package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
)

const shop = `
CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE DOMAIN handle AS text COLLATE folded;
CREATE TYPE role AS ENUM ('owner', 'guest');
CREATE TABLE users (id bigserial PRIMARY KEY, email text UNIQUE, nick citext, login handle, code char(4), role role,
	name text, seen timestamptz, upper_name text GENERATED ALWAYS AS (upper(name)) STORED);
CREATE TABLE tokens (hash text PRIMARY KEY,
	user_id bigint REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE orders (id bigint PRIMARY KEY, user_id bigint REFERENCES users ON DELETE SET NULL, shop int, total numeric,
	changed timestamptz);
CREATE TABLE totals (shop int PRIMARY KEY, sum numeric);
CREATE FUNCTION count_order() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE row totals%ROWTYPE;
BEGIN
	row.sum := NEW.total;
	RAISE NOTICE 'order %', NEW.id USING HINT = 'none', COLUMN = 'id';
	UPDATE totals SET sum = sum + row.sum WHERE shop = NEW.shop;
	RETURN NULL;
EXCEPTION WHEN unique_violation OR SQLSTATE '22012' THEN RETURN NULL;
END $$;
CREATE TRIGGER count AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION count_order();
CREATE TRIGGER touch BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION moddatetime(changed);
CREATE VIEW named AS SELECT id AS number, name FROM users WHERE name IS NOT NULL;
CREATE MATERIALIZED VIEW report AS SELECT count(*) FROM orders;
CREATE TABLE counters (name text PRIMARY KEY, n int);
CREATE FUNCTION next_number() RETURNS int LANGUAGE sql AS 'UPDATE counters SET n = n + 1 RETURNING n';
CREATE TABLE invoices (n int DEFAULT next_number());
CREATE TABLE secrets (id int, team int);
CREATE TABLE members (team int, login text);
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secrets USING (team IN (SELECT team FROM members WHERE login = current_user));
CREATE FUNCTION script() RETURNS int LANGUAGE plpython3u AS 'return 1';
CREATE SCHEMA audit CREATE TABLE users (id bigint);
`

func replay(t testing.TB, script string) *catalog.Catalog {
	t.Helper()
	s, problems := postgres.Replay([]migrations.File{{Path: "shop.sql", Text: script}})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return s
}

// match returns what write drops of a read whose key is its arguments in order, and spells each value of the write.
func match(s *catalog.Catalog, write, read string) (drops []rows.Drop, spell func(rows.Known) string) {
	var key []summary.Value
	for n := 1; strings.Contains(read, fmt.Sprint("$", n)); n++ {
		key = append(key, summary.Value{Source: summary.Argument, N: n})
	}
	w, r := analysis.Summarize(s, write), analysis.Summarize(s, read)
	if w.WritesAny != "" && len(r.Accesses) > 0 || r.ReadsAny != "" {
		return []rows.Drop{{}}, nil
	}
	always := func(summary.Column) bool { return true }
	changes, _, slots := w.Changes(summary.Writer{SeesUnmatched: true, Wanted: always, Steady: always})
	dependencies, _ := r.Dependencies(summary.Reader{
		Key: key, NeedsRow: true, Lists: func(summary.Value) bool { return true },
		Wanted: func(a *summary.Access, column string) bool { return a.Refers.Has(column) },
	})
	return rows.Drops(changes, dependencies), func(k rows.Known) string {
		if k.Slot == 0 {
			return "'" + string(k.Constant) + "'"
		}
		v := slots[k.Slot-1]
		word := map[summary.Source]string{
			summary.Argument: fmt.Sprint("$", v.N), summary.Element: fmt.Sprint("each $", v.N),
			summary.OnlyRow: v.Name, summary.SomeRow: "each " + v.Name,
		}[v.Source]
		if v.Limit > 0 {
			word += fmt.Sprintf("[:%d]", v.Limit)
		}
		return word
	}
}

// drop spells the keys that a write names, which is all that Redis goes by.
func drop(s *catalog.Catalog, write, read string) string {
	drops, spell := match(s, write, read)
	var keys []string
	for _, d := range drops {
		if d.Parts == 0 {
			return "whole"
		}
		var words []string
		for _, p := range d.Pairs[:d.Parts] {
			words = append(words, spell(p.Change))
		}
		if key := "(" + strings.Join(words, ", ") + ")"; !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, " ")
}

// The oracle's test shows that nothing is dropped too narrowly. This one also shows that little is dropped too widely.
func TestDrops(t *testing.T) {
	const (
		user    = "SELECT id, name FROM users WHERE id = $1"
		page    = "SELECT id FROM orders WHERE shop = $1 AND user_id = $2 ORDER BY id LIMIT $3"
		rename  = "UPDATE users SET name = $1 WHERE id = $2"
		remove  = "DELETE FROM users WHERE id = $1"
		newUser = "INSERT INTO users (email, nick, login, code, role) VALUES ($1, $2, $3, $4, $5)"
	)
	s := replay(t, shop)
	expectDrops(t, s, []dropCase{
		{rename, user, "($2)"},
		{"UPDATE users SET seen = now()", user, ""},
		{"UPDATE users SET seen = now()", "SELECT id FROM users ORDER BY seen", "whole"},
		{"UPDATE users SET seen = now()", "SELECT u FROM users u", "whole"},
		{"UPDATE users SET seen = now()", "SELECT xmin FROM users", "whole"},
		{"UPDATE users SET seen = now()", "SELECT count(*) AS n FROM users ORDER BY n", ""},
		{"UPDATE users SET id = $1 WHERE id = $2", user, "($2) ($1)"},
		{rename, "SELECT upper_name FROM users WHERE id = $1", "($2)"},
		{rename, "SELECT name FROM users WHERE id > $1", "whole"},
		{rename, "SELECT name FROM users WHERE id = $1 OR name IS NULL", "whole"},
		{rename, "SELECT name FROM users u LEFT JOIN orders o ON u.id = $1", "whole"},
		{rename, "SELECT name FROM (SELECT id, name FROM users ORDER BY name LIMIT 3) u WHERE id = $1", "whole"},
		{rename, "SELECT n FROM (SELECT id, rank() OVER (ORDER BY name) AS n FROM users) u WHERE id = $1", "whole"},
		{rename, "SELECT name FROM named WHERE number = $1", "($2)"},
		{rename, "SELECT name FROM users WHERE email = $1", "whole"},
		{rename + " RETURNING email", "SELECT name FROM users WHERE email = $1", "(email)"},
		{"UPDATE users SET name = '' RETURNING id", user, "(each id)"},
		{"UPDATE users SET email = $1 WHERE id = $2 RETURNING email", "SELECT id FROM users WHERE email = $1", "whole"},
		{"DELETE FROM users WHERE id = ANY($1::bigint[])", user, "(each $1)"},
		{"DELETE FROM users WHERE id IN ($1, $2)", user, "($1) ($2)"},
		{"DELETE FROM orders WHERE shop = ANY($1) AND user_id = ANY($1)", page, "(each $1)"},
		{"DELETE FROM audit.users", user, ""},
		{`DELETE FROM "public"."users" WHERE "users"."id" = $1`, user, "($1)"},

		{newUser + " RETURNING *", user, "(id)"},
		{newUser, user, "whole"},
		{newUser, "SELECT id FROM users WHERE email = $1", "($1)"},
		{newUser, "SELECT id FROM users WHERE role = $1", "($5)"},
		{newUser, "SELECT id FROM users WHERE nick = $1", "whole"},
		{newUser, "SELECT id FROM users WHERE login = $1", "whole"},
		{newUser, "SELECT id FROM users WHERE code = $1", "whole"},
		{newUser, "SELECT id FROM users WHERE email = $1 COLLATE folded", "whole"},
		{newUser, "SELECT id FROM users WHERE email = $1::varchar(3)", "whole"},
		{newUser, "SELECT id FROM users WHERE lower(email) = $1", "whole"},
		{"INSERT INTO users (id, email) VALUES ($1, $2) ON CONFLICT (email) DO UPDATE SET name = ''", user, "whole"},
		{"INSERT INTO users (id, email) VALUES ($1, $2) ON CONFLICT ON CONSTRAINT users_pkey DO UPDATE SET name = ''",
			user, "($1)"},
		{"INSERT INTO orders (id, shop) VALUES ($1, $2)", page, ""},
		{"INSERT INTO orders (id, shop, user_id) VALUES ($1, $2, $3 + 1)", page, "($2)"},
		{"INSERT INTO orders (user_id, shop) VALUES ($1, $2)", page, "($2, $1)"},
		{"INSERT INTO orders (user_id, shop) VALUES ($1, $2)", "SELECT id FROM orders WHERE shop = $1 OR user_id = $1",
			"($2) ($1)"},
		{"INSERT INTO orders (user_id) VALUES ($1)",
			"SELECT o.id FROM users u LEFT JOIN orders o ON o.user_id = u.id WHERE u.id = $1", "($1)"},
		{"COPY orders FROM STDIN", page, "whole"},

		{remove, "SELECT user_id FROM tokens WHERE hash = $1", "whole"},
		{remove, "SELECT hash FROM tokens WHERE user_id = $1", "($1)"},
		{remove, "SELECT id FROM orders WHERE user_id = $1", "($1)"},
		{remove, "SELECT total FROM orders", ""},
		{remove, "SELECT changed FROM orders", "whole"},
		{rename, "SELECT * FROM tokens", ""},
		{"TRUNCATE users CASCADE", "SELECT total FROM orders", "whole"},
		{"INSERT INTO orders (id, shop) VALUES ($1, $2)", "SELECT sum FROM totals WHERE shop = $1", "($2)"},
		{"DELETE FROM orders", "SELECT sum FROM totals", ""},
		{"DELETE FROM orders", "SELECT * FROM report", ""},
		{"REFRESH MATERIALIZED VIEW report", "SELECT * FROM report", "whole"},
		{"INSERT INTO invoices DEFAULT VALUES", "SELECT n FROM counters", "whole"},
		{"DELETE FROM members", "SELECT id FROM secrets", "whole"},
		{"SELECT script()", user, "whole"},
		{"SELECT unheard_of()", user, "whole"},
		{"DELETE FROM unheard_of", user, "whole"},
		{"DROP TABLE orders", user, "whole"},
		{rename, "SELECT * FROM unheard_of", "whole"},
	})
}

func TestHazards(t *testing.T) {
	s := replay(t, shop)
	for sql, want := range map[string]string{
		"SELECT lower(name), to_char(seen, 'YYYY') FROM users WHERE name = 'today'": "",
		"SELECT id FROM users WHERE seen > now()":                                   "calls now",
		"SELECT id FROM users WHERE seen > 'yesterday'":                             "uses the time 'yesterday'",
		"SELECT age(seen) FROM users":                                               "calls age",
		"SELECT CURRENT_DATE":                                                       "uses CURRENT_DATE",
		"SELECT id FROM users ORDER BY random()":                                    "calls random",
		"SELECT nextval('users_id_seq')":                                            "calls nextval",
		"SELECT id FROM users FOR UPDATE":                                           "locks rows",
		"SELECT current_setting('app.team')":                                        "calls current_setting",

		"SELECT id FROM secrets": "is under the row-level security of secrets",
	} {
		got := ""
		for _, hazard := range analysis.Summarize(s, sql).Hazards {
			got += hazard.What
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestPathNamesEachStep(t *testing.T) {
	accesses := analysis.Summarize(replay(t, shop), "DELETE FROM users").Accesses
	if got, want := accesses[1].Path, "deletes from users, which cascades to tokens (shop.sql:8)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLaterMigrationsCount(t *testing.T) {
	const (
		base = "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int, a_id int REFERENCES a " +
			"ON DELETE CASCADE);"
		clears = "FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM b; RETURN NULL; END';"
		idle   = "FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"
		fires  = "CREATE TRIGGER t AFTER DELETE ON a EXECUTE FUNCTION f();"
		unlink = "ALTER TABLE b DROP CONSTRAINT b_a_id_fkey;"
	)
	for _, c := range []struct{ later, want string }{
		{"", "($1)"},
		{unlink, ""},
		{"ALTER TABLE b RENAME CONSTRAINT b_a_id_fkey TO k; ALTER TABLE b DROP CONSTRAINT k", ""},
		{"ALTER TABLE b ADD CONSTRAINT b_a_id_fkey FOREIGN KEY (id) REFERENCES a " +
			"ON DELETE CASCADE, DROP CONSTRAINT b_a_id_fkey", "whole"},
		{"DO $$ BEGIN IF false THEN " + unlink + " END IF; END $$", "($1)"},
		{unlink + "DO $$ BEGIN ALTER TABLE b ADD FOREIGN KEY (a_id) REFERENCES a ON DELETE CASCADE; EXCEPTION " +
			"WHEN duplicate_object THEN NULL; END $$", "($1)"},
		{unlink + "DO $$ BEGIN EXECUTE 'ALTER TABLE b ADD FOREIGN KEY (a_id) REFERENCES a ON DELETE CASCADE'; END $$",
			"($1)"},
		{"DO $$ BEGIN EXECUTE format('GRANT ALL ON b TO %I', current_user); END $$", "($1)"},
		{"ALTER TABLE b ALTER a_id TYPE numeric", "whole"},
		{"ALTER TABLE b DROP a_id; ALTER TABLE b ADD a_id int", ""},
		{"ALTER TABLE a RENAME TO old; CREATE TABLE a (id int)", ""},
		{"ALTER TABLE a SET SCHEMA other", "($1)"},
		{"CREATE UNIQUE INDEX ON b (unheard_of); CREATE TABLE IF NOT EXISTS b (id int)", "whole"},
		{"DROP TABLE a CASCADE; CREATE TABLE a (id int)", ""},
		{"CREATE " + idle + fires, "($1)"},
		{"CREATE " + idle + fires + "CREATE OR REPLACE " + clears, "whole"},
		{"CREATE " + clears + fires + "ALTER FUNCTION f RENAME TO g; CREATE " + idle, "whole"},
		{"CREATE " + clears + fires + "DROP TRIGGER t ON a", "($1)"},
		{"CREATE " + clears + fires + "DROP FUNCTION f() CASCADE", "($1)"},
		{fires, "whole"},
		{"CREATE TABLE c (id int PRIMARY KEY REFERENCES a ON DELETE CASCADE); " +
			"ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES c ON DELETE CASCADE", "whole"},
	} {
		got := drop(replay(t, base+c.later), "DELETE FROM a WHERE id = $1", "SELECT id FROM b WHERE a_id = $1")
		if got != c.want {
			t.Errorf("after %s\n\tgot %q, want %q", c.later, got, c.want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	script := "CREATE TABLE v0 (id int); CREATE TABLE other (id int);"
	for i := range 60 {
		script += fmt.Sprintf("CREATE VIEW v%d AS SELECT x.id FROM v%d x, v%[2]d y;", i+1, i)
	}
	s := replay(t, script)
	for _, read := range []string{
		"SELECT * FROM v60",
		"SELECT " + strings.Repeat("((SELECT ", 40) + "1" + strings.Repeat(") + 1)", 40),
		"SELECT " + strings.Repeat("(", 100_000),
	} {
		if got := drop(s, "DELETE FROM other", read); got != "whole" {
			t.Errorf("%.40s: got %q, want it taken to read everything", read, got)
		}
	}
}

func FuzzStatement(f *testing.F) {
	for _, sql := range []string{
		"WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r) SELECT u.*, (o).total " +
			"FROM r, users u NATURAL LEFT JOIN orders o WHERE (u.id, 1) = ($1, 2)",
		"INSERT INTO orders AS o (id, shop) SELECT * FROM unnest($1::int[], $2::int[]) WITH ORDINALITY " +
			"ON CONFLICT (id) DO UPDATE SET (shop, total) = (1, 2) RETURNING *",
		"MERGE INTO users u USING (VALUES ($1)) v (id) ON u.id = v.id WHEN MATCHED THEN DELETE " +
			"WHEN NOT MATCHED THEN INSERT VALUES (v.id) RETURNING u.*",
		"UPDATE named SET name = $1 FROM tokens TABLESAMPLE system (1) " +
			"WHERE number IN ($2, 3) OR name = ANY($4); TRUNCATE users CASCADE",
		"DO $$ DECLARE c CURSOR (n int) FOR SELECT n; BEGIN FOR i IN REVERSE 2..1 BY 1 LOOP CASE i " +
			"WHEN 1 THEN CALL p(i); END CASE; END LOOP; END $$",
	} {
		f.Add(sql)
	}
	s := replay(f, shop)
	f.Fuzz(func(t *testing.T, sql string) {
		// A statement that changes a table must drop a read of all of that table.
		for _, access := range analysis.Summarize(s, sql).Accesses {
			read := fmt.Sprintf("SELECT t FROM %s.%s t", access.Table.Schema, access.Table.Name)
			if access.Op != summary.Read && drop(s, sql, read) != "whole" {
				t.Errorf("%s does not drop %s", sql, read)
			}
		}
	})
}

func FuzzMigration(f *testing.F) {
	f.Add(shop)
	f.Add(`CREATE SCHEMA s; SET search_path = s; CREATE TABLE users (id int); CREATE TABLE public.users (id int);
CREATE PROCEDURE p(VARIADIC names text[]) LANGUAGE plpgsql AS $$ DECLARE t text; BEGIN FOREACH t IN ARRAY names LOOP
EXECUTE format('ALTER TABLE %I ADD UNIQUE (%2$s)', t, (SELECT n FROM unnest(names) n)) INTO t USING 1; END LOOP; END $$;
CALL p('users', «x»); SELECT set_config('search_path', 'a, b', true), watch('users'); DROP INDEX «»`)
	f.Add("-- +goose Up\nCREATE TABLE users (id int, a int) PARTITION BY LIST (a); CREATE TABLE b (LIKE users); " +
		"ALTER TABLE users ATTACH PARTITION b DEFAULT;\n" +
		"\\restrict x\nCOPY b FROM stdin;\n1\t'\n\\.\nCREATE UNIQUE INDEX ON b (id, (a)); " +
		"ALTER TABLE b ADD PRIMARY KEY USING INDEX b_id_a_idx, DROP a;\n-- +goose Down\nDROP TABLE b;")
	f.Add("CREATE TABLE users (id int); CREATE RULE r AS ON DELETE TO users DO (NOTIFY x; DELETE FROM users); " +
		"ALTER TABLE users RENAME id TO n;" +
		"CREATE FUNCTION f(a int) RETURNS int BEGIN ATOMIC SELECT CASE " +
		"WHEN true THEN a END; END; DROP FUNCTION f(int); DROP SCHEMA public CASCADE")
	f.Fuzz(func(t *testing.T, script string) {
		s, problems := postgres.Replay([]migrations.File{{Path: "a.sql", Text: script}})
		for _, problem := range problems {
			if !problem.Pos.IsValid() {
				t.Errorf("%q has no position", problem.Message)
			}
		}
		const write = "DELETE FROM users; INSERT INTO orders VALUES ($1); UPDATE named SET a = f(1); " +
			"TRUNCATE unheard_of_table"
		if len(problems) == 0 && drop(s, write, "TABLE unheard_of_table") != "whole" &&
			!strings.Contains(strings.ToLower(script), "unheard_of_table") {
			t.Error("a table that is not known is taken to be safe")
		}
	})
}
