// Package oracle checks what is derived from SQL against what PostgreSQL does.
package oracle

import (
	"flag"
	"fmt"
	osexec "os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/testenv"
)

var (
	writes    = flag.Int("writes", 600, "how many writes must succeed")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schema")
)

const (
	readsPerSchema    = 14
	attemptsPerSchema = 250
)

// A short column cuts "p " to "p", and an integer makes "01" into "1".
var domains = map[string][]any{
	"int": {1, 2, 3, 4}, "text": {"p", "P", "q", "p ", "1"}, "citext": {"p", "P", "q"}, "digits": {"1", "01"},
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

// A tally counts what was dropped. A drop is one write's of one read, and an entry is a read with its arguments.
type tally struct {
	schemas, writes, changing, opaque int
	pairs, drops, keyed, needless     int
	// Of the drops, idle are those of writes that changed no result at all: most match no row.
	idle                                 int
	entries, dropped, changed, redirects int
}

func TestPostgres(t *testing.T) {
	conn := connect(t)
	exec(t, conn, "CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions")
	t.Run("no result changes without a drop", func(t *testing.T) {
		var n tally
		for seed := *firstSeed; n.writes < *writes; seed++ {
			(&trial{T: t, conn: conn, world: newWorld(seed), seed: seed, tally: &n}).run()
		}
		percent := func(part, whole int) float64 { return 100 * float64(part) / float64(whole) }
		t.Logf("%d writes on %d schemas, of which %d changed a result and %d reached EXECUTE: 0 stale entries of %d "+
			"that changed",
			n.writes, n.schemas, n.changing, n.opaque, n.changed)
		t.Logf("of %d pairs of a write and a read, %.1f%% had a drop; %.1f%% of those named keys, and %.1f%% were "+
			"needless: the read did not change",
			n.pairs, percent(n.drops, n.pairs), percent(n.keyed, n.drops), percent(n.needless, n.drops))
		t.Logf("of the drops by writes that changed some result, %.1f%% were needless",
			percent(n.needless-n.idle, n.drops-n.idle))
		t.Logf("of %d entries, %.1f%% were dropped, %.1f%% of those needlessly; %d answers through a second key were "+
			"right",
			n.entries, percent(n.dropped, n.entries), percent(n.dropped-n.changed, n.dropped), n.redirects)
		// Dropping everything would never be stale.
		if n.changing < n.writes/5 || n.keyed < n.drops/20 || n.dropped > n.entries*2/3 {
			t.Errorf("too little was put to the test: %+v", n)
		}
	})
	t.Run("a setting confines what it is said to", func(t *testing.T) { checkPolicies(t, conn) })
	t.Run("functions listed as pure are not volatile", func(t *testing.T) {
		rows, _ := conn.Query(t.Context(), "SELECT proname, provolatile = 'v', proretset FROM pg_proc")
		var name string
		var volatile, several bool
		if _, err := pgx.ForEachRow(rows, []any{&name, &volatile, &several}, func() error {
			class := schema.Builtin(name)
			if class == schema.Pure && (volatile || several) || class == schema.PureSet && volatile {
				t.Errorf("%s is listed as %s", name, class)
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	})
}

// A trial runs writes on one schema.
type trial struct {
	*testing.T
	*tally
	conn   *pgx.Conn
	world  *world
	seed   uint64
	script string
	schema *schema.Schema
	// dumped is the schema as pg_dump has it, which must give the same drops. It is nil in most trials.
	dumped *schema.Schema
	reads  []*read
	// snapshot gives the result of each entry of each read.
	snapshot string
}

type read struct {
	statement
	summary, dumped *summary.Summary
	key             []summary.Value
	// calls holds every list of arguments, and first the place of the first one's result in a snapshot.
	calls [][]any
	first int
	via   *read
}

func (t *trial) run() {
	t.create()
	t.prepareReads()
	w := t.world
	for range 12 * len(w.tables) {
		fill := w.statement(func() string { return w.insert(w.table()) })
		_, _ = t.try(fill, t.draw(fill)) // many break a constraint
	}
	before := t.results()
	for attempt := 0; attempt < attemptsPerSchema && t.writes < *writes; attempt++ {
		write := w.statement(w.write)
		arguments := t.draw(write)
		exec(t.T, t.conn, "BEGIN")
		returned, ok := t.try(write, arguments)
		ending := "ROLLBACK"
		if ok {
			after := t.results()
			t.judge(write, arguments, returned, before, after)
			// Keeping every delete would soon leave nothing to read.
			if w.chance(30) && (strings.HasPrefix(write.sql, "INSERT") || strings.HasPrefix(write.sql, "UPDATE")) {
				before, ending = after, "COMMIT"
			}
		}
		exec(t.T, t.conn, ending)
	}
	t.schemas++
}

// create runs the world's DDL, and keeps the statements that PostgreSQL accepts.
func (t *trial) create() {
	exec(t.T, t.conn, "DROP SCHEMA IF EXISTS public, shop CASCADE; CREATE SCHEMA public")
	exec(t.T, t.conn, "SET search_path = public, extensions")
	if err := t.conn.DeallocateAll(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, ddl := range t.world.ddl {
		// Only a foreign key may be refused: a generated column allows few actions.
		if _, err := t.conn.Exec(t.Context(), ddl); err == nil {
			t.script += ddl + ";\n"
		} else if !strings.Contains(ddl, "FOREIGN KEY") {
			t.Fatalf("seed %d: %v\n%s", t.seed, err, ddl)
		}
	}
	exec(t.T, t.conn, "SET search_path = "+t.world.searchPath)
	t.schema = t.replay(t.script)
	if t.seed%3 == 0 {
		dump, err := osexec.Command(testenv.Program(t, "pg_dump"), t.conn.Config().ConnString()).Output()
		if err != nil {
			t.Fatalf("pg_dump: %v", err)
		}
		t.dumped = t.replay(string(dump))
	}
}

func (t *trial) replay(script string) *schema.Schema {
	replayed, problems := schema.Replay([]schema.File{{Path: "schema.sql", Text: script}})
	if len(problems) > 0 {
		t.Fatalf("seed %d: %v\n%s", t.seed, problems, script)
	}
	return replayed
}

func (t *trial) prepareReads() {
	w := t.world
	for _, table := range w.tables[:2] {
		columns := pick(w, "*", "id, a, b, s, ci", "id, a, b, c, s")
		for i, key := range w.keys[table] {
			r := t.addRead(w.statement(func() string { return w.lookup(table, columns, key) }))
			target := t.reads[len(t.reads)-1-i]
			if summary.CanPointTo(r.summary, target.summary, func(int) bool { return true }) {
				r.via = target
			}
		}
	}
	for len(t.reads) < readsPerSchema {
		t.addRead(w.statement(w.read))
	}
	var results []string
	for _, r := range t.reads {
		r.first = len(results)
		for _, call := range r.calls {
			sql := r.sql
			for i, value := range call {
				sql = strings.ReplaceAll(sql, fmt.Sprint("$", i+1), fmt.Sprintf("'%v'", value))
			}
			results = append(results, "ARRAY(SELECT r::text FROM ("+sql+") r ORDER BY 1)::text")
		}
	}
	t.snapshot = "SELECT ARRAY[" + strings.Join(results, ",\n") + "]"
}

func (t *trial) addRead(s statement) *read {
	r := &read{statement: s, summary: postgres.Summarize(t.schema, s.sql), calls: [][]any{nil}}
	if r.summary.ReadsAny != "" {
		t.Fatalf("seed %d: %s\n%s", t.seed, r.summary.ReadsAny, s.sql)
	}
	if t.dumped != nil {
		r.dumped = postgres.Summarize(t.dumped, s.sql)
	}
	for i, of := range s.arguments {
		r.key = slices.Insert(r.key, t.world.IntN(i+1), summary.Value{Source: summary.Argument, N: i + 1})
		var longer [][]any
		for _, call := range r.calls {
			for _, value := range domains[of] {
				longer = append(longer, append(slices.Clip(call), value))
			}
		}
		r.calls = longer
	}
	// Some of the entries of a longer key are enough.
	t.world.Shuffle(len(r.calls), func(i, j int) { r.calls[i], r.calls[j] = r.calls[j], r.calls[i] })
	r.calls, t.reads = r.calls[:min(len(r.calls), 6)], append(t.reads, r)
	return r
}

func (t *trial) results() (results []string) {
	if err := t.conn.QueryRow(t.Context(), t.snapshot).Scan(&results); err != nil {
		t.Fatalf("seed %d: %v\n%s", t.seed, err, t.snapshot)
	}
	return results
}

func (t *trial) draw(s statement) (arguments []any) {
	for _, of := range s.arguments {
		if of == "int[]" {
			arguments = append(arguments, []int{t.world.number(), t.world.number()})
		} else {
			arguments = append(arguments, pick(t.world, domains[of]...))
		}
	}
	return arguments
}

// try runs a write, which the schema may refuse.
func (t *trial) try(s statement, arguments []any) (returned [][]any, ok bool) {
	rows, _ := t.conn.Query(t.Context(), s.sql, append([]any{pgx.QueryExecModeExec}, arguments...)...)
	returned, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil && strings.Contains(err.Error(), "syntax error") {
		t.Fatalf("seed %d: %v\n%s", t.seed, err, s.sql)
	}
	return returned, err == nil
}
