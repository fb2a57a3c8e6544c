// Server serves the product catalogue over HTTP, through the generated wrapper.
// With no flags it needs no other program.
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/example/internal/embedded"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cacheprom"
	"github.com/cachewright/cachewright/runtime/cachestatus"
)

type config struct {
	postgres, redis, namespace string
	mode                       runtime.Mode
}

func main() {
	var c config
	addr := flag.String("listen", "127.0.0.1:8080", "`address` to serve on; the API has no authentication")
	flag.StringVar(&c.postgres, "postgres", "", "PostgreSQL `URL` (default: an embedded SQLite)")
	flag.StringVar(&c.redis, "redis", "",
		"Redis `URL`, such as redis://127.0.0.1:6379 (default: an embedded miniredis)")
	flag.StringVar(&c.namespace, "namespace", "catalog", "`prefix` of the keys in Redis; one for each database")
	flag.TextVar(&c.mode, "mode", runtime.On, "the cache's `mode`: on, writes-only or verify")
	flag.Parse()

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, listener, c); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, listener net.Listener, c config) (err error) {
	db, dialect, err := openDatabase(c.postgres)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(20)
	store, err := catalog.NewStore(ctx, db, dialect)
	if err != nil {
		return err
	}
	if dialect == catalog.SQLite {
		// Each run has a new database, which must not meet an earlier one's entries.
		c.namespace += "-" + rand.Text()
	}

	if c.redis == "" {
		slog.Info("using an embedded miniredis; instances that share a database need one -redis")
		addr, stop, err := embedded.Redis()
		if err != nil {
			return err
		}
		defer stop()
		c.redis = "redis://" + addr
	}
	redisOptions, err := redis.ParseURL(c.redis)
	if err != nil {
		return fmt.Errorf("-redis must be a URL such as redis://127.0.0.1:6379: %w", err)
	}
	rdb := redis.NewClient(redisOptions)
	defer rdb.Close()

	cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: c.namespace, Mode: c.mode})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cache.Close()) }()
	products, err := catalog.NewCachedProducts(store, cache)
	if err != nil {
		return err
	}

	metrics := prometheus.NewRegistry()
	metrics.MustRegister(cacheprom.NewCollector(cache))
	mux := http.NewServeMux()
	mux.Handle("/", catalog.API(products))
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.Handle("GET /debug/cache", cachestatus.Handler(cache))
	return serve(ctx, listener, mux)
}

func openDatabase(url string) (*sql.DB, catalog.Dialect, error) {
	if url == "" {
		slog.Info("using an embedded SQLite, which is lost at exit; -postgres names a real database")
		db, err := embedded.SQLite()
		return db, catalog.SQLite, err
	}
	db, err := sql.Open("pgx", url)
	return db, catalog.Postgres, err
}

// serve returns once ctx has ended and the open requests have had time to finish.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(handler), ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	url := "http://" + listener.Addr().String()
	slog.Info("serving", "api", url+"/products", "status", url+"/debug/cache", "metrics", url+"/metrics")
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	}
}
