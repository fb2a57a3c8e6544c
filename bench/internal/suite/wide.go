package suite

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
)

func wide(s *suite) {
	s.raceTable("wide", s.Time/4, "Every shape of call, by one caller. "+
		"sturdyc shares its local results where cachewright copies them; "+
		"plain cache-aside has a hand-written codec and no guards.")

	productRead("string key", func(r catalog.Shapes, ctx context.Context, id int64) (*catalog.Product, error) {
		return r.BySKU(ctx, catalog.SKU(id))
	}, skuKey).rows(s)
	productRead("composite key", func(r catalog.Shapes, ctx context.Context, id int64) (*catalog.Product, error) {
		return r.InShop(ctx, id%100, catalog.SKU(id))
	}, func(_ context.Context, id int64) string {
		return "shop:" + strconv.FormatInt(id%100, 10) + ":" + catalog.SKU(id)
	}).rows(s)
	productRead("struct key", func(r catalog.Shapes, ctx context.Context, id int64) (*catalog.Product, error) {
		return r.Find(ctx, query(id))
	}, func(_ context.Context, id int64) string {
		q := query(id)
		return fmt.Sprintf("shop:find:%d:%s:%t:%d", q.Shop, q.Category, q.InStock, q.After)
	}).rows(s)
	productRead("tenant", catalog.Shapes.OfTenant, func(ctx context.Context, id int64) string {
		return "shop:" + catalog.Tenant(ctx) + ":" + strconv.FormatInt(id, 10)
	}).rows(s)
	// The peers keep a second copy of the row under this key, which a write by ID would miss.
	productRead("via", func(r catalog.Shapes, ctx context.Context, id int64) (*catalog.Product, error) {
		return r.ViaSKU(ctx, catalog.SKU(id))
	}, skuKey).rows(s)

	for _, rows := range []int{10, 1000, 10_000} {
		listRead(rows).rows(s)
	}
	for _, bytes := range []int{50, 10_000, 100_000, 1_000_000} {
		blobRead(bytes).rows(s)
	}
	for _, rows := range []int64{1, 10, 100, 1000, 10_000} {
		batches := race{ids: workingSet(int(rows) * productBytes), keys: rows}
		productRows(s, fmt.Sprint("batch of ", rows), batches, readBatch(rows),
			[]peers.Kind{peers.Sturdyc}, []peers.Kind{peers.Sturdyc, peers.CacheAside})
	}
	// Past Options.AbsenceRate, a miss on an absence stores nothing.
	productRows(s, "absence", race{}, func(repo catalog.Products) operation { return readAbsent(repo.ByID) },
		[]peers.Kind{peers.Sturdyc}, []peers.Kind{peers.GoZero, peers.Rueidis})

	for _, keys := range []int64{100, 1000} {
		s.row(fmt.Sprintf("write that names %d", keys), func(st *stage) {
			work := func(repo catalog.Products) operation {
				return func(batch int64, _ bool) error { return repo.Touch(ctx, idsOf(batch, keys)) }
			}
			st.race(race{ids: 16, keys: keys, path: loneWrites},
				ours(st, plainProducts, work), st.peer(peers.CacheAside, noLocal, work))
		})
	}
	metricsRows(s)
}

// productRows measures a read of catalog.Products in each place.
func productRows(s *suite, name string, r race, work func(catalog.Products) operation, local, remote []peers.Kind) {
	for _, p := range places {
		s.row(name+", "+p.name, func(st *stage) {
			rivals := p.rivals(st, local, remote, func(kind peers.Kind) *lane { return st.peer(kind, p.local, work) })
			st.race(p.race(r), append([]*lane{ours(st, p.products(), work)}, rivals...)...)
		})
	}
}

// wideTargets matches the rows and peers that cachewright aims to equal.
var wideTargets = regexp.MustCompile(`^batch of 10+, miss/sturdyc$|^via, Redis hit/rueidisaside$`)

func wideTarget(row string, peer peers.Kind) string {
	return only(wideTargets.MatchString(row+"/"+string(peer)), "1x")
}
