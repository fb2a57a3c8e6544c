package wrap

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/intent"
)

// Carry returns the context of a call whose method takes a framework's own.
// ctx is what that is or yields, and may be nil.
func Carry(ctx context.Context, own any) context.Context {
	if ctx == nil {
		ctx = context.Background()
	}
	return intent.Carry(ctx, own)
}

// Carried returns the framework's context that Carry was given, or zero.
func Carried[T any](ctx context.Context) T { return Unbox[T](intent.Carried(ctx)) }
