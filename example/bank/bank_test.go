package bank

import (
	_ "embed"
	"errors"
	"reflect"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachewright/cachewright/example/bank/db"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

//go:embed schema.sql
var schema string

func TestBank(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), testenv.Postgres(t))
	check.OK(t, err)
	defer pool.Close()
	t.Run("transfers", func(t *testing.T) { testTransfers(t, pool) })
	t.Run("hit rate", func(t *testing.T) { testHitRate(t, pool) })
}

func reset(t *testing.T, pool *pgxpool.Pool) {
	_, err := pool.Exec(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+schema)
	check.OK(t, err)
}

func testTransfers(t *testing.T, pool *pgxpool.Pool) {
	ctx := t.Context()
	reset(t, pool)
	cache, otherCache := check.Fleet(t)
	store, err := NewCachedStore(NewStore(pool), cache)
	check.OK(t, err)
	other, err := NewCachedStore(NewStore(pool), otherCache)
	check.OK(t, err)

	// expect reads accounts 1 and 2 on the other instance, twice so that hits are checked too.
	expect := func(first, second int64, transfers int) {
		t.Helper()
		for range 2 {
			for id, balance := range map[int64]int64{1: first, 2: second} {
				account, err := other.GetAccount(ctx, id)
				check.OK(t, err)
				cached, err := other.ListTransfers(ctx, id)
				check.OK(t, err)
				stored, err := NewStore(pool).ListTransfers(ctx, id)
				check.OK(t, err)
				if account.Balance != balance || len(cached) != transfers || !reflect.DeepEqual(cached, stored) {
					t.Errorf("account %d has %d and %v; want %d and the %d transfers %v",
						id, account.Balance, cached, balance, transfers, stored)
				}
			}
		}
	}

	for range 2 {
		if _, err := other.GetAccount(ctx, 1); err != pgx.ErrNoRows {
			t.Fatalf("GetAccount before its creation: %v", err)
		}
	}
	owner, err := store.CreateOwner(ctx, db.CreateOwnerParams{Email: "club@example.com", Name: "The chess club"})
	check.OK(t, err)
	for range 2 {
		_, err := store.CreateAccount(ctx, db.CreateAccountParams{OwnerID: owner.ID, Balance: 100})
		check.OK(t, err)
	}
	expect(100, 100, 0)
	check.OK(t, Transfer(ctx, store, 1, 2, 30))
	expect(70, 130, 1)

	if Transfer(ctx, store, 2, 1, 500) == nil {
		t.Error("account 2 was overdrawn")
	}
	expect(70, 130, 1)

	// A read from outside, before the commit, caches the old row. The end of the transaction drops it.
	check.OK(t, store.InTx(ctx, func(tx Store) error {
		_, addErr := tx.AddToBalance(ctx, db.AddToBalanceParams{ID: 1, Amount: 5})
		own, getErr := tx.GetAccount(ctx, 1)
		if own.Balance != 75 {
			t.Errorf("the transaction reads %d after its own write, want 75", own.Balance)
		}
		expect(70, 130, 1)
		return errors.Join(addErr, getErr)
	}))
	expect(75, 130, 1)

	var opposite sync.WaitGroup
	for range 10 {
		opposite.Go(func() {
			if err := errors.Join(Transfer(ctx, store, 1, 2, 3), Transfer(ctx, other, 2, 1, 1)); err != nil {
				t.Error(err)
			}
		})
	}
	opposite.Wait()
	expect(55, 150, 21)

	// The owner's accounts go by a cascade, which no annotation mentions.
	check.OK(t, store.DeleteOwner(ctx, owner.ID))
	if account, err := other.GetAccount(ctx, 1); err != pgx.ErrNoRows {
		t.Errorf("GetAccount after its owner was deleted: %v, %v", account, err)
	}

	if check.Hits(otherCache) == 0 {
		t.Error("no read was answered by the cache")
	}
}
