package fleettest

import (
	"context"
	"sync"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
)

// TestCheckerOfStock shows what the checker catches of the derived reads, and how far its one allowance goes.
func TestCheckerOfStock(t *testing.T) {
	t.Parallel()
	postgres, addr := testenv.Postgres(t), testenv.Redis(t).Addr
	each := newSubtests(t, 8)
	defer each.wait()
	run := func(name string, check func(t *testing.T, reader, around *worker)) {
		each.run(name, func(t *testing.T) {
			s := newStockSite(t, postgres, addr)
			reader := s.join(t)
			// No write of another namespace reaches the reader, just as if it were made around the wrapper.
			s.Namespace += "-other"
			check(t, reader.worker(t.Context(), 0), s.join(t).worker(t.Context(), 0))
		})
	}
	for _, read := range stockReads {
		run(read.name+" misses each kind of write", func(t *testing.T, reader, around *worker) {
			for _, like := range nextWrites() {
				reader.remember(t, read, like)
				must(t, around.writeSlot(like.Slot))
				reader.expectComplaint(t, true, read, like)
			}
		})
	}
	run("Placed misses a new name", func(t *testing.T, reader, around *worker) {
		read, like := stockRead{name: "Placed", do: (*worker).readPlaced}, itemAt(0, 0)
		reader.remember(t, read, like)
		must(t, around.stock.rename(around, like.Shelf))
		reader.expectComplaint(t, true, read, like)
	})
	run("a move under way", checkMoveUnderWay)
}

// checkMoveUnderWay holds a move between its commit and its return, while the row's next write returns.
func checkMoveUnderWay(t *testing.T, reader, around *worker) {
	const slot = 2 // whose next write is a move
	read := stockRead{name: "OnShelf", do: (*worker).readShelf}
	from, to := itemAt(slot, firstVersion(slot)), itemAt(slot, firstVersion(slot)+1)
	reader.remember(t, read, from)
	reader.remember(t, read, to)

	committed, resume := make(chan struct{}), make(chan struct{})
	mover := around.worker(t.Context(), 1)
	mover.instance = &instance{id: around.id, stock: around.stock, items: heldUpdates{around.items, committed, resume}}
	var moving sync.WaitGroup
	moving.Go(func() { mover.count(mover.writeSlot(slot)) })
	finish := sync.OnceFunc(func() { close(resume); moving.Wait() })
	defer finish()
	<-committed
	must(t, around.writeSlot(slot))

	reader.expectComplaint(t, false, read, to)
	reader.expectComplaint(t, true, read, from) // this list holds the row, so the later write had to reach it
	finish()
	reader.expectComplaint(t, true, read, to)
}

// heldUpdates keeps an update from returning.
type heldUpdates struct {
	itemStore
	committed, resume chan struct{}
}

func (h heldUpdates) Update(ctx context.Context, item Item) error {
	err := h.itemStore.Update(ctx, item)
	close(h.committed)
	<-h.resume
	return err
}

// remember reads until the answer comes from memory.
func (w *worker) remember(t *testing.T, read stockRead, like Item) {
	t.Helper()
	await(t, "a local hit of "+read.name, func() bool {
		before := w.totalOf(read.name, localHits)
		must(t, read.do(w, like))
		return w.totalOf(read.name, localHits) > before
	})
}

func (w *worker) expectComplaint(t *testing.T, want bool, read stockRead, like Item) {
	t.Helper()
	before := w.complaints.Load()
	must(t, read.do(w, like))
	if got := w.complaints.Load() > before; got != want {
		t.Errorf("%s of %+v: the checker complained: %t, want %t", read.name, like, got, want)
	}
}
