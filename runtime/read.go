package runtime

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// ReadSpec describes a get method with arguments A and results V.
type ReadSpec[A, V any] struct {
	Policy
	Codec *wire.Codec[V]
	// Key appends the key's parts, without the tenant.
	Key  func(k *wire.Key, args A)
	Load func(ctx context.Context, args A) (V, error)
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
	*read
	spec  ReadSpec[A, V]
	batch *Batch[A, V] // for Warm
	calls sync.Pool    // of *single[A, V]
	// These turn a row into what the entry holds, and an entry back into a row. Only a via read has the second.
	marshal func(dst []byte, args A, v V, limit int) ([]byte, error)
	follow  func(ctx context.Context, args A) (V, error)
}

// read is the part of a Read that does not depend on its types.
type read struct {
	Policy
	repo  *Repository
	cache *Cache
	meter *meter.Method
	mode  atomic.Uint32

	kind        local.Kind // of an entry that is not an absence
	fingerprint uint64
	unmarshal   func(payload string) (value any, heap int, err error)
	storesNull  bool
	scan        func(context.Context, func(filter.Item) bool) error

	prefix   string // of its keys in Redis
	seed     uint64
	class    tag
	tags     store.Tags
	deps     local.Deps // the stamps of tags, after that of everything
	prefixes []int      // the lengths, in parts, of the key prefixes that have tags
	inRedis  bool

	filter           *filter.Filter
	filterTag        tag
	filterHash       uint64
	audits, absences *limit.Budget

	missStreak atomic.Int32 // lookups in Redis that have missed in a row
	bodyBytes  atomic.Int64 // the size of a recent entry
}

// NewRead adds a get method to a repository.
func NewRead[A, V any](repo *Repository, spec ReadSpec[A, V]) *Read[A, V] {
	r := &Read[A, V]{spec: spec, read: &read{
		Policy: spec.Policy, repo: repo, meter: repo.meter(spec.Name), kind: local.Row,
		fingerprint: xxhash.Sum64String(spec.Codec.Fingerprint), unmarshal: unmarshaller(spec.Codec),
		storesNull: spec.Null > 0 && spec.Absent != nil,
	}}
	r.marshal = func(dst []byte, _ A, v V, limit int) ([]byte, error) { return wire.Marshal(spec.Codec, dst, v, limit) }
	if spec.Scan != nil && spec.Absent != nil {
		r.scan = r.scanItems
	}
	r.watchPrefix(0)
	repo.reads, repo.readOf[spec.Name] = append(repo.reads, r.read), r.read
	return r
}

func unmarshaller[V any](codec *wire.Codec[V]) func(string) (any, int, error) {
	return func(payload string) (any, int, error) {
		v, heap, err := wire.Unmarshal(codec, payload)
		return v, heap + int(unsafe.Sizeof(v)), err
	}
}

// attach runs when the repository is opened, under the cache's lock.
func (r *read) attach() error {
	repo, c := r.repo, r.repo.cache
	r.cache, r.inRedis = c, c.link != nil && r.Tier != TierLocal
	if c.link == nil {
		r.Tier = TierLocal
	}
	r.prefix = c.options.Namespace + ":" + repo.name + ":" + r.Name
	r.seed = xxhash.Sum64String(r.prefix)
	r.class = c.newTag("tag:" + repo.name + ":" + cmp.Or(r.Tag, r.Name))
	r.audits, r.absences = limit.NewBudget(c.auditRates.of(r), 1), limit.NewBudget(c.options.AbsenceRate, 5)

	r.deps = local.Deps{&c.tier.All}
	r.dependOn(c.epoch)
	r.tags, r.deps = append(r.tags, store.Tag{Key: repo.tag.key, Field: repo.field}), append(r.deps, c.tier.FixedTag(repo.tag.hash, repo.shape))
	r.dependOn(r.class)
	if r.Lag == 0 {
		for _, other := range r.On {
			r.dependOn(c.writtenTag(other))
		}
	}
	r.deps = slices.Clip(r.deps)
	if r.Filter != nil {
		return r.attachFilter()
	}
	return nil
}

func (r *read) dependOn(t tag) {
	r.tags = append(r.tags, store.Tag{Key: t.key, Field: store.PlainField})
	r.deps = append(r.deps, r.cache.tier.FixedTag(t.hash, 0))
}

// baseDeps void even what writes leave alone.
func (r *read) baseDeps() local.Deps { return r.deps[: 1+store.BaseTags : 1+store.BaseTags] }

