package oracle

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/mysql"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/testenv"
)

// mysqlForms must each be understood, and change some result.
var mysqlForms = []string{
	`^REPLACE`, `ON DUPLICATE KEY`, `^INSERT IGNORE`, `^INSERT INTO \w+ SET`, `^UPDATE \w+ x( LEFT)? JOIN`,
	`^DELETE .* JOIN`, `^(UPDATE|DELETE).* LIMIT \d$`,
}

func TestMySQL(t *testing.T) {
	db := connectMySQL(t)
	for _, s := range mysqlScenes {
		t.Run("no scene is stale", func(t *testing.T) {
			if db.isMariaDB || !s.onlyMariaDB {
				s.play(t, db, emptyWorld(1, nil), mysqlFamily)
			}
		})
	}
	t.Run("no result changes without a drop", func(t *testing.T) {
		n := runTrials(t, db, func(seed uint64) (*world, author) {
			w := newMySQLWorld(seed, db.isMariaDB)
			return w.world, w
		})
		t.Logf("%d writes named a row by LastInsertId; %d reads were left out as not understood, beside %d",
			n.returning, len(n.unreadReads), n.schemas*readsPerSchema)
		// Understanding nothing would never be stale either.
		if len(n.unreadWrites) > n.writes/20 || len(n.unreadReads) > n.schemas*readsPerSchema/10 || n.returning == 0 {
			unread := slices.Concat(n.unreadReads, n.unreadWrites)
			t.Errorf("too little was understood:\n%.5000s", strings.Join(unread, "\n"))
		}
		for _, form := range mysqlForms {
			if !slices.ContainsFunc(n.understood, regexp.MustCompile(form).MatchString) {
				t.Errorf("no write that matches %s was put to the test", form)
			}
		}
	})
}

// A mysqlServer is MariaDB or MySQL. Its statements have $n, which it turns into the ? that users write.
type mysqlServer struct {
	ctx       context.Context
	conn      *sql.Conn
	addr      string
	isMariaDB bool
}

func connectMySQL(t *testing.T) *mysqlServer {
	m := &mysqlServer{ctx: t.Context(), addr: testenv.MariaDB(t)}
	// This is MariaDB's own mode. MySQL's would also refuse a bare column beside an aggregate.
	const mode = "sql_mode='STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO'"
	db, err := sql.Open("mysql", "root@tcp("+m.addr+")/?multiStatements=true&"+mode)
	if err == nil {
		t.Cleanup(func() { db.Close() })
		m.conn, err = db.Conn(m.ctx)
	}
	if err == nil {
		t.Cleanup(func() { m.conn.Close() })
		err = m.conn.QueryRowContext(m.ctx, "SELECT VERSION() LIKE '%MariaDB%'").Scan(&m.isMariaDB)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *mysqlServer) exec(statements string) error {
	_, err := m.conn.ExecContext(m.ctx, statements)
	return err
}

func (m *mysqlServer) clear() error {
	return m.exec("DROP DATABASE IF EXISTS shop; CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop")
}

func (m *mysqlServer) dump(t *testing.T) string { return testenv.DumpMySQL(t, m.addr, "shop") }

func (m *mysqlServer) takes(r *read) bool {
	_, err := m.results([]*read{r})
	return err == nil
}

var placeholders = regexp.MustCompile(`\$\d+`)

// substitute replaces each $n with what spell gives for the argument n.
func substitute(sql string, spell func(n int) string) string {
	return placeholders.ReplaceAllStringFunc(sql, func(placeholder string) string {
		n, _ := strconv.Atoi(placeholder[1:])
		return spell(n)
	})
}

func literal(value any) string {
	if text, ok := value.(string); ok {
		return "'" + text + "'"
	}
	return strings.Trim(arrayText(value), "{}")
}

func (m *mysqlServer) results(reads []*read) (results []string, err error) {
	var queries []string
	for _, r := range reads {
		for _, call := range r.calls {
			queries = append(queries, substitute(r.sql, func(n int) string { return literal(call[n-1]) }))
		}
	}
	found, err := m.conn.QueryContext(m.ctx, strings.Join(queries, ";\n"))
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, queries[0])
	}
	defer found.Close()
	for more := true; more; more = found.NextResultSet() {
		result, err := asJSON(found)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if len(results) < len(queries) {
		return nil, fmt.Errorf("%w\n%s", found.Err(), queries[len(results)])
	}
	return results, found.Err()
}

