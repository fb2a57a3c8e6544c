package suite

import (
	"context"
	"errors"

	"github.com/cachewright/cachewright/bench/internal/catalog"
)

func isProduct(p *catalog.Product, id int64, fully bool) bool {
	return p != nil && p.ID == id && len(p.Tags) == 3 && (!fully || p.Equal(catalog.NewProduct(id)))
}

func readOne(repo catalog.Products) operation {
	return func(id int64, warming bool) error {
		if p, err := repo.ByID(ctx, id); err != nil || !isProduct(p, id, warming) {
			return wrong(id, err)
		}
		return nil
	}
}

func readAbsent(get func(context.Context, int64) (*catalog.Product, error)) operation {
	return func(id int64, _ bool) error {
		if _, err := get(ctx, -id); !errors.Is(err, catalog.ErrNotFound) {
			return wrong(-id, err)
		}
		return nil
	}
}

// idsOf returns the rows of a batch. No two batches share one.
func idsOf(batch, rows int64) []int64 {
	ids := make([]int64, rows)
	for i := range ids {
		ids[i] = firstID + (batch-firstID)*rows + int64(i)
	}
	return ids
}

func readBatch(rows int64) func(catalog.Products) operation {
	return func(repo catalog.Products) operation {
		return func(batch int64, warming bool) error {
			ids := idsOf(batch, rows)
			got, err := repo.ByIDs(ctx, ids)
			if err != nil || len(got) != len(ids) {
				return wrong(batch, err)
			}
			for i, id := range ids {
				if !isProduct(got[i], id, warming) {
					return wrong(id, nil)
				}
			}
			return nil
		}
	}
}

func writeOne(repo catalog.Products) operation {
	row := catalog.NewProduct(0)
	return func(id int64, _ bool) error {
		row.ID = id
		return repo.Save(ctx, row)
	}
}