func (r *read) fullName() string  { return r.repo.name + "." + r.Name }
func (r *read) currentMode() Mode { return Mode(r.mode.Load()) }

// Get returns the result for the arguments, from wherever it is nearest.
func (r *Read[A, V]) Get(ctx context.Context, args A) (V, error) {
	if r.follow != nil {
		return r.follow(ctx, args)
	}
	e, slow := r.get(ctx, args, step{})
	if slow != nil {
		defer slow.free()
		return slow.result()
	}
	return r.answer(e, args, false)
}

// get returns a local hit, or else the finished call.
func (r *Read[A, V]) get(ctx context.Context, args A, of step) (*local.Entry, *single[A, V]) {
	k, asked, now := newKeyBuffer(), intentOf(ctx), clock.Now()
	cacheable := (r.Tenant == nil || k.startWith(ctx, r.Tenant)) && r.appendKey(k, args) && !asked.direct()
	sampled := r.cache.sample()
	if cacheable && !sampled && of.refused == "" {
		if e := r.hit(k, asked, now); e != nil {
			k.free()
			return e, nil
		}
	}
	s := r.newSingle(ctx, args, now)
	s.sampled, s.stripe, s.step = sampled, k.stripe, step{cmp.Or(of.entered, now), of.refused}
	if r.Tier == TierRedis && !sampled {
		s.room = &s.entry
	}
	if cacheable = cacheable && r.currentMode() != WritesOnly; cacheable {
		r.describe(&s.want, k)
	}
	k.free()
	s.run(cacheable)
	return nil, s
}

// appendKey reports whether the arguments make a key.
func (r *Read[A, V]) appendKey(k *keyBuffer, args A) (ok bool) {
	defer func() {
		if !ok {
			_ = recover() // a nil on the path to a part; the origin decides what that means
		}
	}()
	r.spec.Key(&k.Key, args)
	return !k.Failed()
}

// hit is the short way through a read, for a fresh local entry under trust.
func (r *read) hit(k *keyBuffer, asked *intent, now clock.Time) *local.Entry {
	c := r.cache
	if r.Tier == TierRedis || r.currentMode() != On || !c.trusts(now) {
		return nil
	}
	key := shorten(k.Bytes())
	e := c.tier.Get(r.hashOf(key), unsafe.String(unsafe.SliceData(key), len(key)), now)
	if e == nil || now >= e.Refresh {
		return nil
	}
	c.relied(now)
	r.meter.LocalHits.Add(k.stripe, 1)
	if e.Kind == local.Absence {
		r.meter.Absences.Add(1)
	}
	if asked.caller != "" && c.throttle != nil {
		c.throttle.Note(asked.caller, e.Kind == local.Absence, now)
	}
	return e
}

// answer returns an entry's result. The caller gets a copy, unless nobody else has the entry.
func (r *Read[A, V]) answer(e *local.Entry, args A, private bool) (V, error) {
	if e.Kind == local.Absence {
		return r.spec.NotFound(args)
	}
	return r.rowIn(e, private || r.Shared), nil
}

func (r *Read[A, V]) rowIn(e *local.Entry, asItIs bool) V {
	v, _ := e.Value.(V) // a nil interface is its own zero value
	if clone := r.spec.Codec.Copy; clone != nil && !asItIs {
		return clone(v)
	}
	return v
}

func (r *Read[A, V]) detach(args A) (A, bool) {
	if r.spec.Detach == nil {
		return args, false
	}
	return r.spec.Detach(args)
}

// Bypass reads the origin, within its limit.
func (r *Read[A, V]) Bypass(ctx context.Context, args A) (V, error) {
	s := r.newSingle(ctx, args, clock.Now())
	s.run(false)
	return s.result()
}

// Invalidate drops one entry, and adds its key to the filter. Without a tenant
// in the context, it drops the read for every tenant.
func (r *Read[A, V]) Invalidate(ctx context.Context, args A) error {
	k := newKeyBuffer()
	defer k.free()
	scoped := r.Tenant == nil || k.startWith(ctx, r.Tenant)
	if !r.appendKey(k, args) {
		return fmt.Errorf("%w: the arguments make no key of %s", ErrInvalidArgument, r.fullName())
	}
	items := append(slices.Clone(r.repo.always), r.dropNamed(k.Bytes(), scoped, false))
	if r.filter != nil {
		items = append(items, r.feed(k.Bytes()[k.tenant:], VerbWrite))
	}
	return r.repo.invalidate(ctx, items)
}
