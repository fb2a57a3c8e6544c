package peers

import (
	"context"
	"strconv"
	"sync"

	"github.com/zeromicro/go-zero/core/bloom"
	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/cache"
	"github.com/zeromicro/go-zero/core/stores/redis"
	"github.com/zeromicro/go-zero/core/syncx"
	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/bench/internal/catalog"
)

// Once imported, go-zero logs its statistics to standard output.
func init() { logx.Disable() }

// Each Stat runs a goroutine for ever, so all instances share one.
var goZeroStat = sync.OnceValue(func() *cache.Stat { return cache.NewStat("bench") })

func goZeroRedis(addr string) (*redis.Redis, error) {
	// Redis 7.0 refuses CLIENT SETINFO, which would open go-zero's breaker.
	return redis.NewRedis(redis.RedisConf{
		Host: addr, Type: redis.NodeType, NonBlock: true, DisableIdentity: true, MaintNotifications: "disabled",
	})
}

func goZero[T any](addr string, source Source[T]) (Cache[T], error) {
	store, err := goZeroRedis(addr)
	if err != nil {
		return Cache[T]{}, err
	}
	node := cache.NewNode(store, syncx.NewSingleFlight(), goZeroStat(), catalog.ErrNotFound, cache.WithExpiry(ttl))
	return Cache[T]{
		Get: func(ctx context.Context, id int64) (*T, error) {
			v := new(T)
			return v, node.TakeCtx(ctx, v, source.Key(ctx, id), func(any) error {
				row, err := source.Load(ctx, id)
				if err == nil {
					*v = *row
				}
				return err
			})
		},
		Delete: node.DelCtx,
		Close:  func() error { return nil }, // go-zero keeps its connections
	}, nil
}

// WithGoZeroFilter guards a cache with go-zero's Bloom filter of the IDs below rows,
// at the 20 bits for each that it advises.
func WithGoZeroFilter[T any](c Cache[T], addr string, rows int64) (Cache[T], error) {
	store, err := goZeroRedis(addr)
	if err != nil {
		return c, err
	}
	filter, get := bloom.New(store, "filter", uint(20*rows)), c.Get
	item := func(id int64) []byte { return strconv.AppendInt(make([]byte, 0, 24), id, 10) }
	c.Get = func(ctx context.Context, id int64) (*T, error) {
		switch exists, err := filter.ExistsCtx(ctx, item(id)); {
		case err != nil:
			return nil, err
		case !exists:
			return nil, catalog.ErrNotFound
		}
		return get(ctx, id)
	}
	// A lone call loads each script: many NOSCRIPT replies at once would open the breaker.
	if err := filter.Add(item(0)); err != nil {
		return c, err
	}
	if _, err := filter.Exists(item(0)); err != nil {
		return c, err
	}
	var adding errgroup.Group
	adding.SetLimit(16)
	for id := range rows {
		adding.Go(func() error { return filter.Add(item(id)) })
	}
	return c, adding.Wait()
}
