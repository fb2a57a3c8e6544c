// Package meter holds the counters behind stats.Snapshot.
package meter

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/stats"
)

// Striped is a counter that several cores can add to without sharing a cache line.
type Striped [8]struct {
	n atomic.Uint64
	_ [56]byte
}

// Add counts n on any stripe.
func (s *Striped) Add(stripe uint32, n uint64) { s[stripe%uint32(len(s))].n.Add(n) }

// Load returns the total.
func (s *Striped) Load() (total uint64) {
	for i := range s {
		total += s[i].n.Load()
	}
	return total
}

var bounds = stats.Bounds()

// Histogram counts durations.
type Histogram struct {
	buckets [len(bounds) + 1]atomic.Uint64
	sum     atomic.Int64
}

// Observe counts one duration.
func (h *Histogram) Observe(d time.Duration) {
	i, _ := slices.BinarySearch(bounds[:], d)
	h.buckets[i].Add(1)
	h.sum.Add(int64(d))
}

// Snapshot returns the counts.
func (h *Histogram) Snapshot() stats.Histogram {
	s := stats.Histogram{Sum: time.Duration(h.sum.Load()), Count: h.buckets[len(bounds)].Load()}
	for i := range s.Buckets {
		s.Buckets[i] = h.buckets[i].Load()
		s.Count += s.Buckets[i]
	}
	return s
}

// Method counts the calls of one method. stats.Method explains the fields.
type Method struct {
	Repository, Name string

	LocalHits, RedisHits, Rejections       Striped
	Misses, Bypasses                       atomic.Uint64
	Absences, StaleAnswers, Refusals, Shed atomic.Uint64

	Loads                                     Histogram
	AbsentLoads, LoadErrors                   atomic.Uint64
	SharedLoads, LeaseWaits, Refreshes, Unfit atomic.Uint64

	Verified, Mismatches                                atomic.Uint64
	Writes, KeyDrops, PrefixDrops, RowDrops, WholeDrops atomic.Uint64
}

// Snapshot returns the counts.
func (m *Method) Snapshot() stats.Method {
	return stats.Method{
		Repository: m.Repository, Name: m.Name,
		LocalHits: m.LocalHits.Load(), RedisHits: m.RedisHits.Load(), Rejections: m.Rejections.Load(),
		Misses: m.Misses.Load(), Bypasses: m.Bypasses.Load(),
		Absences: m.Absences.Load(), StaleAnswers: m.StaleAnswers.Load(),
		Refusals: m.Refusals.Load(), Shed: m.Shed.Load(),
		Loads: m.Loads.Snapshot(), AbsentLoads: m.AbsentLoads.Load(), LoadErrors: m.LoadErrors.Load(),
		SharedLoads: m.SharedLoads.Load(), LeaseWaits: m.LeaseWaits.Load(),
		Refreshes: m.Refreshes.Load(), Unfit: m.Unfit.Load(),
		Verified: m.Verified.Load(), Mismatches: m.Mismatches.Load(),
		Writes: m.Writes.Load(), KeyDrops: m.KeyDrops.Load(),
		PrefixDrops: m.PrefixDrops.Load(), RowDrops: m.RowDrops.Load(), WholeDrops: m.WholeDrops.Load(),
	}
}
