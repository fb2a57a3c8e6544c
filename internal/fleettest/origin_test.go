package fleettest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var schemas atomic.Int64

// newTable makes the table in a schema of its own, and returns a URL that uses it.
func newTable(t testing.TB, postgres string) string {
	schema := fmt.Sprint("fleet", schemas.Add(1))
	url := postgres + "&search_path=" + schema
	db := connect(t, url)
	defer db.Close()
	_, err := db.Exec(t.Context(), fmt.Sprintf(`CREATE SCHEMA %s;
		CREATE TABLE items (
			id bigint PRIMARY KEY GENERATED ALWAYS AS (version / %d * %d + slot) STORED,
			code text UNIQUE, shelf int, slot int, version bigint);
		CREATE INDEX ON items (shelf)`, schema, life, idStride))
	must(t, err)
	for slot := range slots {
		if version := firstVersion(slot); !deletes(version) {
			must(t, (&table{db: db}).Create(t.Context(), itemAt(slot, version)))
		}
	}
	return url
}

func connect(t testing.TB, url string) *pgxpool.Pool {
	db, err := pgxpool.New(context.Background(), url+"&pool_max_conns=4")
	must(t, err)
	t.Cleanup(db.Close)
	return db
}

type (
	txKey   struct{}
	hookKey struct{}
)

// afterQuery makes the origin call hook once the database has answered.
func afterQuery(ctx context.Context, hook func()) context.Context {
	return context.WithValue(ctx, hookKey{}, hook)
}

func runHook(ctx context.Context) {
	if hook, ok := ctx.Value(hookKey{}).(func()); ok {
		hook()
	}
}

// table is one instance's origin of Items.
type table struct {
	db            *pgxpool.Pool
	loading, peak atomic.Int64           // loads outside transactions
	afterScan     atomic.Pointer[func()] // called with the IDs in hand
}

type querier interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
}

func (o *table) in(ctx context.Context) querier {
	if tx, ok := ctx.Value(txKey{}).(pgx.Tx); ok {
		return tx
	}
	return o.db
}

func (o *table) where(ctx context.Context, condition string, arg any) ([]*Item, error) {
	if ctx.Value(txKey{}) == nil {
		raise(&o.peak, o.loading.Add(1))
		defer o.loading.Add(-1)
	}
	defer runHook(ctx)
	rows, _ := o.in(ctx).Query(ctx, "SELECT id, code, shelf, slot, version FROM items WHERE "+condition, arg)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Item, error) {
		item := new(Item)
		return item, row.Scan(&item.ID, &item.Code, &item.Shelf, &item.Slot, &item.Version)
	})
}

// dawdle holds back a few answers, so that writes overtake loads.
func dawdle() {
	if rand.IntN(32) == 0 {
		time.Sleep(rand.N(20 * time.Millisecond))
	}
}

func only(items []*Item, err error) (*Item, error) {
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, ErrNoItem
	}
	return items[0], nil
}

func (o *table) ByID(ctx context.Context, id int64) (*Item, error) {
	return only(o.where(ctx, "id = $1", id))
}

func (o *table) ByCode(ctx context.Context, code string) (*Item, error) {
	return only(o.where(ctx, "code = $1", code))
}

func (o *table) ByIDs(ctx context.Context, ids []int64) ([]*Item, error) {
	return o.where(ctx, "id = ANY($1)", ids)
}

func (o *table) OnShelf(ctx context.Context, shelf int) ([]*Item, error) {
	return o.where(ctx, "shelf = $1", shelf)
}

func (o *table) Create(ctx context.Context, item Item) error {
	_, err := o.Insert(ctx, item)
	return err
}

func (o *table) Insert(ctx context.Context, item Item) (int64, error) {
	defer runHook(ctx)
	rows, _ := o.in(ctx).Query(ctx, "INSERT INTO items (code, shelf, slot, version) VALUES ($1, $2, $3, $4) RETURNING id",
		item.Code, item.Shelf, item.Slot, item.Version)
	return pgx.CollectOneRow(rows, pgx.RowTo[int64])
}

func (o *table) Update(ctx context.Context, item Item) error {
	return o.change(ctx, "UPDATE items SET code = $2, shelf = $3, version = $4 WHERE id = $1", item.ID, item.Code, item.Shelf, item.Version)
}

func (o *table) Delete(ctx context.Context, id int64) error {
	return o.change(ctx, "DELETE FROM items WHERE id = $1", id)
}

func (o *table) change(ctx context.Context, sql string, args ...any) error {
	defer runHook(ctx)
	tag, err := o.in(ctx).Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() != 1 {
		return errors.New("the table has strayed from the model")
	}
	return err
}

func (o *table) IDs(ctx context.Context) ([]int64, error) {
	if hook := o.afterScan.Load(); hook != nil {
		defer (*hook)()
	}
	rows, _ := o.db.Query(ctx, "SELECT id FROM items")
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}

func (o *table) Codes(ctx context.Context) ([]string, error) {
	rows, _ := o.db.Query(ctx, "SELECT code FROM items")
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// arithmetic is one instance's origin of Squares.
type arithmetic struct {
	loads   atomic.Int64
	latency time.Duration
}

func (o *arithmetic) Of(ctx context.Context, n int64) (int64, error) {
	o.loads.Add(1)
	time.Sleep(o.latency)
	runHook(ctx)
	return n * n, nil
}

func (o *arithmetic) Brief(ctx context.Context, n int64) (int64, error) { return o.Of(ctx, n) }
