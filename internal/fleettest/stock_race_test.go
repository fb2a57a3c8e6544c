package fleettest

import (
	"sync"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
)

// TestWritesOvertakeDerivedLoads has a write return between a load's query and its fill.
// Which rows the entry holds is known only afterwards, and the old ones must not be kept.
func TestWritesOvertakeDerivedLoads(t *testing.T) {
	t.Parallel()
	postgres, addr := testenv.Postgres(t), testenv.Redis(t).Addr
	each := newSubtests(t, 4)
	defer each.wait()
	for _, read := range stockReads {
		for _, wrapper := range []string{stock, backroom} {
			each.run(read.name+" by "+wrapper, func(t *testing.T) {
				s := newStockSite(t, postgres, addr)
				reader := s.only(read.wrapper).join(t).worker(t.Context(), 0)
				writer := s.only(wrapper).join(t).worker(t.Context(), 0)
				defer reader.verify(t)
				reader.remember(t, read, itemAt(slots-life, 0)) // so that the cache is in use
				for _, like := range nextWrites() {
					reader.overtake(t, read, like, func() error { return writer.writeSlot(like.Slot) })
				}
				like := itemAt(slots/2, 0)
				reader.overtake(t, read, like, func() error { return writer.stock.rename(writer, like.Shelf) })
			})
		}
	}
}

// overtake holds the first load of a key during a write, and then reads the key until memory answers.
func (w *worker) overtake(t *testing.T, read stockRead, like Item, write func() error) {
	queried, written := make(chan struct{}), make(chan struct{})
	slow := w.worker(afterQuery(w.ctx, sync.OnceFunc(func() { close(queried); <-written })), 0)
	answered := make(chan error, 1)
	go func() { answered <- read.do(slow, like) }()
	select {
	case <-queried:
	case err := <-answered:
		t.Fatalf("%s of %+v made no load: %v", read.name, like, err)
	}
	w.count(write())
	close(written)
	w.count(<-answered)
	w.remember(t, read, like)
}
