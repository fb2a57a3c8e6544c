package cachetest

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// caller is what is kept of a reader's context, which may end or go back to a framework's pool.
type caller struct {
	values    context.Context
	listed    map[any]any // those that the context directive accounts for, as they were
	unbounded bool        // a rule may look at any

	framework reflect.Type // of the framework's own context, if the read takes one
	copied    any          // a copy of that, if it can make one
}

func callerOf(ctx context.Context, memo *read.Memo) caller {
	c := caller{values: context.WithoutCancel(ctx), listed: map[any]any{}}
	var mu sync.Mutex
	asked := lookup{context.Background(), func(key any) any {
		value := c.values.Value(key)
		mu.Lock()
		defer mu.Unlock()
		if !isOwn(key) {
			c.listed[key] = value
		}
		return value
	}}
	memo.AskTenant(asked)
	for _, function := range memo.Listed {
		if _, anyValue := function.(func(context.Context, any) any); anyValue {
			c.unbounded = true
		} else {
			// One that panics has asked by then.
			_ = read.Guard(func() error { callWith(asked, reflect.ValueOf(function)); return nil })
		}
	}

	if own := intent.Carried(ctx); own != nil {
		c.framework = reflect.TypeOf(own)
		_ = read.Guard(func() error { c.copied = copyOf(reflect.ValueOf(own)); return nil }) // own may be a nil pointer
	}
	return c
}

// callWith calls a function that takes a context, with zeros for its other arguments.
func callWith(ctx context.Context, function reflect.Value) {
	t := function.Type()
	args, takesContext := make([]reflect.Value, t.NumIn()), false
	for i := range args {
		switch param := t.In(i); {
		case param == reflect.TypeFor[context.Context]():
			args[i], takesContext = reflect.ValueOf(ctx), true
		case param.Kind() == reflect.Pointer:
			args[i] = reflect.New(param.Elem())
		default:
			args[i] = reflect.Zero(param)
		}
	}
	if t.IsVariadic() {
		args = args[:len(args)-1]
	}
	if takesContext {
		function.Call(args)
	}
}

// copyOf uses the method with which gin, for one, lets its context outlive a request. It returns nil if there is none.
func copyOf(own reflect.Value) any {
	method := own.MethodByName("Copy")
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return nil
	}
	if copied := method.Call(nil)[0].Interface(); reflect.TypeOf(copied) == own.Type() {
		return copied
	}
	return nil
}

// frameworks lists the framework contexts to load with, the best first. The reader's own may be serving another request
// by now, but the writer's is alive, and would get the same entry if it makes the same key and no rule sets it apart.
func (c *caller) frameworks(writer context.Context) (usable []any) {
	if c.framework == nil || c.copied != nil {
		usable = append(usable, c.copied)
	}
	if own := intent.Carried(writer); own != nil && reflect.TypeOf(own) == c.framework && !c.unbounded {
		usable = append(usable, own)
	}
	return usable
}

// bareContext has only the listed values, and notes the others that are asked for.
type bareContext struct {
	context.Context

	mu    sync.Mutex
	asked []any
	from  context.Context
}

// contexts returns the caller's context without the unlisted values, and with them.
func (c *caller) contexts(deadline context.Context, framework any) (bare *bareContext, whole context.Context) {
	carrying := func(value func(key any) any) context.Context {
		var ctx context.Context = lookup{deadline, func(key any) any {
			if listed, ok := c.listed[key]; ok || isOwn(key) {
				return listed
			}
			return value(key)
		}}
		if framework != nil {
			ctx = intent.Carry(ctx, framework)
		}
		return ctx
	}
	bare, whole = &bareContext{from: c.values}, carrying(c.values.Value)
	bare.Context = carrying(bare.note)
	if c.unbounded {
		bare.Context = whole
	}
	return bare, whole
}

func (b *bareContext) note(key any) any {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.asked, key) {
		b.asked = append(b.asked, key)
	}
	return nil
}

// withheld returns the keys that were asked for, and that the caller's context has.
func (b *bareContext) withheld() []any {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.asked), func(key any) bool { return b.from.Value(key) == nil })
}

// lookup is a context whose values come from a function.
type lookup struct {
	context.Context
	value func(key any) any
}

func (l lookup) Value(key any) any { return l.value(key) }

// isOwn reports whether a key is one of the runtime's, whose values belong to the call that has ended.
func isOwn(key any) bool {
	return key != nil && reflect.TypeOf(key).PkgPath() == reflect.TypeFor[intent.Intent]().PkgPath()
}
