package read_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/internal/core"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// The tests inside the package cannot import what assembles a cache, so it is handed to them.
func init() {
	read.NewTestEnv = func(t *testing.T, addr string) *read.Env {
		cache, err := runtime.New(runtime.Options{
			Redis: testenv.Client(t, addr), Namespace: "test", Logger: slog.New(slog.DiscardHandler),
			RedisTimeout: time.Minute, LoadTimeout: time.Hour, // a busy machine must not pass for a fault
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cache.Close() })
		return (*core.Cache)(cache).Env()
	}
}
