package fleettest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// This file puts Stock and Backroom in the place of Items. It is compiled against the last release too.

func init() { joinStock = openStock }

// The values of site.Wrappers.
const (
	stock    = "Stock"
	backroom = "Backroom"
)

//go:embed stock.sql
var stockSchema string

// newStockSite is newSite for instances that have both wrappers. Its tables are in a schema of their own.
func newStockSite(t testing.TB, postgres string, addrs ...string) site {
	s, schema := newSite(t, "", addrs...), fmt.Sprint("stock", newKeys.Add(1))
	s.Namespace, s.Postgres, s.Wrappers = schema, postgres+"&search_path="+schema, []string{stock, backroom}
	l, db := openLedger(t, s.Ledger), connect(t, s.Postgres).pool
	_, err := db.Exec(t.Context(), "CREATE SCHEMA "+schema+";"+stockSchema)
	must(t, err)
	var rows pgx.Batch
	for shelf := range shelves {
		slot := nameSlot(shelf)
		l.slots[slot].begun.Store(firstVersion(slot))
		l.slots[slot].returned.Store(firstVersion(slot))
		rows.Queue("INSERT INTO shelves VALUES ($1, $2)", shelf, strconv.FormatInt(firstVersion(slot), 10))
	}
	items, err := l.rows.all(t.Context())
	must(t, err)
	for _, i := range items {
		rows.Queue("INSERT INTO items VALUES ($1, $2, $3, $4, $5)", i.ID, i.Code, i.Shelf, i.Slot, i.Version)
	}
	must(t, db.SendBatch(t.Context(), &rows).Close())
	return s
}

// only leaves an instance one of the two wrappers. It leaves a site of Items as it is.
func (s site) only(wrapper string) site {
	if s.Wrappers != nil {
		s.Wrappers = []string{wrapper}
	}
	return s
}

// stockItems is one instance's wrappers. The origin stands in for one that it lacks, but never for a write.
type stockItems struct {
	stock    Stock
	backroom Backroom
	writers  []StockWrites
	reads    []stockRead
}

func openStock(t testing.TB, s site, in *instance) {
	origin := stockTables{hookedConnection{in.table.database.(postgres)}}
	items := &stockItems{stock: origin, backroom: origin}
	var err error
	if slices.Contains(s.Wrappers, stock) {
		items.stock, err = NewCachedStock(origin, in.cache)
		must(t, err)
		items.writers = append(items.writers, items.stock)
	}
	if slices.Contains(s.Wrappers, backroom) {
		items.backroom, err = NewCachedBackroom(origin, in.cache)
		must(t, err)
		items.writers = append(items.writers, items.backroom)
	}
	for _, read := range stockReads {
		if slices.Contains(s.Wrappers, read.wrapper) {
			items.reads = append(items.reads, read)
		}
	}
	// With so few slots, most writes find their row in memory, and whole drops still leave hits.
	in.items, in.stock, in.spread = items, items, 64
}

func (s *stockItems) writer() StockWrites { return s.writers[rand.IntN(len(s.writers))] }

func found[T any](row T, err error) (*T, error) {
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNoItem
	}
	if err != nil {
		return nil, err
	}
	return &row, nil
}

func pointers(items []Item, err error) (rows []*Item, _ error) {
	for _, item := range items {
		rows = append(rows, &item)
	}
	return rows, err
}

func (s *stockItems) ByID(ctx context.Context, id int64) (*Item, error) {
	return found(s.stock.ByID(ctx, id))
}

func (s *stockItems) ByCode(ctx context.Context, code string) (*Item, error) {
	return found(s.stock.ByCode(ctx, code))
}

func (s *stockItems) ByIDs(ctx context.Context, ids []int64) ([]*Item, error) {
	return pointers(s.stock.ByIDs(ctx, ids))
}

func (s *stockItems) OnShelf(ctx context.Context, shelf int) ([]*Item, error) {
	return pointers(s.stock.OnShelf(ctx, shelf))
}

func (s *stockItems) Create(ctx context.Context, item Item) error {
	return s.writer().Create(ctx, item)
}

func (s *stockItems) Insert(ctx context.Context, item Item) (int64, error) {
	item.ID = itemAt(item.Slot, item.Version).ID
	return s.writer().Insert(ctx, item)
}

// Update sets only the columns that change, so that the drops are as narrow as they can be.
func (s *stockItems) Update(ctx context.Context, item Item) error {
	switch old := itemAt(item.Slot, item.Version-1); {
	case item.Code == old.Code && item.Shelf == old.Shelf:
		return s.writer().Edit(ctx, item.ID, item.Version)
	case item.Code == old.Code:
		return s.writer().Move(ctx, item.ID, item.Version, item.Shelf)
	case item.Shelf == old.Shelf:
		return s.writer().Recode(ctx, item.ID, item.Version, item.Code)
	}
	return s.writer().Update(ctx, item)
}

func (s *stockItems) Delete(ctx context.Context, id int64) error { return s.writer().Delete(ctx, id) }

// hookedConnection uses the context's transaction and runs its hook, where the generator does not look.
type hookedConnection struct{ postgres }

func (c hookedConnection) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	defer runHook(ctx)
	return c.in(ctx).Exec(ctx, sql, args...)
}

func (c hookedConnection) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	rows, err := c.in(ctx).Query(ctx, sql, args...)
	return hookedRows{rows, ctx}, err
}

func (c hookedConnection) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return hookedRow{c.in(ctx).QueryRow(ctx, sql, args...), ctx}
}

type hookedRows struct {
	pgx.Rows
	ctx context.Context
}

func (r hookedRows) Close() {
	r.Rows.Close()
	runHook(r.ctx)
}

type hookedRow struct {
	pgx.Row
	ctx context.Context
}

func (r hookedRow) Scan(into ...any) error {
	defer runHook(r.ctx)
	return r.Row.Scan(into...)
}
