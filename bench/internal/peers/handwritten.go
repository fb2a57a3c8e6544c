package peers

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// aside is cache-aside with no guard against stampedes or slow loads. Where Redis fails, it loads.
type aside[T any] struct {
	Source[T]
	single redis.Cmdable // for commands on one key
	rdb    *redis.Client
}

func handWritten[T any](kind Kind, addr string, source Source[T]) (Cache[T], error) {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	a := &aside[T]{source, rdb, rdb}
	var err error
	switch kind {
	case HandWritten:
		a.single, err = rdb.AutoPipeline()
	case FullDuplex:
		options := redis.DefaultBlockingAutoPipelineOptions()
		options.FullDuplex = true
		a.single, err = rdb.AutoPipelineWithOptions(options)
	}
	return Cache[T]{
		Get: a.get, GetMany: a.getMany, Close: rdb.Close,
		Delete: func(ctx context.Context, keys ...string) error { return a.single.Del(ctx, keys...).Err() },
	}, err
}

func (a *aside[T]) get(ctx context.Context, id int64) (*T, error) {
	key := a.Key(ctx, id)
	data, missed := a.single.Get(ctx, key).Result()
	if missed == nil {
		return a.Binary.Decode(data), nil
	}
	v, err := a.Load(ctx, id)
	if err == nil && errors.Is(missed, redis.Nil) {
		a.single.Set(ctx, key, a.encode(v), ttl)
	}
	return v, err
}

func (a *aside[T]) getMany(ctx context.Context, ids []int64) ([]*T, error) {
	keys := a.Keys(ctx, ids)
	values, err := a.rdb.MGet(ctx, keys...).Result()
	if err != nil {
		return a.LoadMany(ctx, ids)
	}
	rows := make([]*T, len(ids))
	var missing []int64
	var places []int
	for i, value := range values {
		if data, ok := value.(string); ok {
			rows[i] = a.Binary.Decode(data)
		} else {
			missing, places = append(missing, ids[i]), append(places, i)
		}
	}
	if len(missing) == 0 {
		return rows, nil
	}
	loaded, err := a.LoadMany(ctx, missing)
	pipe := a.rdb.Pipeline()
	for i, row := range loaded {
		rows[places[i]] = row
		pipe.Set(ctx, keys[places[i]], a.encode(row), ttl)
	}
	_, _ = pipe.Exec(ctx) // a failed fill is a later miss
	return rows, err
}

func (a *aside[T]) encode(v *T) []byte { return a.Binary.Encode(make([]byte, 0, 256), v) }
