package fleettest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
)

// workload describes the random calls of each instance.
type workload struct {
	Seed       uint64
	Workers    int
	WriteShare float64
	Pause      time.Duration // of each worker, after each call
	Prompt     bool          // the origin does not dawdle
}

// worker makes random calls on one instance. Its choices follow from the seed; their interleaving does not.
type worker struct {
	*instance
	*ledger
	*rand.Rand
	ctx context.Context
}

// work runs the workload until stop is called.
func (in *instance) work(l *ledger, load workload) (stop func()) {
	ctx := context.Background()
	if !load.Prompt {
		ctx = afterQuery(ctx, dawdle)
	}
	var stops []func()
	for i := range load.Workers {
		w := &worker{in, l, rand.New(rand.NewPCG(load.Seed, uint64(in.id)<<32|uint64(i))), ctx}
		stops = append(stops, repeat(load.Pause, func() { w.count(w.step(load.WriteShare)) }))
	}
	return together(append(stops, repeat(20*time.Millisecond, in.settleDebts))...)
}

func (w *worker) count(err error) {
	w.calls.Add(1)
	if errors.Is(err, runtime.ErrOverloaded) {
		w.shed.Add(1)
	} else if err != nil {
		w.complain(&w.failures, "instance %d: %v", w.id, err)
	}
}

func (w *worker) step(writeShare float64) error {
	if w.Float64() < writeShare {
		return w.write()
	}
	defer timed(&w.longestRead)()
	switch n := w.IntN(100); {
	case n < 55:
		return w.readByID()
	case n < 75:
		return w.readByCode()
	case n < 80:
		return w.readBatch()
	case n < 83:
		return w.readShelf()
	}
	return readAbsent(w.ctx, w.items, w.Int64())
}

// pickSlot favours low slots, so that a few are contended.
func (w *worker) pickSlot() int { return w.IntN(1 + w.IntN(slots)) }

// slotToRead often follows the latest write, since some mistakes show for only a window after it.
func (w *worker) slotToRead() int {
	if w.IntN(4) == 0 {
		return int(w.lastWritten.Load())
	}
	return w.pickSlot()
}

// near returns a slot's row as it is, was or soon will be.
func (w *worker) near(slot int) Item {
	return itemAt(slot, max(w.slots[slot].returned.Load()+w.Int64N(5)-2, 0))
}

func hasID(id int64) func(Item) bool { return func(item Item) bool { return item.ID == id } }

func (w *worker) readByID() error {
	like := w.near(w.slotToRead())
	began := w.start(like.Slot)
	got, err := w.items.ByID(w.ctx, like.ID)
	return w.judgeRow(began, answer{"ByID", like.Slot, hasID(like.ID), got}, err)
}

func (w *worker) readByCode() error {
	like := w.near(w.slotToRead())
	began := w.start(like.Slot)
	got, err := w.items.ByCode(w.ctx, like.Code)
	return w.judgeRow(began, answer{"ByCode", like.Slot, func(item Item) bool { return item.Code == like.Code }, got}, err)
}

func (w *worker) judgeRow(began start, a answer, err error) error {
	if err != nil && err != ErrNoItem {
		return err
	}
	if (a.got == nil) != (err != nil) {
		return fmt.Errorf("%s gave %v with the error %w", a.query, a.got, err)
	}
	w.judge(w.id, began, a)
	return nil
}

func (w *worker) readBatch() error {
	var ids []int64
	var expected []answer
	for slot := w.slotToRead(); slot < slots && len(ids) < 6; slot += 1 + w.IntN(4) {
		id := w.near(slot).ID
		ids, expected = append(ids, id), append(expected, answer{query: "ByIDs", slot: slot, matches: hasID(id)})
	}
	return w.judgeRows(expected, func() ([]*Item, error) { return w.items.ByIDs(w.ctx, ids) })
}

func (w *worker) readShelf() error {
	like := w.near(w.slotToRead())
	expected := make([]answer, shelfMates)
	for i := range expected {
		expected[i] = answer{query: "OnShelf", slot: like.Slot - like.Slot%shelfMates + i, matches: func(item Item) bool { return item.Shelf == like.Shelf }}
	}
	return w.judgeRows(expected, func() ([]*Item, error) { return w.items.OnShelf(w.ctx, like.Shelf) })
}

