package pgxstore

import (
	"context"
	"errors"
	"fmt"

	"example.com/stores/model"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

type Store struct{ pool *pgxpool.Pool }

type querier interface {
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
	QueryRow(context.Context, string, ...any) pgx.Row
}

func scanUser(row pgx.Row) (model.User, error) {
	var u model.User
	if err := row.Scan(&u.ID, &u.Name); errors.Is(err, pgx.ErrNoRows) {
		return model.User{}, model.ErrNotFound
	} else if err != nil {
		return model.User{}, fmt.Errorf("scanning: %w", err)
	}
	return u, nil
}

// runs: select one (id) -> result.ID, result.Name
// absent: ErrNotFound
func (s *Store) Helper(ctx context.Context, id int64) (*model.User, error) {
	u, err := scanUser(s.pool.QueryRow(ctx, "select one", id))
	if err != nil {
		return nil, fmt.Errorf("user %d: %w", id, err)
	}
	return &u, nil
}

// runs: select one (id)
// unchecked: may succeed although Row.Scan has failed
func (s *Store) IgnoresError(ctx context.Context, id int64) (model.User, error) {
	u, _ := scanUser(s.pool.QueryRow(ctx, "select one", id))
	return u, nil
}

// runs: select one (id) -> result.ID
// absent: nil
func (s *Store) NilIfMissing(ctx context.Context, id int64) (*model.User, error) {
	if id <= 0 {
		return nil, errors.New("bad id")
	}
	u := new(model.User)
	switch err := s.pool.QueryRow(ctx, "select one", pgx.QueryExecModeExec, id).Scan(&u.ID); err {
	case nil:
		return u, nil
	case pgx.ErrNoRows:
		return nil, nil
	default:
		return nil, err
	}
}

// runs: select one (id) -> ~id=result.ID, ~name=result.Name, ~orgid=result.OrgID
// absent: ErrNoRows
func (s *Store) CollectOne(ctx context.Context, id model.ID) (model.User, error) {
	rows, _ := s.pool.Query(ctx, "select one", int64(id))
	return pgx.CollectExactlyOneRow(rows, pgx.RowToStructByName[model.User])
}

// runs: select many (org) -> each(result).ID, each(result).OrgID, each(result).Name
// absent: empty
func (s *Store) CollectAll(ctx context.Context, org int64) ([]*model.User, error) {
	rows, err := s.pool.Query(ctx, "select many", pgtype.Int8{Int64: org, Valid: true})
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[model.User])
}

// runs: select many (ids) -> each(result).ID, each(result).Name
func (s *Store) CollectWith(ctx context.Context, ids []int64) ([]model.User, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, _ := s.pool.Query(ctx, "select many", ids)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (model.User, error) { return scanUser(row) })
}

// runs: update u set n = $1, m = '@id' where id = $2 or p = $2 (u.Name, u.ID)
func (s *Store) Named(ctx context.Context, u model.User) error {
	_, err := s.pool.Exec(ctx, "update u set n = @name, m = '@id' where id = @id or p = @id", pgx.NamedArgs{"id": u.ID, "name": u.Name})
	return err
}

// runs: update one (from)
// runs: update one (to)
// begins
func (s *Store) Transfer(ctx context.Context, from, to int64) (err error) {
	tx, err := s.pool.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = tx.Rollback(ctx)
		}
	}()
	if err := touch(ctx, tx, from); err != nil {
		return err
	}
	if err := touch(ctx, tx, to); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

func touch(ctx context.Context, q querier, id int64) error {
	_, err := q.Exec(ctx, "update one", id)
	return err
}

// runs: update one (org)
// runs: insert one (org) -> id
// begins
func (s *Store) InCallback(ctx context.Context, org int64) (id int64, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := touch(ctx, tx, org); err != nil {
			return err
		}
		return tx.QueryRow(ctx, "insert one", org).Scan(&id)
	})
	return id, err
}

// runs: update one (each(users).ID, each(users).OrgID) [followed]
func (s *Store) Batch(ctx context.Context, users []*model.User) error {
	batch := &pgx.Batch{}
	for _, u := range users {
		batch.Queue("update one", u.ID, u.OrgID)
	}
	return s.pool.SendBatch(ctx, batch).Close()
}

// opaque: sends a batch that it did not fill itself
func (s *Store) GivenBatch(ctx context.Context, batch *pgx.Batch) error {
	return s.pool.SendBatch(ctx, batch).Close()
}

// runs: INSERT INTO "app"."users" ("id", "name") VALUES ($1, $2) (each(users).ID, each(users).Name)
func (s *Store) CopySlice(ctx context.Context, users []model.User) error {
	_, err := s.pool.CopyFrom(ctx, pgx.Identifier{"app", "users"}, []string{"id", "name"},
		pgx.CopyFromSlice(len(users), func(i int) ([]any, error) { return []any{users[i].ID, users[i].Name}, nil }))
	return err
}

// runs: INSERT INTO "users" ("id", "org_id") VALUES ($1, $2) (each(ids), org)
func (s *Store) CopyRows(ctx context.Context, org int64, ids []int64) error {
	var rows [][]any
	for _, id := range ids {
		rows = append(rows, []any{id, org})
	}
	_, err := s.pool.CopyFrom(ctx, pgx.Identifier{"users"}, []string{"id", "org_id"}, pgx.CopyFromRows(rows))
	return err
}

// opaque: builds its SQL
func (s *Store) CopyAnywhere(ctx context.Context, table string) error {
	_, err := s.pool.CopyFrom(ctx, pgx.Identifier{table}, []string{"id"}, pgx.CopyFromRows(nil))
	return err
}

// opaque: runs a statement by the name that it was prepared under
func (s *Store) ByName(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, "wipe")
	return err
}

// opaque: calls Conn.PgConn, which is not understood
// opaque: calls PgConn.Exec, which is not understood
func (s *Store) LowLevel(ctx context.Context) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	return conn.Conn().PgConn().Exec(ctx, "delete all").Close()
}

// runs: select many ()
// later: hands out a connection or rows, and so may finish later
func (s *Store) Rows(ctx context.Context) (pgx.Rows, error) { return s.pool.Query(ctx, "select many") }

// calls back: calls a function that it is given
// opaque: gives its connection to a function that it is given
// begins
func (s *Store) InTx(ctx context.Context, fn func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, fn)
}

// runs: update one (a)
// runs: update one (b)
// partial: can fail after it has made a change
// begins
func (s *Store) AfterCommit(ctx context.Context, a, b int64) error {
	if err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return touch(ctx, tx, a) }); err != nil {
		return err
	}
	return touch(ctx, s.pool, b)
}
