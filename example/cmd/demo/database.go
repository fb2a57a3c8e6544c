package main

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/cachewright/cachewright/example/catalog"
)

const (
	rows         = 10_000
	queryLatency = 10 * time.Millisecond
)

// seed makes a catalogue with the IDs 1 to rows.
func seed(ctx context.Context, db *sql.DB) (*catalog.Store, error) {
	store, err := catalog.NewStore(ctx, db, catalog.SQLite)
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO products SELECT i, 'SKU-' || i, 'Product ' || i, 'tools', 100 + i FROM n`, rows)
	return store, err
}

// database measures the queries by ID that reach a store, and adds queryLatency to each.
type database struct {
	*catalog.Store

	mu      sync.Mutex
	running int
	load    load
}

type load struct {
	queries []time.Time // when each began
	peak    int         // the most that ran at once
}

func (d *database) ByID(ctx context.Context, id int64) (*catalog.Product, error) {
	d.mu.Lock()
	d.running++
	d.load = load{append(d.load.queries, time.Now()), max(d.load.peak, d.running)}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.running--
	}()
	time.Sleep(queryLatency)
	return d.Store.ByID(ctx, id)
}

// takeLoad returns the load since it was last called.
func (d *database) takeLoad() load {
	d.mu.Lock()
	defer d.mu.Unlock()
	taken := d.load
	d.load = load{}
	return taken
}
