package bank

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachewright/cachewright/example/bank/byhand"
	"github.com/cachewright/cachewright/example/bank/db"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
)

// counted is a pool that counts the statements which return rows.
type counted struct {
	*pgxpool.Pool
	queries int
}

func (c *counted) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	c.queries++
	return c.Pool.Query(ctx, sql, args...)
}

func (c *counted) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	c.queries++
	return c.Pool.QueryRow(ctx, sql, args...)
}

func testHitRate(t *testing.T, pool *pgxpool.Pool) {
	derived := misses(t, pool, func(s Store, c *runtime.Cache) (db.Querier, error) { return NewCachedStore(s, c) })
	written := misses(t, pool, func(s Store, c *runtime.Cache) (db.Querier, error) {
		return byhand.NewCachedQueries(s, c)
	})
	t.Logf("queries for %d reads: %d with derived drops, %d with written ones", reads, derived, written)
	if derived > written || derived > reads/2 {
		t.Errorf("derived drops cost %d queries, and written ones %d", derived, written)
	}
}

const reads, rows = 3000, 12

// misses runs the same mix of calls through a wrapper, checks each read against the database,
// and returns how many queries they made.
func misses(t *testing.T, pool *pgxpool.Pool, wrap func(Store, *runtime.Cache) (db.Querier, error)) (queries int) {
	reset(t, pool)
	cache, err := runtime.New(runtime.Options{})
	check.OK(t, err)
	defer cache.Close()
	conn := &counted{Pool: pool}
	store, err := wrap(NewStore(conn), cache)
	check.OK(t, err)

	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 1))
	id := func() int64 { return 1 + random.Int64N(rows) }
	email := func(n int64) string { return fmt.Sprint(n, "@example.com") }
	// A write may name a row that is gone, or an email that is taken, and then fails.
	writes := []func(){
		func() { _, _ = store.CreateOwner(ctx, db.CreateOwnerParams{Email: email(id())}) },
		func() { _, _ = store.CreateAccount(ctx, db.CreateAccountParams{OwnerID: id(), Balance: 100}) },
		func() { _, _ = store.AddToBalance(ctx, db.AddToBalanceParams{ID: id(), Amount: 1}) },
		func() { _ = store.CreateTransfer(ctx, db.CreateTransferParams{FromID: id(), ToID: id(), Amount: 1}) },
		func() { _ = store.ChangeEmail(ctx, db.ChangeEmailParams{ID: id(), Email: email(id())}) },
	}
	lookups := []func(db.Querier, int64) (any, error){
		func(q db.Querier, n int64) (any, error) { return q.GetOwner(ctx, n) },
		func(q db.Querier, n int64) (any, error) { return q.GetOwnerByEmail(ctx, email(n)) },
		func(q db.Querier, n int64) (any, error) { return q.GetHoldings(ctx, n) },
		func(q db.Querier, n int64) (any, error) { return q.GetAccount(ctx, n) },
		func(q db.Querier, n int64) (any, error) { return q.ListTransfers(ctx, n) },
		func(q db.Querier, n int64) (any, error) { return q.GetSpending(ctx, n) },
	}
	for i := range reads {
		if i%1000 == 999 {
			check.OK(t, store.DeleteOwner(ctx, id()))
		} else if i%10 == 0 {
			writes[random.IntN(len(writes))]()
		}
		lookup, n, before := lookups[random.IntN(len(lookups))], id(), conn.queries
		got, gotErr := lookup(store, n)
		queries += conn.queries - before
		if want, wantErr := lookup(NewStore(pool), n); gotErr != wantErr || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %d gave %v, %v; the database has %v, %v", i, got, gotErr, want, wantErr)
		}
	}
	return queries
}
