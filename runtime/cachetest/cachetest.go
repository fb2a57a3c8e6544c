// Package cachetest gives tests a cache that checks their annotations against the real origin.
//
// The cache needs no server and waits for nothing. It remembers every read. After each write, and at
// the end of each transaction, it loads again each entry that has survived, and fails the test if the
// origin now answers otherwise. That load sees only the values of the reader's context that the
// context directive lists or ignores, so a tenant that is not declared shows as a difference too.
//
// Reads always reach the origin, and are compared with the entry if there is one. Their callers get the
// origin's answer as a hit would give it: without the fields that skip leaves out, for example.
//
// Once a test has read a row, it must change it through a wrapper, or call an Invalidate method.
package cachetest

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/internal/core"
)

// New returns a cache that fails t. The test's end closes it.
func New(t testing.TB) *runtime.Cache {
	t.Helper()
	cache, end := open(func(failure string) { t.Errorf("%s", failure) })
	t.Cleanup(end)
	return cache
}

// Main is for a cache that a package's tests share, parallel ones too. It exits with the status that run returns,
// or with 1 if the cache has found a fault. Each is printed at the end, with the line of the test that led to it.
//
//	func TestMain(m *testing.M) {
//		cachetest.Main(func(cache *runtime.Cache) int {
//			products, _ = catalog.NewCachedProducts(store, cache)
//			return m.Run()
//		})
//	}
func Main(run func(*runtime.Cache) (status int)) {
	var mu sync.Mutex
	var failures []string
	cache, end := open(func(failure string) {
		mu.Lock()
		defer mu.Unlock()
		failures = append(failures, failure)
	})
	status := run(cache)
	end()

	mu.Lock()
	for _, failure := range failures {
		fmt.Printf("--- FAIL: TestMain\n    %s\n", failure)
		status = max(status, 1)
	}
	os.Exit(status)
}

func open(fail func(string)) (_ *runtime.Cache, end func()) {
	cache, err := runtime.New(runtime.Options{
		Mode: runtime.Verify, Settle: time.Nanosecond, Logger: slog.New(slog.DiscardHandler),
		// An entry that is not kept is not checked.
		LocalBytes: 1 << 30, AbsenceRate: 1e6,
		OnMismatch: func(m runtime.Mismatch) {
			fail(fmt.Sprintf("cachewright: %v, on a read%s. If no row was changed around the wrapper, "+
				"check that cache:context lists every tenant, and what the writes name and keep.", m, testLine()))
		},
	})
	if err != nil {
		panic(err) // the options are constant
	}
	env := (*core.Cache)(cache).Env()
	w := &watcher{openWrites: &env.OpenWrites, fail: fail, reads: map[string]*reading{}}
	env.Watcher = w
	return cache, func() {
		w.finish()
		if err := cache.Close(); err != nil {
			fail(err.Error())
		}
	}
}
