package runtime

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/write"
)

// Fresh makes reads with the returned context go to the origin, within its limit.
// They store nothing.
func Fresh(ctx context.Context) context.Context {
	return intent.With(ctx, func(i *intent.Intent) { i.Fresh = true })
}

// Caller names whoever is behind the reads with the returned context, such as
// an IP address or an API key, for [Options.Throttle].
func Caller(ctx context.Context, name string) context.Context {
	return intent.With(ctx, func(i *intent.Intent) { i.Caller = name })
}

// Transaction marks calls with the returned context as part of a transaction.
// Call end after the commit or the rollback; further calls to it do nothing.
//
// Until then, reads go to the origin and store nothing. At the end, everything
// that the transaction's writes touched is invalidated again, in every wrapper.
func Transaction(ctx context.Context) (_ context.Context, end func()) { return write.Mark(ctx) }
