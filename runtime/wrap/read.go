package wrap

import (
	"context"
	"fmt"
	"time"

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

// ReadSpec describes a get method with arguments A. Its rows are boxed: a store has far more
// pairs of argument and result types than argument types, and each pair would be compiled.
type ReadSpec[A any] struct {
	Policy Policy
	Codec  *wire.Erased
	// Unread says that the origin's code may write into the arguments, so they are compared after each load.
	Unread bool
	// Key appends the key's parts, without the tenant. Unkeyed appends the data that those leave out, and may be nil.
	Key, Unkeyed func(k *wire.Key, args A)
	Load         func(ctx context.Context, args A) (row any, err error)
	// Absent recognises "no such row", and NotFound gives the error that says it, if one does. Both may be nil.
	Absent   func(args A, row any, err error) bool
	NotFound func(args A) error
	// Until is when a result must stop being served. It may be nil.
	Until func(args A, row any) time.Time
	// Values lists those that the policy's dependencies name. It gets a row only if v.OfResult. It may be nil.
	Values func(v *Values, args A, row any)
	// Parts spells a column's value as the part of the key with that number, for the parts that are not plain.
	Parts map[int]func(k *wire.Key, value Value)
	// Detach copies the arguments for a load in the background. If it is nil or fails, a caller does that load.
	Detach func(args A) (A, bool)
	// Scan lists every key that exists. It may be nil without a Filter.
	Scan func(ctx context.Context, yield func(A) bool) error
	// PassOn gives a via read's connection to its target's arguments, which it gets a pointer to. It may be nil.
	PassOn func(args A, target any)
}

// Read is a get method of a generated wrapper.
type Read[A any] struct {
	Reader Reader

	repo     *Repository
	key      func(*wire.Key, A)
	copy     any // the codec's, or nil if callers may share a row
	notFound func(A) error
}

// NewRead adds a get method to a repository.
//
//go:noinline
func NewRead[A any](repo *Repository, spec ReadSpec[A]) *Read[A] {
	typed := read.Typed{
		Fingerprint: spec.Codec.Fingerprint, Encode: spec.Codec.Marshal, Decode: spec.Codec.Unmarshal,
		Unread: spec.Unread, Parts: spec.Parts,
		Key:  func(k *wire.Key, args any) { spec.Key(k, *args.(*A)) },
		Load: func(ctx context.Context, args any) (any, error) { return spec.Load(ctx, *args.(*A)) },
	}
	if spec.Unkeyed != nil {
		typed.Unkeyed = func(k *wire.Key, args any) { spec.Unkeyed(k, *args.(*A)) }
	}
	if spec.Absent != nil {
		typed.Absent = func(args, row any, err error) bool { return spec.Absent(*args.(*A), row, err) }
	}
	if spec.Until != nil {
		typed.Until = func(args, row any) time.Time { return spec.Until(*args.(*A), row) }
	}
	if spec.Values != nil {
		typed.Values = func(v *Values, args, row any) { spec.Values(v, *args.(*A), row) }
	}
	if spec.Detach != nil {
		typed.Detach = func(args any) (any, bool) {
			own, ok := spec.Detach(*args.(*A))
			return &own, ok
		}
	}
	if spec.Scan != nil {
		typed.Scan = func(ctx context.Context, yield func(any) bool) error {
			return spec.Scan(ctx, func(args A) bool { return yield(&args) })
		}
	}
	r := &Read[A]{Reader: repo.core.AddRead(spec.Policy, typed), repo: repo, key: spec.Key, notFound: spec.NotFound}
	if !spec.Policy.Shared {
		r.copy = spec.Codec.Copy
	}
	return r
}

// Unbox returns a row as its type. A nil interface is its own zero value.
func Unbox[V any](row any) V {
	v, _ := row.(V)
	return v
}

// NewVia adds a get method that finds its rows in target's entries. The function
// to gives target's arguments for a row, and codec carries them.
func NewVia[A, T any](
	repo *Repository, spec ReadSpec[A], target *Read[T], codec *wire.Codec[T], to func(args A, row any) T,
) *Read[A] {
	r, erased := NewRead(repo, spec), wire.Erase(codec)
	r.Reader.PointTo(&read.Via{
		Target: target.Reader, Fingerprint: codec.Fingerprint,
		Encode: func(dst []byte, args, row any, limit int) ([]byte, error) {
			return erased.Marshal(dst, to(*args.(*A), row), limit)
		},
		Decode: func(payload string) (any, int, error) {
			args, heap, err := erased.Unmarshal(payload, true)
			return new(Unbox[T](args)), heap, err
		},
		Complete: func(args, target any) {
			if spec.PassOn != nil {
				spec.PassOn(*args.(*A), target)
			}
		},
	})
	return r
}

// Get returns the result for the arguments, from wherever it is nearest. V is the type of the read's rows.
func Get[V, A any](ctx context.Context, r *Read[A], args A) (row V, err error) {
	k := r.Reader.StartKey(ctx)
	appendKey(k, r.key, args)
	boxed, kind, hit := r.Reader.Hit(ctx, k)
	if !hit {
		answer := r.Reader.Get(ctx, k, new(args))
		boxed, kind, err = answer.Row, answer.Kind, answer.Err
	}
	if kind == read.Missing {
		if r.notFound != nil {
			err = r.notFound(args)
		}
		return row, err
	}
	row, _ = boxed.(V)
	if kind == read.Common && r.copy != nil {
		return r.copy.(func(V) V)(row), nil
	}
	return row, err
}

func appendKey[A any](k *read.KeyBuffer, key func(*wire.Key, A), args A) {
	defer k.Recover()
	key(&k.Key, args)
}

// Bypass reads the origin, within its limit.
func Bypass[V, A any](ctx context.Context, r *Read[A], args A) (V, error) {
	answer := r.Reader.Bypass(ctx, &args)
	return Unbox[V](answer.Row), answer.Err
}

// Invalidate drops one entry, and adds its key to the filter. args points to the read's
// arguments. Without a tenant in the context, it drops the read for every tenant.
//
//go:noinline
func (r *Repository) Invalidate(ctx context.Context, scope Scope, m Reader, args any) error {
	items, ok := m.Named(ctx, args)
	if !ok {
		return fmt.Errorf("%w: the arguments make no key of %s", runtime.ErrInvalidArgument, m.FullName())
	}
	return write.Invalidate(ctx, scope, &r.core.Repository, items)
}

// Warm fills the entries that are missing.
//
//go:noinline
func Warm[A any](ctx context.Context, scope Scope, r Reader, plan runtime.Warm[A]) error {
	return r.Warm(ctx, read.WarmPlan{
		Keys: pointers(plan.Keys), All: plan.All, Progress: plan.Progress, InTransaction: scope.Inside(),
	})
}

//go:noinline
func pointers[A any](all []A) []any {
	boxed := make([]any, len(all))
	for i := range all {
		boxed[i] = &all[i]
	}
	return boxed
}
