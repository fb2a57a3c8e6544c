package runtime_test

import (
	"context"
	"fmt"
	"log"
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
