package catalog_test

import (
	"testing"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/example/internal/embedded"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime/cachetest"
)

// Under cachetest any test checks the annotations too: it fails if the cache would
// have answered a read differently from the store. So read everything after each write.
func TestAnnotations(t *testing.T) {
	ctx := t.Context()
	db, err := embedded.SQLite()
	check.OK(t, err)
	defer db.Close()
	store, err := catalog.NewStore(ctx, db, catalog.SQLite)
	check.OK(t, err)

	products, err := catalog.NewCachedProducts(store, cachetest.New(t))
	check.OK(t, err)

	// expect counts the rows that each read finds.
	expect := func(byID, byOldSKU, inOldCategory int) {
		t.Helper()
		one, _ := products.ByID(ctx, 1)
		many, _ := products.ByIDs(ctx, []int64{1, 2})
		bySKU, _ := products.BySKU(ctx, "SAW-1")
		_, total, err := products.List(ctx, "tools", catalog.Page{Limit: 10})
		check.OK(t, err)
		rightByID := (one != nil) == (byID == 1) && len(many) == byID
		if !rightByID || (bySKU != nil) != (byOldSKU == 1) || total != inOldCategory {
			t.Errorf("ByID %v, ByIDs %v, BySKU %v, List %d", one, many, bySKU, total)
		}
	}
	expect(0, 0, 0)
	saw := &catalog.Product{SKU: "SAW-1", Name: "Saw", Category: "tools", Cents: 1500}
	check.OK(t, products.Create(ctx, saw))
	expect(1, 1, 1)
	saw.SKU, saw.Category = "SAW-2", "sale"
	check.OK(t, products.Update(ctx, saw))
	expect(1, 0, 0)
	check.OK(t, products.Delete(ctx, saw.ID))
	expect(0, 0, 0)
}
