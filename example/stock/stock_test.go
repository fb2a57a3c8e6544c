package stock

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/cachewright/cachewright/example/internal/embedded"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cachetest"
)

func TestTransactions(t *testing.T) {
	ctx := t.Context()
	db, err := embedded.SQLite()
	check.OK(t, err)
	defer db.Close()
	_, err = db.ExecContext(ctx, Schema)
	check.OK(t, err)
	stock, err := NewCachedStock(NewStore(db), cachetest.New(t))
	check.OK(t, err)
	expect := func(item int64, want int, wantErr error) {
		t.Helper()
		if n, err := stock.Count(ctx, item); n != want || err != wantErr {
			t.Errorf("Count(%d) = %d, %v; want %d, %v", item, n, err, want, wantErr)
		}
	}

	check.OK(t, stock.Add(ctx, nil, 1, 5))
	expect(1, 5, nil)
	expect(2, 0, sql.ErrNoRows)
	check.OK(t, Replace(ctx, db, stock, 1, 2))
	expect(1, 0, sql.ErrNoRows)
	expect(2, 5, nil)
	check.OK(t, Move(ctx, stock, 2, 3, 4))
	expect(2, 1, nil)
	check.OK(t, Move(ctx, stock, 3, 2, 4))
	expect(2, 5, nil)

	tx, err := db.BeginTx(ctx, nil)
	check.OK(t, err)
	for _, err := range []error{stock.Add(ctx, tx, 2, 1), stock.WithTx(tx).Remove(ctx, 2)} {
		if !errors.Is(err, runtime.ErrOpenTransaction) {
			t.Errorf("a write without runtime.Transaction: %v", err)
		}
	}
	check.OK(t, tx.Commit())
	expect(2, 5, nil)
}
