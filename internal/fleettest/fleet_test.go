package fleettest

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
)

// The documented defaults.
const (
	window      = 250 * time.Millisecond
	settle      = 5 * time.Second
	maxLag      = 15 * time.Second
	concurrency = 128
)

// site is what an instance needs to join a fleet, in any process.
type site struct {
	Namespace string
	Addrs     []string // of one node, or of a cluster's
	Master    string   // set if Addrs are Sentinels
	Postgres  string   // the URL, if the table is there
	Ledger    string   // the path
	Wrappers  []string // which of Stock and Backroom an instance has, in place of Items

	Window, RedisTimeout time.Duration // zero for the default
}

// bareSite is for a fleet that has only Squares.
func bareSite(addrs ...string) site { return site{Namespace: "fleet", Addrs: addrs} }

// newSite makes a table and a ledger that agree. With no URL of PostgreSQL, the table is in memory.
func newSite(t testing.TB, postgres string, addrs ...string) site {
	s := bareSite(addrs...)
	s.Postgres, s.Ledger = postgres, filepath.Join(t.TempDir(), "ledger")
	t.Cleanup(func() {
		if events, err := os.ReadFile(s.events()); t.Failed() && err == nil {
			t.Logf("the caches' last events:\n%s", events[max(0, len(events)-8<<10):])
		}
	})
	if postgres != "" {
		connect(t, postgres).createTable(t)
	}
	l := openLedger(t, s.Ledger)
	db := s.database(t, l)
	for slot := range slots {
		version := firstVersion(slot)
		l.slots[slot].begun.Store(version)
		l.slots[slot].returned.Store(version)
		if !deletes(version) {
			_, err := db.insert(t.Context(), itemAt(slot, version))
			must(t, err)
		}
	}
	return s
}

// events is the path of the log that the instances of all processes share.
func (s site) events() string { return s.Ledger + ".log" }

func (s site) database(t testing.TB, l *ledger) database {
	if s.Postgres != "" {
		return connect(t, s.Postgres)
	}
	return &l.rows
}

// client returns a go-redis client with default options.
func (s site) client(t testing.TB) redis.UniversalClient {
	client := redis.NewUniversalClient(&redis.UniversalOptions{Addrs: s.Addrs, MasterName: s.Master})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// instance is one member of a fleet, with its own cache, clients and origins.
type instance struct {
	id         int
	cache      *runtime.Cache
	ledger     *ledger
	table      *table
	items      itemStore
	stock      stockWorkload // nil unless the site has Wrappers
	spread     int           // how many slots the random calls choose from
	arithmetic *arithmetic
	squares    *CachedSquares

	mu    sync.Mutex
	debts []*atomic.Int64
}

// itemStore is what the workload calls of Items.
type itemStore interface {
	ByID(ctx context.Context, id int64) (*Item, error)
	ByCode(ctx context.Context, code string) (*Item, error)
	ByIDs(ctx context.Context, ids []int64) ([]*Item, error)
	OnShelf(ctx context.Context, shelf int) ([]*Item, error)
	Create(ctx context.Context, item Item) error
	Insert(ctx context.Context, item Item) (int64, error)
	Update(ctx context.Context, item Item) error
	Delete(ctx context.Context, id int64) error
}

// stockWorkload is the calls that differ on a site with Wrappers.
type stockWorkload interface {
	step(w *worker, writeShare float64) error
	readAll(w *worker, like Item) error
	rename(w *worker, shelf int) error
}

// joinStock is set by stock_test.go, which is not compiled against the first release, since that reads no SQL.
var joinStock func(testing.TB, site, *instance)

var instances atomic.Int64

func (s site) join(t testing.TB, hooks ...redis.Hook) *instance {
	client := s.client(t)
	for _, hook := range hooks {
		client.AddHook(hook)
	}
	in := &instance{id: int(instances.Add(1)), spread: slots, arithmetic: new(arithmetic)}
	logger := slog.New(slog.DiscardHandler)
	if s.Ledger != "" {
		in.ledger = openLedger(t, s.Ledger)
		in.table = &table{database: s.database(t, in.ledger)}
		events, err := os.OpenFile(s.events(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		must(t, err)
		t.Cleanup(func() { must(t, events.Close()) })
		logger = slog.New(slog.NewTextHandler(events, nil)).With("instance", in.id)
	}
	var err error
	in.cache, err = runtime.New(runtime.Options{
		Redis: client, Namespace: s.Namespace, Window: s.Window, RedisTimeout: s.RedisTimeout, Logger: logger,
	})
	must(t, err)
	t.Cleanup(func() { _ = in.cache.Close() }) // Redis may be gone already
	in.squares, err = NewCachedSquares(in.arithmetic, in.cache)
	must(t, err)
	if s.Wrappers != nil {
		joinStock(t, s, in)
	} else if in.table != nil {
		in.items, err = NewCachedItems(in.table, in.cache)
		must(t, err)
	}
	return in
}

// total adds up a counter over the instance's methods.
func (in *instance) total(counter func(stats.Method) uint64) (n uint64) {
	for _, m := range in.cache.Stats().Methods {
		n += counter(m)
	}
	return n
}

// totalOf is total for one method.
func (in *instance) totalOf(method string, counter func(stats.Method) uint64) uint64 {
	return in.total(func(m stats.Method) uint64 {
		if m.Name != method {
			return 0
		}
		return counter(m)
	})
}

func rejections(m stats.Method) uint64 { return m.Rejections }
func localHits(m stats.Method) uint64  { return m.LocalHits }
func redisHits(m stats.Method) uint64  { return m.RedisHits }
func misses(m stats.Method) uint64     { return m.Misses }
func leaseWaits(m stats.Method) uint64 { return m.LeaseWaits }

// fleet is the instances of this process.
type fleet []*instance

func (s site) fleet(t testing.TB, size int, hooks ...redis.Hook) (f fleet) {
	for range size {
		f = append(f, s.join(t, hooks...))
	}
	return f
}

// work runs the workload until stop is called or the test ends.
func (f fleet) work(t testing.TB, load workload) (stop func()) {
	var stops []func()
	for _, in := range f {
		stops = append(stops, in.work(load))
	}
	stop = together(stops...)
	t.Cleanup(stop)
	return stop
}

func (f fleet) awaitFilters(t testing.TB) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for _, in := range f {
		must(t, in.cache.Ready(ctx))
	}
}

func (f fleet) total(counter func(stats.Method) uint64) (n uint64) {
	for _, in := range f {
		n += in.total(counter)
	}
	return n
}

func (f fleet) squareLoads() (n int64) {
	for _, in := range f {
		n += in.arithmetic.loads.Load()
	}
	return n
}

var newKeys atomic.Int64

// caches reports whether the fleet loads a new key once, and then has it in each local tier.
func (f fleet) caches(t testing.TB) bool {
	n, loads := newKeys.Add(1), f.squareLoads()
	for _, in := range f {
		before := in.totalOf("Of", localHits)
		for range 2 {
			must(t, readSquare(t.Context(), in.squares, n))
		}
		if in.totalOf("Of", localHits) == before {
			return false
		}
	}
	return f.squareLoads() == loads+1
}
