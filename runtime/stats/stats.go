// Package stats describes what a cache reports about itself. Counters start at
// zero with the process and only grow. Nothing here holds a key or a value.
package stats

import (
	"context"
	"time"
)

// Snapshot is the state of one cache at one moment.
type Snapshot struct {
	Namespace string
	Methods   []Method // sorted by repository, then name
	Filters   []Filter // sorted likewise

	Breaker      Breaker
	RedisErrors  uint64 // calls to Redis that failed or timed out
	ReplayQueue  int    // keys and tags that wait for Redis to return
	Syncs        uint64 // reads of the invalidation log
	Resets       uint64 // times that the local tier was forgotten whole
	WriterWaits  Histogram
	LocalBytes   uint64
	LocalEntries int

	Trust   Trust
	Holders int     // instances that hold a lease, this one included; zero unless it does
	Delays  []Delay // the instances that have lately kept this one's writes waiting, longest in all first
	// Unmatched lists the names in Options.Modes and Options.AuditRates that no wrapper has.
	Unmatched []string
}

// Trust says on what terms an instance answers from memory.
type Trust string

// The kinds of trust.
const (
	TrustNone  Trust = "none"  // it reads too seldom for a lease, or has no Redis
	TrustLease Trust = "lease" // it acknowledges each write, which waits until it has
	TrustShort Trust = "short" // it may not hold a lease, or has lost one, so each read asks Redis
)

// Delay counts the writes for which one instance was the last to acknowledge.
type Delay struct {
	Instance string // its host name and process ID
	Writes   uint64
	Sum      time.Duration
}

// Mean returns how long one of the writes waited.
func (d Delay) Mean() time.Duration { return d.Sum / time.Duration(max(d.Writes, 1)) }

// Breaker says whether reads use Redis.
type Breaker string

// The states of the breaker.
const (
	BreakerNone       Breaker = "none"       // the cache has no Redis
	BreakerClosed     Breaker = "closed"     // Redis is in use
	BreakerOpen       Breaker = "open"       // Redis is failing
	BreakerRecovering Breaker = "recovering" // Redis answers; queued invalidations come first
)

// Method counts the calls of one method. A batch counts each key under the
// batch's own name, and one load for each call to the origin.
//
// Each key that is read adds to exactly one of LocalHits, RedisHits, Rejections,
// Misses and Bypasses.
type Method struct {
	Repository, Name string
	Mode             string // "on", "writes-only" or "verify"; empty if the method is not a read
	Overridden       bool   // "cachewright redis mode" has set Mode, in place of the program

	LocalHits  uint64
	RedisHits  uint64
	Rejections uint64 // answered by the filter
	Misses     uint64 // needed a load, its own or another caller's
	Bypasses   uint64 // sent to the origin by Fresh, a transaction, bypass, a zero tenant or the mode

	Absences     uint64 // hits on a cached absence
	StaleAnswers uint64 // hits past expiry or during an outage
	Refusals     uint64 // failed a require, or a write that was refused
	Shed         uint64 // ended with ErrOverloaded

	Loads       Histogram // calls to the origin, and how long they took
	AbsentLoads uint64    // keys that the origin did not have
	LoadErrors  uint64
	SharedLoads uint64 // misses answered by another caller in this process
	LeaseWaits  uint64 // misses that waited for another holder's lease
	Refreshes   uint64 // loads ahead of expiry, or behind a stale answer
	Unfit       uint64 // results returned uncached: a cycle, too large, too deep

	Verified   uint64 // cached answers compared with the origin's
	Mismatches uint64
	// Lost counts the read's entries in this instance's memory that each write has ended, by "Repository.Method".
	// The empty name stands for Invalidate methods, for writes of earlier releases, and for all past the first 64.
	Lost map[string]uint64

	Writes      uint64
	KeyDrops    uint64 // entries that writes dropped by key
	PrefixDrops uint64 // key prefixes that writes dropped
	RowDrops    uint64 // times that writes dropped only the entries with certain rows, though Redis lost more
	WholeDrops  uint64 // reads that writes dropped whole, for one tenant or all
}

// FilterState says whether a filter rejects keys.
type FilterState string

// The states of a filter. Only FilterReady and FilterRebuilding reject keys.
const (
	FilterUnbuilt    FilterState = "unbuilt" // not built yet, or suspended
	FilterBuilding   FilterState = "building"
	FilterReady      FilterState = "ready"
	FilterRebuilding FilterState = "rebuilding" // the old version serves meanwhile
	FilterDoubted    FilterState = "doubted"    // an audit found a row
)

// Filter describes the Bloom filter of one read.
type Filter struct {
	Repository, Name string
	State            FilterState
	Age              time.Duration
	Bytes            uint64
	Capacity         uint64 // keys that it was sized for
	Keys             uint64 // keys that it holds
	Scanned          uint64 // progress of the build that this instance runs
	Builds           uint64 // builds that this instance finished

	Fill float64 // Keys over Capacity
	// EstimatedFalsePositives follows from Keys and the filter's size.
	EstimatedFalsePositives float64
	// ObservedFalsePositives is the share of absent keys that the filter let through.
	ObservedFalsePositives float64

	Audits    uint64 // rejections checked against the origin
	AuditRows uint64 // rows that audits found and no write accounted for
}

// Histogram counts durations.
type Histogram struct {
	Count uint64
	Sum   time.Duration
	// Buckets[i] counts the durations above Bounds()[i-1] and up to Bounds()[i].
	// Longer ones are only in Count.
	Buckets [12]uint64
}

// Bounds returns the upper bound of each of a Histogram's buckets.
func Bounds() [12]time.Duration {
	const us, ms = time.Microsecond, time.Millisecond
	return [...]time.Duration{
		100 * us, 250 * us, 500 * us, ms, 2500 * us, 5 * ms,
		10 * ms, 25 * ms, 100 * ms, 250 * ms, time.Second, 5 * time.Second,
	}
}

// Operation is a kind of work that a Tracer sees.
type Operation string

// Local hits are not traced: a span costs many times what they do.
const (
	OpLookup Operation = "lookup" // a read that left the process
	OpLoad   Operation = "load"   // a call to the origin for a read
	OpWrite  Operation = "write"  // a write, with its invalidations and its wait
)

// Tracer observes the slow steps of a call.
type Tracer interface {
	// Start returns the context for the step and a function that ends it.
	// An absence is not an error.
	Start(ctx context.Context, op Operation, repository, method string) (context.Context, func(error))
}
