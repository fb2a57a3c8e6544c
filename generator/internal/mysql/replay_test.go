package mysql_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/mysql"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// describe spells the table t. A ? marks a column that fixes nothing, or a key that is not trusted.
func describe(c *catalog.Catalog) string {
	t, doubt := c.TablesByName["t"][0], map[bool]string{true: "?"}
	var words []string
	for _, column := range t.Columns {
		words = append(words, column.Name+doubt[column.Kind() == summary.Inexact])
	}
	for _, key := range t.Keys {
		words = append(words, fmt.Sprint(catalog.Names(key.Columns), doubt[key.Weak]))
	}
	for _, key := range t.ForeignKeys {
		words = append(words, key.Columns[0].Name+">"+key.To.Name+doubt[!key.Holds()])
	}
	return strings.Join(words, " ") + map[bool]string{true: " ..."}[t.Open] + doubt[t.Unknown != ""]
}

const (
	parent = "CREATE TABLE p (id int PRIMARY KEY);"
	child  = parent + "CREATE TABLE t (a int, FOREIGN KEY (a) REFERENCES p (id));"
	exact  = " COLLATE utf8mb4_nopad_bin"
)

var scripts = [][2]string{
	{"CREATE TABLE t (a int, b text); ALTER TABLE t CHANGE a b int, CHANGE b a text FIRST, ADD c int AFTER a",
		"a? c b"},
	{"CREATE TABLE t (a int, b int UNIQUE, KEY (a), UNIQUE (a)); DROP INDEX b ON t; DROP INDEX a_2 ON t", "a b [a]?"},
	{"CREATE TABLE t (a varchar(3), b varchar(3) COLLATE utf8mb4_bin, c varchar(3) BINARY, d char(3), e binary(3), " +
		"f enum('a'), g varchar(3) CHARSET cp1251, h varchar(3) COLLATE utf8mb4_uca1400_as_cs)" + exact,
		"a b? c? d? e? f? g? h?"},
	{"CREATE DATABASE d" + exact + "; USE d; CREATE TABLE t (a varchar(3))", "a"},
	{"CREATE TABLE t (a varchar(3))" + exact + "; ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4", "a?"},
	{"CREATE TABLE t (a varchar(3)); ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4" + exact, "a"},
	{"CREATE OR REPLACE TABLE t (uuid uuid, b inet6, c int AS (1) PERSISTENT); " +
		"ALTER TABLE IF EXISTS t ADD IF NOT EXISTS c text, DROP IF EXISTS z, DROP FOREIGN KEY IF EXISTS f",
		"uuid b? c"},
	{parent + "CREATE TABLE t LIKE p", "id [id]"},
	{parent + "CREATE TABLE t (a int) AS SELECT * FROM p", "a ..."},
	{"CREATE TABLE t (a int) PARTITION BY HASH (a); ALTER TABLE t REMOVE PARTITIONING", "a"},
	{child + "ALTER TABLE p RENAME COLUMN id TO n; RENAME TABLE p TO q", "a a>q"},
	{child + "RENAME TABLE t TO u; ALTER TABLE u DROP FOREIGN KEY u_ibfk_1, RENAME t", "a"},
	{child + "ALTER TABLE t DROP CONSTRAINT t_ibfk_1", "a"},
	{child + "ALTER TABLE t DROP FOREIGN KEY `1`", "a a>p?"},
	{child + "ALTER TABLE t ENGINE = MyISAM", "a? a>p?"},
	{child + "SET foreign_key_checks = 0; DELETE FROM p", "a a>p?"},
	{parent + "CREATE TABLE t (a int REFERENCES p (id) ON DELETE CASCADE)", "a a>p?"},
	{"CREATE TABLE «db».t (a int) ENGINE = FEDERATED; GRANT ALL ON t TO «role»", "a??"},
}

func TestReplay(t *testing.T) {
	for _, script := range scripts {
		if got := describe(replay(t, script[0])); got != script[1] {
			t.Errorf("%s gives %s, want %s", script[0], got, script[1])
		}
	}
}

func TestCertainty(t *testing.T) {
	c, problems := mysql.Replay([]migrations.File{
		{Text: "CREATE UNIQUE INDEX u ON t (a)", Certainty: migrations.Unordered},
		{Text: child, Certainty: migrations.Unordered},
		{Text: "ALTER TABLE ledger ADD a int", Ledger: "ledger"},
		{Text: "ALTER TABLE t DROP FOREIGN KEY t_ibfk_1", Certainty: migrations.Conditional},
	})
	if got := describe(c); got != "a [a] a>p?" || problems != nil {
		t.Errorf("got %s, %v", got, problems)
	}
}

func TestRefused(t *testing.T) {
	for script, want := range map[string]string{
		"PREPARE s FROM @sql; EXECUTE s":                   "a prepared statement",
		"CREATE PROCEDURE f() DROP TABLE p; CALL f()":      "may change the schema",
		"CREATE PROCEDURE f() BEGIN SELECT 1; DROP VIEW v": "has no end",
		"ALTER TABLE «name» ADD a int":                     "is filled in",
		"ALTER TABLE t ADD a int":                          "is not defined",
		parent + "CREATE TABLE P (a int)":                  "is already defined",
		"CREATE TABLE t (a nonsense)":                      `near "nonsense"`,
	} {
		if _, problems := mysql.Replay([]migrations.File{{Text: script}}); !strings.Contains(problems.Error(), want) {
			t.Errorf("%s gives %q, want %q", script, problems.Error(), want)
		}
	}
}

// The dump is what mariadb-dump prints of shop.
func TestDump(t *testing.T) {
	dump, err := os.ReadFile("testdata/dump.sql")
	if err != nil {
		t.Fatal(err)
	}
	rows := "INSERT INTO log VALUES " + strings.Repeat(`(1,'\';'),`, 100_000) + "(1,1);"
	c := replay(t, "\ufeff"+strings.ReplaceAll(string(dump), "\n", "\r\n")+rows)
	for sql, want := range statements {
		if s := mysql.Summarize(c, sql); spell(s) != want {
			t.Errorf("%.80s gives %s, want %s %s", sql, spell(s), want, s.ReadsAny)
		}
	}
}

func FuzzMigration(f *testing.F) {
	f.Add(shop)
	for _, script := range scripts {
		f.Add(script[0])
	}
	f.Fuzz(func(t *testing.T, script string) {
		c, problems := mysql.Replay([]migrations.File{{Path: "a.sql", Text: script}})
		const write = "DELETE FROM users; INSERT INTO notes VALUES (?); UPDATE pairs SET m = total(1); TRUNCATE `a b`"
		isDefined := strings.Contains(strings.ToLower(script), "a b")
		if problems == nil && !isDefined && mysql.Summarize(c, write).WritesAny == "" {
			t.Error("a table that is not known is taken to be safe")
		}
	})
}
