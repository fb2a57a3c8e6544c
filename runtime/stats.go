package runtime

import "github.com/cachewright/cachewright/runtime/stats"

// Stats is a snapshot of a Cache's counters. Package stats describes its fields.
type Stats = stats.Snapshot
