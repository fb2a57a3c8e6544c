// Package fleettest tests fleets of generated wrappers on real servers, at
// default settings: a checker judges every read of a random workload while
// instances write and Redis fails.
package fleettest

import (
	"context"
	"errors"
)

//go:generate go tool cachewright

// ErrNoItem is the origin's "no such row".
var ErrNoItem = errors.New("no such item")

// Item is a row.
type Item struct {
	ID      int64
	Code    string
	Shelf   int
	Slot    int
	Version int64
}

// Items is the repository under test. Its filters are coarse,
// since setting their bits is most of Redis's work in a long run.
//
//cache:repository ttl=1m
//cache:notfound ErrNoItem
//cache:context none
type Items interface {
	//cache:get
	//cache:bloom p=0.03
	ByID(ctx context.Context, id int64) (*Item, error)

	//cache:get fold=exact
	//cache:via ByID(result.ID)
	//cache:bloom p=0.03
	ByCode(ctx context.Context, code string) (*Item, error)

	//cache:batch ByID(each(result).ID)
	ByIDs(ctx context.Context, ids []int64) ([]*Item, error)

	//cache:get
	OnShelf(ctx context.Context, shelf int) ([]*Item, error)

	//cache:write ByID(item.ID), ByCode(item.Code)
	Create(ctx context.Context, item Item) error

	// Insert leaves the ID to the database.
	//
	//cache:write ByID(result), ByCode(item.Code)
	//cache:refused none
	Insert(ctx context.Context, item Item) (int64, error)

	//cache:update ByID(item.ID), ByCode(item.Code)
	Update(ctx context.Context, item Item) error

	//cache:delete ByID(id)
	Delete(ctx context.Context, id int64) error

	//cache:scan ByID(each(result))
	IDs(ctx context.Context) ([]int64, error)

	//cache:scan ByCode(each(result))
	Codes(ctx context.Context) ([]string, error)
}

// Squares has no filter, and no test calls its write, so that its loads can be counted exactly.
//
//cache:repository
//cache:notfound ErrNoItem
//cache:context none
type Squares interface {
	//cache:get
	Of(ctx context.Context, n int64) (int64, error)

	//cache:get ttl=1s
	Brief(ctx context.Context, n int64) (int64, error)

	//cache:write
	Reset(ctx context.Context) error
}
