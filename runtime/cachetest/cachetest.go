// Package cachetest gives tests a cache that checks their annotations.
package cachetest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime"
)

// New returns a cache that needs no server and never waits for a write to settle.
// It is in mode [runtime.Verify]: reads return the origin's answer, and the test
// fails if the cache would have given another. The test's end closes it.
func New(t testing.TB) *runtime.Cache {
	t.Helper()
	cache, err := runtime.New(runtime.Options{
		Mode:   runtime.Verify,
		Settle: time.Nanosecond,
		Logger: slog.New(slog.DiscardHandler),
		OnMismatch: func(m runtime.Mismatch) {
			t.Errorf("cachewright: %v: check what the writes name and keep, and that the context directive lists every tenant", m)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cache.Close(); err != nil {
			t.Error(err)
		}
	})
	return cache
}
