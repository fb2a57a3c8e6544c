// Shop serves products and their reviews from PostgreSQL, through a cache.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/example/tutorial/db"
	"github.com/cachewright/cachewright/runtime"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	log.Fatal(run(func(api http.Handler) error { return http.ListenAndServe(*addr, api) }))
}

func run(serve func(http.Handler) error) error {
	pool, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	rdb := redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS_ADDR")})
	defer rdb.Close()

	cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: "shop"})
	if err != nil {
		return err
	}
	defer cache.Close()
	store, err := db.NewCachedStore(db.New(pool), cache) // use it wherever you used the queries
	if err != nil {
		return err
	}
	return serve(newAPI(store))
}
