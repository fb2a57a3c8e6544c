package oracle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/testenv"
)

func TestPostgres(t *testing.T) {
	conn := connect(t)
	db := postgresServer{t.Context(), conn}
	exec(t, conn, "CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions")
	t.Run("no scene is stale", func(t *testing.T) {
		for _, s := range scenes {
			s.play(t, db, postgresWorld(1), family)
		}
	})
	t.Run("no result changes without a drop", func(t *testing.T) {
		n := runTrials(t, db, func(seed uint64) (*world, author) {
			w := newWorld(seed)
			return w, w
		})
		if len(n.unreadReads) > 0 {
			t.Errorf("reads were not understood:\n%s", strings.Join(n.unreadReads, "\n"))
		}
	})
	t.Run("a setting confines what it is said to", func(t *testing.T) { checkPolicies(t, conn) })
	t.Run("functions listed as pure are not volatile", func(t *testing.T) {
		functions, _ := conn.Query(t.Context(), "SELECT proname, provolatile = 'v', proretset FROM pg_proc")
		var name string
		var volatile, several bool
		if _, err := pgx.ForEachRow(functions, []any{&name, &volatile, &several}, func() error {
			class := postgres.Builtin(name)
			if class == catalog.Pure && (volatile || several) || class == catalog.PureSet && volatile {
				t.Errorf("%s is listed as %s", name, class)
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	})
}

func connect(t *testing.T) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t, "-c", "jit=off", "-c", "autovacuum=off"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

func exec(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%v\n%s", err, sql)
	}
}

type postgresServer struct {
	ctx  context.Context
	conn *pgx.Conn
}

func (p postgresServer) exec(sql string) error {
	_, err := p.conn.Exec(p.ctx, sql)
	return err
}

func (p postgresServer) clear() error {
	return errors.Join(p.exec("DROP SCHEMA IF EXISTS public, shop CASCADE; CREATE SCHEMA public"),
		p.conn.DeallocateAll(p.ctx))
}

func (p postgresServer) dump(t *testing.T) string {
	return testenv.Run(t, "", testenv.Program(t, "pg_dump"), p.conn.Config().ConnString())
}

func (postgresServer) takes(*read) bool { return true }

func (p postgresServer) results(reads []*read) (results []string, err error) {
	var queries []string
	for _, r := range reads {
		for _, call := range r.calls {
			sql := r.sql
			for i, value := range call {
				sql = strings.ReplaceAll(sql, fmt.Sprint("$", i+1), "'"+arrayText(value)+"'")
			}
			queries = append(queries, "(SELECT coalesce(json_agg(r ORDER BY r::text), '[]')::text FROM ("+sql+") r)")
		}
	}
	snapshot := "SELECT ARRAY[" + strings.Join(queries, ",\n") + "]"
	if err := p.conn.QueryRow(p.ctx, snapshot).Scan(&results); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, snapshot)
	}
	return results, nil
}

// arrayText spells a list as PostgreSQL does, and any other value as it is.
func arrayText(value any) string {
	if _, isList := value.([]int); isList {
		return strings.NewReplacer("[", "{", " ", ",", "]", "}").Replace(fmt.Sprint(value))
	}
	return fmt.Sprint(value)
}

func (p postgresServer) try(s statement, arguments []any) (made outcome, err error) {
	result, _ := p.conn.Query(p.ctx, s.sql, append([]any{pgx.QueryExecModeExec}, arguments...)...)
	made.returned, err = pgx.CollectRows(result, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil && strings.Contains(err.Error(), "syntax error") {
		err = errors.Join(errSyntax, err)
	}
	made.affected = result.CommandTag().RowsAffected()
	return made, err
}

func (postgresServer) replay(files []migrations.File) (*catalog.Catalog, diag.List) {
	return postgres.Replay(files)
}

func (postgresServer) summarize(c *catalog.Catalog, s statement, _ func(int) bool) *summary.Summary {
	return analysis.Summarize(c, s.sql)
}
