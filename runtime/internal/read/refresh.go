package read

import (
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// refreshPause separates the attempts at one key.
const refreshPause = 100 * time.Millisecond

// refresher reloads the hits that are about to expire, or have.
type refresher struct {
	next [1 << 12]clock.Atomic // when a key may next be refreshed, by its hash
}

func (r *refresher) refresh(c *call, keys []*key) {
	due := those(keys, func(k *key) bool {
		next := &r.next[k.hash%uint64(len(r.next))]
		return k.hit() && c.began >= k.entry.Refresh && next.Reserve(c.began, refreshPause)
	})
	if len(due) == 0 {
		return
	}
	reload(c, due, toRefresh, func(c *call, keys []*key) {
		led, _ := c.env.flights.join(c, keys)
		_ = lead(c, led) // the old entry serves until it ends
		c.meter.Refreshes.Add(uint64(len(those(led, (*key).fromOrigin))))
	})
}
