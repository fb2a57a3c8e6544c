// Package oracle checks what is derived from SQL against what a database does.
package oracle

import (
	"errors"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

var (
	writes    = flag.Int("writes", 600, "how many writes must succeed")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schema")
)

const readsPerSchema = 14

// A server is a connection to a database, with the readers of its dialect.
type server interface {
	exec(sql string) error
	// clear drops the schema.
	clear() error
	dump(t *testing.T) string
	// takes reports whether a read can run.
	takes(r *read) bool
	// results gives the rows of each call of each read, as a JSON list of objects in a fixed order.
	results(reads []*read) ([]string, error)
	// try runs a write, which the schema may refuse.
	try(s statement, arguments []any) (outcome, error)

	replay(files []migrations.File) (*catalog.Catalog, diag.List)
	summarize(c *catalog.Catalog, s statement, isNumber func(argument int) bool) *summary.Summary
}

// errSyntax is a fault of the oracle's own.
var errSyntax = errors.New("the write is not SQL")

// An author makes a world's statements in one dialect.
type author interface {
	statement(build func() string) statement
	// filling gives a table a row.
	filling() string
	read() string
	write() string
}

// A tally counts what was dropped. A drop is one write's of one read, and an entry is a read with its arguments.
type tally struct {
	schemas, writes, changing, pairs, drops, needless int
	// Of the drops, idle are those of writes that changed no result at all: most match no row.
	idle                                 int
	entries, dropped, changed, redirects int
	// elsewhere counts the entries that were left in Redis, in another repository or in another release.
	elsewhere int
	// The unread were said to touch any table. understood lists the other writes that changed a result.
	unreadReads, unreadWrites, understood []string
	// returning counts the writes that named a row by what they returned.
	returning int
}

// runTrials makes worlds until enough writes have been judged.
func runTrials(t *testing.T, db server, create func(seed uint64) (*world, author)) (n tally) {
	redis := testenv.AnyRedis(t)
	for seed := *firstSeed; n.writes < *writes; seed++ {
		w, author := create(seed)
		(&trial{T: t, db: db, redis: redis, world: w, seed: seed, tally: &n}).run(author)
	}
	percent := func(part, whole int) float64 { return 100 * float64(part) / float64(whole) }
	t.Logf("%d writes on %d schemas, of which %d changed a result and %d may touch any table: 0 stale entries of %d "+
		"that changed",
		n.writes, n.schemas, n.changing, len(n.unreadWrites), n.changed)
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
		t.Errorf("too little was put to the test, with %d entries left elsewhere", n.elsewhere)
	}
	return n
}

