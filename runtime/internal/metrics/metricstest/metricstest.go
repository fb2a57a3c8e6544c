// Package metricstest holds the caches, fixed and real, that the exporters and the status page are tested on.
package metricstest

import (
	"time"

	"github.com/cachewright/cachewright/runtime/stats"
)

// Source always reports itself.
type Source stats.Snapshot

// Stats implements [stats.Source].
func (s Source) Stats() stats.Snapshot { return stats.Snapshot(s) }

// Shop returns a cache with a read, a write and a filter.
func Shop() Source {
	return Source{
		Namespace: "shop",
		Breaker:   stats.BreakerOpen,
		Trust:     stats.TrustLease,
		Holders:   3,
		Delays:    []stats.Delay{{Instance: "web-2:41", Writes: 4, Sum: time.Second}},
		Unmatched: []string{"Product"},
		Methods: []stats.Method{
			{
				Repository: "Products", Name: "ByID", Mode: "on", Overridden: true,
				Rejections: 1, LocalHits: 2, RedisHits: 3, Misses: 4, Bypasses: 5,
				Lost: map[string]uint64{"Products.Save": 3},
				// One load is longer than the last bound.
				Loads: stats.Histogram{Count: 6, Sum: 7500 * time.Millisecond, Buckets: [12]uint64{0: 2, 3: 3}},
			},
			{
				Repository: "Products", Name: "Save",
				Writes: 7, KeyDrops: 8, PrefixDrops: 10, RowDrops: 11, WholeDrops: 9,
			},
		},
		Filters: []stats.Filter{
			{Repository: "Products", Name: "ByID", State: stats.FilterReady, Age: 90 * time.Second, Fill: 0.25},
		},
	}
}
