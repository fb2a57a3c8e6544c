package fleettest

import (
	"fmt"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
)

// runStockBeside runs the lists and the join under derived drops, on the last release's program and this one.
func runStockBeside(each *subtests, oldProgram string) {
	postgres, addr := testenv.Postgres(each.t), testenv.Redis(each.t).Addr
	for _, has := range []struct{ older, newer string }{{stock, stock}, {stock, backroom}, {backroom, stock}} {
		each.run(fmt.Sprintf("the old has %s, the new has %s", has.older, has.newer), func(t *testing.T) {
			s, load := newStockSite(t, postgres, addr), paced(10*time.Millisecond, 0.05)
			older := s.only(has.older)
			older.RedisTimeout = patience
			checkStockSideBySide(t, openLedger(t, s.Ledger),
				older.childOf(t, oldProgram, load), s.only(has.newer).child(t, load))
		})
	}
}

// checkStockSideBySide has each child make every kind of write to what the other holds in memory.
// It then lets both work at random.
func checkStockSideBySide(t *testing.T, l *ledger, writer, reader *child) {
	defer l.verify(t)
	const slot = 0
	for range 2 {
		for range life {
			reader.doWith(readSlot, slot)
			writer.doWith(renameShelf, itemAt(slot, l.slots[slot].returned.Load()).Shelf)
			reader.doWith(readSlot, slot)
			writer.doWith(writeSlot, slot)
		}
		reader.doWith(readSlot, slot)
		writer, reader = reader, writer
	}
	goal := l.writes.Load() + 50
	writer.do(work)
	reader.do(work)
	await(t, "the workload to advance", func() bool { return l.writes.Load() >= goal })
	writer.finish()
	reader.finish()
}
