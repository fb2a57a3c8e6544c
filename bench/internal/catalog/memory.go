package catalog

import (
	"context"
	"iter"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
)

// Memory is an origin that costs next to nothing: it makes each row up, and keeps no write.
// Negative IDs are absent.
type Memory struct {
	Loads, Writes atomic.Int64 // keys read and written
	Listed        atomic.Int64 // AllIDs lists the IDs below this
	AfterScan     func()       // may be nil
}

// Noise is the incompressible data of every Blob.
var Noise = func() []byte {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
}()

func (m *Memory) ByID(_ context.Context, id int64) (*Product, error) {
	m.Loads.Add(1)
	if id < 0 {
		return nil, ErrNotFound
	}
	return NewProduct(id), nil
}

func (m *Memory) ByIDs(_ context.Context, ids []int64) ([]*Product, error) {
	m.Loads.Add(int64(len(ids)))
	rows := make([]*Product, 0, len(ids))
	for _, id := range ids {
		if id >= 0 {
			rows = append(rows, NewProduct(id))
		}
	}
	return rows, nil
}

func (m *Memory) BySKU(ctx context.Context, sku string) (*Product, error) {
	id, err := strconv.ParseInt(sku[len(skuPrefix):], 10, 64)
	if err != nil {
		return nil, err
	}
	return m.ByID(ctx, id)
}

func (m *Memory) ViaSKU(ctx context.Context, sku string) (*Product, error) { return m.BySKU(ctx, sku) }

func (m *Memory) InShop(ctx context.Context, _ int64, sku string) (*Product, error) {
	return m.BySKU(ctx, sku)
}

func (m *Memory) Find(ctx context.Context, q Query) (*Product, error) { return m.ByID(ctx, q.After) }

func (m *Memory) OfTenant(ctx context.Context, id int64) (*Product, error) { return m.ByID(ctx, id) }

func (m *Memory) List(_ context.Context, from int64, rows int) (*Page, error) {
	m.Loads.Add(1)
	page := &Page{Rows: make([]Product, rows)}
	for i := range page.Rows {
		page.Rows[i] = *NewProduct(from + int64(i))
	}
	return page, nil
}

func (m *Memory) Blob(_ context.Context, id int64, size int) (*Blob, error) {
	m.Loads.Add(1)
	return &Blob{ID: id, Data: Noise[:size:size]}, nil
}

func (m *Memory) Account(_ context.Context, id int64) (*Account, error) {
	m.Loads.Add(1)
	return &Account{ID: id, Hash: "hash", secret: "secret"}, nil
}

func (m *Memory) Save(context.Context, *Product) error {
	m.Writes.Add(1)
	return nil
}

func (m *Memory) Touch(_ context.Context, ids []int64) error {
	m.Writes.Add(int64(len(ids)))
	return nil
}

func (m *Memory) AllIDs(context.Context) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		for id := range m.Listed.Load() {
			if !yield(id, nil) {
				return
			}
		}
		if m.AfterScan != nil {
			m.AfterScan()
		}
	}
}
