package suite

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

const (
	us = "cachewright"
	// The sizes of a peer's local tier. The first is about what cachewright's default holds.
	withLocal, noLocal = 100_000, 0
)

// everyone is the contenders of the probes and the workload.
var everyone = []peers.Kind{us, peers.GoZero, peers.Rueidis, peers.Sturdyc, peers.GoRedisCache, peers.HandWritten}

// cache starts an instance at default settings, but for a quieter log and the changes.
func (st *stage) cache(addr string, changes ...func(*runtime.Options)) *runtime.Cache {
	options := runtime.Options{
		Redis: testenv.Client(st, addr), Namespace: "shop",
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
	}
	for _, change := range changes {
		change(&options)
	}
	cache := must(runtime.New(options))
	st.Cleanup(func() { _ = cache.Close() })
	return cache
}

// wrapper calls a generated constructor.
type wrapper[R any] func(origin *catalog.Memory, cache *runtime.Cache) (R, error)

func plainProducts(origin *catalog.Memory, cache *runtime.Cache) (catalog.Products, error) {
	return catalog.NewCachedProducts(origin, cache)
}

func sharedProducts(origin *catalog.Memory, cache *runtime.Cache) (catalog.Products, error) {
	return catalog.NewCachedSharedProducts(origin, cache)
}

func redisProducts(origin *catalog.Memory, cache *runtime.Cache) (catalog.Products, error) {
	return catalog.NewCachedRedisProducts(origin, cache)
}

// ours returns cachewright's lane.
func ours[R any](st *stage, wrap wrapper[R], work func(R) operation, changes ...func(*runtime.Options)) *lane {
	l := st.lane(us)
	l.cache = st.cache(l.addr, changes...)
	l.do = work(must(wrap(&l.origin, l.cache)))
	return l
}

// peer returns the lane of a peer that stands in for the generated wrapper of catalog.Products.
func (st *stage) peer(kind peers.Kind, local int, work func(catalog.Products) operation) *lane {
	l := st.lane(string(kind))
	l.do = work(st.products(kind, l.addr, local, &l.origin))
	return l
}

// products starts an instance of any contender.
func (st *stage) products(kind peers.Kind, addr string, local int, origin catalog.Products) catalog.Products {
	if kind == us {
		return must(catalog.NewCachedProducts(origin, st.cache(addr)))
	}
	return &peerProducts{openPeer(st, kind, addr, local, productSource(origin)), origin}
}

func openPeer[T any](st *stage, kind peers.Kind, addr string, local int, source peers.Source[T]) peers.Cache[T] {
	cache := must(peers.Open(kind, addr, local, source))
	st.Cleanup(func() { _ = cache.Close() })
	return cache
}

func productSource(origin catalog.Products) peers.Source[catalog.Product] {
	return peers.Source[catalog.Product]{
		Key: productKey, Load: origin.ByID, LoadMany: origin.ByIDs, Binary: catalog.BinaryProduct,
	}
}

func productKey(_ context.Context, id int64) string {
	// In one allocation, as a careful team would.
	return string(strconv.AppendInt(append(make([]byte, 0, 40), "shop:product:"...), id, 10))
}

// peerProducts writes as every peer advises: the origin first, then a delete.
type peerProducts struct {
	cache  peers.Cache[catalog.Product]
	origin catalog.Products
}

func (p *peerProducts) ByID(ctx context.Context, id int64) (*catalog.Product, error) {
	return p.cache.Get(ctx, id)
}

func (p *peerProducts) ByIDs(ctx context.Context, ids []int64) ([]*catalog.Product, error) {
	return p.cache.GetMany(ctx, ids)
}

func (p *peerProducts) Save(ctx context.Context, row *catalog.Product) error {
	if err := p.origin.Save(ctx, row); err != nil {
		return err
	}
	return p.cache.Delete(ctx, productKey(ctx, row.ID))
}

func (p *peerProducts) Touch(ctx context.Context, ids []int64) error {
	if err := p.origin.Touch(ctx, ids); err != nil {
		return err
	}
	return p.cache.Delete(ctx, peers.Source[catalog.Product]{Key: productKey}.Keys(ctx, ids)...)
}

// rawGet is the floor of a Redis hit: one GET of the hand-written encoding, which is not decoded.
func (st *stage) rawGet() *lane {
	l := st.lane("raw GET")
	rdb := testenv.Client(st, l.addr)
	values := make([]string, hotIDs)
	for i := range int64(hotIDs) {
		values[i] = string(catalog.BinaryProduct.Encode(nil, catalog.NewProduct(firstID+i)))
		check(rdb.Set(ctx, productKey(ctx, firstID+i), values[i], 0).Err())
	}
	l.do = func(id int64, _ bool) error {
		if value, err := rdb.Get(ctx, productKey(ctx, id)).Result(); value != values[id-firstID] {
			return wrong(id, err)
		}
		return nil
	}
	return l
}

func wrong(id int64, err error) error {
	if err != nil {
		return fmt.Errorf("ID %d: %w", id, err)
	}
	return fmt.Errorf("ID %d: wrong result", id)
}
