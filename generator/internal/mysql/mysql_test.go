package mysql_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/mysql"
	"github.com/cachewright/cachewright/generator/internal/skim"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

const shop = `
CREATE TABLE Users (id bigint AUTO_INCREMENT PRIMARY KEY, email varchar(50), teamId int, active bool,
	token varbinary(20), UNIQUE (email), UNIQUE (token(4)));
CREATE TABLE posts (id int PRIMARY KEY, user_id bigint, n int, seen datetime ON UPDATE now(),
	FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
CREATE TABLE notes (id int PRIMARY KEY, k int, m int);
CREATE TABLE log (k int, m int);
CREATE PROCEDURE note(IN p int, OUT q int) BEGIN DELETE FROM log WHERE k = p; SET q = 1; END;
CREATE TRIGGER fill BEFORE INSERT ON notes FOR EACH ROW BEGIN
	DECLARE x int DEFAULT IF(NEW.k, 1, 2);
	IF (x = 1) THEN CALL note(NEW.K, NEW.M); END IF;
END;
CREATE TRIGGER cap BEFORE UPDATE ON notes FOR EACH ROW IF NEW.m > 9 THEN SET NEW.m = 9; END IF;
CREATE TRIGGER gone AFTER DELETE ON posts FOR EACH ROW INSERT INTO log (k) VALUES (OLD.id);
CREATE FUNCTION total(p int) RETURNS int RETURN (SELECT sum(m) FROM log WHERE k = p);
CREATE VIEW pairs AS SELECT notes.id, log.m FROM notes JOIN log USING (k);
CREATE PROCEDURE wipe() DELETE FROM log;
CREATE PROCEDURE reset_all() BEGIN START TRANSACTION; CALL wipe; COMMIT; END;
CREATE TABLE jobs (id int);
CREATE EVENT purge_jobs ON SCHEDULE EVERY 1 DAY DO DELETE FROM jobs;`

func replay(t testing.TB, script string) *catalog.Catalog {
	t.Helper()
	c, problems := mysql.Replay([]migrations.File{{Path: "a.sql", Text: script}})
	if len(problems) > 0 {
		t.Fatalf("%s: %v", script, problems)
	}
	return c
}

// spell lists the changes of a write, or the reads of a query, each with its fixed and its held columns.
func spell(s *summary.Summary) string {
	var words []string
	for _, a := range s.Accesses {
		if a.Op == summary.Read && s.Change() != nil {
			continue
		}
		verb := map[summary.Op]string{summary.Insert: "+", summary.Update: "~", summary.Delete: "-"}[a.Op]
		var parts []string
		for _, column := range slices.Sorted(maps.Keys(a.Fixed)) {
			switch v := a.Fixed[column].Values[0]; v.Source {
			case summary.Argument, summary.Element:
				parts = append(parts, fmt.Sprint(column, "=$", v.N))
			case summary.Constant, summary.OnlyRow:
				parts = append(parts, column+"="+v.Name)
			}
		}
		for _, column := range slices.Sorted(maps.Keys(a.Held)) {
			parts = append(parts, column+":"+a.Held[column].Values[0].Name)
		}
		words = append(words, verb+a.Table.Name+"("+strings.Join(parts, " ")+")")
	}
	if s.ReadsAny+s.WritesAny != "" {
		words = append(words, "any")
	}
	if s.Hazards != nil && s.Change() == nil {
		words = append(words, "hazard")
	}
	return strings.Join(slices.Compact(words), " ")
}

