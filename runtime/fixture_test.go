package runtime_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// The tests here drive the runtime as generated code does, with specs that each can vary.

type row struct {
	ID   int64
	Name string
}

var (
	errNoRow = errors.New("no row")
	errBroke = errors.New("the origin broke")
	quiet    = slog.New(slog.DiscardHandler)

	rowCodec = &wire.Codec[*row]{
		Fingerprint: "row",
		Encode:      func(e *wire.Encoder, r *row) { wire.PutInt(e, r.ID); wire.PutString(e, r.Name) },
		Decode: func(d *wire.Decoder) (r *row) {
			r = new(row)
			wire.Int(d, &r.ID)
			wire.String(d, &r.Name)
			return r
		},
		Copy: func(r *row) *row { own := *r; return &own },
	}
	intCodec = &wire.Codec[int64]{
		Fingerprint: "int64",
		Encode:      wire.PutInt[int64],
		Decode:      func(d *wire.Decoder) (n int64) { wire.Int(d, &n); return n },
	}
)

// table is the origin.
type table struct {
	mu   sync.Mutex
	rows map[int64]string

	loads, scans atomic.Int64
	// These run after the rows have been read, and before the caller sees them.
	onLoad, onScan hook
}

type hook struct {
	atomic.Pointer[func(context.Context) error]
}

func (h *hook) set(f func(context.Context) error) { h.Store(&f) }

func (h *hook) run(ctx context.Context) error {
	if f := h.Load(); f != nil {
		return (*f)(ctx)
	}
	return nil
}

// pause holds the next run of the hook.
func (h *hook) pause(t *testing.T) *gate {
	g := newGate(t)
	h.set(g.pass)
	return g
}

// gate holds the first goroutine that passes it.
type gate struct {
	taken           atomic.Bool
	reached, opened chan struct{}
	open            func()
}

func newGate(t *testing.T) *gate {
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	t.Cleanup(g.open)
	return g
}

func (g *gate) pass(ctx context.Context) error {
	if g.taken.Swap(true) {
		return nil
	}
	close(g.reached)
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func newTable(names ...string) *table {
	db := &table{rows: map[int64]string{}}
	for i, name := range names {
		db.rows[int64(i+1)] = name
	}
	return db
}

// set stores a row; an empty name deletes it.
func (db *table) set(id int64, name string) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.rows[id] = name; name == "" {
		delete(db.rows, id)
	}
}

func (db *table) find(ctx context.Context, ids ...int64) (found []*row, err error) {
	db.loads.Add(1)
	db.mu.Lock()
	for _, id := range ids {
		if name, ok := db.rows[id]; ok {
			found = append(found, &row{id, name})
		}
	}
	db.mu.Unlock()
	return found, db.onLoad.run(ctx)
}

func (db *table) ids() []int64 {
	db.mu.Lock()
	defer db.mu.Unlock()
	return slices.Sorted(maps.Keys(db.rows))
}

func first(rows []*row, err error) (*row, error) {
	if len(rows) == 0 || err != nil {
		return nil, cmp.Or(err, errNoRow)
	}
	return rows[0], nil
}

// byText describes a read with a string key.
func byText(name string, load func(string) (*row, error)) wrap.ReadSpec[string] {
	return wrap.ReadSpec[string]{
		Policy: wrap.Policy{Name: name, TTL: time.Hour, Null: time.Hour, Text: true, Loose: true},
		Codec:  wire.Erase(rowCodec), Key: (*wire.Key).Text,
		Load:     func(_ context.Context, text string) (any, error) { return load(text) },
		Absent:   func(_ string, _ any, err error) bool { return errors.Is(err, errNoRow) },
		NotFound: func(string) error { return errNoRow },
	}
}

// setup is how one instance differs from the usual.
type setup struct {
	runtime.Options
	policy   func(*wrap.Policy) // of ByID
	until    func(int64, any) time.Time
	shape    string
	codec    *wire.Codec[*row]
	bloom    *wrap.Filter
	tenanted bool
	option   runtime.RepositoryOption
}

