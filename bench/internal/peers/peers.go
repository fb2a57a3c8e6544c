// Package peers puts the other caches behind one shape, each set up as its documentation advises.
package peers

import (
	"context"
	"time"

	"github.com/cachewright/cachewright/bench/internal/catalog"
)

// ttl is cachewright's default.
const ttl = 10 * time.Minute

// Kind names a peer.
type Kind string

// The peers. The last three are written by hand on go-redis, with a binary codec.
const (
	GoZero       Kind = "go-zero"
	Rueidis      Kind = "rueidisaside"
	Sturdyc      Kind = "sturdyc"
	GoRedisCache Kind = "go-redis/cache"
	HandWritten  Kind = "hand-written"
	FullDuplex   Kind = "hand-written, full duplex"
	CacheAside   Kind = "plain cache-aside"
)

// Source is one read of an origin. The ID stands for all of the read's arguments.
type Source[T any] struct {
	Key    func(ctx context.Context, id int64) string
	Load   func(ctx context.Context, id int64) (*T, error)
	Binary catalog.Binary[T]
	// LoadMany returns a row for each ID, in order. Only batches need it.
	LoadMany func(ctx context.Context, ids []int64) ([]*T, error)
}

// Cache is one instance of a peer.
type Cache[T any] struct {
	Get     func(ctx context.Context, id int64) (*T, error)
	GetMany func(ctx context.Context, ids []int64) ([]*T, error) // nil if the peer has no batches
	Delete  func(ctx context.Context, keys ...string) error
	Close   func() error
}

// Open starts an instance whose in-process tier, if the peer has one, holds
// at least so many entries. Zero turns that tier off.
func Open[T any](kind Kind, addr string, local int, source Source[T]) (Cache[T], error) {
	switch kind {
	case GoZero:
		return goZero(addr, source)
	case Rueidis:
		return rueidisAside(addr, local, source)
	case Sturdyc:
		return sturdy(addr, local, source), nil
	case GoRedisCache:
		return goRedisCache(addr, local, source), nil
	}
	return handWritten(kind, addr, source)
}

// Keys returns the key of each ID.
func (s Source[T]) Keys(ctx context.Context, ids []int64) []string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = s.Key(ctx, id)
	}
	return keys
}
