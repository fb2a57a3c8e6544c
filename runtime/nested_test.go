package runtime_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// The origin may call the wrapper again, with the context that it was given.

func TestALoadInsideALoadTakesNoSecondPlace(t *testing.T) {
	for _, mode := range []runtime.Mode{runtime.On, runtime.WritesOnly} {
		db := newTable("outer", "inner")
		in := start(t, db, setup{Options: runtime.Options{Mode: mode, Limit: runtime.Limit{Concurrency: 1, Queue: -1}}})
		var kept context.Context
		db.onLoad.set(func(ctx context.Context) error {
			db.onLoad.Store(nil)
			kept = ctx
			equal(t, "the inner read", in.name(ctx, 2), "inner")
			equal(t, "an unrelated read", in.name(t.Context(), 3), overloaded)
			return nil
		})
		in.expect(1, "outer")

		load := db.onLoad.pause(t)
		other := async(t, func() string { return in.name(t.Context(), 4) })
		<-load.reached
		equal(t, "a read with the context of a load that has ended", in.name(kept, 5), overloaded)
		load.open()
		other()
	}
}

func TestALoadNeverWaitsForItself(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable("a", "b"), setup{Options: runtime.Options{LoadTimeout: 10 * patience}}
		outer := join(db, s)
		for i, inner := range []*instance{outer, join(db, s)} {
			id := int64(i + 1)
			db.onLoad.set(func(ctx context.Context) error {
				db.onLoad.Store(nil)
				equal(t, "the inner read", inner.name(ctx, id), db.rows[id])
				return nil
			})
			equal(t, "the outer read", async(t, func() string { return outer.name(t.Context(), id) })(), db.rows[id])
		}
	})
}

func TestTwoLoadsDoNotWaitForEachOther(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		in := join(db, setup{Options: runtime.Options{LoadTimeout: 10 * patience}})
		type nextKey struct{}
		var both sync.WaitGroup
		both.Add(2)
		reads := []func(context.Context) error{
			func(ctx context.Context) error { _, err := wrap.Get[*row](ctx, in.byID, 1); return err },
			func(ctx context.Context) error { _, err := wrap.Get[int64](ctx, in.count, struct{}{}); return err },
		}
		db.onLoad.set(func(ctx context.Context) error {
			next, outermost := ctx.Value(nextKey{}).(int)
			if !outermost {
				return nil
			}
			both.Done()
			both.Wait()
			return reads[next](context.WithValue(ctx, nextKey{}, nil))
		})
		first := async(t, func() error { return reads[0](context.WithValue(t.Context(), nextKey{}, 1)) })
		second := async(t, func() error { return reads[1](context.WithValue(t.Context(), nextKey{}, 0)) })
		must(t, errors.Join(first(), second()))
	})
}

func TestAReadWithAWritesContextSeesThatWrite(t *testing.T) {
	type request struct{ path string }
	own := &request{"/"}
	for name, c := range map[string]struct {
		outer context.Context
		inner func(given context.Context) context.Context
	}{
		"passed on": {t.Context(), func(given context.Context) context.Context { return given }},
		"a framework's": {wrap.Carry(t.Context(), own), func(context.Context) context.Context {
			return wrap.Carry(t.Context(), own)
		}},
	} {
		db := newTable("old")
		in := start(t, db, setup{})
		var inner context.Context
		must(t, in.save.Do(c.outer, wrap.Scope{}, func(ctx context.Context) error {
			in.expect(1, "old") // another request, just before the commit
			db.set(1, "new")
			inner = c.inner(ctx)
			equal(t, "the read with the context "+name, in.name(inner, 1), "new")
			equal(t, "another request's", in.name(wrap.Carry(t.Context(), &request{"/"}), 1), "old")
			return nil
		}, naming(1)))
		in.expect(1, "new")
		loads := db.loads.Load()
		equal(t, "a later read with it", in.name(inner, 1), "new")
		equal(t, "its loads", db.loads.Load(), loads)
	}
}
