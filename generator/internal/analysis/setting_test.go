package analysis_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// bySetting spells the columns of docs that settings fix: for a write in each change, and else in each read.
func bySetting(s *summary.Summary) string {
	columns := func(fixed map[string]summary.Fix) (text string) {
		for _, name := range slices.Sorted(maps.Keys(fixed)) {
			for _, v := range fixed[name].Values {
				if v.Source == summary.Session && !v.Returned() {
					text += name + "=" + v.Name
				}
			}
		}
		return text
	}
	var found []string
	for _, access := range s.Accesses {
		if access.Table.Name != "docs" || s.Change() != nil && access.Op == summary.Read {
			continue
		}
		text := columns(access.Fixed)
		if access.Op == summary.Update {
			text += " then " + columns(access.After)
		}
		found = append(found, text)
	}
	return strings.Join(found, "; ")
}

func TestTenantsBySetting(t *testing.T) {
	const (
		tables = `CREATE TABLE orgs (id int PRIMARY KEY);
CREATE TABLE docs (id int, org int REFERENCES orgs ON DELETE CASCADE, slug varchar(9), price numeric);
CREATE FUNCTION org() RETURNS int LANGUAGE sql AS $$ SELECT nullif(current_setting('app.org', true), '')::int $$;
CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM docs';
CREATE VIEW plain AS SELECT * FROM docs;
CREATE VIEW invoked WITH (security_invoker = true) AS SELECT * FROM docs;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;`
		test   = "(org = current_setting('App.Org')::int);"
		policy = "CREATE POLICY p ON docs USING "
		own    = policy + test
		open   = "CREATE POLICY open ON docs USING (true);"
		read   = "SELECT id FROM docs"
		move   = "UPDATE docs SET org = $1"
		fixed  = "org=app.org"
	)
	maybe := func(ddl string) string { return "DO $$ BEGIN IF random() > 0.5 THEN " + ddl + " END IF; END $$;" }
	for _, c := range []struct{ ddl, sql, want string }{
		{own, read, fixed},
		{own, "DELETE FROM docs", fixed},
		{own, "INSERT INTO docs VALUES (1, $1)", fixed},
		{own, "UPDATE docs SET id = 1", fixed + " then " + fixed},
		{own, move, fixed + " then " + fixed},
		{own, "SELECT wipe()", fixed},
		{own, "SELECT id FROM invoked", fixed},
		{own, "DELETE FROM invoked", fixed},
		{own + "ALTER TABLE docs RENAME org TO team", read, "team=app.org"},
		{policy + "(org() = org AND id > 0);", read, fixed},
		{policy + "(org = (SELECT org()));", read, fixed},
		{policy + "((org)::text = current_setting('app.org'::text, true));", read, fixed},
		{policy + "((slug)::text = current_setting('app.org'::text));", read, "slug=app.org"},
		{own + "CREATE POLICY q ON docs FOR SELECT USING (org = org() AND id = 1)", read, fixed},
		{own + "CREATE POLICY q ON docs FOR DELETE USING (true)", read, fixed},
		{open + "CREATE POLICY q ON docs AS RESTRICTIVE USING " + test, read, fixed},
		{open + "ALTER POLICY open ON docs USING " + test, read, fixed},
		{own + "CREATE OR REPLACE FUNCTION org() RETURNS int LANGUAGE plpgsql AS " +
			"$$ BEGIN RETURN current_setting('a.b'); END $$; ALTER POLICY p ON docs USING (org = org())", read,
			"org=a.b"},
		{open, "SELECT id FROM docs WHERE org = org()", fixed},
		{open, "SELECT id FROM plain WHERE current_setting('app.org') = org::text", fixed},
		{open, "INSERT INTO docs (org) VALUES (org())", fixed},
		{open, "DELETE FROM orgs WHERE id = org()", fixed},

		{own + open, read, ""},
		{own + maybe(open), read, ""},
		{own + maybe("ALTER POLICY p ON docs USING (true);"), read, ""},
		{own + maybe("ALTER TABLE docs DISABLE ROW LEVEL SECURITY;"), read, ""},
		{open + maybe("CREATE POLICY q ON docs AS RESTRICTIVE USING "+test), read, ""},
		{open + "CREATE POLICY q ON docs AS RESTRICTIVE TO guest USING " + test, read, ""},
		{policy + "(org = org() OR id = 1);", read, ""},
		{policy + "(NOT org = org());", read, ""},
		{policy + "(org = coalesce(org(), org));", read, ""},
		{policy + "(org = org() + 1);", read, ""},
		{policy + "(slug = org()::text);", read, ""},
		{policy + "(price = org());", read, ""},
		{policy + "(org = org()) WITH CHECK (true);", "INSERT INTO docs VALUES (1)", ""},
		{policy + "(org = org()) WITH CHECK (true);", move, " then "},
		{policy + "(true) WITH CHECK (org = org());", move, " then " + fixed},
		{own, "DELETE FROM orgs", ""},
		{own, "TRUNCATE docs", ""},
		{own, "SELECT id FROM plain", ""},
		{own, "DELETE FROM plain", ""},
		{own + "ALTER VIEW invoked RESET (security_invoker)", "SELECT id FROM invoked", ""},
		{own + "ALTER FUNCTION wipe SECURITY DEFINER", "SELECT wipe()", ""},
		{own + "ALTER FUNCTION wipe SET app.org = 2", "SELECT wipe()", ""},
		{own + "CREATE RULE r AS ON INSERT TO orgs DO DELETE FROM docs", "INSERT INTO orgs VALUES (1)", ""},
		{own + "CREATE FUNCTION sudo() RETURNS void SECURITY DEFINER RETURN wipe()", "SELECT wipe(), sudo()",
			fixed + "; "},
		{own, "SELECT set_config('app.org', $1, true), id FROM docs", ""},
		{own, "SET ROLE admin; " + read, ""},
	} {
		if got := bySetting(analysis.Summarize(replay(t, tables+c.ddl), c.sql)); got != c.want {
			t.Errorf("after %s\n\t%s\n\tgot %q, want %q", c.ddl, c.sql, got, c.want)
		}
	}
}

func TestWhatAStatementSets(t *testing.T) {
	s := replay(t, `CREATE FUNCTION enter(org text) RETURNS void LANGUAGE plpgsql AS
		$$ BEGIN PERFORM set_config('app.org', org, true); END $$`)
	for sql, want := range map[string]string{
		"SELECT set_config('App.Org', $2::text, true)": "app.org=$2 ",
		"SELECT enter($1)": "app.org=$1 ",
		"SELECT set_config('search_path', 'a' || $1, false)": "search_path=$0 ",
		"SELECT set_config($1, $2, false)":                   "=$2 ",
		"SET LOCAL app.org = 1; SET ROLE a; SET SCHEMA 'b'":  "app.org=$0 role=$0 search_path=$0 ",
		"RESET ALL": "=$0 ",
		"SET TRANSACTION READ ONLY; SELECT current_setting()": "",
	} {
		got := ""
		for _, set := range analysis.Summarize(s, sql).Sets {
			got += fmt.Sprintf("%s=$%d ", set.Name, set.Value.N)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}
