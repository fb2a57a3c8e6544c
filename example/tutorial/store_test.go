package main

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/example/tutorial/db"
	"github.com/cachewright/cachewright/runtime/cachetest"
)

func TestDiscount(t *testing.T) {
	ctx, url := t.Context(), os.Getenv("DATABASE_URL")
	if url == "" {
		t.Skip("DATABASE_URL is not set")
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	store, err := db.NewCachedStore(db.New(conn), cachetest.New(t))
	if err != nil {
		t.Fatal(err)
	}

	before, err := store.GetProduct(ctx, 2)
	if err != nil {
		t.Fatal(err)
	}
	if err := store.Discount(ctx, 2); err != nil {
		t.Fatal(err)
	}
	if after, err := store.GetProduct(ctx, 2); err != nil || after.Cents != before.Cents*9/10 {
		t.Errorf("after a discount on %v: %v, %v", before, after, err)
	}
}