// instance is one process's cache and wrapper.
type instance struct {
	t     *testing.T
	db    *table
	cache *runtime.Cache
	repo  *wrap.Repository

	byID           *wrap.Read[int64]
	byName         *wrap.Read[string]
	count          *wrap.Read[struct{}]
	byIDs          *wrap.Batch[int64, *row]
	save, remove   *wrap.Write
	create, upsert *wrap.Write
}

type tenantKey struct{}

func asTenant(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, tenantKey{}, name)
}

func newCache(t *testing.T, o runtime.Options) *runtime.Cache {
	t.Helper()
	o.Namespace, o.Logger = cmp.Or(o.Namespace, "test"), cmp.Or(o.Logger, quiet)
	// A busy machine must not pass for a failing Redis.
	o.RedisTimeout = cmp.Or(o.RedisTimeout, 10*time.Second)
	cache, err := runtime.New(o)
	must(t, err)
	t.Cleanup(func() { _ = cache.Close() })
	return cache
}

func start(t *testing.T, db *table, s setup) *instance {
	t.Helper()
	if s.bloom != nil {
		s.Settle, s.AuditRate = cmp.Or(s.Settle, 20*time.Millisecond), cmp.Or(s.AuditRate, runtime.AuditNone)
	}
	var options []runtime.RepositoryOption
	if s.option != nil {
		options = append(options, s.option)
	}
	in := &instance{t: t, db: db, cache: newCache(t, s.Options), repo: wrap.NewRepository("Rows", s.shape, options)}
	var tenant *wrap.Tenant
	if s.tenanted {
		tenant = &wrap.Tenant{Parts: 1, Key: func(ctx context.Context, k *wire.Key) bool {
			name, _ := ctx.Value(tenantKey{}).(string)
			k.Text(name)
			return name != ""
		}}
	}
	policy := func(name string) wrap.Policy {
		return wrap.Policy{Name: name, TTL: 10 * time.Minute, Null: 30 * time.Second, Jitter: 0.1, Tenant: tenant,
			Text: s.tenanted || name == "ByName"}
	}
	byID := wrap.ReadSpec[int64]{
		Policy: policy("ByID"), Codec: wire.Erase(cmp.Or(s.codec, rowCodec)), Until: s.until, Detach: wire.Same[int64],
		Key:      (*wire.Key).Int,
		Load:     func(ctx context.Context, id int64) (any, error) { return first(db.find(ctx, id)) },
		Absent:   func(_ int64, _ any, err error) bool { return errors.Is(err, errNoRow) },
		NotFound: func(int64) error { return errNoRow },
		Scan: func(ctx context.Context, yield func(int64) bool) error {
			db.scans.Add(1)
			slices.Values(db.ids())(yield)
			return db.onScan.run(ctx)
		},
	}
	if byID.Policy.Filter = s.bloom; s.policy != nil {
		s.policy(&byID.Policy)
	}
	in.byID = wrap.NewRead(in.repo, byID)
	in.byIDs = wrap.NewBatch(in.byID, "ByIDs", func(ctx context.Context, ids []int64, found func(int64, *row)) error {
		rows, err := db.find(ctx, ids...)
		for _, r := range rows {
			found(r.ID, r)
		}
		return err
	})
	in.byName = wrap.NewVia(in.repo, wrap.ReadSpec[string]{
		Policy: policy("ByName"), Codec: wire.Erase(rowCodec), Key: (*wire.Key).Text,
		Load: func(ctx context.Context, name string) (any, error) {
			rows, err := db.find(ctx, db.ids()...)
			return first(slices.DeleteFunc(rows, func(r *row) bool { return r.Name != name }), err)
		},
		Absent:   func(_ string, _ any, err error) bool { return errors.Is(err, errNoRow) },
		NotFound: func(string) error { return errNoRow },
	}, in.byID, intCodec, func(_ string, r any) int64 { return r.(*row).ID })
	in.count = wrap.NewRead(in.repo, wrap.ReadSpec[struct{}]{
		Policy: policy("Count"), Codec: wire.Erase(intCodec), Key: func(*wire.Key, struct{}) {},
		Load: func(ctx context.Context, _ struct{}) (any, error) {
			rows, err := db.find(ctx, db.ids()...)
			return int64(len(rows)), err
		},
	})
	write := func(name string, verb wrap.Verb, target wrap.Target) *wrap.Write {
		target.Read = in.byID.Reader
		return wrap.NewWrite(in.repo, wrap.WriteSpec{
			Name: name, Verb: verb, Refused: wrap.RefusedByDatabase, Tenant: tenant, Targets: []wrap.Target{target},
		})
	}
	in.save, in.remove = write("Save", wrap.VerbWrite, wrap.Target{}), write("Delete", wrap.VerbDelete, wrap.Target{})
	in.create = write("Create", wrap.VerbWrite, wrap.Target{FromResults: true})
	in.upsert = write("Import", wrap.VerbWrite, wrap.Target{Prefix: true})
	must(t, in.repo.Open(in.cache))
	return in
}

