package wrap

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/read"
)

// Batch is a method that returns many keys of a [Read], and shares its entries.
type Batch[A, V any] struct {
	batch *read.Batch
	copy  func(V) V
}

// Loader calls a batch's origin once, and reports each row with the arguments that would get it.
type Loader[A, V any] = func(ctx context.Context, missing []A, found func(A, V)) error

// NewBatch adds a batch method to a read's repository.
func NewBatch[A, V any](r *Read[A], name string, load Loader[A, V]) *Batch[A, V] {
	return &Batch[A, V]{r.repo.core.AddBatch(r.Reader, name, loader(load)), Unbox[func(V) V](r.copy)}
}

func loader[A, V any](load Loader[A, V]) read.Loader {
	return func(ctx context.Context, missing []any, found func(args, row any)) error {
		typed := make([]A, len(missing))
		for i, args := range missing {
			typed[i] = *args.(*A)
		}
		return load(ctx, typed, func(args A, row V) { found(&args, row) })
	}
}

// GetMany passes each row that exists to emit, in the order of first mention.
// Only the missing keys go to the origin. On an error it emits nothing.
func GetMany[A, V any](ctx context.Context, b *Batch[A, V], args []A, emit func(A, V)) error {
	return getMany(ctx, b, args, false, nil, emit)
}

// BypassMany is GetMany without the cache.
func BypassMany[A, V any](ctx context.Context, b *Batch[A, V], args []A, emit func(A, V)) error {
	return getMany(ctx, b, args, true, nil, emit)
}

// LoadMany is GetMany inside a transaction, whose origin load calls.
func LoadMany[A, V any](ctx context.Context, b *Batch[A, V], args []A, load Loader[A, V], emit func(A, V)) error {
	return getMany(ctx, b, args, true, loader(load), emit)
}

func getMany[A, V any](
	ctx context.Context, b *Batch[A, V], args []A, direct bool, tx read.Loader, emit func(A, V),
) error {
	return b.batch.Get(ctx, pointers(args), direct, tx, func(args any, answer read.Answer) {
		row := Unbox[V](answer.Row)
		if answer.Kind == read.Common && b.copy != nil {
			row = b.copy(row)
		}
		emit(*args.(*A), row)
	})
}
