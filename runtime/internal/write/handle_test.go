package write

import (
	"context"
	"database/sql"
	"reflect"
	"sync"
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
	for name, scope := range map[string]Scope{
		"embedded":          Scope{}.On(&embedding{tx, "pgx"}),
		"a savepoint":       Scope{}.On(&savepoint{&savepoint{tx}}),
		"a client":          Scope{}.On(&client{config{tx}}),
		"a declared type":   Scope{}.On(&session{tx}, reflect.TypeFor[*session]()),
		"a given parameter": Scope{}.Given(true, &session{tx}),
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