func naming(ids ...int64) func(*wrap.Keys) error {
	return func(k *wrap.Keys) error {
		for _, id := range ids {
			k.Int(id)
			k.Done()
		}
		return nil
	}
}

// put saves a row through the wrapper, or deletes it if the name is empty.
func (in *instance) put(id int64, name string) { in.putIn(context.Background(), id, name) }

func (in *instance) putIn(ctx context.Context, id int64, name string) {
	in.t.Helper()
	write := in.save
	if name == "" {
		write = in.remove
	}
	set := func(context.Context) error { in.db.set(id, name); return nil }
	if err := write.Do(ctx, wrap.Scope{}, set, naming(id)); err != nil {
		in.t.Error(err)
	}
}

// name reads a row's name, which is empty if it is absent.
func (in *instance) name(ctx context.Context, id int64) string {
	r, err := wrap.Get[*row](ctx, in.byID, id)
	switch {
	case errors.Is(err, errNoRow):
		return ""
	case err != nil:
		return "error: " + err.Error()
	}
	return r.Name
}

func (in *instance) expect(id int64, name string) {
	in.t.Helper()
	equal(in.t, "the name", in.name(context.Background(), id), name)
}

func (in *instance) names(ids ...int64) string {
	var names []string
	keep := func(_ int64, r *row) { names = append(names, r.Name) }
	if err := wrap.GetMany(context.Background(), in.byIDs, ids, keep); err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(names, " ")
}

func (in *instance) stats(method string) stats.Method {
	methods := in.cache.Stats().Methods
	return methods[slices.IndexFunc(methods, func(m stats.Method) bool { return m.Name == method })]
}

func (in *instance) filter() stats.Filter { return in.cache.Stats().Filters[0] }

func (in *instance) ready() *instance {
	in.t.Helper()
	ctx, cancel := context.WithTimeout(in.t.Context(), patience)
	defer cancel()
	must(in.t, in.cache.Ready(ctx))
	return in
}

// fleet starts instances that share a Redis, or returns the same one each time if there is none.
type fleet func(db *table, s setup) *instance

// everywhere runs a test without Redis, on one node, and on a cluster.
func everywhere(t *testing.T, test func(*testing.T, fleet)) {
	t.Parallel()
	t.Run("alone", func(t *testing.T) {
		var only *instance
		test(t, func(db *table, s setup) *instance {
			if only == nil {
				only = start(t, db, s)
			}
			return only
		})
	})
	t.Run("node", func(t *testing.T) { test(t, onNode(t, testenv.AnyRedis(t))) })
	t.Run("cluster", func(t *testing.T) {
		testenv.Program(t, "redis-server")
		namespace := rand.Text()
		test(t, func(db *table, s setup) *instance {
			client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: sharedCluster().Addrs()})
			t.Cleanup(func() { _ = client.Close() })
			s.Redis, s.Namespace = client, namespace
			return start(t, db, s)
		})
	})
}

func onNode(t *testing.T, addr string) fleet {
	return func(db *table, s setup) *instance {
		if s.Redis == nil {
			s.Redis = testenv.Client(t, addr)
		}
		return start(t, db, s)
	}
}
