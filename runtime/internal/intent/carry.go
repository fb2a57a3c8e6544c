package intent

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// A framework's context and a transaction's handle reach the origin as they are, with no room for an operation in them.
// So the open operations are kept here, under their identities.
var registry struct {
	used       atomic.Bool
	mu         sync.Mutex // for changes, and for each Operation.carried
	operations sync.Map   // of []*Operation
}

type carriedKey struct{}

type carrier struct {
	context.Context
	own any
}

// Carry returns a context that holds a framework's own.
func Carry(ctx context.Context, own any) context.Context { return &carrier{ctx, own} }

// Carried returns what Carry was given, or nil.
func Carried(ctx context.Context) any { return ctx.Value(carriedKey{}) }

func (c *carrier) Value(name any) any {
	switch name {
	case carriedKey{}:
		return c.own
	case key{}:
		if open := Registered(c.own); len(open) > 0 {
			joined := *Of(c.Context)
			joined.Within = slices.Concat(joined.Within, open)
			return &joined
		}
	}
	return c.Context.Value(name)
}

// identifiable is false for a nil, which unrelated calls share.
func identifiable(own any) bool {
	v := reflect.ValueOf(own)
	return v.IsValid() && !v.IsZero() && (v.Kind() == reflect.Pointer || v.Comparable())
}

// Registered returns the open operations that are kept under an identity.
func Registered(own any) []*Operation {
	if !identifiable(own) {
		return nil
	}
	found, _ := registry.operations.Load(own)
	open, _ := found.([]*Operation)
	return open
}

// Register keeps the operation under an identity, until it ends.
func (o *Operation) Register(own any) {
	registry.used.Store(true)
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if identifiable(own) && o.Open() && !slices.Contains(o.carried, own) {
		o.carried = append(o.carried, own)
		registry.operations.Store(own, append(slices.Clip(Registered(own)), o))
	}
}

func unregister(o *Operation) {
	if !registry.used.Load() {
		return
	}
	registry.mu.Lock()
	defer registry.mu.Unlock()
	for _, own := range o.carried {
		rest := slices.DeleteFunc(slices.Clone(Registered(own)), func(other *Operation) bool { return other == o })
		if len(rest) == 0 {
			registry.operations.Delete(own)
		} else {
			registry.operations.Store(own, rest)
		}
	}
	o.carried = nil
}
