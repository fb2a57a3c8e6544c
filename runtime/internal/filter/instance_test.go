package filter_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// patience only stops a broken test from hanging.
const patience = time.Minute

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// instance is a member of a real fleet, with filters and no reads.
type instance struct {
	*fleet.Fleet
	t     *testing.T
	scans *semaphore.Weighted

	mu     sync.Mutex
	logged strings.Builder
}

// join starts an instance, which is alone if there is no address.
func join(t *testing.T, addr string) *instance {
	in := &instance{t: t, scans: semaphore.NewWeighted(filter.ScansAtOnce)}
	in.Fleet = fleet.New(fleet.Config{
		Namespace: "test", Window: 50 * time.Millisecond, Settle: 20 * time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(in, nil)),
	})
	if addr != "" {
		l, err := link.New(testenv.Client(t, addr), patience, func() {})
		check.OK(t, err)
		check.OK(t, in.Connect(l, nil))
	}
	t.Cleanup(func() { check.OK(t, in.Close(patience)) })
	return in
}

func (in *instance) Write(line []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.logged.Write(line)
}

func (in *instance) log() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.logged.String()
}

// occupy leaves the instance no room for a scan, until free is called.
func (in *instance) occupy() (free func()) {
	check.OK(in.t, in.scans.Acquire(in.t.Context(), filter.ScansAtOnce))
	return func() { in.scans.Release(filter.ScansAtOnce) }
}

type scanFunc func(ctx context.Context, yield func(filter.Item) bool) error

func item(n int) filter.Item { return filter.ItemOf(fmt.Append(nil, n)) }

// rows scans a table with the keys from zero to n-1.
func rows(n int) scanFunc {
	return func(_ context.Context, yield func(filter.Item) bool) error {
		for i := 0; i < n && yield(item(i)); i++ {
		}
		return nil
	}
}

// host is what a read would be to its filter.
type host struct {
	*instance
	filter *filter.Filter
	tag    fleet.Tag
	scan   scanFunc
}

// guard starts a filter. The config needs only what differs from the defaults.
func (in *instance) guard(name string, config filter.Config, scan scanFunc) *host {
	h := &host{instance: in, tag: in.NewTag("filter:" + name), scan: scan}
	config.N, config.P, config.Settle = cmp.Or(config.N, 100), 1e-6, cmp.Or(config.Settle, in.Settle)
	config.Host, config.Schedule, config.Scans, config.Logger = h, time.Hour, in.scans, in.Logger
	config.Deps = local.Deps{&in.Tier.All, in.Tier.FixedTag(h.tag.Hash, 0, false)}
	config.Tags = store.Tags{{Key: in.Epoch.Key, Field: store.PlainField}, {Key: h.tag.Key, Field: store.PlainField}}
	config.Link, config.Store, config.Key = in.Link, in.Store, recordKey(name)
	h.filter = filter.New(config)
	in.Feed(h.tag.Hash, h.filter)
	in.Go(h.filter.Run)
	return h
}

func recordKey(name string) string { return fleet.ControlPrefix("test") + "record:" + name }

func (h *host) Scan(ctx context.Context, yield func(filter.Item) bool) error {
	return h.scan(ctx, yield)
}

func (h *host) Paused() bool   { return false }
func (h *host) CatchUp() error { return h.Fleet.CatchUp(h.Life(), clock.Now()) }
func (h *host) Changed()       {} // an instance with no filter keeps looking for one
func (h *host) Suspend()       { check.OK(h.t, h.Invalidate([]fleet.Item{h.tag.Drop()})) }

// write tells the fleet of a key, as a write does.
func (h *host) write(n int) {
	op := journal.Op{Action: journal.FilterAdd, Subject: h.tag.Hash, Detail: uint64(item(n))}
	check.OK(h.t, h.Invalidate([]fleet.Item{{Op: op, Filter: h.filter}}))
}

// expect waits for the filter, and requires that it holds these of the keys below 1000 and no other.
func (h *host) expect(keys ...int) {
	h.t.Helper()
	eventually(h.t, "the filter rejects keys", h.filter.Rejecting)
	check.OK(h.t, h.CatchUp())
	items, rejected := make([]filter.Item, 1000), make([]bool, 1000)
	for n := range items {
		items[n] = item(n)
	}
	check.OK(h.t, h.filter.Absent(items, rejected))
	var held []int
	for n := range items {
		if !rejected[n] {
			held = append(held, n)
		}
	}
	if fmt.Sprint(held) != fmt.Sprint(keys) {
		h.t.Errorf("the filter holds %v, want %v", held, keys)
	}
}
