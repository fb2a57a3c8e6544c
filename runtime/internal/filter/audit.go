package filter

import (
	"context"
	"errors"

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
	if _, known := f.foundItems.LoadOrStore(item, nil); known {
		return nil
	}
	f.unexplained.Add(1)
	return func(ctx context.Context) {
		defer f.unexplained.Add(-1)
		defer f.foundItems.Delete(item)
		if errors.Is(f.awaitWrite(ctx, item), errNoWrite) {
			f.auditRows.Add(1)
			f.Logger.Warn("cachewright: an audit found a row that no write accounts for; " +
				"the filter is suspended until it is rebuilt")
			f.Host.Suspend()
		}
	}
}

var errNoWrite = errors.New("no write accounts for the row")

// awaitWrite gives a write that has committed, but not yet invalidated, time to add the item.
func (f *Filter) awaitWrite(ctx context.Context, item Item) error {
	deadline := clock.Now().Add(f.Settle)
	return poll(ctx, unreadyPoll, func() (bool, error) {
		late, rejected := clock.Now() > deadline, []bool{false}
		added := f.Host.CatchUp() == nil && f.Absent([]Item{item}, rejected) == nil && !rejected[0]
		if late && !added {
			return false, errNoWrite
		}
		return added, nil
	})
}
