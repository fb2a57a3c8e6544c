package quickstart

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime"
)

// table stands in for a database, and prints each query.
type table map[int64]User

func (t table) ByID(_ context.Context, id int64) (*User, error) {
	fmt.Println("query", id)
	if u, ok := t[id]; ok {
		return &u, nil
	}
	return nil, sql.ErrNoRows
}

func (t table) Save(_ context.Context, u *User) error {
	t[u.ID] = *u
	return nil
}

func show(users Users, id int64) { fmt.Println(users.ByID(context.Background(), id)) }

func Example() {
	var rdb redis.UniversalClient // nil: this process alone
	store := table{1: {1, "first"}}
	run := func() error {
		cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: "shop"})
		if err != nil {
			return err
		}
		defer cache.Close()
		users, err := NewCachedUsers(store, cache) // use it wherever you used store
		if err != nil {
			return err
		}
		show(users, 1)
		show(users, 1)
		err = users.Save(context.Background(), &User{1, "second"})
		show(users, 1)
		return err
	}
	if err := run(); err != nil {
		log.Print(err)
	}
	// Output:
	// query 1
	// &{1 first} <nil>
	// &{1 first} <nil>
	// query 1
	// &{1 second} <nil>
}

func Example_rollout() {
	var rdb redis.UniversalClient
	run := func() error {
		cache, err := runtime.New(runtime.Options{
			Redis: rdb, Namespace: "shop",
			Mode:  runtime.WritesOnly,
			Modes: map[string]runtime.Mode{"Users.ByID": runtime.Verify},
		})
		if err != nil {
			return err
		}
		defer cache.Close()
		if _, err := NewCachedUsers(table{}, cache); err != nil {
			return err
		}
		fmt.Println(cache.Stats().Methods[0].Mode)

		cache.SetVerifyShare(0.001)
		err = cache.SetMode("Users", runtime.On)
		fmt.Println(cache.Stats().Methods[0].Mode)
		return err
	}
	if err := run(); err != nil {
		log.Print(err)
	}
	// Output:
	// verify
	// on
}

// Fresh reads the origin even where the cache has an answer. Transaction does
// the same, and invalidates what its writes touched once more when it ends.
func Example_contexts() {
	cache, err := runtime.New(runtime.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer cache.Close()
	users, err := NewCachedUsers(table{}, cache)
	if err != nil {
		log.Print(err)
		return
	}

	ctx, end := runtime.Transaction(context.Background())
	fmt.Println(users.Save(ctx, &User{1, "first"}))
	fmt.Println(users.ByID(ctx, 1))
	end() // after the commit or the rollback

	show(users, 1)
	fmt.Println(users.ByID(runtime.Fresh(context.Background()), 1))
	// Output:
	// <nil>
	// query 1
	// &{1 first} <nil>
	// query 1
	// &{1 first} <nil>
	// query 1
	// &{1 first} <nil>
}
