// Package intent holds all that a context tells the cache.
package intent

import (
	"context"
	"slices"
	"sync/atomic"
)

// Intent is one value, so that a hit walks its context once. It does not change.
type Intent struct {
	Fresh  bool
	Caller string
	// Within lists the operations that the context was made for, the outermost first.
	Within []*Operation
}

// Kind says what an Operation is.
type Kind uint8

// The kinds of operation.
const (
	Load Kind = iota
	Write
	Transaction
)

// Operation is a call to the origin, or a transaction, from inside which a wrapper may be called again.
type Operation struct {
	Kind Kind
	// Owner is what the package that began the operation needs to know of it.
	Owner any

	ended   atomic.Bool
	carried []any // the identities that it is registered under
}

// Open reports whether the operation has yet to end.
func (o *Operation) Open() bool { return !o.ended.Load() }

// Enter returns a context whose calls are inside the operation, until it ends.
func (o *Operation) Enter(ctx context.Context) context.Context {
	inside := With(ctx, func(i *Intent) { i.Within = append(slices.Clip(i.Within), o) })
	if own := Carried(ctx); own != nil {
		o.Register(own)
	}
	return inside
}

// End ends the operation, and reports whether it was open.
func (o *Operation) End() bool {
	open := !o.ended.Swap(true)
	unregister(o)
	return open
}

type key struct{}

var none Intent

// Of returns the context's intent.
func Of(ctx context.Context) *Intent {
	if i, ok := ctx.Value(key{}).(*Intent); ok {
		return i
	}
	return &none
}

// With returns a context whose intent is a changed copy of ctx's.
func With(ctx context.Context, change func(*Intent)) context.Context {
	changed := &holder{ctx, *Of(ctx)}
	change(&changed.intent)
	return changed
}

type holder struct {
	context.Context
	intent Intent
}

func (h *holder) Value(name any) any {
	if name == (key{}) {
		return &h.intent
	}
	return h.Context.Value(name)
}

// Inside reports whether an operation of the kind is open around the call.
func (i *Intent) Inside(kind Kind) bool {
	for _, o := range i.Within {
		if o.Kind == kind && o.Open() {
			return true
		}
	}
	return false
}

// Direct reports whether reads must go to the origin. A write's own reads must, since it may have committed.
func (i *Intent) Direct() bool {
	return i.Fresh || len(i.Within) > 0 && (i.Inside(Write) || i.Inside(Transaction))
}
