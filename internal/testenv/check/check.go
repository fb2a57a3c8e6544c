// Package check shortens the examples' tests.
package check

import (
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

// OK ends the test at an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fleet returns the caches of two instances that share a new Redis.
func Fleet(t testing.TB) (a, b *runtime.Cache) {
	t.Helper()
	addr := testenv.AnyRedis(t)
	open := func() *runtime.Cache {
		cache, err := runtime.New(runtime.Options{Redis: testenv.Client(t, addr), Namespace: "test"})
		OK(t, err)
		t.Cleanup(func() { OK(t, cache.Close()) })
		return cache
	}
	return open(), open()
}

// Hits returns how many reads a cache has answered.
func Hits(cache *runtime.Cache) (hits uint64) {
	for _, method := range cache.Stats().Methods {
		hits += method.LocalHits + method.RedisHits
	}
	return hits
}

// Loads returns how often a cache's reads have called the origin.
func Loads(cache *runtime.Cache) (loads uint64) {
	for _, method := range cache.Stats().Methods {
		loads += method.Loads.Count
	}
	return loads
}
