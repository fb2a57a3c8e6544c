package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/sizing"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// attachFilter gives the read its Bloom filter. Each shape has its own, since
// only writes of that shape can feed it.
func (r *read) attachFilter() error {
	c, p := r.cache, cmp.Or(r.Filter.P, sizing.DefaultP)
	if _, _, err := sizing.Of(max(r.Filter.N, 1), p); err != nil {
		return fmt.Errorf("bloom: %w", err)
	}
	if r.scan == nil {
		return errors.New("bloom needs a scan method, and a way to say not found")
	}
	name := "filter:" + r.repo.name + ":" + r.Name
	key := c.controlKey(name + ":" + r.repo.field)
	r.filterTag, r.filterHash = c.newTag(name), xxhash.Sum64String(key)
	r.filter = filter.New(filter.Config{
		Host: filterHost{r}, N: r.Filter.N, P: p, Placement: filter.Placement(c.options.FilterPlacement),
		Settle: c.options.Settle, Schedule: c.options.FilterRebuild,
		Logger: c.options.Logger.With("repository", r.repo.name, "method", r.Name),
		Deps:   append(r.baseDeps(), c.tier.FixedTag(r.filterTag.hash, 0)),
		Tags:   append(slices.Clone(r.tags[:store.BaseTags]), store.Tag{Key: r.filterTag.key, Field: store.PlainField}),
		Link:   c.link, Store: c.store, Key: key,
	})
	return nil
}

func (r *Read[A, V]) scanItems(ctx context.Context, yield func(filter.Item) bool) error {
	k := newKeyBuffer()
	defer k.free()
	return r.spec.Scan(ctx, func(args A) bool {
		// Arguments that make no key never meet the filter.
		k.Truncate(0)
		return !r.appendKey(k, args) || yield(k.item())
	})
}

// feed returns the item that tells the filter of a key, which has no tenant in it.
func (r *read) feed(key []byte, verb Verb) item {
	op := journal.Op{Action: journal.FilterAdd, Subject: r.filterHash, Detail: uint64(filter.ItemOf(key))}
	if verb == VerbDelete {
		op.Action = journal.FilterRemove
	}
	return item{op: op, filter: r.filter}
}

// audited tells the filter what the origin said of a key that it rejected.
func (c *call) audited(w *want) {
	if inquiry := c.filter.Audited(w.item, !w.absent); inquiry != nil {
		c.cache.spawn(inquiry)
	}
}

// filterHost is a read as its filter sees it.
type filterHost struct{ *read }

func (h filterHost) Scan(ctx context.Context, yield func(filter.Item) bool) error {
	return guard(func() error { return h.scan(ctx, yield) })
}

func (h filterHost) Paused() bool {
	return h.currentMode() == WritesOnly || h.cache.link != nil && !h.cache.health.usable.Load()
}

func (h filterHost) CatchUp() error { return h.cache.catchUp(clock.Now()) }

func (h filterHost) Changed() {
	// An instance that misses this keeps its old replica, which is still right, until it next looks.
	_ = h.cache.announce([]item{{op: journal.Op{Action: journal.FilterChanged, Subject: h.filterHash}}})
}

func (h filterHost) Suspend() {
	_ = h.cache.invalidate([]item{h.filterTag.drop()}, h.cache.options.RedisTimeout) // queued on failure
}
