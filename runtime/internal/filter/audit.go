package filter

import (
	"context"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Audited records that a rejected item went to the origin anyway. If the origin
// had the row, this instance stops rejecting, and the caller must run the
// returned function in the background.
func (f *Filter) Audited(item Item, found bool) func(context.Context) {
	f.audits.Add(1)
	if !found {
		f.CountRejected(0)
		return nil
	}
	if _, known := f.doubted.LoadOrStore(item, nil); known {
		return nil
	}
	f.doubts.Add(1)
	return func(ctx context.Context) {
		defer f.doubts.Add(-1)
		defer f.doubted.Delete(item)
		if f.accountedFor(ctx, item) {
			return
		}
		f.auditRows.Add(1)
		f.Logger.Warn("cachewright: an audit found a row that no write accounts for; the filter is suspended until it is rebuilt")
		f.Host.Suspend()
	}
}

// accountedFor gives a write that has committed, but not yet invalidated, time to add the item.
func (f *Filter) accountedFor(ctx context.Context, item Item) bool {
	deadline := clock.Now().Add(f.Settle)
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		late := clock.Now() > deadline
		rejected := []bool{false}
		if f.Host.CatchUp() == nil && f.Absent([]Item{item}, rejected) == nil && !rejected[0] {
			return true
		}
		if late {
			return false
		}
		if clock.Sleep(ctx, pause) != nil {
			return true
		}
	}
}
