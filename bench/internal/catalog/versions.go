package catalog

import (
	"context"
	"sync/atomic"
)

// Versions is an origin that costs next to nothing, and keeps each row's version so that a stale read shows.
// It has the two methods that the service calls.
type Versions struct {
	Products
	writes []atomic.Int64
}

// NewVersions returns an origin with the rows whose IDs are below rows.
func NewVersions(rows int) *Versions { return &Versions{writes: make([]atomic.Int64, rows)} }

func (v *Versions) ByID(_ context.Context, id int64) (*Product, error) {
	p := NewProduct(id)
	p.Version += v.writes[id].Load()
	return p, nil
}

// Save raises the row's version, and sets p's to that.
func (v *Versions) Save(_ context.Context, p *Product) error {
	p.Version = 1 + v.writes[p.ID].Add(1)
	return nil
}