// judgeRows judges a read of several slots, each of which it may or may not return.
func (w *worker) judgeRows(answers []answer, read func() ([]*Item, error)) error {
	began := make([]start, len(answers))
	for i, a := range answers {
		began[i] = w.start(a.slot)
	}
	rows, err := read()
	if err != nil {
		return err
	}
	for _, row := range rows {
		i := slices.IndexFunc(answers, func(a answer) bool { return a.slot == row.Slot })
		if i < 0 || answers[i].got != nil {
			return fmt.Errorf("%s gave the stray row %+v", answers[0].query, row)
		}
		answers[i].got = row
	}
	for i, a := range answers {
		w.judge(w.id, began[i], a)
	}
	return nil
}

// readAbsent asks for an ID that never exists.
func readAbsent(ctx context.Context, items Items, random int64) error {
	got, err := items.ByID(ctx, -1-random)
	switch err {
	case ErrNoItem:
		return nil
	case nil:
		return fmt.Errorf("ByID gave %+v for an ID that never existed", got)
	}
	return err
}

// take reserves the next version of a free slot.
func (w *worker) take() (item Item, release func()) {
	for {
		slot := w.pickSlot()
		if s := &w.slots[slot]; s.taken.CompareAndSwap(false, true) {
			w.lastWritten.Store(int64(slot))
			return itemAt(slot, s.begun.Add(1)), sync.OnceFunc(func() { s.taken.Store(false) })
		}
	}
}

func (w *worker) write() error {
	w.writes.Add(1)
	errorsBefore := w.cache.Stats().RedisErrors
	item, release := w.take()
	defer release()
	var err error
	written := []Item{item}
	if w.IntN(5) == 0 {
		second, release := w.take()
		defer release()
		written, err = w.transact([]Item{item, second}, w.IntN(4) > 0)
	} else {
		ctx, end := w.ctx, timed(&w.longestWrite)
		if !deletes(item.Version) {
			// The next write of this row may overlap this one's invalidation, since it names the same ID.
			ctx = afterQuery(ctx, release)
		}
		err = put(ctx, w.items, item, w.IntN(2) == 0)
		end()
	}

	after := w.cache.Stats()
	queued := after.RedisErrors != errorsBefore || after.Breaker != stats.BreakerClosed
	for _, item := range written {
		if s := &w.slots[item.Slot]; queued {
			w.owe(s.acknowledge(item.Version, notYet))
		} else {
			s.acknowledge(item.Version, 0)
		}
	}
	return err
}

// put makes the write that leads to the item's version.
func put(ctx context.Context, items Items, item Item, assignID bool) error {
	switch {
	case deletes(item.Version):
		return items.Delete(ctx, item.ID)
	case !creates(item.Version):
		return items.Update(ctx, item)
	case !assignID:
		return items.Create(ctx, item)
	}
	item.ID = 0
	_, err := items.Insert(ctx, item)
	return err
}

// transact writes the items and reads them back in one transaction, and returns those that it committed.
func (w *worker) transact(items []Item, commit bool) ([]Item, error) {
	ctx, end := runtime.Transaction(w.ctx)
	defer end()
	tx, err := w.table.db.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback(ctx) }() // nothing happens after a commit
	ctx = context.WithValue(ctx, txKey{}, tx)
	for _, item := range items {
		if !commit {
			// No committed row has this code, so the checker would see it leak.
			item.Code += " rolled back"
			w.slots[item.Slot].begun.Add(-1)
		}
		if err := put(ctx, w.items, item, w.IntN(2) == 0); err != nil {
			return nil, err
		}
		got, err := w.items.ByID(ctx, item.ID)
		if deletes(item.Version) && err != ErrNoItem || !deletes(item.Version) && (err != nil || *got != item) {
			return nil, fmt.Errorf("a transaction wrote %+v and read %+v, %w", item, got, err)
		}
	}
	if !commit {
		return nil, nil
	}
	return items, tx.Commit(ctx)
}

// owe remembers writes whose invalidation may be in the replay queue.
func (in *instance) owe(receipts []*receipt) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.debts = append(in.debts, receipts...)
}

// settleDebts ends the excuse for those writes once the queue has been replayed.
func (in *instance) settleDebts() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.debts) == 0 || in.cache.Stats().ReplayQueue > 0 {
		return
	}
	for _, r := range in.debts {
		r.due.Store(now() + int64(window))
	}
	in.debts = nil
}
