// Package fleet is Redis as one thing: it delivers invalidations to every instance,
// says when this one may answer from memory, and owns the opinion of Redis's health.
// Without Redis the fleet is this process alone.
package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/merge"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// ErrUnavailable says that Redis could not be told or asked.
var ErrUnavailable = errors.New("cachewright: Redis is unavailable")

var errStillRunning = errors.New("cachewright: a background load or scan ignores its context and is still running")

// Config describes an instance's place in its fleet.
type Config struct {
	Namespace      string
	LocalBytes     int64
	Window, Settle time.Duration
	// MaxLag is zero for a process that caches nothing and has no wrappers, and so is no member.
	MaxLag time.Duration
	Logger *slog.Logger
}

// Fleet is one instance's view of all that share its namespace.
type Fleet struct {
	Config
	Tier *local.Tier
	// Epoch is the tag that everything depends on.
	Epoch Tag
	// OpenWrites counts this process's writes and transactions that have yet to invalidate for the last time.
	OpenWrites atomic.Int64

	// Matcher is set before Connect. It is nil for a process that has no reads.
	Matcher Matcher

	// These are nil without Redis.
	Link    link.Link
	Store   *store.Store
	Journal *journal.Journal

	health
	outbox     merge.Queue[*parcel]
	scratch    string   // a key that nobody uses
	filters    sync.Map // from a filter's hash to its *filter.Filter
	resets     atomic.Uint64
	waits      waits
	membership membership

	life       context.Context
	end        context.CancelFunc
	spawning   sync.Mutex
	background sync.WaitGroup
}

// New returns a fleet of one process. Connect makes it larger.
func New(config Config) *Fleet {
	f := &Fleet{Config: config, Tier: local.NewTier(config.LocalBytes)}
	f.life, f.end = context.WithCancel(context.Background())
	f.Epoch, f.scratch, f.watcher = f.NewTag("epoch"), f.ControlKey("scratch"), clock.NewBell()
	return f
}

// Connect joins the other instances. It fails if the server is unfit, but not if it is down.
// The attachment may be nil.
func (f *Fleet) Connect(l link.Link, attachment *journal.Attachment) error {
	f.Link, f.Store = l, store.New(l, f.ControlKey("large"))
	f.Journal = journal.New(l, journal.Config{
		Prefix: f.ControlKey(""), Window: f.Window, MaxLag: f.MaxLag,
		State: memory{f}, Attachment: attachment, Misdirected: f.dropEverything,
	})
	f.membership.member, f.membership.enrolled = f.Journal.Self(), true
	f.outbox.Send, f.outbox.Capacity = f.deliver, scriptWeight

	err := f.check(f.life)
	if isUnfit(err) {
		return err
	}
	if err != nil {
		f.fall(err)
	}
	f.Go(f.watch)
	f.Go(func(ctx context.Context) { l.WatchSentinel(ctx, f.move) })
	f.Go(func(ctx context.Context) { f.Journal.Hold(ctx, f.isUp) })
	return nil
}

// Opened follows the opening of a wrapper, whose reads may depend on more tags.
func (f *Fleet) Opened() {
	if !f.Alone() {
		f.Journal.SetInterests(f.Tier.Interests())
	}
}

// Alone reports whether there is no Redis.
func (f *Fleet) Alone() bool { return f.Link == nil }

// ControlKey names a key in the slot that the namespace's log, tags and filters share.
func (f *Fleet) ControlKey(name string) string { return ControlPrefix(f.Namespace) + name }

// ControlPrefix starts each such key.
func ControlPrefix(namespace string) string { return namespace + ":{" + namespace + "}:" }

// Trusts reports whether memory is current for a read that began at the given time. Ask before looking anything up.
func (f *Fleet) Trusts(began clock.Time) bool { return f.Journal == nil || f.Journal.Trusts(began) }

// Relied notes that a read was answered from memory.
func (f *Fleet) Relied() {
	if f.Journal != nil {
		f.Journal.Relied()
	}
}

// CatchUp applies the log up to the given time.
func (f *Fleet) CatchUp(ctx context.Context, t clock.Time) error {
	switch {
	case f.Alone():
		return nil
	case !f.Usable():
		return ErrUnavailable
	}
	return f.Journal.CatchUp(ctx, t)
}

// KeepUp catches up if the instance has not heard from Redis lately, as after it was frozen.
// It would otherwise not know of a sweep, and take an entry from Redis that the sweep refuses.
func (f *Fleet) KeepUp(ctx context.Context, now clock.Time) error {
	return f.Journal.CatchUp(ctx, now.Add(-f.MaxLag/6))
}

// Life ends when the fleet is closed.
func (f *Fleet) Life() context.Context { return f.life }

// Closed reports whether Close has been called.
func (f *Fleet) Closed() bool { return f.life.Err() != nil }

// Go runs work in the background, unless the fleet is closed. Close waits for it.
func (f *Fleet) Go(work func(context.Context)) (started bool) {
	f.spawning.Lock()
	defer f.spawning.Unlock()
	started = !f.Closed()
	if started {
		f.background.Go(func() { work(f.life) })
	}
	return started
}

// Close ends the background work, waiting so long for it, and reports the invalidations that Redis never got.
func (f *Fleet) Close(patience time.Duration) (err error) {
	f.spawning.Lock()
	again := f.Closed()
	f.end()
	f.spawning.Unlock()
	if again {
		return nil
	}
	f.Tier.All.Raise(clock.Never)
	if !f.Alone() {
		err = f.disconnect()
	}
	stopped := make(chan struct{})
	go func() {
		f.background.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(patience):
		err = errors.Join(err, errStillRunning)
	}
	f.Tier.Close()
	return err
}

// Report fills in the fleet's part of a snapshot.
func (f *Fleet) Report(s *stats.Snapshot) {
	s.Namespace, s.Breaker, s.Trust, s.Resets = f.Namespace, stats.BreakerNone, stats.TrustNone, f.resets.Load()
	s.LocalEntries, s.LocalBytes = f.Tier.Size()
	f.waits.report(s)
	if !f.Alone() {
		s.Breaker, s.ReplayQueue = f.breaker(), f.queued()
		s.RedisErrors, s.Syncs = f.Link.Errors(), f.Journal.Syncs()
		s.Trust, s.Holders = f.Journal.Standing()
	}
}
