// Package filter keeps the Bloom filter of one read: built once for the fleet,
// fed by writes, and rebuilt beside the old version. Whenever its state is
// unknown, every key may exist.
package filter

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Host is the read that a filter guards.
type Host interface {
	// Scan yields the item of every existing key. It may end its goroutine.
	Scan(ctx context.Context, yield func(Item) bool) error
	// Paused is true while the filter should not be built or downloaded.
	Paused() bool
	// CatchUp applies the log as far as it goes now.
	CatchUp() error
	// Changed tells the other instances of a new version.
	Changed()
	// Suspend stops every instance from rejecting until the next build.
	Suspend()
}

// Config describes a filter.
type Config struct {
	Host      Host
	N         uint64 // zero: from the number of keys
	P         float64
	Placement Placement
	Settle    time.Duration
	Schedule  time.Duration
	Scans     *semaphore.Weighted // shared by an instance's filters, of size ScansAtOnce
	Logger    *slog.Logger
	// Deps and Tags are the tags whose drop voids the filter, here and in Redis.
	Deps local.Deps
	Tags store.Tags

	Link  link.Link // nil without Redis
	Store *store.Store
	Key   string
}

// Filter is one read's filter.
type Filter struct {
	Config
	records records
	redis   *redisRecords // nil without Redis
	bell    clock.Bell

	serving  atomic.Pointer[replica]
	incoming atomic.Pointer[replica] // being built or downloaded; it receives the log's items too
	touched  atomic.Bool             // there is news since the record was last read

	requested clock.Atomic // the latest request for a build
	outcome   atomic.Pointer[outcome]
	building  atomic.Bool

	// The rows that audits have found, and that no write accounts for yet.
	unexplained atomic.Int32
	foundItems  sync.Map

	// Only Run's goroutine uses these.
	lastKeys  uint64     // that the latest scan found
	awaited   string     // the label of the announced version
	settledAt clock.Time // when that may be scanned

	scanned, builds, audits, auditRows, letThrough atomic.Uint64
	rejected                                       meter.Striped
}

// New returns a filter that rejects nothing until Run has made it ready.
func New(config Config) *Filter {
	f := &Filter{Config: config, bell: clock.NewBell()}
	f.outcome.Store(new(outcome))
	if config.Link == nil {
		f.records, f.Placement = &ownRecords{Filter: f}, Replicated
		return f
	}
	f.redis = &redisRecords{Config: &f.Config, owner: link.Nonce()}
	f.redis.believe("", "")
	f.records = f.redis
	return f
}

// valid reports whether nothing has voided the replica since it began to follow the log.
func (f *Filter) valid(r *replica) bool { return r != nil && f.Deps.Latest() < r.since }

func (f *Filter) live() *replica {
	if r := f.serving.Load(); f.valid(r) {
		return r
	}
	return nil
}

// Rejecting reports whether the filter is in force.
func (f *Filter) Rejecting() bool { return f.unexplained.Load() == 0 && f.live() != nil }

// Lacks is Absent for one item, where that needs no call to Redis.
func (f *Filter) Lacks(item Item, stripe uint32) bool {
	r := f.live()
	return r != nil && r.memory != nil && f.unexplained.Load() == 0 && !r.has(item, stripe)
}

// Absent sets rejected[i] if no row has items[i]. That holds only for a caller
// who trusts local state. An error means that Redis failed.
func (f *Filter) Absent(items []Item, rejected []bool) error {
	r := f.live()
	switch {
	case r == nil:
	case r.memory != nil:
		for i, item := range items {
			rejected[i] = !r.has(item, 0)
		}
	default:
		err := f.redis.absent(r, items, rejected)
		if !errors.Is(err, errSuperseded) {
			return err
		}
		f.serving.CompareAndSwap(r, nil)
		f.Changed()
	}
	return nil
}

// Add takes an item from the log.
func (f *Filter) Add(item Item) {
	// Incoming comes first: it becomes serving before it stops being incoming.
	if r := f.incoming.Load(); r != nil && r.memory != nil {
		r.add(item)
	}
	if r := f.serving.Load(); r != nil && r.memory != nil && r.add(item) {
		r.keys.Add(1)
	}
	f.touched.Store(true)
}

// Remove counts a deleted row, whose bits stay until the next build.
func (f *Filter) Remove() {
	if r := f.serving.Load(); r != nil {
		r.deleted.Add(1)
	}
	f.touched.Store(true)
}

// Changed makes the filter look at its record again.
func (f *Filter) Changed() {
	f.touched.Store(true)
	f.bell.Ring()
}

// CountRejected and CountLetThrough record an absent key, for the observed false-positive rate.
func (f *Filter) CountRejected(stripe uint32) { f.rejected.Add(stripe, 1) }
func (f *Filter) CountLetThrough()            { f.letThrough.Add(1) }

// Snapshot describes the filter.
func (f *Filter) Snapshot() stats.Filter {
	s := stats.Filter{
		State: stats.FilterUnbuilt, Scanned: f.scanned.Load(), Builds: f.builds.Load(),
		Audits: f.audits.Load(), AuditRows: f.auditRows.Load(),
	}
	if through := f.letThrough.Load(); through > 0 {
		s.ObservedFalsePositives = float64(through) / float64(through+f.rejected.Load())
	}
	r := f.live()
	switch building := f.building.Load(); {
	case r == nil && building:
		s.State = stats.FilterBuilding
	case r == nil:
	case f.unexplained.Load() > 0:
		s.State = stats.FilterDoubted
	case building:
		s.State = stats.FilterRebuilding
	default:
		s.State = stats.FilterReady
	}
	if r != nil {
		s.Age = max(time.Since(time.UnixMilli(r.born)), 0)
		s.Bytes, s.Capacity, s.Keys = r.bytes(), r.capacity, r.keys.Load()
		s.Fill, s.EstimatedFalsePositives = float64(s.Keys)/float64(s.Capacity), r.falsePositives(s.Keys)
	}
	return s
}
