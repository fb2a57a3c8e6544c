// Package stock caches a repository whose callers pass it database/sql transactions.
//
//cache:on none
package stock

import (
	"context"
	"database/sql"

	"github.com/cachewright/cachewright/runtime"
)

//go:generate go tool cachewright

// Stock counts items. It takes a transaction in two ways, to show both; a real repository picks one.
//
//cache:repository
//cache:notfound sql.ErrNoRows
//cache:context none
type Stock interface {
	//cache:get
	Count(ctx context.Context, item int64) (int, error)

	//cache:write Count(item)
	Add(ctx context.Context, tx *sql.Tx, item int64, n int) error

	//cache:delete Count(item)
	Remove(ctx context.Context, item int64) error

	//cache:tx
	WithTx(tx *sql.Tx) Stock

	//cache:tx
	Begin(ctx context.Context) (*sql.Tx, error)

	//cache:tx
	Commit(tx *sql.Tx) error

	//cache:tx
	Rollback(tx *sql.Tx) error
}

// Move takes n from one item and gives them to another, in a transaction of the store's.
func Move(ctx context.Context, stock Stock, from, to int64, n int) error {
	tx, err := stock.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stock.Rollback(tx) }()

	if err := stock.Add(ctx, tx, from, -n); err != nil {
		return err
	}
	if err := stock.Add(ctx, tx, to, n); err != nil {
		return err
	}
	return stock.Commit(tx)
}

// Replace removes an item, and adds what was left of it to its successor, in a transaction of its own.
func Replace(ctx context.Context, db *sql.DB, stock Stock, item, successor int64) error {
	ctx, end := runtime.Transaction(ctx)
	defer end() // deferred first, so it runs after the commit or the rollback
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	left, err := stock.WithTx(tx).Count(ctx, item)
	if err != nil {
		return err
	}
	if err := stock.WithTx(tx).Remove(ctx, item); err != nil {
		return err
	}
	if err := stock.Add(ctx, tx, successor, left); err != nil {
		return err
	}
	return tx.Commit()
}

// Schema creates the table.
const Schema = "CREATE TABLE stock (item BIGINT PRIMARY KEY, count INTEGER NOT NULL)"

// NewStore returns a Stock with no cache.
func NewStore(db *sql.DB) Stock { return store{db, db} }

type store struct {
	pool *sql.DB
	db   interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
}

func (s store) WithTx(tx *sql.Tx) Stock { return store{s.pool, tx} }

func (s store) Begin(ctx context.Context) (*sql.Tx, error) { return s.pool.BeginTx(ctx, nil) }
func (s store) Commit(tx *sql.Tx) error                    { return tx.Commit() }
func (s store) Rollback(tx *sql.Tx) error                  { return tx.Rollback() }

func (s store) Count(ctx context.Context, item int64) (n int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT count FROM stock WHERE item = $1", item).Scan(&n)
	return n, err
}

func (s store) Add(ctx context.Context, tx *sql.Tx, item int64, n int) error {
	if tx != nil {
		s.db = tx
	}
	_, err := s.db.ExecContext(ctx,
		"INSERT INTO stock VALUES ($1, $2) ON CONFLICT (item) DO UPDATE SET count = stock.count + $2", item, n)
	return err
}

func (s store) Remove(ctx context.Context, item int64) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM stock WHERE item = $1", item)
	return err
}
