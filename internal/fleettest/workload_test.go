package fleettest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime"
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

func (in *instance) worker(ctx context.Context, seed uint64) *worker {
	return &worker{in, in.ledger, rand.New(rand.NewPCG(seed, uint64(in.id))), ctx}
}

// work runs the workload until stop is called.
func (in *instance) work(load workload) (stop func()) {
	ctx := context.Background()
	if !load.Prompt {
		ctx = afterQuery(ctx, dawdle)
	}
	var stops []func()
	for i := range load.Workers {
		w := in.worker(ctx, load.Seed<<32|uint64(i))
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
	if w.stock != nil {
		return w.stock.step(w, writeShare)
	}
	if w.Float64() < writeShare {
		return w.write()
	}
	defer timed(&w.longestRead)()
	switch n, like := w.IntN(100), w.near(w.slotToRead()); {
	case n < 55:
		return w.readByID(like)
	case n < 75:
		return w.readByCode(like)
	case n < 80:
		return w.readBatch(like)
	case n < 83:
		return w.readShelf(like)
	}
	return readAbsent(w.ctx, w.items, w.Int64())
}

// pickSlot favours low slots, so that a few are contended.
func (w *worker) pickSlot() int { return w.IntN(1 + w.IntN(1+w.IntN(1+w.IntN(w.spread)))) }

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

// readSlot reads a slot's row as it is, just was and next will be, in every way.
func (w *worker) readSlot(slot int) (err error) {
	returned := w.slots[slot].returned.Load()
	for version := max(returned-1, 0); version <= returned+1; version++ {
		like := itemAt(slot, version)
		if w.stock != nil {
			err = errors.Join(err, w.stock.readAll(w, like))
			continue
		}
		err = errors.Join(err, w.readByID(like), w.readByCode(like), w.readBatch(like), w.readShelf(like))
	}
	return err
}

func (w *worker) readByID(like Item) error {
	began := w.start(like.Slot)
	got, err := w.items.ByID(w.ctx, like.ID)
	return w.judgeRow(began, answer{"ByID", like.Slot, hasID(like.ID), got}, err)
}

func (w *worker) readByCode(like Item) error {
	began := w.start(like.Slot)
	got, err := w.items.ByCode(w.ctx, like.Code)
	return w.judgeRow(began, answer{"ByCode", like.Slot, hasCode(like.Code), got}, err)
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

func (w *worker) readBatch(like Item) error {
	ids, expected := []int64{like.ID}, []answer{{query: "ByIDs", slot: like.Slot, matches: hasID(like.ID)}}
	for slot := like.Slot + 1; slot < slots && len(ids) < 6; slot += 1 + w.IntN(4) {
		id := w.near(slot).ID
		ids, expected = append(ids, id), append(expected, answer{query: "ByIDs", slot: slot, matches: hasID(id)})
	}
	return w.judgeRows(expected, func() ([]*Item, error) { return w.items.ByIDs(w.ctx, ids) })
}

func (w *worker) readShelf(like Item) error {
	return w.judgeRows(onShelf("OnShelf", like), func() ([]*Item, error) { return w.items.OnShelf(w.ctx, like.Shelf) })
}

// onShelf returns an answer to fill in for each slot that may be on a row's shelf.
func onShelf(query string, like Item) []answer {
	expected := make([]answer, shelfMates)
	for i := range expected {
		expected[i] = answer{query: query, slot: like.Slot - like.Slot%shelfMates + i, matches: hasShelf(like.Shelf)}
	}
	return expected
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

// readAbsent asks for an ID or a code that never exists.
func readAbsent(ctx context.Context, items itemStore, random int64) (err error) {
	var got *Item
	if random%2 == 0 {
		got, err = items.ByID(ctx, -1-random)
	} else {
		got, err = items.ByCode(ctx, strconv.FormatInt(random, 36))
	}
	switch err {
	case ErrNoItem:
		return nil
	case nil:
		return fmt.Errorf("a key that never existed gave %+v", got)
	}
	return err
}

// flood asks for keys that never exist or repeat, in bursts, until stop is called or the test ends.
func (in *instance) flood(t testing.TB, burst int) (stop func()) {
	stop = repeat(2*time.Millisecond, func() {
		for range burst {
			err := readAbsent(context.Background(), in.items, rand.Int64())
			if err != nil && !errors.Is(err, runtime.ErrOverloaded) {
				t.Errorf("in the flood: %v", err)
			}
		}
	})
	t.Cleanup(stop)
	return stop
}

// exhaustAudits floods an instance until its filters' word is final,
// since an audit would find a row that a filter lacks.
func (in *instance) exhaustAudits(t testing.TB) {
	in.flood(t, 2)
	await(t, "the filters to reject keys", func() bool {
		return in.totalOf("ByID", rejections) > 0 && in.totalOf("ByCode", rejections) > 0
	})
}

// take reserves the next version of a slot or, if another writer has that, of the next free one.
func (w *worker) take(slot int) (item Item, release func()) {
	for ; ; slot = (slot + 1) % slots {
		if s := &w.slots[slot]; !s.taken.Load() && s.taken.CompareAndSwap(false, true) {
			return itemAt(slot, s.begun.Add(1)), sync.OnceFunc(func() { s.taken.Store(false) })
		}
	}
}

func (w *worker) write() error {
	if w.IntN(10) > 0 {
		return w.writeSlot(w.pickSlot())
	}
	first, release := w.take(w.pickSlot())
	defer release()
	second, release := w.take(w.pickSlot())
	defer release()
	began := now()
	committed, err := w.transact([]Item{first, second}, w.IntN(4) > 0)
	w.returned(began, committed...)
	return err
}

func (w *worker) writeSlot(slot int) error {
	item, release := w.take(slot)
	defer release()
	ctx, began := w.ctx, now()
	if !deletes(item.Version) {
		// The next write of this row may overlap this one's invalidation, since it names the same ID.
		ctx = afterQuery(ctx, release)
	}
	if w.stock != nil {
		defer w.arriving(began, item)()
	}
	err := put(ctx, w.items, item, w.IntN(2) == 0)
	raise(&w.longestWrite, now()-began)
	w.returned(began, item)
	return err
}

// arriving lets entries that lack the row go on lacking it, until the write returns or its queue is replayed.
func (w *worker) arriving(began int64, item Item) (end func()) {
	arrived := &w.slots[item.Slot].receipt(item.Version).arrived
	arrived.Store(notYet)
	return func() {
		if w.mayHaveQueued(w.id, began) {
			w.owe(arrived)
		} else {
			arrived.Store(now())
		}
	}
}

// returned enters a write in the ledger. Every read from now on must see it, unless Redis was unreachable.
func (w *worker) returned(began int64, items ...Item) {
	w.writes.Add(1)
	for _, item := range items {
		w.enter(began, item.Slot, item.Version)
		w.lastWritten.Store(int64(item.Slot))
	}
}

func (w *worker) enter(began int64, slot int, version int64) {
	if s := &w.slots[slot]; w.mayHaveQueued(w.id, began) {
		w.owe(s.acknowledge(w.id, version, notYet)...)
	} else {
		s.acknowledge(w.id, version, 0)
	}
}

// put makes the write that leads to the item's version.
func put(ctx context.Context, items itemStore, item Item, assignID bool) error {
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
	tx, err := w.table.begin(ctx)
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

// owe remembers the due times of writes whose invalidation may be in the replay queue.
func (in *instance) owe(dues ...*atomic.Int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.debts = append(in.debts, dues...)
}

// settleDebts ends the excuse for those writes once the queue has been replayed, or should have been.
func (in *instance) settleDebts() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.debts) == 0 {
		return
	}
	ends := in.ledger.excuseEnds()
	if ends > now() && in.cache.Stats().ReplayQueue > 0 {
		return
	}
	for _, due := range in.debts {
		due.Store(ends)
	}
	in.debts = nil
}
