package fleettest

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgres keeps the table in a real database.
type postgres struct{ pool *pgxpool.Pool }

func connect(t testing.TB, url string) postgres {
	pool, err := pgxpool.New(context.Background(), url+"&pool_max_conns=4")
	must(t, err)
	t.Cleanup(pool.Close)
	return postgres{pool}
}

func (db postgres) createTable(t testing.TB) {
	_, err := db.pool.Exec(t.Context(), fmt.Sprintf(`
		CREATE TABLE items (
			id bigint PRIMARY KEY GENERATED ALWAYS AS (version / %d * %d + slot) STORED,
			code text UNIQUE, shelf int, slot int, version bigint);
		CREATE INDEX ON items (shelf)`, life, idStride))
	must(t, err)
}

type querier interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
	QueryRow(context.Context, string, ...any) pgx.Row
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
}

func (db postgres) in(ctx context.Context) querier {
	if tx, ok := ctx.Value(txKey{}).(pgx.Tx); ok {
		return tx
	}
	return db.pool
}

func (db postgres) begin(ctx context.Context) (transaction, error) { return db.pool.Begin(ctx) }

func (db postgres) where(ctx context.Context, condition string, args ...any) ([]*Item, error) {
	rows, _ := db.in(ctx).Query(ctx, "SELECT id, code, shelf, slot, version FROM items WHERE "+condition, args...)
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Item])
}

func (db postgres) all(ctx context.Context) ([]*Item, error) { return db.where(ctx, "true") }

func (db postgres) withIDs(ctx context.Context, ids ...int64) ([]*Item, error) {
	return db.where(ctx, "id = ANY($1)", ids)
}

func (db postgres) withCode(ctx context.Context, code string) ([]*Item, error) {
	return db.where(ctx, "code = $1", code)
}

func (db postgres) onShelf(ctx context.Context, shelf int) ([]*Item, error) {
	return db.where(ctx, "shelf = $1", shelf)
}

func (db postgres) insert(ctx context.Context, item Item) (int64, error) {
	rows, _ := db.in(ctx).Query(ctx,
		"INSERT INTO items (code, shelf, slot, version) VALUES ($1, $2, $3, $4) RETURNING id",
		item.Code, item.Shelf, item.Slot, item.Version)
	return pgx.CollectOneRow(rows, pgx.RowTo[int64])
}

func (db postgres) update(ctx context.Context, item Item) error {
	return db.change(ctx, "UPDATE items SET code = $2, shelf = $3, version = $4 WHERE id = $1", item.ID, item.Code,
		item.Shelf, item.Version)
}

func (db postgres) delete(ctx context.Context, id int64) error {
	return db.change(ctx, "DELETE FROM items WHERE id = $1", id)
}

func (db postgres) change(ctx context.Context, sql string, args ...any) error {
	tag, err := db.in(ctx).Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() != 1 {
		return errStrayed
	}
	return err
}
