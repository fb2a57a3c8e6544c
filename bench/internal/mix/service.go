// Package mix runs a service's reads and writes through cached instances, and counts their loads against the ideal.
// It knows no store and no database: a [Service] brings both.
package mix

import (
	"context"
	"fmt"

	"github.com/cachewright/cachewright/runtime"
)

// A Service is a filled store of type S, and what its callers do. It serves one run.
type Service[S any] struct {
	Bare     S
	NotFound error // the one error that is an answer
	// Count returns a store that calls loaded with a read's name before it passes that read on.
	// The wrappers' own statistics are not used, since the wrappers are what is measured.
	Count  func(store S, loaded func(read string)) S
	Wrap   func(origin S, cache *runtime.Cache) (S, error)
	Reads  []Read[S]
	Writes []Write[S]
	Close  func()
}

// A Read is one of a store's reads. [Get] makes one.
type Read[S any] struct {
	name   string
	weight int
	choose func(*Dice) (key string, call func(context.Context, S) (any, error))
}

// Get describes a read whose key is chosen by pick. Its weight is relative to the other reads'.
// Keys are told apart as they print, so they must hold no pointers.
func Get[S, K, V any](name string, weight int, get func(S, context.Context, K) (V, error), pick func(*Dice) K) Read[S] {
	return Read[S]{name, weight, func(d *Dice) (string, func(context.Context, S) (any, error)) {
		key := pick(d)
		return fmt.Sprintf("%#v", key), func(ctx context.Context, store S) (any, error) { return get(store, ctx, key) }
	}}
}

// A Write is one of a store's writes. [Do] makes one.
type Write[S any] struct {
	name   string
	weight int
	call   func(context.Context, S, *Dice) error
}

// Do describes a write. Its weight is relative to the other writes'.
// So that the share of writes is true, call must make exactly one.
func Do[S any](name string, weight int, call func(context.Context, S, *Dice) error) Write[S] {
	return Write[S]{name, weight, call}
}
