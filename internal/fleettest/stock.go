package fleettest

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

//go:generate go tool cachewright

// Stock has the rows of Items, with every verb, key and drop derived from SQL.
//
//cache:repository ttl=1m
//cache:notfound pgx.ErrNoRows
//cache:context none
//cache:schema postgres stock.sql
//cache:get By*, OnShelf, Placed
type Stock interface {
	ByID(ctx context.Context, id int64) (Item, error)
	ByCode(ctx context.Context, code string) (Item, error)
	ByIDs(ctx context.Context, ids []int64) ([]Item, error)
	OnShelf(ctx context.Context, shelf int) ([]Item, error)
	Placed(ctx context.Context, id int64) (PlacedItem, error)
	StockWrites
}

// Backroom is a second repository on the same tables. Only the schema connects the two.
//
//cache:repository ttl=1m
//cache:notfound pgx.ErrNoRows
//cache:context none
//cache:schema postgres stock.sql
//cache:get Shelved
type Backroom interface {
	Shelved(ctx context.Context, shelf int) ([]Item, error)
	StockWrites
}

// StockWrites are in both repositories. None of them learns the shelf or the code that a row had before.
type StockWrites interface {
	Create(ctx context.Context, item Item) error
	Insert(ctx context.Context, item Item) (int64, error)
	Edit(ctx context.Context, id, version int64) error
	Move(ctx context.Context, id, version int64, shelf int) error
	Recode(ctx context.Context, id, version int64, code string) error
	Update(ctx context.Context, item Item) error
	Delete(ctx context.Context, id int64) error
	Beat(ctx context.Context, id int64) error
	Rename(ctx context.Context, shelf int, name string) error
}

// PlacedItem is an item with the name of its shelf.
type PlacedItem struct {
	ID        int64
	Code      string
	Shelf     int
	Slot      int
	Version   int64
	ShelfName string
}

type connection interface {
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
	Query(context.Context, string, ...any) (pgx.Rows, error)
	QueryRow(context.Context, string, ...any) pgx.Row
}

// stockTables is the origin of both. It is as plain as sqlc's code, so that the generator can follow each value.
type stockTables struct{ db connection }

const selectItems = "SELECT id, code, shelf, slot, version FROM items "

func (s stockTables) one(ctx context.Context, query string, key any) (Item, error) {
	var i Item
	err := s.db.QueryRow(ctx, query, key).Scan(&i.ID, &i.Code, &i.Shelf, &i.Slot, &i.Version)
	return i, err
}

func (s stockTables) list(ctx context.Context, query string, key any) ([]Item, error) {
	rows, err := s.db.Query(ctx, query, key)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []Item
	for rows.Next() {
		var i Item
		if err := rows.Scan(&i.ID, &i.Code, &i.Shelf, &i.Slot, &i.Version); err != nil {
			return nil, err
		}
		items = append(items, i)
	}
	return items, rows.Err()
}

func (s stockTables) ByID(ctx context.Context, id int64) (Item, error) {
	return s.one(ctx, selectItems+"WHERE id = $1", id)
}

func (s stockTables) ByCode(ctx context.Context, code string) (Item, error) {
	return s.one(ctx, selectItems+"WHERE code = $1", code)
}

func (s stockTables) ByIDs(ctx context.Context, ids []int64) ([]Item, error) {
	return s.list(ctx, selectItems+"WHERE id = ANY($1)", ids)
}

func (s stockTables) OnShelf(ctx context.Context, shelf int) ([]Item, error) {
	return s.list(ctx, selectItems+"WHERE shelf = $1 ORDER BY id", shelf)
}

func (s stockTables) Shelved(ctx context.Context, shelf int) ([]Item, error) {
	return s.list(ctx, selectItems+"WHERE shelf = $1 ORDER BY slot DESC", shelf)
}

func (s stockTables) Placed(ctx context.Context, id int64) (PlacedItem, error) {
	var p PlacedItem
	err := s.db.QueryRow(ctx, `SELECT i.id, i.code, i.shelf, i.slot, i.version, s.name
		FROM items i JOIN shelves s ON s.id = i.shelf WHERE i.id = $1`, id).
		Scan(&p.ID, &p.Code, &p.Shelf, &p.Slot, &p.Version, &p.ShelfName)
	return p, err
}

func (s stockTables) Create(ctx context.Context, item Item) error {
	_, err := s.db.Exec(ctx, "INSERT INTO items (id, code, shelf, slot, version) VALUES ($1, $2, $3, $4, $5)",
		item.ID, item.Code, item.Shelf, item.Slot, item.Version)
	return err
}

// Insert adds zero to the ID, so that the wrapper learns it only from the result, as with a sequence.
func (s stockTables) Insert(ctx context.Context, item Item) (int64, error) {
	var id int64
	err := s.db.QueryRow(ctx,
		"INSERT INTO items (id, code, shelf, slot, version) VALUES ($1::bigint + 0, $2, $3, $4, $5) RETURNING id",
		item.ID, item.Code, item.Shelf, item.Slot, item.Version).Scan(&id)
	return id, err
}

// Edit changes a column that every read returns, and none tests.
func (s stockTables) Edit(ctx context.Context, id, version int64) error {
	_, err := s.db.Exec(ctx, "UPDATE items SET version = $2 WHERE id = $1", id, version)
	return err
}

func (s stockTables) Move(ctx context.Context, id, version int64, shelf int) error {
	_, err := s.db.Exec(ctx, "UPDATE items SET version = $2, shelf = $3 WHERE id = $1", id, version, shelf)
	return err
}

func (s stockTables) Recode(ctx context.Context, id, version int64, code string) error {
	_, err := s.db.Exec(ctx, "UPDATE items SET version = $2, code = $3 WHERE id = $1", id, version, code)
	return err
}

func (s stockTables) Update(ctx context.Context, item Item) error {
	_, err := s.db.Exec(ctx, "UPDATE items SET version = $2, shelf = $3, code = $4 WHERE id = $1",
		item.ID, item.Version, item.Shelf, item.Code)
	return err
}

func (s stockTables) Delete(ctx context.Context, id int64) error {
	_, err := s.db.Exec(ctx, "DELETE FROM items WHERE id = $1", id)
	return err
}

// Beat changes a column that no read uses.
func (s stockTables) Beat(ctx context.Context, id int64) error {
	_, err := s.db.Exec(ctx, "UPDATE items SET beats = beats + 1 WHERE id = $1", id)
	return err
}

func (s stockTables) Rename(ctx context.Context, shelf int, name string) error {
	_, err := s.db.Exec(ctx, "UPDATE shelves SET name = $2 WHERE id = $1", shelf, name)
	return err
}
