package metrics

import (
	"time"

	"github.com/cachewright/cachewright/runtime/stats"
)

// All lists every metric.
var All = []Metric{
	ofRead("reads", "", "Keys read, by where the read ended.",
		countBy("result", func(m *stats.Method) map[string]uint64 {
			return map[string]uint64{"filter": m.Rejections, "local": m.LocalHits, "redis": m.RedisHits, "miss": m.Misses, "bypass": m.Bypasses}
		})),
	ofRead("absences", "", "Hits on a cached absence.",
		count(func(m *stats.Method) uint64 { return m.Absences })),
	ofRead("stale_answers", "", "Hits past expiry or during an outage.",
		count(func(m *stats.Method) uint64 { return m.StaleAnswers })),
	ofRead("shed_calls", "", "Calls that ended with ErrOverloaded.",
		count(func(m *stats.Method) uint64 { return m.Shed })),
	ofRead("load.duration", Seconds, "Calls to the origin for reads.",
		durations(func(m *stats.Method) stats.Histogram { return m.Loads })),
	ofRead("absent_loads", "", "Keys that the origin was asked for and did not have.",
		count(func(m *stats.Method) uint64 { return m.AbsentLoads })),
	ofRead("load.errors", "", "Loads that failed.",
		count(func(m *stats.Method) uint64 { return m.LoadErrors })),
	ofRead("shared_loads", "", "Misses answered by another caller's load in this process.",
		count(func(m *stats.Method) uint64 { return m.SharedLoads })),
	ofRead("lease_waits", "", "Misses that waited for another holder's lease.",
		count(func(m *stats.Method) uint64 { return m.LeaseWaits })),
	ofRead("refreshes", "", "Loads ahead of expiry, or behind a stale answer.",
		count(func(m *stats.Method) uint64 { return m.Refreshes })),
	ofRead("unfit_results", "", "Results returned uncached: cyclic, too large, too deep, or lacking their via key.",
		count(func(m *stats.Method) uint64 { return m.Unfit })),
	ofRead("verifications", "", "Cached answers compared with the origin's.",
		count(func(m *stats.Method) uint64 { return m.Verified })),
	ofRead("mismatches", "", "Cached answers that differed from the origin's.",
		count(func(m *stats.Method) uint64 { return m.Mismatches })),
	ofRead("mode", "", "1 for the read's current mode.",
		oneOf("mode", func(m *stats.Method) string { return m.Mode }, "on", "writes-only", "verify")),

	ofMethod("refusals", "", "Calls refused before they reached the origin.",
		count(func(m *stats.Method) uint64 { return m.Refusals })),
	ofWrite("writes", "", "Writes.",
		count(func(m *stats.Method) uint64 { return m.Writes })),
	ofWrite("drops", "", "What writes dropped: entries by key, or reads, tenants and prefixes whole.",
		countBy("scope", func(m *stats.Method) map[string]uint64 {
			return map[string]uint64{"key": m.KeyDrops, "whole": m.WholeDrops}
		})),

	ofFilter("state", "", "1 for the filter's current state.",
		oneOf("state", func(f *stats.Filter) stats.FilterState { return f.State },
			stats.FilterUnbuilt, stats.FilterBuilding, stats.FilterReady, stats.FilterRebuilding, stats.FilterDoubted)),
	ofFilter("age", Seconds, "Time since the filter was built.",
		age(func(f *stats.Filter) time.Duration { return f.Age })),
	ofFilter("size", Bytes, "Size of the filter's bits.",
		level(func(f *stats.Filter) uint64 { return f.Bytes })),
	ofFilter("capacity", "", "Keys that the filter was sized for.",
		level(func(f *stats.Filter) uint64 { return f.Capacity })),
	ofFilter("keys", "", "Keys that the filter holds.",
		level(func(f *stats.Filter) uint64 { return f.Keys })),
	ofFilter("fill", Ratio, "Keys over capacity.",
		level(func(f *stats.Filter) float64 { return f.Fill })),
	ofFilter("estimated_false_positives", Ratio, "False-positive rate that follows from the filter's keys and size.",
		level(func(f *stats.Filter) float64 { return f.EstimatedFalsePositives })),
	ofFilter("observed_false_positives", Ratio, "Share of absent keys that the filter let through.",
		level(func(f *stats.Filter) float64 { return f.ObservedFalsePositives })),
	ofFilter("scanned_keys", "", "Progress of the build that this instance runs.",
		level(func(f *stats.Filter) uint64 { return f.Scanned })),
	ofFilter("builds", "", "Builds that this instance finished.",
		count(func(f *stats.Filter) uint64 { return f.Builds })),
	ofFilter("audits", "", "Rejections checked against the origin.",
		count(func(f *stats.Filter) uint64 { return f.Audits })),
	ofFilter("audit_rows", "", "Rows that audits found and no write accounted for.",
		count(func(f *stats.Filter) uint64 { return f.AuditRows })),

	ofCache("breaker.state", "", "1 for the Redis breaker's current state.",
		oneOf("state", func(s *stats.Snapshot) stats.Breaker { return s.Breaker },
			stats.BreakerNone, stats.BreakerClosed, stats.BreakerOpen, stats.BreakerRecovering)),
	ofCache("redis.errors", "", "Calls to Redis that failed or timed out.",
		count(func(s *stats.Snapshot) uint64 { return s.RedisErrors })),
	ofCache("replay_queue.length", "", "Invalidations that wait for Redis to return.",
		level(func(s *stats.Snapshot) int { return s.ReplayQueue })),
	ofCache("syncs", "", "Reads of the invalidation log.",
		count(func(s *stats.Snapshot) uint64 { return s.Syncs })),
	ofCache("writer_wait.duration", Seconds, "Waits of writes for other instances to stop trusting their local tier.",
		durations(func(s *stats.Snapshot) stats.Histogram { return s.WriterWaits })),
	ofCache("local.resets", "", "Times that the local tier was forgotten whole.",
		count(func(s *stats.Snapshot) uint64 { return s.Resets })),
	ofCache("local.size", Bytes, "Weight of the local tier's entries.",
		level(func(s *stats.Snapshot) uint64 { return s.LocalBytes })),
	ofCache("local.entries", "", "Entries in the local tier.",
		level(func(s *stats.Snapshot) int { return s.LocalEntries })),
}
