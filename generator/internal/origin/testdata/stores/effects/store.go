// Package effects has methods that do more than run a statement.
package effects

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.com/stores/model"
)

type Logger interface {
	Infof(format string, args ...any)
}

type Store struct {
	db      *sql.DB
	mu      sync.Mutex
	log     Logger
	timeout time.Duration
	tenant  string
	calls   atomic.Int64
	users   map[int64]*model.User
}

func (s *Store) run(ctx context.Context, args ...any) error {
	_, err := s.db.ExecContext(ctx, "select one", args...)
	return err
}

// runs: select one (id)
func (s *Store) Observed(ctx context.Context, id int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	start := time.Now()
	defer func() {
		if took := time.Since(start); took > time.Second {
			slog.WarnContext(ctx, "slow", "took", took)
		}
	}()
	model.Logger(ctx).With("request", model.RequestID(ctx)).Info("reading")
	if request := model.RequestID(ctx); request != "" {
		s.log.Infof("request %s", request)
	}
	if err := s.run(ctx, id); err != nil {
		return fmt.Errorf("request %s: %w", model.RequestID(ctx), err)
	}
	return nil
}

// runs: select one (?)
// varies: uses the time
func (s *Store) Now(ctx context.Context) error { return s.run(ctx, time.Now().UTC()) }

// runs: select one ()
// varies: uses the time
func (s *Store) Expires(ctx context.Context, at time.Time) error {
	if err := s.run(ctx); err != nil || at.After(time.Now()) {
		return err
	}
	return model.ErrNotFound
}

// runs: select one (?)
// varies: uses rand.Int
func (s *Store) Random(ctx context.Context) error { return s.run(ctx, rand.Int()) }

// runs: select one (?)
// settings: [tenant]
func (s *Store) Field(ctx context.Context) error { return s.run(ctx, s.tenant) }

// runs: select one ()
func (s *Store) Counted(ctx context.Context) error {
	s.calls.Add(1)
	return s.run(ctx)
}

// opaque: calls http.Get, which is not understood
func (s *Store) Remote(url string) error {
	_, err := http.Get(url)
	return err
}

// varies: depends on users, which can change
// absent: unknown
func (s *Store) InMemory(id int64) (*model.User, error) {
	u, ok := s.users[id]
	if !ok {
		return nil, model.ErrNotFound
	}
	return u, nil
}

// changes: changes state that outlives the call
// varies: depends on users, which can change
func (s *Store) Rename(id int64, name string) {
	if u := s.users[id]; u != nil {
		u.Name = name
	}
}

// changes: changes state that outlives the call
// varies: depends on users, which can change
func (s *Store) Remove(id int64) { delete(s.users, id) }

func (s *Store) scope(ctx context.Context) string { return model.MustTenant(ctx) }

// runs: select one (?)
// context: scope, which calls model.MustTenant [Tenant]
func (s *Store) Tenant(ctx context.Context) error { return s.run(ctx, s.scope(ctx)) }

// runs: select one (?)
// context: model.ClaimsOf [Org]
func (s *Store) SameField(ctx context.Context) error { return s.run(ctx, model.ClaimsOf(ctx).Org) }

// runs: select one (?)
// context: model.ClaimsOf []
func (s *Store) OtherField(ctx context.Context) error { return s.run(ctx, model.ClaimsOf(ctx).User) }

func authorize(ctx context.Context) error {
	if ctx.Value("admin") == nil {
		return errors.New("forbidden")
	}
	return nil
}

// runs: select one ()
// context: authorize []
func (s *Store) Authorized(ctx context.Context) error {
	if err := authorize(ctx); err != nil {
		return err
	}
	return s.run(ctx)
}

type txKey struct{}

type execer interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

func (s *Store) conn(ctx context.Context) execer {
	if tx, ok := ctx.Value(txKey{}).(*sql.Tx); ok {
		return tx
	}
	return s.db
}

// runs: update one ()
// context: conn [] connection
func (s *Store) Joins(ctx context.Context) error {
	_, err := s.conn(ctx).ExecContext(ctx, "update one")
	return err
}

// runs: update one () [followed]
// begins
// context: Joins, which calls conn [] connection
func (s *Store) SetsItself(ctx context.Context) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	return errors.Join(s.Joins(context.WithValue(ctx, txKey{}, tx)), tx.Commit())
}

// Request is a framework's own context.
type Request struct {
	context.Context
	Shop int64
}

// runs: select one (?)
// context: .Shop []
func (s *Store) OwnContext(c *Request) error { return s.run(c, c.Shop) }
