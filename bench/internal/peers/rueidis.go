package peers

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidisaside"

	"github.com/cachewright/cachewright/bench/internal/catalog"
)

func rueidisAside[T any](addr string, local int, source Source[T]) (Cache[T], error) {
	client, err := rueidisaside.NewClient(rueidisaside.ClientOption{
		ClientOption: rueidis.ClientOption{InitAddress: []string{addr}, DisableCache: local == 0},
	})
	if err != nil {
		return Cache[T]{}, err
	}
	typed := rueidisaside.NewTypedCacheAsideClient(client,
		func(v *T) (string, error) {
			data, err := json.Marshal(v)
			return rueidis.BinaryString(data), err
		},
		func(data string) (v *T, err error) {
			err = json.Unmarshal([]byte(data), &v)
			return v, err
		})
	return Cache[T]{
		Get: func(ctx context.Context, id int64) (*T, error) {
			v, err := typed.Get(ctx, ttl, source.Key(ctx, id), func(ctx context.Context, _ string) (*T, error) {
				v, err := source.Load(ctx, id)
				if errors.Is(err, catalog.ErrNotFound) {
					return nil, nil // cached as null
				}
				return v, err
			})
			if v == nil && err == nil {
				return nil, catalog.ErrNotFound
			}
			return v, err
		},
		Delete: func(ctx context.Context, keys ...string) error {
			raw := client.Client()
			return raw.Do(ctx, raw.B().Del().Key(keys...).Build()).Error()
		},
		Close: func() error {
			client.Close()
			return nil
		},
	}, nil
}
