package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/sizing"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/journal"
)

// attachFilter gives the read its Bloom filter. Each shape has its own, since
// only writes of that shape can feed it.
func (m *Method) attachFilter() error {
	repo, env, p := m.repo, m.env, cmp.Or(m.Filter.P, sizing.DefaultP)
	if _, _, err := sizing.Of(max(m.Filter.N, 1), p); err != nil {
		return fmt.Errorf("bloom: %w", err)
	}
	if m.typed.Scan == nil || m.typed.Absent == nil {
		return errors.New("bloom needs a scan method, and a way to say not found")
	}
	if err := env.Require(filter.Commands(env.FilterPlacement)); err != nil {
		return fmt.Errorf("bloom: %w", err)
	}
	name := "filter:" + repo.Name + ":" + m.Name
	key := env.ControlKey(name + ":" + field(repo.Shape).String())
	m.filterTag, m.filterHash = env.NewTag(name), xxhash.Sum64String(key)
	deps := repo.base(false)
	repo.depend(&deps, m.filterTag, plain)
	repo.dependOnKeys(&deps, m.Tables(), m.Filter.AnyUpdate)
	m.memory.filter = filter.New(filter.Config{
		Host: filterHost{m}, N: m.Filter.N, P: p, Placement: env.FilterPlacement,
		Settle: env.Settle, Schedule: env.FilterRebuild, Scans: env.Scans,
		Logger: env.Logger.With("repository", repo.Name, "method", m.Name),
		Deps:   deps.stamps, Tags: deps.tags,
		Link: env.Link, Store: env.Store, Key: key,
	})
	return nil
}

// Start begins the upkeep of the read's filter, if it has one.
func (m *Method) Start() {
	if m.memory.filter != nil {
		m.env.Feed(m.filterHash, m.memory.filter)
		m.env.Go(m.memory.filter.Run)
	}
}

// Bloom returns the read's filter, or nil.
func (m *Method) Bloom() *filter.Filter { return m.memory.filter }

// Feed returns the item that tells the filter of a key, which has no tenant in it.
func (m *Method) Feed(action journal.Action, key []byte) fleet.Item {
	op := journal.Op{Action: action, Subject: m.filterHash, Detail: uint64(filter.ItemOf(key))}
	return fleet.Item{Op: op, Filter: m.memory.filter}
}

// Suspend returns the item that keeps the filter from rejecting until it is rebuilt.
func (m *Method) Suspend() fleet.Item { return m.filterTag.Drop() }

// filterHost is a read as its filter sees it.
type filterHost struct{ *Method }

func (h filterHost) Scan(ctx context.Context, yield func(filter.Item) bool) error {
	k := keyBuffers.Get().(*KeyBuffer)
	defer k.free()
	return Guard(func() error {
		// Arguments that make no key never meet the filter.
		return h.typed.Scan(ctx, func(args any) bool { return !k.rebuild(h.typed.Key, args) || yield(k.item()) })
	})
}

func (h filterHost) Paused() bool {
	return h.Mode() == WritesOnly || !h.env.Alone() && !h.env.Usable()
}

func (h filterHost) CatchUp() error { return h.env.CatchUp(h.env.Life(), clock.Now()) }

func (h filterHost) Changed() {
	// An instance that misses this keeps its old replica, which is still right, until it next looks.
	_ = h.env.Announce([]fleet.Item{{Op: journal.Op{Action: journal.FilterChanged, Subject: h.filterHash}}})
}

func (h filterHost) Suspend() {
	_ = h.env.Invalidate([]fleet.Item{h.Method.Suspend()}) // queued on failure
}
