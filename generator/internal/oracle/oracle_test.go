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

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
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
	"int[]": {[]int{1, 2}, []int{2, 3}, []int{4, 1}, []int{3}},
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
	pairs, drops, needless            int
	// Of the drops, idle are those of writes that changed no result at all: most match no row.
	idle                                 int
	entries, dropped, changed, redirects int
	// elsewhere counts the entries that were left in Redis, in another repository or in another release.
	elsewhere int
}

func TestPostgres(t *testing.T) {
	conn := connect(t)
	exec(t, conn, "CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions")
	t.Run("no scene is stale", func(t *testing.T) {
		for _, s := range scenes {
			s.play(t, conn)
		}
	})
	t.Run("no result changes without a drop", func(t *testing.T) {
		var n tally
		redis := testenv.AnyRedis(t)
		for seed := *firstSeed; n.writes < *writes; seed++ {
			(&trial{T: t, conn: conn, redis: redis, world: newWorld(seed), seed: seed, tally: &n}).run()
		}
		percent := func(part, whole int) float64 { return 100 * float64(part) / float64(whole) }
		t.Logf("%d writes on %d schemas, of which %d changed a result and %d reached EXECUTE: 0 stale entries of %d "+
			"that changed",
			n.writes, n.schemas, n.changing, n.opaque, n.changed)
		t.Logf("of %d pairs of a write and a read, %.1f%% lost an entry; %.1f%% of those "+
			"needlessly: the read did not change",
			n.pairs, percent(n.drops, n.pairs), percent(n.needless, n.drops))
		t.Logf("of the drops by writes that changed some result, %.1f%% were needless",
			percent(n.needless-n.idle, n.drops-n.idle))
		t.Logf("of %d entries, %.1f%% were dropped, %.1f%% of those needlessly; %d answers through a second key were "+
			"right",
			n.entries, percent(n.dropped, n.entries), percent(n.dropped-n.changed, n.dropped), n.redirects)
		// Dropping everything would never be stale.
		if n.changing < n.writes/5 || n.dropped > n.entries/3 || *firstSeed == 1 && n.elsewhere == 0 {
			t.Errorf("too little was put to the test: %+v", n)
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

// A trial runs writes on one schema.
type trial struct {
	*testing.T
	*tally
	conn   *pgx.Conn
	redis  string
	world  *world
	seed   uint64
	script string
	schema *catalog.Catalog
	// dumped is the schema as pg_dump has it, which must give the same drops. It is nil in most trials.
	dumped *catalog.Catalog
	reads  []*read
	// snapshot gives the result of each entry of each read.
	snapshot string

	statements []*write
	caches     []*runtime.Cache
	wrappers   []*wrapper
	// answers is the snapshot that loads take their results from. While it is nil, they fail.
	answers []string
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("seed %d: %v", t.seed, err)
	}
}

type read struct {
	statement
	summary *summary.Summary
	key     []summary.Value
	// needsRow says that it is an absence if it finds no row.
	needsRow             bool
	dependencies, dumped []rows.Dependency
	slots                summary.Slots
	// calls holds every list of arguments, and first the place of the first one's result in a snapshot.
	calls [][]any
	first int
	via   *read
}

// run makes all its writes in one transaction, in which a deferred foreign key need not hold.
func (t *trial) run() {
	t.create()
	w := t.world
	for range 12 * len(w.tables) {
		fill := w.statement(func() string { return w.insert(w.table()) })
		_, _ = t.try(fill) // many break a constraint
	}
	t.define(w.lateDDL)
	t.readSchema()
	t.prepareReads()
	for range attemptsPerSchema {
		t.statements = append(t.statements, describeWrite(t.schema, w.statement(w.write)))
	}
	t.openWrappers()
	before := t.results()
	exec(t.T, t.conn, "BEGIN")
	for _, write := range t.statements {
		if t.writes < *writes {
			before = t.attempt(write, before)
		}
	}
	t.end()
}

func (t *trial) end() {
	exec(t.T, t.conn, "ROLLBACK")
	for _, cache := range t.caches {
		t.must(cache.Close())
	}
	t.schemas++
}

// attempt judges a write if PostgreSQL takes it, and returns the results that then stand.
func (t *trial) attempt(w *write, before []string) []string {
	exec(t.T, t.conn, "SAVEPOINT attempt")
	if made, ok := t.try(w.statement); ok {
		after := t.results()
		t.fill(before)
		t.judge(w, made, before, after)
		// Keeping every delete would soon leave nothing to read.
		if t.world.chance(30) && (strings.HasPrefix(w.sql, "INSERT") || strings.HasPrefix(w.sql, "UPDATE")) {
			exec(t.T, t.conn, "RELEASE attempt")
			return after
		}
	}
	exec(t.T, t.conn, "ROLLBACK TO attempt; RELEASE attempt")
	return before
}

// create runs the world's DDL, and keeps the statements that PostgreSQL accepts.
func (t *trial) create() {
	exec(t.T, t.conn, "DROP SCHEMA IF EXISTS public, shop CASCADE; CREATE SCHEMA public")
	if err := t.conn.DeallocateAll(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.define(t.world.ddl)
}

func (t *trial) define(statements []string) {
	exec(t.T, t.conn, "SET search_path = public, extensions")
	for _, ddl := range statements {
		// Only a foreign key may be refused: a generated column allows few actions.
		if _, err := t.conn.Exec(t.Context(), ddl); err == nil {
			t.script += ddl + ";\n"
		} else if !strings.Contains(ddl, "FOREIGN KEY") {
			t.Fatalf("seed %d: %v\n%s", t.seed, err, ddl)
		}
	}
	exec(t.T, t.conn, "SET search_path = "+t.world.searchPath)
}

func (t *trial) readSchema() {
	t.schema = t.replay(t.script)
	if t.seed%3 == 0 {
		dump, err := osexec.Command(testenv.Program(t, "pg_dump"), t.conn.Config().ConnString()).Output()
		if err != nil {
			t.Fatalf("pg_dump: %v", err)
		}
		t.dumped = t.replay(string(dump))
	}
}

func (t *trial) replay(script string) *catalog.Catalog {
	replayed, problems := postgres.Replay([]migrations.File{{Path: "schema.sql", Text: script}})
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
	t.prepareSnapshot()
}

func (t *trial) prepareSnapshot() {
	var results []string
	for _, r := range t.reads {
		r.first = len(results)
		for _, call := range r.calls {
			sql := r.sql
			for i, value := range call {
				sql = strings.ReplaceAll(sql, fmt.Sprint("$", i+1), "'"+arrayText(value)+"'")
			}
			results = append(results, "(SELECT coalesce(json_agg(r ORDER BY r::text), '[]')::text FROM ("+sql+") r)")
		}
	}
	t.snapshot = "SELECT ARRAY[" + strings.Join(results, ",\n") + "]"
}

func (t *trial) addRead(s statement) *read {
	r := &read{statement: s, summary: analysis.Summarize(t.schema, s.sql), calls: [][]any{nil}}
	if r.summary.ReadsAny != "" {
		t.Fatalf("seed %d: %s\n%s", t.seed, r.summary.ReadsAny, s.sql)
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
	r.needsRow = len(t.reads)%2 == 0
	r.dependencies, r.slots = r.describe(r.summary)
	if t.dumped != nil {
		r.dumped, _ = r.describe(analysis.Summarize(t.dumped, s.sql))
	}
	// Some of the entries of a longer key are enough.
	t.world.Shuffle(len(r.calls), func(i, j int) { r.calls[i], r.calls[j] = r.calls[j], r.calls[i] })
	r.calls, t.reads = r.calls[:min(len(r.calls), 6)], append(t.reads, r)
	return r
}

// arrayText spells a list as PostgreSQL does, and any other value as it is.
func arrayText(value any) string {
	if _, isList := value.([]int); isList {
		return strings.NewReplacer("[", "{", " ", ",", "]", "}").Replace(fmt.Sprint(value))
	}
	return fmt.Sprint(value)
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
func (t *trial) try(s statement) (made outcome, ok bool) {
	made.arguments = t.draw(s)
	result, _ := t.conn.Query(t.Context(), s.sql, append([]any{pgx.QueryExecModeExec}, made.arguments...)...)
	var err error
	made.returned, err = pgx.CollectRows(result, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil && strings.Contains(err.Error(), "syntax error") {
		t.Fatalf("seed %d: %v\n%s", t.seed, err, s.sql)
	}
	made.affected = result.CommandTag().RowsAffected()
	return made, err == nil
}
