//cache:on none

package main

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/runtime"
)

//go:generate go tool cachewright

// The baseline gets the wrappers' lives: the two ttl options below, and the default for absences.
const (
	shortTTL   = 2 * time.Second
	longTTL    = 8 * time.Second
	absenceTTL = 30 * time.Second
)

// guarded is the catalogue with a TTL that is short enough to watch.
//
//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type guarded interface {
	//cache:get ttl=2s
	//cache:bloom n=10_000 p=0.001
	ByID(ctx context.Context, id int64) (*catalog.Product, error)

	//cache:scan ByID(each(result))
	AllIDs(ctx context.Context) iter.Seq2[int64, error]

	//cache:update ByID(p.ID)
	Update(ctx context.Context, p *catalog.Product) error
}

// spread has four seconds of jitter. At the default 10%, a TTL of 30 minutes has three minutes.
//
//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type spread interface {
	//cache:get ttl=8s jitter=50%
	ByID(ctx context.Context, id int64) (*catalog.Product, error)

	//cache:batch ByID(each(result).ID)
	ByIDs(ctx context.Context, ids []int64) ([]*catalog.Product, error)

	//cache:update ByID(p.ID)
	Update(ctx context.Context, p *catalog.Product) error
}

// lenient may answer from memory while Redis is down.
//
//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type lenient interface {
	//cache:get ttl=2s stale=1m
	ByID(ctx context.Context, id int64) (*catalog.Product, error)

	//cache:update ByID(p.ID)
	Update(ctx context.Context, p *catalog.Product) error
}

type reader interface {
	ByID(ctx context.Context, id int64) (*catalog.Product, error)
	WarmByID(ctx context.Context, plan runtime.Warm[int64]) error
}

// A contender is one way to cache the database.
type contender struct {
	name, colour string
	// start returns an instance that is ready to serve, and stops with ctx.
	start func(ctx context.Context, db *database, rdb *redis.Client) (reader, error)
}

var (
	withGuarded = wrapper("cachewright", "#2f81f7", newCachedGuarded)
	withSpread  = wrapper("cachewright", "#2f81f7", newCachedSpread)
	withLenient = wrapper("with stale=1m", "#1f9d55", newCachedLenient)
)

func plain(ttl time.Duration) contender {
	start := func(_ context.Context, db *database, rdb *redis.Client) (reader, error) {
		return cacheAside{db, rdb, ttl}, nil
	}
	return contender{"cache-aside", "#d9650d", start}
}

// wrapper makes a contender of a generated constructor, with the runtime's default options.
func wrapper[Origin any, W reader](
	name, colour string, wrap func(Origin, *runtime.Cache, ...runtime.RepositoryOption) (W, error),
) contender {
	return contender{name, colour, func(ctx context.Context, db *database, rdb *redis.Client) (reader, error) {
		cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: "demo", Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = cache.Close() })
		instance, err := wrap(any(db).(Origin), cache)
		if err != nil {
			return nil, err
		}
		return instance, cache.Ready(ctx)
	}}
}
