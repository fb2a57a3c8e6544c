package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

const tenants = `CREATE TABLE orgs (id int PRIMARY KEY);
CREATE TABLE docs (id int PRIMARY KEY, org int REFERENCES orgs ON DELETE CASCADE, n int);
CREATE FUNCTION org() RETURNS int LANGUAGE sql AS $$ SELECT nullif(current_setting('app.org', true), '')::int $$;
CREATE FUNCTION bump() RETURNS void LANGUAGE sql AS 'UPDATE docs SET n = 9';
CREATE FUNCTION sudo() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'SELECT bump()';
CREATE FUNCTION other() RETURNS void LANGUAGE sql SET app.org = '2' AS 'SELECT bump()';
CREATE VIEW plain AS SELECT * FROM docs;
CREATE VIEW invoked WITH (security_invoker) AS SELECT * FROM docs;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
GRANT USAGE ON SCHEMA public TO app; GRANT ALL ON orgs, docs, plain, invoked TO app;
INSERT INTO orgs VALUES (1), (2); INSERT INTO docs VALUES (1, 1, 1), (2, 1, 2), (3, 2, 1), (4, 2, 2);
`

// Each read gives the org of the rows that it finds.
var tenantStatements = []string{
	"SELECT org FROM docs", "SELECT org FROM plain", "SELECT org FROM invoked",
	"SELECT org FROM plain WHERE org = org()",
	"UPDATE docs SET n = 9", "UPDATE docs SET org = 2", "UPDATE docs SET org = 1", "UPDATE docs SET n = 9 WHERE id > 1",
	"DELETE FROM docs", "DELETE FROM plain", "DELETE FROM invoked", "DELETE FROM orgs", "TRUNCATE docs",
	"INSERT INTO docs VALUES (5, 2, 1)", "INSERT INTO invoked VALUES (5, 2, 1)", "INSERT INTO plain VALUES (5, 2, 1)",
	"INSERT INTO docs VALUES (3, 1, 1) ON CONFLICT (id) DO UPDATE SET org = 1",
	"MERGE INTO docs USING orgs ON docs.n = orgs.id WHEN MATCHED THEN DELETE",
	"SELECT bump()", "SELECT sudo()", "SELECT other()", "SELECT set_config('app.org', '2', true), bump()",
}

func (w *world) policy(name string) string {
	test := func() string {
		return "(" + pick(w, "org = org()", "org = org()", "org::text = current_setting('app.org')", "true",
			"org = (SELECT org()) AND n > 0", "org = org() OR n = 1", "n = org()") + ")"
	}
	command, tests := pick(w, "ALL", "ALL", "SELECT", "INSERT", "UPDATE", "DELETE"), "USING "+test()
	switch command {
	case "INSERT":
		tests = "WITH CHECK " + test()
	case "ALL", "UPDATE":
		tests += w.maybe(40, " WITH CHECK "+test())
	}
	return fmt.Sprintf("CREATE POLICY %s ON docs AS %s FOR %s TO %s %s;\n",
		name, pick(w, "PERMISSIVE", "PERMISSIVE", "RESTRICTIVE"), command, pick(w, "public", "app", "guest"), tests)
}

// isConfined reports whether the setting fixes org in all of a write's changes to docs, or in all of a read's reads.
func isConfined(s *summary.Summary) bool {
	own := summary.Value{Source: summary.Session, Name: "app.org"}
	return !slices.ContainsFunc(s.Accesses, func(a *summary.Access) bool {
		counts := a.Table.Name == "docs" && (a.Op != summary.Read || s.Change() == nil)
		return counts && !slices.Contains(a.Fixed["org"].Values, own)
	})
}

// checkPolicies runs statements as the tenant 1, under random policies. One that is said to be
// confined must neither see nor change the rows of the tenant 2.
func checkPolicies(t *testing.T, conn *pgx.Conn) {
	exec(t, conn, "CREATE ROLE app; CREATE ROLE guest; SET search_path = public")
	confined, crossed := 0, 0
	for seed := *firstSeed; seed < *firstSeed+uint64(max(*writes/50, 25)); seed++ {
		w, script := &world{Rand: rand.New(rand.NewPCG(seed, 2))}, tenants
		for i := range 1 + w.IntN(3) {
			script += w.policy(fmt.Sprint("p", i))
		}
		exec(t, conn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+script)
		s, problems := postgres.Replay([]migrations.File{{Path: "schema.sql", Text: script}})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		for _, sql := range tenantStatements {
			claims, crosses := isConfined(analysis.Summarize(s, sql)), reachesOtherTenant(t, conn, sql)
			if claims && crosses {
				t.Fatalf("seed %d: %s reaches another tenant\n%s", seed, sql, script)
			}
			confined, crossed = confined+count(claims), crossed+count(crosses)
		}
	}
	t.Logf("%d statements were said to keep to their tenant, and all did; %d of the others did not", confined, crossed)
	if confined == 0 || crossed == 0 {
		t.Error("too little was put to the test")
	}
}

func reachesOtherTenant(t *testing.T, conn *pgx.Conn, sql string) bool {
	exec(t, conn, "BEGIN; SET LOCAL ROLE app; SET LOCAL app.org = '1'")
	defer exec(t, conn, "ROLLBACK")
	rows, _ := conn.Query(t.Context(), sql, pgx.QueryExecModeExec)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil {
		if !strings.Contains(err.Error(), "row-level security") {
			t.Fatalf("%v\n%s", err, sql)
		}
		return false
	}
	exec(t, conn, "RESET ROLE")
	var others string
	const othersRows = "SELECT ARRAY(SELECT d::text FROM docs d WHERE org = 2 ORDER BY 1)::text"
	if err := conn.QueryRow(t.Context(), othersRows, pgx.QueryExecModeExec).Scan(&others); err != nil {
		t.Fatal(err)
	}
	sees := slices.ContainsFunc(found, func(row []any) bool { return row[0] == int32(2) })
	return sees || others != `{"(3,2,1)","(4,2,2)"}`
}
