package main

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/runtime"
)

//go:generate go tool cachewright

// The baseline's lives, which are the wrapper's too: its ttl below, and its default for absences.
const (
	ttl        = 4 * time.Second
	absenceTTL = 30 * time.Second
)

// guarded is the catalogue with a TTL that is short enough to watch.
//
//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type guarded interface {
	//cache:get ttl=4s
	//cache:bloom n=10_000 p=0.001
	ByID(ctx context.Context, id int64) (*catalog.Product, error)

	//cache:scan ByID(each(result))
	AllIDs(ctx context.Context) iter.Seq2[int64, error]
}

// lenient may answer from memory while Redis is down.
//
//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type lenient interface {
	//cache:get ttl=4s stale=1m
	ByID(ctx context.Context, id int64) (*catalog.Product, error)
}

type reader interface {
	ByID(ctx context.Context, id int64) (*catalog.Product, error)
}

// A contender is one way to cache the database.
type contender struct {
	name, colour string
	// start returns an instance that is ready to serve, and stops with ctx.
	start func(ctx context.Context, db *database, rdb *redis.Client) (reader, error)
}

var (
	plain = contender{"cache-aside", "#d9650d", func(_ context.Context, db *database, rdb *redis.Client) (reader, error) {
		return cacheAside{db, rdb}, nil
	}}
	wrapped = wrapper("cachewright", "#2f81f7", func(db *database, cache *runtime.Cache) (reader, error) {
		return newCachedGuarded(db, cache)
	})
	wrappedStale = wrapper("with stale=1m", "#1f9d55", func(db *database, cache *runtime.Cache) (reader, error) {
		return newCachedLenient(db, cache)
	})
)

func wrapper(name, colour string, wrap func(*database, *runtime.Cache) (reader, error)) contender {
	return contender{name, colour, func(ctx context.Context, db *database, rdb *redis.Client) (reader, error) {
		cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: "demo", Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = cache.Close() })
		instance, err := wrap(db, cache)
		if err != nil {
			return nil, err
		}
		return instance, cache.Ready(ctx)
	}}
}

// cacheAside is the usual hand-written cache. It remembers absences, and survives a dead Redis.
type cacheAside struct {
	db  reader
	rdb *redis.Client
}

func (c cacheAside) ByID(ctx context.Context, id int64) (*catalog.Product, error) {
	key := "product:" + strconv.FormatInt(id, 10)
	data, err := c.rdb.Get(ctx, key).Bytes()
	var p *catalog.Product
	if err == nil && json.Unmarshal(data, &p) == nil {
		if p == nil {
			return nil, catalog.ErrNotFound
		}
		return p, nil
	}
	if err != nil && !errors.Is(err, redis.Nil) {
		return c.db.ByID(ctx, id) // a SET would only fail too
	}

	p, err = c.db.ByID(ctx, id)
	life := ttl
	if errors.Is(err, catalog.ErrNotFound) {
		life = absenceTTL
	} else if err != nil {
		return nil, err
	}
	data, _ = json.Marshal(p) // null for an absence
	c.rdb.Set(ctx, key, data, life)
	return p, err
}