// A trial runs writes on one schema.
type trial struct {
	*testing.T
	*tally
	db     server
	redis  string
	world  *world
	seed   uint64
	script string
	schema *catalog.Catalog
	// dumped is the schema as the dump program has it, which must give the same drops. It is nil in most trials.
	dumped *catalog.Catalog
	reads  []*read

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

func (t *trial) exec(statements ...string) {
	t.Helper()
	for _, sql := range statements {
		if err := t.db.exec(sql); err != nil {
			t.Fatalf("seed %d: %v\n%s", t.seed, err, sql)
		}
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
func (t *trial) run(a author) {
	t.create()
	w := t.world
	for range 12 * len(w.tables) {
		_, _ = t.try(a.statement(a.filling)) // many break a constraint
	}
	t.define(w.lateDDL)
	t.readSchema()
	t.prepareReads(a)
	for range w.attempts {
		t.statements = append(t.statements, t.describeWrite(t.schema, a.statement(a.write)))
	}
	t.openWrappers()
	before := t.results()
	t.exec("BEGIN")
	for _, write := range t.statements {
		if t.writes < *writes {
			before = t.attempt(write, before)
		}
	}
	t.end()
}

func (t *trial) end() {
	t.exec("ROLLBACK")
	for _, cache := range t.caches {
		t.must(cache.Close())
	}
	t.schemas++
}

// attempt judges a write if the server takes it, and returns the results that then stand.
func (t *trial) attempt(w *write, before []string) []string {
	t.exec("SAVEPOINT attempt")
	if made, ok := t.try(w.statement); ok {
		after := t.results()
		t.fill(before)
		t.judge(w, made, before, after)
		// Keeping every delete would soon leave nothing to read.
		if t.world.chance(30) && (strings.HasPrefix(w.sql, "INSERT") || strings.HasPrefix(w.sql, "UPDATE")) {
			t.exec("RELEASE SAVEPOINT attempt")
			return after
		}
	}
	t.exec("ROLLBACK TO attempt; RELEASE SAVEPOINT attempt")
	return before
}

// create runs the world's DDL, and keeps the statements that the server accepts.
func (t *trial) create() {
	t.must(t.db.clear())
	t.define(t.world.ddl)
}

func (t *trial) define(statements []string) {
	t.exec(t.world.ddlSession...)
	for _, ddl := range statements {
		// Only a foreign key may be refused: a generated column allows few actions.
		if err := t.db.exec(ddl); err == nil {
			t.script += ddl + ";\n"
		} else if !strings.Contains(ddl, "FOREIGN KEY") {
			t.Fatalf("seed %d: %v\n%s", t.seed, err, ddl)
		}
	}
	t.exec(t.world.session...)
}

func (t *trial) readSchema() {
	t.schema = t.replay(t.script)
	if t.seed%3 == 0 {
		t.dumped = t.replay(t.db.dump(t.T))
		t.keepDoubtOfBinary()
	}
}

// keepDoubtOfBinary hides what only a dump can know. In a table with an exact collation, some servers give that to a
// VARCHAR BINARY, and others give it utf8mb4_bin. So migrations take such a column for inexact.
func (t *trial) keepDoubtOfBinary() {
	for _, table := range t.schema.Tables() {
		for _, c := range table.Columns {
			if c.Caseless && regexp.MustCompile(`\b`+c.Name+` VARCHAR\(\d\) BINARY`).MatchString(t.script) {
				t.dumped.TablesByName[table.Name][0].Column(c.Name).Caseless = true
			}
		}
	}
}

func (t *trial) replay(script string) *catalog.Catalog {
	replayed, problems := t.db.replay([]migrations.File{{Path: "schema.sql", Text: script}})
	if len(problems) > 0 {
		t.Fatalf("seed %d: %v\n%s", t.seed, problems, script)
	}
	return replayed
}

func (t *trial) prepareReads(a author) {
	w := t.world
	for _, table := range w.tables[:2] {
		columns := pick(w, "*", "id, a, b, s, ci", "id, a, b, c, s")
		first := len(t.reads)
		for _, key := range w.keys[table] {
			t.addRead(a.statement(func() string { return w.lookup(table, columns, key) }))
		}
		for _, r := range t.reads[first:] {
			if summary.CanPointTo(r.summary, t.reads[first].summary, func(int) bool { return true }) {
				r.via = t.reads[first]
			}
		}
	}
	for tries := 0; len(t.reads) < readsPerSchema; tries++ {
		if tries == 20*readsPerSchema {
			t.Fatalf("seed %d: reads are refused or opaque: %.2000s", t.seed, strings.Join(t.unreadReads, "\n"))
		}
		t.addRead(a.statement(a.read))
	}
}

// addRead leaves out a read that the server refuses, or that could not be cached.
func (t *trial) addRead(s statement) {
	r := &read{statement: s, calls: [][]any{nil}, needsRow: len(t.reads)%2 == 0}
	for i, of := range s.arguments {
		r.key = slices.Insert(r.key, t.world.IntN(i+1), summary.Value{Source: summary.Argument, N: i + 1})
		var longer [][]any
		for _, call := range r.calls {
			for _, value := range t.world.domains[of] {
				longer = append(longer, append(slices.Clip(call), value))
			}
		}
		r.calls = longer
	}
	// Some of the entries of a longer key are enough.
	t.world.Shuffle(len(r.calls), func(i, j int) { r.calls[i], r.calls[j] = r.calls[j], r.calls[i] })
	r.calls = r.calls[:min(len(r.calls), 6)]
	if !t.db.takes(r) {
		return
	}
	if r.summary = t.summarize(t.schema, s); r.summary.ReadsAny != "" {
		t.unreadReads = append(t.unreadReads, r.summary.ReadsAny+": "+s.sql)
		return
	}
	r.dependencies, r.slots = r.describe(r.summary)
	if t.dumped != nil {
		r.dumped, _ = r.describe(t.summarize(t.dumped, s))
	}
	for _, earlier := range t.reads {
		r.first += len(earlier.calls)
	}
	t.reads = append(t.reads, r)
}

// results takes a snapshot.
func (t *trial) results() []string {
	results, err := t.db.results(t.reads)
	t.must(err)
	return results
}

func (t *trial) draw(s statement) (arguments []any) {
	for _, of := range s.arguments {
		if of == "int[]" {
			arguments = append(arguments, []int{t.world.number(), t.world.number()})
		} else {
			arguments = append(arguments, pick(t.world, t.world.domains[of]...))
		}
	}
	return arguments
}

func (t *trial) try(s statement) (made outcome, ok bool) {
	arguments := t.draw(s)
	made, err := t.db.try(s, arguments)
	if errors.Is(err, errSyntax) {
		t.Fatalf("seed %d: %v\n%s", t.seed, err, s.sql)
	}
	made.arguments = arguments
	return made, err == nil
}
