package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var family = []string{
	"CREATE TABLE p (id int PRIMARY KEY, n int)",
	"CREATE TABLE c (id int PRIMARY KEY, p int, n int, d timestamptz)",
	"INSERT INTO p VALUES (1, 1), (2, 2), (3, 3)",
	"INSERT INTO c VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3)",
}

// A scene is a case that needs one of the conditions of a narrow drop, and that chance may take long to make.
type scene struct {
	// ddl follows that of family. before runs in the write's transaction, ahead of the first read.
	ddl, before string
	read, write string
	// pending is another caller's write, made after the first read, that has yet to drop its entries.
	pending string
	// keys are the values of the read's arguments, if they are not the world's integers. with are the write's.
	keys, with []any
	// onlyMariaDB leaves it out on MySQL.
	onlyMariaDB bool
	// mayBeUncached lets the reader say that it does not understand the read.
	mayBeUncached bool
}

const (
	byParent   = "SELECT id, n FROM c WHERE p = $1::int"
	leftJoin   = " FROM p LEFT JOIN c ON c.p = p.id"
	innerJoin  = "SELECT c.id, c.p FROM c JOIN p ON p.id = c.p"
	foreignKey = "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p"
	raiseFirst = "UPDATE c SET n = 9 WHERE id = 1"
	addUnnamed = "INSERT INTO c VALUES (2 + 2, 1 + 0, 1)"
	addOrphan  = "INSERT INTO c VALUES (4, 4)"
	addParent  = "INSERT INTO p VALUES (4, 4)"
)

func withTrigger(when, body string) string {
	return "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN " + body + "; RETURN new; END'; " +
		"CREATE TRIGGER f " + when + " EXECUTE FUNCTION f()"
}

