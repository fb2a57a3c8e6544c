package runtime_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime"
)

// A cache without Redis serves one process.
func ExampleNew() {
	cache, err := runtime.New(runtime.Options{LocalBytes: 16 << 20})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cache.Stats().Breaker, cache.Ready(context.Background()), cache.Close())
	// Output: none <nil> <nil>
}

// Instances that share a Redis and a namespace see each other's writes at once.
func ExampleNew_fleet() {
	cache, err := runtime.New(runtime.Options{
		Redis:     redis.NewClient(&redis.Options{Addr: "localhost:6379"}),
		Namespace: "shop",
		Limit:     runtime.Limit{Concurrency: 20, Wait: 500 * time.Millisecond},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := cache.Close(); err != nil {
		log.Print(err)
	}
}

// Wrappers that are called with the context take part in the transaction.
func ExampleTransaction() {
	transfer := func(ctx context.Context) error {
		ctx, end := runtime.Transaction(ctx)
		defer end() // after the commit or the rollback

		// Begin the database's transaction here, call the wrappers with ctx, and commit.
		return ctx.Err()
	}
	fmt.Println(transfer(context.Background()))
	// Output: <nil>
}

// A mode can come from a flag or a configuration file.
func ExampleCache_SetMode() {
	cache, err := runtime.New(runtime.Options{Mode: runtime.WritesOnly, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	var mode runtime.Mode
	fmt.Println(mode.UnmarshalText([]byte("verify")), cache.SetMode("", mode))
	fmt.Println(cache.SetMode("Unknown", mode))
	fmt.Println(cache.Close())
	// Output:
	// <nil> <nil>
	// cachewright: no repository or read is named "Unknown"
	// <nil>
}
