package suite

import (
	"bytes"
	"context"
	"fmt"
	"math/bits"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
)

// productBytes is about what a row takes in a local tier.
const productBytes = 800

// workingSet returns how many values of a size fit easily in every local tier.
func workingSet(bytes int) int64 { return 1 << (bits.Len(uint(min(hotIDs, 16<<20/bytes))) - 1) }

// read is a method of catalog.Shapes, with what a peer needs to cache it.
type read[T any] struct {
	name   string
	bytes  int
	call   func(r catalog.Shapes, ctx context.Context, id int64) (*T, error)
	is     func(v *T, id int64, fully bool) bool
	key    func(ctx context.Context, id int64) string
	binary catalog.Binary[T]
}

func (r read[T]) rows(s *suite) {
	for _, p := range places {
		s.row(r.name+", "+p.name, func(st *stage) {
			rivals := p.rivals(st,
				[]peers.Kind{peers.GoRedisCache, peers.Sturdyc}, []peers.Kind{peers.Rueidis, peers.CacheAside},
				func(kind peers.Kind) *lane { return r.peer(st, kind, p.local) })
			st.race(p.race(race{ids: workingSet(r.bytes)}), append([]*lane{r.ours(st, p)}, rivals...)...)
		})
	}
}

func (r read[T]) ours(st *stage, p place) *lane {
	return ours(st, p.shapes, func(repo catalog.Shapes) operation { return r.work(r.on(repo)) })
}

func (r read[T]) peer(st *stage, kind peers.Kind, local int) *lane {
	l := st.lane(string(kind))
	source := peers.Source[T]{Key: r.key, Load: r.on(&l.origin), Binary: r.binary}
	l.do = r.work(openPeer(st, kind, l.addr, local, source).Get)
	return l
}

func (r read[T]) on(repo catalog.Shapes) func(context.Context, int64) (*T, error) {
	return func(ctx context.Context, id int64) (*T, error) { return r.call(repo, ctx, id) }
}

func (r read[T]) work(get func(context.Context, int64) (*T, error)) operation {
	ctx := catalog.WithTenant(ctx, "acme")
	return func(id int64, warming bool) error {
		if v, err := get(ctx, id); err != nil || v == nil || !r.is(v, id, warming) {
			return wrong(id, err)
		}
		return nil
	}
}

func skuKey(_ context.Context, id int64) string { return "shop:sku:" + catalog.SKU(id) }

func query(id int64) catalog.Query {
	return catalog.Query{Shop: 7, Category: "office", InStock: true, After: id}
}

func productRead(
	name string,
	call func(catalog.Shapes, context.Context, int64) (*catalog.Product, error),
	key func(context.Context, int64) string,
) read[catalog.Product] {
	return read[catalog.Product]{name, productBytes, call, isProduct, key, catalog.BinaryProduct}
}

func listRead(rows int) read[catalog.Page] {
	return read[catalog.Page]{
		name: fmt.Sprint("list of ", rows), bytes: rows * productBytes, key: productKey, binary: catalog.BinaryPage,
		call: func(r catalog.Shapes, ctx context.Context, id int64) (*catalog.Page, error) {
			return r.List(ctx, id, rows)
		},
		is: func(page *catalog.Page, id int64, fully bool) bool {
			for i := range page.Rows {
				if !isProduct(&page.Rows[i], id+int64(i), fully) {
					return false
				}
			}
			return len(page.Rows) == rows
		},
	}
}

func blobRead(length int) read[catalog.Blob] {
	return read[catalog.Blob]{
		name: fmt.Sprintf("value of %d bytes", length), bytes: 2 * length, key: productKey, binary: catalog.BinaryBlob,
		call: func(r catalog.Shapes, ctx context.Context, id int64) (*catalog.Blob, error) {
			return r.Blob(ctx, id, length)
		},
		is: func(b *catalog.Blob, id int64, fully bool) bool {
			return b.ID == id && len(b.Data) == length && (!fully || bytes.Equal(b.Data, catalog.Noise[:length]))
		},
	}
}
