// Package bank caches queries that sqlc generated for pgx. What each write drops is derived from
// query.sql and schema.sql: after a change there, run sqlc generate, then go generate.
package bank

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/example/bank/db"
)

//go:generate go tool cachewright

// Store is sqlc's queries, and a way to run them in a transaction.
//
//cache:repository
//cache:notfound pgx.ErrNoRows
//cache:context none
//cache:origin postgres
//cache:schema postgres schema.sql
//cache:get Get*, List*
//cache:on none
type Store interface {
	db.Querier

	//cache:tx
	InTx(ctx context.Context, fn func(Store) error) error
}

// Conn is a *pgxpool.Pool, or a pgx.Tx.
type Conn interface {
	db.DBTX
	Begin(ctx context.Context) (pgx.Tx, error)
}

// NewStore returns a Store with no cache.
func NewStore(conn Conn) Store { return postgres{db.New(conn), conn} }

type postgres struct {
	*db.Queries
	conn Conn
}

func (p postgres) InTx(ctx context.Context, fn func(Store) error) error {
	return pgx.BeginFunc(ctx, p.conn, func(tx pgx.Tx) error { return fn(NewStore(tx)) })
}

// Transfer moves money between two accounts, and records that.
func Transfer(ctx context.Context, store Store, from, to, amount int64) error {
	changes := []db.AddToBalanceParams{{ID: from, Amount: -amount}, {ID: to, Amount: amount}}
	if from > to { // lock rows in one order, or opposite transfers deadlock
		changes[0], changes[1] = changes[1], changes[0]
	}
	return store.InTx(ctx, func(tx Store) error {
		for _, change := range changes {
			if _, err := tx.AddToBalance(ctx, change); err != nil {
				return err
			}
		}
		return tx.CreateTransfer(ctx, db.CreateTransferParams{FromID: from, ToID: to, Amount: amount})
	})
}
