package catalog

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Postgres is a real origin. It has the two methods that the workload calls.
type Postgres struct {
	Products
	Reads atomic.Int64

	pool  *pgxpool.Pool
	table string
}

// NewPostgres creates a table, with the rows whose IDs are below rows.
func NewPostgres(ctx context.Context, pool *pgxpool.Pool, table string, rows int) (*Postgres, error) {
	db := &Postgres{pool: pool, table: pgx.Identifier{table}.Sanitize()}
	if _, err := pool.Exec(ctx, `create table `+db.table+` (id bigint primary key, version bigint, sku text, name text,
		description text, in_stock boolean, tags text[], created timestamptz, updated timestamptz)`); err != nil {
		return nil, err
	}
	columns := []string{"id", "version", "sku", "name", "description", "in_stock", "tags", "created", "updated"}
	_, err := pool.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromSlice(rows, func(id int) ([]any, error) {
		return NewProduct(int64(id)).fields(), nil
	}))
	return db, err
}

func (p *Product) fields() []any {
	return []any{&p.ID, &p.Version, &p.SKU, &p.Name, &p.Description, &p.InStock, &p.Tags, &p.Created, &p.Updated}
}

func (db *Postgres) ByID(ctx context.Context, id int64) (*Product, error) {
	db.Reads.Add(1)
	p := new(Product)
	switch err := db.pool.QueryRow(ctx, `select * from `+db.table+` where id = $1`, id).Scan(p.fields()...); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, ErrNotFound
	case err != nil:
		return nil, err
	}
	return p, nil
}

// Save raises the row's version, and sets p's to that.
func (db *Postgres) Save(ctx context.Context, p *Product) error {
	statement := `update ` + db.table + ` set version = version + 1 where id = $1 returning version`
	return db.pool.QueryRow(ctx, statement, p.ID).Scan(&p.Version)
}
