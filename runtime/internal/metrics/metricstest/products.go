package metricstest

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// Secret is in every key and value of Products.
const Secret = "s3cret"

// Rows is how many products exist. Their numbers start at 0.
const Rows = 1000

// Products is a repository on a real cache, put together as generated code would.
type Products struct {
	Cache *runtime.Cache

	t           *testing.T
	byID, stock *wrap.Read[string]
	save        *wrap.Write
}

var errNoRow = errors.New("no such product")

func key(n int) string { return Secret + strconv.Itoa(n) }

// NewProducts returns once the filter is built.
func NewProducts(t *testing.T, options runtime.Options) *Products {
	options.Namespace, options.Settle, options.AuditRate = "shop", 10*time.Millisecond, runtime.AuditNone
	options.RedisTimeout = time.Minute // a busy machine must not open the breaker
	cache, err := runtime.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() })

	spec := wrap.ReadSpec[string]{
		Codec: wire.Erase(&wire.Codec[string]{
			Encode: wire.PutString[string],
			Decode: func(d *wire.Decoder) (v string) { wire.String(d, &v); return v },
		}),
		Key: (*wire.Key).Text,
		Load: func(_ context.Context, id string) (any, error) {
			if n, _ := strconv.Atoi(id[len(Secret):]); n >= Rows {
				return "", errNoRow
			}
			return id, nil
		},
		Absent:   func(_ string, _ any, err error) bool { return errors.Is(err, errNoRow) },
		NotFound: func(string) error { return errNoRow },
		Scan: func(_ context.Context, yield func(string) bool) error {
			for n := 0; n < Rows && yield(key(n)); n++ {
			}
			return nil
		},
	}
	p, repo := &Products{Cache: cache, t: t}, wrap.NewRepository("Products", "1", nil)
	spec.Policy = wrap.Policy{Name: "ByID", TTL: time.Hour, Null: time.Hour, Filter: &wrap.Filter{N: 4 * Rows}}
	p.byID = wrap.NewRead(repo, spec)
	spec.Policy = wrap.Policy{Name: "Stock", TTL: time.Hour, Tier: wrap.TierRedis}
	p.stock = wrap.NewRead(repo, spec)
	p.save = wrap.NewWrite(repo, wrap.WriteSpec{
		Name: "Save", Verb: wrap.VerbUpdate,
		Targets: []wrap.Target{{Read: p.byID.Reader}}, Keeps: []wrap.Reader{p.stock.Reader},
	})
	p.check(repo.Open(cache))
	p.check(cache.Ready(t.Context()))
	return p
}

func (p *Products) check(err error) {
	if err != nil && !errors.Is(err, errNoRow) {
		p.t.Error(err)
	}
}

// ByID is a read with both tiers and a filter.
func (p *Products) ByID(ctx context.Context, n int) {
	_, err := wrap.Get[string](ctx, p.byID, key(n))
	p.check(err)
}

// Stock is a read with no local tier.
func (p *Products) Stock(ctx context.Context, n int) {
	_, err := wrap.Get[string](ctx, p.stock, key(n))
	p.check(err)
}

// Save is a write that drops one entry of ByID.
func (p *Products) Save(ctx context.Context, n int) {
	p.check(p.save.Do(ctx, wrap.Scope{}, func(context.Context) error { return nil }, func(k *wrap.Keys) error {
		k.Text(key(n))
		k.Done()
		return nil
	}))
}
