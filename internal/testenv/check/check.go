// Package check shortens the examples' tests.
package check

import (
	"reflect"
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

// Cached fails the test unless two more calls of read give what the origin gives, and the cache answers the second.
func Cached[T any](t testing.TB, cache *runtime.Cache, read, origin func() (T, error)) {
	t.Helper()
	want, wantErr := origin()
	var hits uint64
	for range 2 {
		hits = Hits(cache)
		if got, err := read(); err != wantErr || !reflect.DeepEqual(got, want) {
			t.Errorf("the wrapper gave %+v, %v; the origin gives %+v, %v", got, err, want, wantErr)
		}
	}
	if Hits(cache) == hits {
		t.Errorf("the cache did not answer a repeated read of %+v", want)
	}
}
