package runtime

import "context"

// intent is all that a context tells the cache. It is one value, so that a hit
// walks the context once.
type intent struct {
	tx     *transaction
	fresh  bool
	caller string
}

type intentKey struct{}

var noIntent intent

func intentOf(ctx context.Context) *intent {
	if i, ok := ctx.Value(intentKey{}).(*intent); ok {
		return i
	}
	return &noIntent
}

func withIntent(ctx context.Context, change func(*intent)) context.Context {
	i := *intentOf(ctx)
	change(&i)
	return context.WithValue(ctx, intentKey{}, &i)
}

// direct reports whether reads must go to the origin.
func (i *intent) direct() bool { return i.fresh || i.tx != nil && i.tx.open() }

// Fresh makes reads with the returned context go to the origin, within its limit.
// They store nothing.
func Fresh(ctx context.Context) context.Context {
	return withIntent(ctx, func(i *intent) { i.fresh = true })
}

// Caller names whoever is behind the reads with the returned context, such as
// an IP address or an API key, for [Options.Throttle].
func Caller(ctx context.Context, name string) context.Context {
	return withIntent(ctx, func(i *intent) { i.caller = name })
}

// Transaction marks calls with the returned context as part of a transaction.
// Call end after the commit or the rollback; further calls to it do nothing.
//
// Until then, reads go to the origin and store nothing. At the end, everything
// that the transaction's writes touched is invalidated again, in every wrapper.
func Transaction(ctx context.Context) (_ context.Context, end func()) {
	scope := Scope{}.Begin(ctx)
	return scope.Context(ctx), scope.End
}
