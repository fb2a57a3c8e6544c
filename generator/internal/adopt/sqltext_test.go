package adopt

import "testing"

func TestStatementsAreJudgedByTheirWords(t *testing.T) {
	for want, statements := range map[verb][]string{
		get: {
			"SELECT id, updated, \"delete\" FROM t WHERE note = 'it''s an update' /* insert */ AND id IN (?, ?)",
			"with recursive up(id) as (select 1) select count(*), replace(name, 'a', 'b'), x::numeric(9, 2) from up",
			"(SELECT t.update FROM t) UNION (SELECT uuid FROM u);",
		},
		pass: {
			"SELECT * FROM t WHERE ends > now()", "SELECT * FROM t WHERE day = CURRENT_DATE", "SELECT datetime('now')",
			"SELECT * FROM t FOR NO KEY UPDATE", "SELECT * FROM t LOCK IN SHARE MODE", "SELECT nextval('ids')", "SELECT * FROM t ORDER BY RAND()",
		},
		ask: {"SELECT charge($1)", "SELECT billing.sum(1)", `SELECT "Charge"(1)`, "CALL charge(?)", "SELECT * INTO archive FROM t", "SELECT 1; VACUUM"},
		write: {
			"-- name: Get :one\nINSERT INTO t VALUES (1) RETURNING *", "REPLACE INTO t VALUES (1)",
			"WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", "SELECT 1; UPDATE t SET n = 1",
		},
	} {
		for _, sql := range statements {
			if got := judgeSQL(sql); got.verb != want {
				t.Errorf("%s: got %v (%s), want %v", sql, got.verb, got.why, want)
			}
		}
	}
}
