package fleettest

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
)

// memory keeps the table in the ledger's mapped file, which leaves the processor to the caches.
// It holds each slot's version plus one, or zero for no row, with room for slots that the workload does not use.
type memory [4 * slots]atomic.Int64

// pending is a transaction: the rows that it has written, by slot, with nil for a deleted one.
type pending struct {
	db   *memory
	rows map[int]*Item
}

func (db *memory) begin(context.Context) (transaction, error) {
	return &pending{db, map[int]*Item{}}, nil
}

func (tx *pending) Rollback(context.Context) error { return nil }

func (tx *pending) Commit(context.Context) error {
	for slot, row := range tx.rows {
		tx.db.set(context.Background(), slot, row)
	}
	return nil
}

func (db *memory) set(ctx context.Context, slot int, row *Item) {
	switch tx, ok := ctx.Value(txKey{}).(*pending); {
	case ok:
		tx.rows[slot] = row
	case row == nil:
		db[slot].Store(0)
	default:
		db[slot].Store(row.Version + 1)
	}
}

func (db *memory) get(ctx context.Context, slot int) *Item {
	if tx, ok := ctx.Value(txKey{}).(*pending); ok {
		if row, written := tx.rows[slot]; written {
			return row
		}
	}
	if slot < 0 || slot >= len(db) {
		return nil
	}
	if stored := db[slot].Load(); stored > 0 {
		return new(itemAt(slot, stored-1))
	}
	return nil
}

// where returns the matching rows of so many slots.
func (db *memory) where(ctx context.Context, first, count int, matches func(Item) bool) (rows []*Item) {
	for slot := first; slot < first+count; slot++ {
		if row := db.get(ctx, slot); row != nil && matches(*row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (db *memory) all(ctx context.Context) ([]*Item, error) {
	return db.where(ctx, 0, len(db), func(Item) bool { return true }), nil
}

func (db *memory) withIDs(ctx context.Context, ids ...int64) (rows []*Item, _ error) {
	for _, id := range ids {
		rows = append(rows, db.where(ctx, int(id%idStride), 1, hasID(id))...)
	}
	return rows, nil
}

func (db *memory) withCode(ctx context.Context, code string) ([]*Item, error) {
	prefix, _, _ := strings.Cut(code, "/")
	slot, _ := strconv.Atoi(prefix) // whatever this gives for a code of another form, no row has that code
	return db.where(ctx, slot, 1, hasCode(code)), nil
}

func (db *memory) onShelf(ctx context.Context, shelf int) ([]*Item, error) {
	return db.where(ctx, shelf/2*shelfMates, shelfMates, hasShelf(shelf)), nil
}

func (db *memory) insert(ctx context.Context, item Item) (int64, error) {
	if db.get(ctx, item.Slot) != nil {
		return 0, errStrayed
	}
	item.ID = itemAt(item.Slot, item.Version).ID
	db.set(ctx, item.Slot, &item)
	return item.ID, nil
}

func (db *memory) update(ctx context.Context, item Item) error {
	return db.replace(ctx, item.ID, &item)
}

func (db *memory) delete(ctx context.Context, id int64) error { return db.replace(ctx, id, nil) }

func (db *memory) replace(ctx context.Context, id int64, row *Item) error {
	slot := int(id % idStride)
	if old := db.get(ctx, slot); old == nil || old.ID != id {
		return errStrayed
	}
	db.set(ctx, slot, row)
	return nil
}
