package derive

import (
	"go/token"
	"go/types"
	"testing"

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
			"SELECT * FROM t FOR NO KEY UPDATE", "SELECT * FROM t LOCK IN SHARE MODE", "SELECT nextval('ids')", "SELECT * FROM t ORDER BY RAND()",
			"SELECT 1; VACUUM", "SELECT NEXT VALUE FOR ids", "SELECT count(*) FROM pg_stat_activity",
		},
		"": {"SELECT charge($1)", "SELECT billing.sum(1)", `SELECT "Charge"(1)`, "CALL charge(?)", "SELECT * INTO archive FROM t", "SELECT 1; OPTIMIZE TABLE t"},
		"write": {
			"-- name: Get :one\nINSERT INTO t VALUES (1) RETURNING *", "REPLACE INTO t VALUES (1)",
			"WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", "SELECT 1; UPDATE t SET n = 1",
		},
	} {
		for _, sql := range statements {
			if got := Read(finder, running(sql), NoSchema).Judge(Allowances{}); got.Verb != want {
				t.Errorf("%s: got %q (%s), want %q", sql, got.Verb, got.What, want)
			}
		}
	}
}