var scenes = []scene{
	{read: byParent, write: "INSERT INTO c (id, p) VALUES (3, 1) ON CONFLICT (id) DO UPDATE SET n = 9"},
	{read: "SELECT id, d FROM c WHERE n = $1::int", write: "UPDATE c SET n = 4, d = now() WHERE id = 1"},
	{
		read:  "SELECT p.id" + leftJoin + " AND c.n = $1::int WHERE c.d IS NULL",
		write: "UPDATE c SET n = 4, d = now() WHERE id = 3 AND n = 3",
	},
	{
		ddl:  withTrigger("BEFORE INSERT ON c FOR EACH ROW", "new.p := 2"),
		read: byParent, write: "INSERT INTO c (id) VALUES (4)",
	},
	{ddl: "ALTER TABLE c ALTER p SET DEFAULT 2", read: byParent, write: "INSERT INTO c (id) VALUES (4)"},

	{read: "SELECT id, sum(n) OVER () FROM c ORDER BY 1 DESC LIMIT 1", write: raiseFirst},
	{read: "SELECT id, generate_series(3, n) FROM c", write: raiseFirst},
	{read: "SELECT DISTINCT ON (p) id, n FROM c ORDER BY p, n DESC", write: raiseFirst},
	{read: "SELECT * FROM (SELECT id, n FROM c EXCEPT SELECT 1, 1) x", write: raiseFirst},
	{read: "SELECT id FROM (SELECT id FROM c ORDER BY id LIMIT 2) x WHERE id > 1", write: "DELETE FROM c WHERE id = 1"},
	{read: "SELECT p.id, c.id" + leftJoin + " WHERE c.id IS NULL", write: "DELETE FROM c WHERE id = 3"},
	{
		read:  "SELECT p.id, y.id FROM p LEFT JOIN (SELECT *, 1 AS one FROM c) y ON y.p = p.id WHERE y.one IS NULL",
		write: "DELETE FROM c WHERE id = 3",
	},
	{read: "SELECT id FROM (SELECT * FROM (SELECT id, n + 1 AS m FROM c) x) x WHERE m > 3", write: raiseFirst},
	{
		read:  "SELECT c.id FROM c, LATERAL (SELECT DISTINCT c.n / p.n FROM p) y ORDER BY 1 LIMIT 1 OFFSET 4",
		write: "UPDATE c SET n = 0 WHERE id = 1",
	},
	{read: "SELECT id FROM (SELECT id, n FROM c) x WHERE x::text LIKE '%9)'", write: raiseFirst},
	{read: "SELECT id, n FROM c ORDER BY n DESC LIMIT 1", write: raiseFirst},
	{
		read:  "SELECT id, (SELECT count(*) FROM c WHERE c.p = p.id) AS k FROM p ORDER BY k, 1 LIMIT 1",
		write: "DELETE FROM c WHERE p = 2",
	},
	{read: "SELECT id FROM c ORDER BY id LIMIT 1 OFFSET 1", write: "DELETE FROM c WHERE id = 1"},
	{read: "SELECT p FROM c GROUP BY p HAVING count(*) = 1", write: "DELETE FROM c WHERE id = 1 AND p = 1"},
	{read: "SELECT p.id" + leftJoin + " GROUP BY p.id HAVING count(*) > 1", write: "INSERT INTO c VALUES (4, 2)"},
	{read: "SELECT p.id" + leftJoin + " WHERE c.n > 5", write: "INSERT INTO c VALUES (4, 2, 9)"},

	{read: "SELECT id, n FROM c WHERE id = $1::int", write: addUnnamed},
	{read: "SELECT id, n FROM c WHERE id = $1::int OR id = $2::int", write: addUnnamed},
	{ddl: "CREATE UNIQUE INDEX ON c (p) WHERE n = 3", read: byParent, write: addUnnamed},

	{ddl: addOrphan + "; " + foreignKey + " NOT VALID", read: innerJoin, write: addParent},
	{ddl: foreignKey + " INITIALLY DEFERRED", before: addOrphan, read: innerJoin, write: addParent},
	{
		ddl: foreignKey, read: innerJoin + " WHERE p.n = $1::int",
		write: "WITH gone AS (DELETE FROM p WHERE id = 1 RETURNING id) INSERT INTO p SELECT id, 4 FROM gone",
	},
	{
		ddl:  withTrigger("AFTER DELETE ON c FOR EACH STATEMENT", "UPDATE p SET n = n + 1"),
		read: "SELECT sum(n) FROM p", write: "DELETE FROM c WHERE id = 9",
	},
	{
		ddl: foreignKey + " ON DELETE CASCADE; " +
			withTrigger("AFTER DELETE ON c FOR EACH ROW", "UPDATE p SET n = 9 WHERE id = 3"),
		read: "SELECT n FROM p WHERE id = $1::int", write: "DELETE FROM p WHERE id = 1",
	},
	{read: "SELECT sum(n) FROM p", write: "WITH x AS (UPDATE p SET n = n + 1) DELETE FROM c WHERE id = 9"},
}

func (s scene) play(t *testing.T, db server, w *world, family []string) {
	w.ddl = slices.Clone(family)
	if s.ddl != "" {
		w.ddl = append(w.ddl, s.ddl)
	}
	read, change := statement{sql: s.read}, statement{sql: s.write}
	w.domains = map[string][]any{"key": s.keys}
	if s.keys == nil {
		w.domains["key"] = postgresDomains["int"]
	}
	read.arguments = slices.Repeat([]string{"key"}, strings.Count(s.read, "$"))
	for i, value := range s.with {
		change.arguments = append(change.arguments, fmt.Sprint(i))
		w.domains[fmt.Sprint(i)] = []any{value}
	}
	trial := &trial{T: t, db: db, world: w, seed: 1, tally: &tally{}}
	trial.create()
	trial.readSchema()
	// One of the two fails without a row.
	trial.addRead(read)
	trial.addRead(read)
	if s.mayBeUncached && len(trial.unreadReads) > 0 {
		return
	} else if len(trial.reads) == 0 {
		t.Fatalf("%s is refused, or not understood: %s", s.read, trial.unreadReads)
	}
	trial.statements = []*write{trial.describeWrite(trial.schema, change)}
	trial.openWrappers()
	trial.exec("BEGIN", cmp.Or(s.before, "SELECT 1"))
	defer trial.end()
	cached := trial.results()
	trial.exec(cmp.Or(s.pending, "SELECT 1"))
	trial.attempt(trial.statements[0], cached)
	if trial.changing == 0 {
		t.Errorf("%s does not change %s", s.write, s.read)
	}
}
