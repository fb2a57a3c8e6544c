package derive

import (
	"go/token"
	"go/types"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// finder is a method that returns a value and an error.
var finder = types.NewFunc(token.NoPos, nil, "Find", types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(
	types.NewParam(token.NoPos, nil, "", types.Typ[types.Int]), types.NewParam(token.NoPos, nil, "", model.ErrorType),
), false))

func running(statements ...string) *origin.Method {
	code := &origin.Method{Database: true}
	for _, sql := range statements {
		code.Statements = append(code.Statements, &origin.Statement{SQL: sql})
	}
	return code
}

func TestStatementsAreJudgedByTheirWords(t *testing.T) {
	for want, statements := range map[string][]string{
		"get": {
			"SELECT id, updated, \"delete\" FROM t WHERE note = 'it''s an update' /* insert */ AND id IN (?, ?)",
			"with recursive up(id) as (select 1) select count(*), replace(name, 'a', 'b'), x::numeric(9, 2) from up",
			"(SELECT t.update FROM t) UNION (SELECT uuid FROM u);",
		},
		"pass": {
			"SELECT * FROM t WHERE ends > now()", "SELECT * FROM t WHERE day = CURRENT_DATE", "SELECT datetime('now')",
			"SELECT * FROM t FOR NO KEY UPDATE", "SELECT * FROM t LOCK IN SHARE MODE", "SELECT nextval('ids')",
			"SELECT * FROM t ORDER BY RAND()",
			"SELECT 1; VACUUM", "SELECT NEXT VALUE FOR ids", "SELECT count(*) FROM pg_stat_activity",
		},
		"": {"SELECT charge($1)", "SELECT billing.sum(1)", `SELECT "Charge"(1)`, "CALL charge(?)",
			"SELECT * INTO archive FROM t", "SELECT 1; OPTIMIZE TABLE t"},
		"write": {
			"-- name: Get :one\nINSERT INTO t VALUES (1) RETURNING *", "REPLACE INTO t VALUES (1)",
			"WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", "SELECT 1; UPDATE t SET n = 1",
		},
	} {
		for _, sql := range statements {
			if got := Read(finder, running(sql), dialect.Dialect{}).Judge(Allowances{}); got.Verb != want {
				t.Errorf("%s: got %q (%s), want %q", sql, got.Verb, got.What, want)
			}
		}
	}
}

func TestEffectsDecideTheVerdict(t *testing.T) {
	const read = "SELECT 1 FROM t"
	for _, c := range []struct {
		sql  string
		kind origin.Kind
		may  Allowances
		want string
	}{
		{read, origin.Clock, Allowances{}, "pass"},
		{read, origin.Clock, Allowances{Bounded: true}, "get"},
		{read, origin.Chance, Allowances{Bounded: true}, "pass"},
		{read, origin.State, Allowances{Bounded: true}, "pass"},
		{read, origin.Changes, Allowances{}, "pass"},
		{read, origin.Mutates, Allowances{}, "pass"},
		{read, origin.CallsBack, Allowances{}, "pass"},
		{read, origin.MustRun, Allowances{}, "pass"},
		{read, origin.ORMReads, Allowances{}, "get"},
		{read, origin.ORMWrites, Allowances{}, "write"},
		{read, origin.Unknown, Allowances{}, ""},
		{"DELETE FROM t", origin.Unknown, Allowances{}, "write"},
		{"DELETE FROM t", origin.Later, Allowances{}, ""},
	} {
		code := running(c.sql)
		code.Effects = []origin.Effect{{Kind: c.kind, What: "does something"}}
		if got := Read(finder, code, dialect.Dialect{}).Judge(c.may); got.Verb != c.want {
			t.Errorf("%s with the effect %d and %+v: got %q, want %q", c.sql, c.kind, c.may, got.Verb, c.want)
		}
	}
}

func TestASchemaSharpensTheVerb(t *testing.T) {
	replayed, problems := dialect.Databases[0].Replay([]migrations.File{{Path: "schema.sql", Text: `
		CREATE TABLE t (id int PRIMARY KEY, n int);
		CREATE FUNCTION bump() RETURNS int LANGUAGE sql AS 'UPDATE t SET n = n + 1 RETURNING n';`}})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	for sql, want := range map[string]string{
		"SELECT n FROM t":                          "get",
		"SELECT n FROM elsewhere":                  "pass",
		"SELECT bump()":                            "update",
		"SELECT unheard_of()":                      "",
		"DELETE FROM t":                            "delete",
		"DELETE FROM t; INSERT INTO t VALUES (1)":  "write",
		"DELETE FROM t WHERE n = unheard_of()":     "write",
		"SELECT current_setting('app.org') FROM t": "pass",
	} {
		if got := Read(finder, running(sql), replayed).Judge(Allowances{}); got.Verb != want {
			t.Errorf("%s: got %q (%s), want %q", sql, got.Verb, got.What, want)
		}
	}
}
