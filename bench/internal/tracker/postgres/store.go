// Package postgres is the tracker's store, written for pgx.
package postgres

import (
	"context"
	_ "embed"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachewright/cachewright/bench/internal/mix"
	"github.com/cachewright/cachewright/bench/internal/tracker"
)

//go:generate go tool cachewright

// Store is the tracker's, with the directives for this origin.
//
//cache:repository
//cache:notfound pgx.ErrNoRows
//cache:context none
//cache:origin Origin
//cache:schema postgres schema.sql
//cache:get *
//cache:on none
type Store interface{ tracker.Store }

// Origin is the store in PostgreSQL.
type Origin struct{ pool *pgxpool.Pool }

var (
	//go:embed schema.sql
	schema string
	// Seed fills the tables.
	//
	//go:embed seed.sql
	Seed string
)

// Open fills the empty database at url, and returns the service on it.
func Open(ctx context.Context, url string) (mix.Service[tracker.Store], error) {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return mix.Service[tracker.Store]{}, err
	}
	if _, err := pool.Exec(ctx, schema+Seed); err != nil {
		pool.Close()
		return mix.Service[tracker.Store]{}, err
	}
	return tracker.Service[Store](Origin{pool}, NewCachedStore, pgx.ErrNoRows, pool.Close), nil
}
