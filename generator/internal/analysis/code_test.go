package analysis_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func TestTimeInAConstant(t *testing.T) {
	s := replay(t, shop)
	for constant, want := range map[string]bool{
		"now": true, " NOW\n": true, "now()": true, "Today 10:00": true, "tomorrow\t10:00": true, "yesterday": true,
		"10:00 today": true, "10:00 pm today": true, "[-infinity,now)": true, "{now}": true,
		"": false, "nowhere": false, "now_playing": false, "buy now": false, "2020-01-01": false,
	} {
		hazards := analysis.Summarize(s, "SELECT id FROM users WHERE seen > $2 AND name = $1", "x", constant).Hazards
		if got := len(hazards) == 1 && hazards[0].Kind == summary.Time; got != want {
			t.Errorf("%q gives the hazards %v", constant, hazards)
		}
	}
}

func TestCodeChangesOnlyWithWhatIsRun(t *testing.T) {
	const (
		read   = "SELECT price, label(id), doubled FROM offers, costs WHERE id IN (1, 2) AND id IN (TABLE best)"
		script = `CREATE TABLE items (id int, cents int, org int);
CREATE TABLE costs (cents int, doubled int GENERATED ALWAYS AS (cents * 2) STORED,
	tripled int GENERATED ALWAYS AS (cents * 3) STORED);
CREATE FUNCTION tax() RETURNS int LANGUAGE sql RETURN 19;
CREATE FUNCTION label(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN /* why */ RETURN 'no  ' || n; END $$;
CREATE FUNCTION unused() RETURNS int LANGUAGE sql AS 'SELECT 7';
CREATE VIEW offers AS SELECT id, cents + tax() AS price FROM items WHERE id IN (5, 6) OR id = ANY(ARRAY[8]);
CREATE MATERIALIZED VIEW best AS SELECT id FROM items LIMIT 10;
ALTER TABLE items ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON items USING (org = 4);
-- last
`
	)
	code := func(path, text string) []string {
		definitions, statement, _ := strings.Cut(text, "-- last")
		s, problems := postgres.Replay([]migrations.File{{Path: path, Text: definitions}})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		return analysis.Summarize(s, statement).Code
	}
	original := code("1.sql", script+read)
	for _, c := range []struct {
		from, to string
		changes  bool
	}{
		{"\n", "\r\n\r\n", false},
		{"(", " /* a */ (  ", false},
		{"/* why */", "-- because\n", false},
		{"CREATE FUNCTION", "CREATE OR REPLACE FUNCTION", false},
		{"SELECT 7", "SELECT 8", false},
		{"cents * 3", "cents * 4", false},
		{"org int", "org int, more text", false},

		{"(1, 2)", "(1, 3)", true},
		{"(5, 6)", "(5, 7)", true},
		{"RETURN 19", "RETURN 20", true},
		{"'no  '", "'no '", true},
		{"cents * 2", "cents * 4", true},
		{"LIMIT 10", "LIMIT 11", true},
		{"org = 4", "org = 0", true},
		{"ON items USING", "ON items AS RESTRICTIVE USING", true},
		{"-- last", "ALTER FUNCTION label SECURITY DEFINER; -- last", true},
		{"-- last", "ALTER VIEW offers SET (security_invoker); -- last", true},
	} {
		edited := code("moved/2.sql", strings.ReplaceAll(script+read, c.from, c.to))
		if got := !slices.Equal(original, edited); got != c.changes {
			t.Errorf("with %q for %q, the code changes: %v", c.to, c.from, got)
		}
	}
}

func TestCanonical(t *testing.T) {
	for sql, want := range map[string]string{
		"\ufeffSELECT a,b -- why\r\n FROM /* x /* y */ */ t;": "SELECT a , b FROM t",
		"SELECT '--  a\r\n', $x$ /* b */ $x$":                 "SELECT '--  a\n' , $x$ /* b */ $x$",
		"SELECT `a  -- b` FROM t /*!50000 LIMIT 1 */":         "SELECT `a  -- b` FROM t /*!50000 LIMIT 1 */",
		`SELECT  'it\'s  -- so'`:                              `SELECT 'it\'s  -- so'`,
		"SELECT  'open":                                       "SELECT 'open",
		"":                                                    "",
	} {
		if got := syntax.Canonical(sql); got != want {
			t.Errorf("%q gives %q, want %q", sql, got, want)
		}
	}
}

func TestNotifications(t *testing.T) {
	s := replay(t, `CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int REFERENCES a ON DELETE CASCADE);
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('b', ''); RETURN NULL; END $$;
CREATE TRIGGER tell AFTER DELETE ON b EXECUTE FUNCTION tell();
CREATE RULE r AS ON INSERT TO a DO NOTIFY a;`)
	const sends = "sends a notification"
	for sql, want := range map[string]string{
		"NOTIFY a":                            sends,
		"SELECT pg_catalog.pg_notify($1, $2)": sends,
		"INSERT INTO a VALUES (1)":            "inserts into a, which applies the rule r (shop.sql:4), which " + sends,
		"DELETE FROM a": "deletes from a, which cascades to b (shop.sql:1), " +
			"which fires the trigger tell (shop.sql:3), which " + sends,
		"INSERT INTO b VALUES (1)": "",
		"LISTEN a":                 "",
	} {
		if got := analysis.Summarize(s, sql).Notifies; got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestJoinAndBindCarryTheRest(t *testing.T) {
	s := replay(t, shop)
	first := analysis.Summarize(s, "SELECT set_config('a.x', $1, true), set_config('a.y', $2, true)")
	bound := first.Bind(func(v summary.Value, _ summary.Kind) (summary.Value, bool) {
		return summary.Value{Source: v.Source, Name: "org"}, v.N == 1
	})
	all := summary.Join(bound, analysis.Summarize(s, "NOTIFY a"))
	sets := []summary.Assignment{{Name: "a.x", Value: summary.Value{Source: summary.Argument, Name: "org"}},
		{Name: "a.y"}}
	if !slices.Equal(all.Sets, sets) || all.Notifies == "" ||
		!slices.Equal(all.Code, []string{first.Code[0], "NOTIFY a"}) {
		t.Errorf("got %+v", all)
	}
}
