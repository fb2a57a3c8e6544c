package peers

import (
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/viccon/sturdyc"

	"github.com/cachewright/cachewright/bench/internal/catalog"
)

func sturdy[T any](addr string, local int, source Source[T]) Cache[T] {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	// The goroutine of continuous evictions cannot be stopped, and would keep each row's entries alive.
	options := []sturdyc.Option{
		sturdyc.WithDistributedStorage(sturdyStorage{rdb}),
		sturdyc.WithMissingRecordStorage(),
		sturdyc.WithNoContinuousEvictions(),
	}
	var client *sturdyc.Client[*T]
	if local > 0 {
		client = sturdyc.New[*T](local, 10, ttl, 10, options...)
	} else {
		// It has no switch for its local tier, but a full one that may not evict stores nothing.
		client = sturdyc.New[*T](1, 1, ttl, 0, options...)
		client.Set("full", nil)
	}
	return Cache[T]{
		Get: func(ctx context.Context, id int64) (*T, error) {
			v, err := client.GetOrFetch(ctx, source.Key(ctx, id), func(ctx context.Context) (*T, error) {
				v, err := source.Load(ctx, id)
				if errors.Is(err, catalog.ErrNotFound) {
					err = sturdyc.ErrNotFound
				}
				return v, err
			})
			if errors.Is(err, sturdyc.ErrMissingRecord) {
				err = catalog.ErrNotFound
			}
			return v, err
		},
		GetMany: func(ctx context.Context, ids []int64) ([]*T, error) { return sturdyBatch(ctx, client, source, ids) },
		Delete: func(ctx context.Context, keys ...string) error {
			err := rdb.Del(ctx, keys...).Err()
			for _, key := range keys {
				client.Delete(key)
			}
			return err
		},
		Close: rdb.Close,
	}
}

func sturdyBatch[T any](ctx context.Context, client *sturdyc.Client[*T], source Source[T], ids []int64) ([]*T, error) {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.FormatInt(id, 10)
	}
	fetch := func(ctx context.Context, names []string) (map[string]*T, error) {
		missing := make([]int64, len(names))
		for i, name := range names {
			missing[i], _ = strconv.ParseInt(name, 10, 64) // formatted above
		}
		rows, err := source.LoadMany(ctx, missing)
		loaded := make(map[string]*T, len(rows))
		for i, row := range rows {
			loaded[names[i]] = row
		}
		return loaded, err
	}
	found, err := client.GetOrFetchBatch(ctx, names, client.BatchKeyFn("batch"), fetch)
	rows := make([]*T, len(ids))
	for i, name := range names {
		rows[i] = found[name]
	}
	return rows, err
}

// sturdyStorage is the Redis adapter that sturdyc leaves to its users. Its interface has no errors.
type sturdyStorage struct{ rdb *redis.Client }

func (s sturdyStorage) Get(ctx context.Context, key string) ([]byte, bool) {
	data, err := s.rdb.Get(ctx, key).Bytes()
	return data, err == nil
}

func (s sturdyStorage) Set(ctx context.Context, key string, value []byte) {
	s.rdb.Set(ctx, key, value, ttl)
}

func (s sturdyStorage) GetBatch(ctx context.Context, keys []string) map[string][]byte {
	found := make(map[string][]byte, len(keys))
	for i, value := range s.rdb.MGet(ctx, keys...).Val() {
		if data, ok := value.(string); ok {
			found[keys[i]] = []byte(data)
		}
	}
	return found
}

func (s sturdyStorage) SetBatch(ctx context.Context, records map[string][]byte) {
	pipe := s.rdb.Pipeline()
	for key, value := range records {
		pipe.Set(ctx, key, value, ttl)
	}
	_, _ = pipe.Exec(ctx)
}
