package peers

import (
	"context"

	"github.com/go-redis/cache/v9"
	"github.com/redis/go-redis/v9"
)

func goRedisCache[T any](addr string, local int, source Source[T]) Cache[T] {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	options := &cache.Options{Redis: rdb}
	if local > 0 {
		options.LocalCache = cache.NewTinyLFU(local, ttl)
	}
	client := cache.New(options)
	return Cache[T]{
		Get: func(ctx context.Context, id int64) (*T, error) {
			v := new(T)
			return v, client.Once(&cache.Item{
				Ctx: ctx, Key: source.Key(ctx, id), Value: v, TTL: ttl,
				Do: func(*cache.Item) (any, error) { return source.Load(ctx, id) },
			})
		},
		Delete: func(ctx context.Context, keys ...string) error {
			for _, key := range keys {
				client.DeleteFromLocalCache(key)
			}
			return rdb.Del(ctx, keys...).Err()
		},
		Close: rdb.Close,
	}
}
