package tracker

import (
	"context"
	_ "embed"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachewright/cachewright/bench/internal/mix"
	"github.com/cachewright/cachewright/runtime"
)

var (
	//go:embed schema.sql
	schema string
	//go:embed seed.sql
	seed string
)

// Open fills the empty PostgreSQL database at url, and returns the service on it.
func Open(ctx context.Context, url string) (mix.Service[Store], error) {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return mix.Service[Store]{}, err
	}
	if _, err := pool.Exec(ctx, schema+seed); err != nil {
		pool.Close()
		return mix.Service[Store]{}, err
	}
	c := newCallers(pgx.ErrNoRows)
	return mix.Service[Store]{
		Bare: Postgres{pool}, NotFound: pgx.ErrNoRows, Count: count, Close: pool.Close,
		Wrap:  func(origin Store, cache *runtime.Cache) (Store, error) { return NewCachedStore(origin, cache) },
		Reads: c.reads(), Writes: c.writes(),
	}, nil
}
