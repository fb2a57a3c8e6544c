package write

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
)

type (
	// These have the shapes of sqlx's Tx, of pgx's savepoint, and of ent's client and entity.
	embedding struct {
		*sql.Tx
		driverName string
	}
	savepoint struct{ parent committer }
	config    struct{ driver any }
	client    struct{ config }
	entity    struct {
		config
		ID int `json:"id"`
	}

	committer interface {
		Commit() error
		Rollback() error
	}
	busyPool struct {
		mu   sync.Mutex
		open []*sql.Tx
		last *client
	}
	session struct{ tx *sql.Tx }
	// These have the shapes of wrappers that log or trace, and of sqlx's statements.
	traced   struct{ inner *session }
	counting struct {
		_     atomic.Int64
		inner *traced
	}
	shared struct {
		_     sync.Mutex
		Inner *session
	}
	prepared struct {
		_     sync.Mutex
		query *sql.Stmt
	}
	named struct{ Stmt *struct{ *sql.Stmt } }
	mesh  struct {
		a, b, c, d, e, f, g, h *mesh
		inner                  *session
	}
	lender struct {
		mu    *sync.Mutex
		last  *session
		state struct{ last *session }
		lent  any
	}
)

func (*savepoint) Commit() error   { return nil }
func (*savepoint) Rollback() error { return nil }

func handles(s Scope) (list []handle) {
	for _, seen := range s.sightings {
		list = append(list, seen.handle)
	}
	return list
}

func TestWhatWrapsATransactionHasItsHandle(t *testing.T) {
	tx := new(sql.Tx)
	want := handles(Scope{}.On(tx))
	if len(want) != 1 || reflect.DeepEqual(want, []handle{nil}) || want[0] == handles(Scope{}.On(new(sql.Tx)))[0] {
		t.Fatalf("a transaction has the handles %v", want)
	}
	m := &mesh{inner: &session{tx}}
	m.a, m.b, m.c, m.d, m.e, m.f, m.g, m.h = m, m, m, m, m, m, m, m
	for name, scope := range map[string]Scope{
		"behind a pointer":       Scope{}.On(traced{&session{tx}}),
		"beside a counter":       Scope{}.On(&counting{inner: &traced{&session{tx}}}),
		"exported beside a lock": Scope{}.On(&shared{Inner: &session{tx}}),
		"in circles":             Scope{}.On(m),
		"embedded":               Scope{}.On(&embedding{tx, "pgx"}),
		"a savepoint":            Scope{}.On(&savepoint{&savepoint{tx}}),
		"a client":               Scope{}.On(&client{config{tx}}),
		"a declared type":        Scope{}.On(&session{tx}, reflect.TypeFor[*session]()),
		"a given parameter":      Scope{}.Given(true, &session{tx}),
	} {
		if got := handles(scope); len(got) != 1 || got[0] != want[0] {
			t.Errorf("%s has the handles %v, want %v", name, got, want)
		}
	}
}

func TestWhatIsNoTransactionHasNoHandle(t *testing.T) {
	tx, loop := new(sql.Tx), &client{}
	loop.driver = loop
	pool := &busyPool{open: []*sql.Tx{tx}, last: &client{config{tx}}}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for name, connection := range map[string]any{
		"nil":                   nil,
		"a nil transaction":     (*sql.Tx)(nil),
		"a pool":                new(sql.DB),
		"a pool that has lent":  pool,
		"a client of a pool":    &client{config{new(sql.DB)}},
		"a row that one loaded": &entity{config{tx}, 1},
		"a context":             struct{ context.Context }{context.WithValue(t.Context(), config{}, tx)},
		"a traced nothing":      traced{},
		"a circle":              loop,
	} {
		if got := handles(Scope{}.On(connection)); got != nil {
			t.Errorf("%s has the handles %v", name, got)
		}
	}
}

func TestTellingAPoolFromATransactionAllocatesNothing(t *testing.T) {
	var pool any = &client{config{new(sql.DB)}}
	if n := testing.AllocsPerRun(100, func() { Scope{}.On(pool) }); n > 0 {
		t.Errorf("it allocates %v times", n)
	}
}

func TestAPoolsPrivateStateIsNotRead(t *testing.T) {
	lent := &traced{}
	pool := &lender{mu: new(sync.Mutex), lent: lent}
	var lending sync.WaitGroup
	lend := func() {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		s := &session{new(sql.Tx)}
		pool.last, pool.state.last, lent.inner = s, s, s
	}
	lend()
	lending.Go(lend) // for the race detector
	defer lending.Wait()
	if got := handles(Scope{}.On(pool)); got != nil {
		t.Errorf("it has the handles %v", got)
	}
}

// idle is a driver that begins transactions and prepares statements, and can do no more.
type idle struct {
	driver.Connector
	driver.Stmt
	driver.Tx
}

func (d idle) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d idle) Prepare(string) (driver.Stmt, error)          { return d, nil }
func (d idle) Begin() (driver.Tx, error)                    { return d, nil }
func (idle) Rollback() error                                { return nil }
func (idle) Close() error                                   { return nil }

func TestAStatementIsKnownByItsType(t *testing.T) {
	db := sql.OpenDB(idle{})
	defer func() { _ = db.Close() }()
	tx, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback() }()
	stmt, err := tx.PrepareContext(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stmt.Close() }()
	want := handles(Scope{}.On(tx))
	for _, connection := range []any{stmt, &prepared{query: stmt}, named{&struct{ *sql.Stmt }{stmt}}} {
		if got := handles(Scope{}.On(connection)); len(got) != 1 || got[0] != want[0] {
			t.Errorf("a %T has the handles %v, want %v", connection, got, want)
		}
	}
	type namesake struct {
		sync.Mutex
		Stmt []*sql.Stmt
	}
	if fields := layoutOf(reflect.TypeFor[*namesake]()).fields; fields != nil {
		t.Errorf("a field is searched for its name: %v", fields)
	}
}
