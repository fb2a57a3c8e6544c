package wrap

import (
	"context"
	"fmt"
	"time"
	"unsafe"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/internal/write"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// The descriptions of a read.
type (
	Policy = read.Policy
	Tenant = read.Tenant
	Filter = read.Filter
	Tier   = read.Tier
	// Reader is a read without its types.
	Reader = *read.Method
)

// The values of the option tier, besides the default.
const (
	TierRedis = read.TierRedis
	TierLocal = read.TierLocal
)

// ReadSpec describes a get method with arguments A and results V.
type ReadSpec[A, V any] struct {
	Policy Policy
	Codec  *wire.Codec[V]
	// Key appends the key's parts, without the tenant. Unkeyed appends the data that those leave out, and may be nil.
	Key, Unkeyed func(k *wire.Key, args A)
	Load         func(ctx context.Context, args A) (V, error)
	// Absent recognises "no such row", and NotFound says it. Both may be nil.
	Absent   func(args A, v V, err error) bool
	NotFound func(args A) (V, error)
	// Until is when a result must stop being served. It may be nil.
	Until func(args A, v V) time.Time
	// Detach copies the arguments for a load in the background. If it is nil or fails, a caller does that load.
	Detach func(args A) (A, bool)
	// Scan lists every key that exists. It may be nil without a Filter.
	Scan func(ctx context.Context, yield func(A) bool) error
}

// Read is a get method of a generated wrapper.
type Read[A, V any] struct {
	Reader Reader

	repo     *Repository
	key      func(*wire.Key, A)
	copy     func(V) V // nil if callers may share a row
	notFound func(A) (V, error)
}

// NewRead adds a get method to a repository.
//
//go:noinline
func NewRead[A, V any](repo *Repository, spec ReadSpec[A, V]) *Read[A, V] {
	load, absent, until := spec.Load, spec.Absent, spec.Until
	typed := read.Typed{Load: func(ctx context.Context, args any) (any, error) { return load(ctx, *args.(*A)) }}
	if absent != nil {
		typed.Absent = func(args, row any, err error) bool { return absent(*args.(*A), unbox[V](row), err) }
	}
	if until != nil {
		typed.Until = func(args, row any) time.Time { return until(*args.(*A), unbox[V](row)) }
	}
	withArguments(&typed, spec.Key, spec.Unkeyed, spec.Detach, spec.Scan)
	withRows(&typed, spec.Codec)
	r := &Read[A, V]{Reader: repo.core.AddRead(spec.Policy, typed), repo: repo, key: spec.Key, notFound: spec.NotFound}
	if !spec.Policy.Shared {
		r.copy = spec.Codec.Copy
	}
	return r
}

// unbox gives zero for a nil interface, which is its own zero value.
func unbox[V any](row any) V {
	v, _ := row.(V)
	return v
}

//go:noinline
func withArguments[A any](t *read.Typed, key, unkeyed func(*wire.Key, A), detach func(A) (A, bool), scan func(context.Context, func(A) bool) error) {
	t.Key = func(k *wire.Key, args any) { key(k, *args.(*A)) }
	if unkeyed != nil {
		t.Unkeyed = func(k *wire.Key, args any) { unkeyed(k, *args.(*A)) }
	}
	if detach != nil {
		t.Detach = func(args any) (any, bool) {
			own, ok := detach(*args.(*A))
			return &own, ok
		}
	}
	if scan != nil {
		t.Scan = func(ctx context.Context, yield func(any) bool) error {
			return scan(ctx, func(args A) bool { return yield(&args) })
		}
	}
}

//go:noinline
func withRows[V any](t *read.Typed, codec *wire.Codec[V]) {
	t.Fingerprint = codec.Fingerprint
	t.Encode = func(dst []byte, row any, limit int) ([]byte, error) {
		return wire.Marshal(codec, dst, unbox[V](row), limit)
	}
	t.Decode = func(payload string, owned bool) (any, int, error) {
		decode := wire.Borrow[V]
		if owned {
			decode = wire.Unmarshal[V]
		}
		v, heap, err := decode(codec, payload)
		return v, heap + int(unsafe.Sizeof(v)), err
	}
}

// NewVia adds a get method that finds its rows in target's entries. The function
// to gives target's arguments for a row, and codec carries them.
func NewVia[A, V, T any](repo *Repository, spec ReadSpec[A, V], target *Read[T, V], codec *wire.Codec[T], to func(args A, row V) T) *Read[A, V] {
	r := NewRead(repo, spec)
	r.Reader.PointTo(&read.Via{
		Target: target.Reader, Fingerprint: codec.Fingerprint,
		Encode: func(dst []byte, args, row any, limit int) ([]byte, error) {
			return wire.Marshal(codec, dst, to(*args.(*A), unbox[V](row)), limit)
		},
		Decode: func(payload string) (any, int, error) {
			args, heap, err := wire.Unmarshal(codec, payload)
			return &args, heap + int(unsafe.Sizeof(args)), err
		},
	})
	return r
}

// Get returns the result for the arguments, from wherever it is nearest.
func Get[A, V any](ctx context.Context, r *Read[A, V], args A) (V, error) {
	k := r.Reader.StartKey(ctx)
	appendKey(k, r.key, args)
	answer, hit := r.Reader.Hit(ctx, k)
	if !hit {
		answer = r.Reader.Get(ctx, k, new(args))
	}
	if answer.Kind == read.Missing {
		return r.notFound(args)
	}
	row := unbox[V](answer.Row)
	if answer.Kind == read.Common && r.copy != nil {
		return r.copy(row), nil
	}
	return row, answer.Err
}

func appendKey[A any](k *read.KeyBuffer, key func(*wire.Key, A), args A) {
	defer k.Recover()
	key(&k.Key, args)
}

// Bypass reads the origin, within its limit.
func Bypass[A, V any](ctx context.Context, r *Read[A, V], args A) (V, error) {
	answer := r.Reader.Bypass(ctx, &args)
	return unbox[V](answer.Row), answer.Err
}

// Invalidate drops one entry, and adds its key to the filter. Without a tenant
// in the context, it drops the read for every tenant.
func Invalidate[A, V any](ctx context.Context, scope Scope, r *Read[A, V], args A) error {
	return r.repo.invalidate(ctx, scope, r.Reader, &args)
}

//go:noinline
func (r *Repository) invalidate(ctx context.Context, scope Scope, m Reader, args any) error {
	items, ok := m.Named(ctx, args)
	if !ok {
		return fmt.Errorf("%w: the arguments make no key of %s", runtime.ErrInvalidArgument, m.FullName())
	}
	return write.Invalidate(ctx, scope, &r.core.Repository, items)
}

// Warm fills the entries that are missing.
func Warm[A, V any](ctx context.Context, scope Scope, r *Read[A, V], plan runtime.Warm[A]) error {
	return r.Reader.Warm(ctx, read.Plan{Keys: pointers(plan.Keys), All: plan.All, Progress: plan.Progress, InTransaction: scope.Inside()})
}

//go:noinline
func pointers[A any](all []A) []any {
	boxed := make([]any, len(all))
	for i := range all {
		boxed[i] = &all[i]
	}
	return boxed
}
