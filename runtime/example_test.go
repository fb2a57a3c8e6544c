package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/internal/sample"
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
// A Redis that is down does not keep a program from starting.
func ExampleNew_fleet() {
	rdb := redis.NewClient(&redis.Options{
		Dialer: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("down") },
	})
	cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: "shop", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("breaker:", cache.Stats().Breaker)
	fmt.Println(cache.Close(), rdb.Close())
	// Output:
	// breaker: open
	// <nil> <nil>
}

// ledger is an origin with one row, whose change shows at the commit.
type ledger struct {
	sample.Users
	row, uncommitted sample.User
}

func (l *ledger) ByID(context.Context, int64) (*sample.User, error) { return new(l.row), nil }
func (l *ledger) Save(_ context.Context, u sample.User) error       { l.uncommitted = u; return nil }
func (l *ledger) commit()                                           { l.row = l.uncommitted }

// What others cache before the commit is dropped at the transaction's end.
func ExampleTransaction() {
	cache, err := runtime.New(runtime.Options{Modes: map[string]runtime.Mode{"Users.Name": runtime.WritesOnly}})
	if err != nil {
		log.Fatal(err)
	}
	db := &ledger{row: sample.User{ID: 1, Name: "old"}}
	users, err := sample.NewCachedUsers(db, cache)
	if err != nil {
		log.Fatal(err)
	}
	another := func(when string) {
		u, err := users.ByID(context.Background(), 1)
		fmt.Println(when, u.Name, err)
	}

	ctx, end := runtime.Transaction(context.Background())
	if err := users.Save(ctx, sample.User{ID: 1, Name: "new"}); err != nil {
		log.Fatal(err)
	}
	another("before the commit:")
	db.commit()
	end() // after the commit or the rollback
	another("after the end:")
	fmt.Println(cache.Close())
	// Output:
	// before the commit: old <nil>
	// after the end: new <nil>
	// <nil>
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
