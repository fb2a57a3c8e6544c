package fleettest

import (
	"errors"
	"fmt"
	"strconv"
)

// This file has the calls that Stock and Backroom add to the workload. It is compiled against the last release too.

// stockRead calls and judges one method, with the key that a row has.
type stockRead struct {
	wrapper, name string
	do            func(w *worker, like Item) error
}

var stockReads = []stockRead{
	{stock, "ByID", (*worker).readByID},
	{stock, "ByCode", (*worker).readByCode},
	{stock, "ByIDs", (*worker).readMates},
	{stock, "OnShelf", (*worker).readShelf},
	{stock, "Placed", (*worker).readPlaced},
	{backroom, "Shelved", (*worker).readShelved},
}

func (s *stockItems) step(w *worker, writeShare float64) error {
	like := w.near(w.slotToRead())
	if w.Float64() >= writeShare {
		return s.reads[w.IntN(len(s.reads))].do(w, like)
	}
	switch w.IntN(8) {
	case 0:
		return s.rename(w, like.Shelf)
	case 1:
		// The ledger ignores a heartbeat, since it changes no answer.
		return s.writer().Beat(w.ctx, like.ID)
	}
	return w.write()
}

func (s *stockItems) readAll(w *worker, like Item) (err error) {
	for _, read := range s.reads {
		err = errors.Join(err, read.do(w, like))
	}
	return err
}

// rename takes a shelf's name to its next version, unless another writer is doing so.
func (s *stockItems) rename(w *worker, shelf int) error {
	record := &w.slots[nameSlot(shelf)]
	if !record.taken.CompareAndSwap(false, true) {
		return nil
	}
	defer record.taken.Store(false)
	version, began := record.begun.Add(1), now()
	err := s.writer().Rename(w.ctx, shelf, strconv.FormatInt(version, 10))
	w.writes.Add(1)
	w.enter(began, nameSlot(shelf), version)
	return err
}

// readMates asks for a row and those that it shares shelves with. The whole list is the key, so it must come again.
func (w *worker) readMates(like Item) error {
	expected, ids := onShelf("ByIDs", like), make([]int64, shelfMates)
	for i, a := range expected {
		ids[i] = like.ID
		if a.slot != like.Slot {
			ids[i] = itemAt(a.slot, w.slots[a.slot].returned.Load()).ID
		}
		expected[i].matches = hasID(ids[i])
	}
	return w.judgeRows(expected, func() ([]*Item, error) { return w.items.ByIDs(w.ctx, ids) })
}

func (w *worker) readShelved(like Item) error {
	return w.judgeRows(onShelf("Shelved", like), func() ([]*Item, error) {
		return pointers(w.items.(*stockItems).backroom.Shelved(w.ctx, like.Shelf))
	})
}

// readPlaced judges both sides of the join: the row, and the name of whichever shelf it was found on.
func (w *worker) readPlaced(like Item) error {
	began, a := w.start(like.Slot), answer{query: "Placed", slot: like.Slot, matches: hasID(like.ID)}
	names := map[int]start{like.Shelf: w.start(nameSlot(like.Shelf)), like.Shelf ^ 1: w.start(nameSlot(like.Shelf ^ 1))}
	got, err := found(w.items.(*stockItems).stock.Placed(w.ctx, like.ID))
	if err == nil {
		name, possible := names[got.Shelf]
		version, err := strconv.ParseInt(got.ShelfName, 10, 64)
		if !possible || err != nil {
			return fmt.Errorf("Placed gave the stray row %+v", got)
		}
		w.judge(w.id, name, named("Placed", got.Shelf, version))
		a.got = &Item{got.ID, got.Code, got.Shelf, got.Slot, got.Version}
	}
	return w.judgeRow(began, a, err)
}
