package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Dialect is the type of a generated key: the one place where the databases' SQL differs.
type Dialect string

// The databases that a [Store] runs on.
const (
	SQLite   Dialect = "INTEGER PRIMARY KEY AUTOINCREMENT"
	Postgres Dialect = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
)

// Store implements [Products] in SQL. It knows nothing of the cache.
type Store struct{ db *sql.DB }

// NewStore creates the table if it is missing.
func NewStore(ctx context.Context, db *sql.DB, dialect Dialect) (*Store, error) {
	_, err := db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS products (
			id       `+string(dialect)+`,
			sku      TEXT NOT NULL UNIQUE,
			name     TEXT NOT NULL,
			category TEXT NOT NULL,
			cents    BIGINT NOT NULL
		);
		CREATE INDEX IF NOT EXISTS products_by_category ON products (category, id)`)
	if err != nil {
		return nil, fmt.Errorf("creating the products table: %w", err)
	}
	return &Store{db}, nil
}

// ByID returns one product, or [ErrNotFound].
func (s *Store) ByID(ctx context.Context, id int64) (*Product, error) {
	return first(s.find(ctx, "id = $1", id))
}

// BySKU returns one product, or [ErrNotFound].
func (s *Store) BySKU(ctx context.Context, sku string) (*Product, error) {
	return first(s.find(ctx, "sku = $1", sku))
}

// ByIDs returns the products that exist, in any order.
func (s *Store) ByIDs(ctx context.Context, ids []int64) ([]*Product, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	marks, args := make([]string, len(ids)), make([]any, len(ids))
	for i, id := range ids {
		marks[i], args[i] = "$"+strconv.Itoa(i+1), id
	}
	return s.find(ctx, "id IN ("+strings.Join(marks, ", ")+")", args...)
}

// List returns a page of a category, and the size of the whole category.
func (s *Store) List(ctx context.Context, category string, page Page) (rows []*Product, total int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT count(*) FROM products WHERE category = $1", category).Scan(&total)
	if err != nil {
		return nil, 0, err
	}
	rows, err = s.find(ctx, "category = $1 ORDER BY id LIMIT $2 OFFSET $3", category, page.Limit, page.Offset)
	return rows, total, err
}

// Create inserts p and sets its ID.
func (s *Store) Create(ctx context.Context, p *Product) error {
	return translate(s.db.QueryRowContext(ctx,
		"INSERT INTO products (sku, name, category, cents) VALUES ($1, $2, $3, $4) RETURNING id",
		p.SKU, p.Name, p.Category, p.Cents).Scan(&p.ID))
}

// Update replaces the product that has p's ID.
func (s *Store) Update(ctx context.Context, p *Product) error {
	return translate(s.db.QueryRowContext(ctx,
		"UPDATE products SET sku = $1, name = $2, category = $3, cents = $4 WHERE id = $5 RETURNING id",
		p.SKU, p.Name, p.Category, p.Cents, p.ID).Scan(new(int64)))
}

// Delete removes a product.
func (s *Store) Delete(ctx context.Context, id int64) error {
	return translate(s.db.QueryRowContext(ctx, "DELETE FROM products WHERE id = $1 RETURNING id", id).Scan(new(int64)))
}

// AllIDs streams every product's ID.
func (s *Store) AllIDs(ctx context.Context) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		rows, err := s.db.QueryContext(ctx, "SELECT id FROM products")
		if err != nil {
			yield(0, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var id int64
			if err := rows.Scan(&id); !yield(id, err) {
				return
			}
		}
		// A scan that ends early must say so, or the filter would lack the remaining rows.
		if err := rows.Err(); err != nil {
			yield(0, err)
		}
	}
}

func (s *Store) find(ctx context.Context, where string, args ...any) ([]*Product, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT id, sku, name, category, cents FROM products WHERE "+where, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var products []*Product
	for rows.Next() {
		p := new(Product)
		if err := rows.Scan(&p.ID, &p.SKU, &p.Name, &p.Category, &p.Cents); err != nil {
			return nil, err
		}
		products = append(products, p)
	}
	return products, rows.Err()
}

func first(products []*Product, err error) (*Product, error) {
	if err != nil {
		return nil, err
	}
	if len(products) == 0 {
		return nil, ErrNotFound
	}
	return products[0], nil
}

// translate turns the drivers' errors into the package's.
func translate(err error) error {
	const postgresUnique, sqliteUnique = "23505", 2067
	var postgres interface{ SQLState() string }
	var sqlite interface{ Code() int }
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return ErrNotFound
	case errors.As(err, &postgres) && postgres.SQLState() == postgresUnique,
		errors.As(err, &sqlite) && sqlite.Code() == sqliteUnique:
		return ErrDuplicateSKU
	}
	return err
}