// asJSON reads one result set. All its values become strings, or null.
func asJSON(found *sql.Rows) (string, error) {
	names, err := found.Columns()
	var objects []string
	for err == nil && found.Next() {
		values, destinations := make([]*string, len(names)), make([]any, len(names))
		for i := range values {
			destinations[i] = &values[i]
		}
		err = found.Scan(destinations...)
		var fields []string
		for i, value := range values {
			text, _ := json.Marshal(value)
			fields = append(fields, fmt.Sprintf(`"%d":%s`, i, text))
		}
		objects = append(objects, "{"+strings.Join(fields, ",")+"}")
	}
	slices.Sort(objects)
	return "[" + strings.Join(objects, ",") + "]", errors.Join(err, found.Err())
}

var (
	insertedTable = regexp.MustCompile(`INTO (t\d|p|c)\b`)
	// upsertsSeveral matches an insert that may need several new IDs, and that a taken one would not fail.
	upsertsSeveral = regexp.MustCompile(`^REPLACE.*(\), \(|SELECT)|(\), \(|SELECT).*ON DUPLICATE KEY`)
)

func (m *mysqlServer) try(s statement, arguments []any) (outcome, error) {
	// No rollback takes an AUTO_INCREMENT back, so new IDs would soon be beyond all that reads ask for.
	if table := insertedTable.FindStringSubmatch(s.sql); table != nil {
		gap := "MIN"
		if upsertsSeveral.MatchString(s.sql) {
			gap = "MAX" // a server never gives an ID that a row has, so all after the first must be free too
		}
		if err := m.exec(fmt.Sprintf("SET insert_id = (SELECT %s(id) + 1 FROM (SELECT id FROM %s UNION SELECT 0) x "+
			"WHERE id >= 0 AND id + 1 NOT IN (SELECT id FROM %[2]s))", gap, table[1])); err != nil {
			return outcome{}, errors.Join(errSyntax, err)
		}
	}
	var sent []any
	text := substitute(s.sql, func(n int) string {
		if list, ok := arguments[n-1].([]int); ok {
			return literal(list)
		}
		sent = append(sent, arguments[n-1])
		return "?"
	})
	result, err := m.conn.ExecContext(m.ctx, text, sent...)
	const parseError = 1064
	if errors.Is(err, &driver.MySQLError{Number: parseError}) {
		err = errors.Join(errSyntax, err)
	}
	if err != nil {
		return outcome{}, err
	}
	id, _ := result.LastInsertId()
	affected, _ := result.RowsAffected()
	return outcome{returned: [][]any{{id}}, affected: affected}, nil
}

func (*mysqlServer) replay(files []migrations.File) (*catalog.Catalog, diag.List) {
	return mysql.Replay(files)
}

func (*mysqlServer) summarize(c *catalog.Catalog, s statement, isNumber func(int) bool) *summary.Summary {
	var arguments []int // of each ?
	text := substitute(s.sql, func(n int) string {
		arguments = append(arguments, n)
		if s.arguments[n-1] == "int[]" {
			return "list"
		}
		return "?"
	})
	// That is how package origin gives a reader a list of any length.
	text = strings.ReplaceAll(text, "IN (list)", "= ANY(?)")
	found := mysql.Summarize(c, text).WithNumbers(func(n int) bool { return isNumber(arguments[n-1]) })
	return found.Bind(func(v summary.Value, _ summary.Kind) (summary.Value, bool) {
		if v.Source == summary.Argument || v.Source == summary.Element {
			v.N = arguments[v.N-1]
		}
		return v, true
	})
}