var statements = map[string]string{
	"SELECT ID FROM `USERS` WHERE TEAMID = ? LIMIT ?, ? # ?":      "users(teamId=$1 id:ID)",
	"SELECT 1 FROM users WHERE id = ANY(?) AND teamId <> ALL(?)":  "users(id=$1)",
	"SELECT 1 FROM users WHERE email = $2 AND token = $1":         "users(token=$1)",
	"SELECT 1 FROM users WHERE token = 0 AND id = '1' AND active": "users()",
	`SELECT 1 FROM users WHERE active = 1 AND token = "now"`:      "users(active=true token=now)",
	"SELECT 1 FROM users WHERE token = ? COLLATE utf8mb4_bin":     "users()",
	"SELECT 1 FROM log WHERE k = ? || m = ?":                      "log(k=$1) log(m=$2)",
	"SELECT 1 FROM log WHERE k <=> ? AND (k = 1 XOR m = 2)":       "log()",
	"SELECT email->>'$.a', DATE '2020-01-01', CHAR(1) FROM users": "users()",
	"SELECT k, count(*) FROM log":                                 "log()",
	"SELECT k, (SELECT max(log.m)) FROM log":                      "log()",
	"SELECT k, m FROM log GROUP BY k":                             "log(k:k)",
	"SELECT k FROM log GROUP BY k WITH ROLLUP":                    "log()",
	"SELECT id, k FROM notes GROUP BY id":                         "notes(id:id k:k)",
	"SELECT 1 FROM (SELECT m FROM log GROUP BY k) d WHERE m = ?":  "log()",
	"SELECT k, rank() OVER w FROM log WINDOW w AS (ORDER BY m)":   "log()",
	"WITH w AS (SELECT k FROM log WHERE m = ?) SELECT k FROM w":   "log(m=$1)",
	"SELECT k FROM log WHERE m = ? UNION SELECT id FROM notes":    "log(m=$1) notes()",
	"SELECT * FROM log RIGHT JOIN notes USING (k)":                "log() notes()",
	"SELECT 1 FROM log l, notes n WHERE l.k = n.k AND n.k = ?":    "log(k=$1) notes(k=$1)",
	"SELECT total(?)":                      "log(k=$1)",
	"SELECT 1 FROM log LOCK IN SHARE MODE": "log() hazard",
	"SELECT 1 FROM jobs":                   "jobs() hazard",
	"CALL reset_all":                       "-log()",
	"SELECT 1 FROM log, JSON_TABLE(?, '$[*]' COLUMNS (n int PATH '$')) j": "log()",
	"SELECT 1 FROM users WHERE id = ? AND MATCH (email) AGAINST (?)":      "users(id=$1) users()",
	"SELECT k FROM log ORDER BY ?":                                        "any",
	"SELECT " + strings.Repeat("(INTERVAL(", 40):                          "any",
	"INSERT IGNORE INTO posts (id, user_id) VALUES (?, ?)":                "+posts(user_id=$2)",
	"SELECT @a":                                                       "hazard",
	"SELECT now(3)":                                                   "hazard",
	"SELECT 1 FROM other.log":                                         "any",
	"SELECT 1 FROM log l, notes L":                                    "any",
	"SET foreign_key_checks = 0":                                      "any",
	"INSERT users SET teamId = ?, email = ?":                          "+users(id=#insertId teamId=$1)",
	"INSERT INTO users (id) VALUES (?), (?)":                          "+users()",
	"INSERT IGNORE INTO log VALUES (?, 1)":                            "+log()",
	"INSERT INTO log (k) SELECT ? FROM notes":                         "+log(k=$1)",
	"INSERT INTO users (email) VALUES (?) RETURNING id":               "+users(id=id)",
	"INSERT INTO notes VALUES (?, ?, ?)":                              "+notes(id=$1 k=$2) -log(k=$2)",
	"REPLACE INTO posts (id) VALUES (?)":                              "+posts(id=$1) -posts(id=$1) +log(k=$1)",
	"INSERT posts (id) VALUES (?) AS v ON DUPLICATE KEY UPDATE n=v.n": "+posts(id=$1) ~posts(id=$1)",
	"UPDATE notes SET k = ? WHERE id = ? AND m = 1 LIMIT 1":           "~notes(id=$2)",
	"UPDATE log SET K = 1 WHERE k = ?":                                "~log()",
	"UPDATE log JOIN posts ON k = id SET m = 1, n = 2 WHERE id = ?":   "~log(k=$1) ~posts(id=$1)",
	"UPDATE pairs SET m = 1":                                          "~notes() ~log()",
	"DELETE l FROM log l LEFT JOIN notes n ON l.k = ? WHERE l.m = ?":  "-log(m=$2)",
	"DELETE FROM users WHERE id = ?":                                  "-users(id=$1) -posts(user_id=$1)",
	"DELETE FROM log WHERE ) (":                                       "-log() any",
	"DELETE FROM log WHERE " + strings.Repeat("(", 600):               "-log() any",
}

func TestStatements(t *testing.T) {
	c := replay(t, shop)
	for sql, want := range statements {
		if s := mysql.Summarize(c, sql); spell(s) != want {
			t.Errorf("%.80s gives %s, want %s %s", sql, spell(s), want, s.ReadsAny)
		}
	}
	if a := mysql.Summarize(c, "SELECT id, m AS k FROM notes HAVING k = 1").Accesses[0]; !a.Tests.Has("m") {
		t.Error("a column that HAVING names by its alias is not tested")
	}
	if a := mysql.Summarize(c, "UPDATE log SET k = 1, k = k + 1").Change(); len(a.After) > 0 {
		t.Errorf("a column that is set twice has %v", a.After)
	}
}

// An ORM sends DO NOTHING as ON DUPLICATE KEY UPDATE id = id.
func TestAnInsertThatAnORMSkipsFiresUpdateTriggers(t *testing.T) {
	c := replay(t, shop+"CREATE TRIGGER seen AFTER UPDATE ON notes FOR EACH ROW DELETE FROM jobs;")
	for table, want := range map[string]bool{"notes": true, "users": false} {
		got := spell(skim.Summarize(c, "INSERT INTO "+table+" (id) VALUES ($1) ON CONFLICT DO NOTHING"))
		if strings.Contains(got, "~") != want || strings.Contains(got, "-jobs") != want {
			t.Errorf("an insert into %s gives %s", table, got)
		}
	}
}

func TestCodeFollowsMeaning(t *testing.T) {
	code := func(operator, sql string) []string {
		return mysql.Summarize(replay(t, "CREATE VIEW v AS SELECT 1 "+operator+" 2 AS n"), sql).Code
	}
	base := code("+", "SELECT n + 1 AS x FROM v")
	if !slices.Equal(base, code("+", "SELECT n+1 AS x /* a */ FROM v;")) {
		t.Error("spacing changes the code")
	}
	if slices.Equal(base, code("+", "SELECT n - 1 AS x FROM v")) || slices.Equal(base, code("-", base[0])) {
		t.Error("an operator does not change the code")
	}
}

func FuzzStatement(f *testing.F) {
	for sql := range statements {
		f.Add(sql)
	}
	c := replay(f, shop)
	f.Fuzz(func(t *testing.T, sql string) {
		if s := mysql.Summarize(c, "DELETE "+sql); s.Change() == nil {
			t.Errorf("DELETE %s changes nothing", sql)
		}
		if len(mysql.Summarize(c, sql).Code) == 0 {
			t.Errorf("%s has no code", sql)
		}
	})
}
