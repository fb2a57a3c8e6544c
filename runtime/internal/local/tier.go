package local

import (
	"crypto/sha256"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/maypok86/otter/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Kind says what an entry holds. Its values are stored in Redis.
type Kind byte

// The kinds of entry.
const (
	Row     Kind = 'v'
	Absence Kind = 'a'
	Pointer Kind = 'p' // a via read's way to its row
)

// Life is the timetable of an entry.
type Life struct {
	Refresh clock.Time // from here on, a hit starts a refresh
	Expires clock.Time
	Ends    clock.Time // served stale between Expires and here
}

// Entry is one cached answer. It does not change once others can see it.
type Entry struct {
	Key   string
	Value any // the read's own type; the tier holds those of all reads under one bound
	Deps  Deps
	Since clock.Time // a moment before the answer was read
	Life
	Payload string // the encoded value, which its strings point into
	Weight  uint32
	Kind    Kind

	digest atomic.Pointer[Digest]
}

// Digest identifies an encoded value.
type Digest [16]byte

// DigestOf returns the digest of an encoded value.
func DigestOf(payload []byte) Digest {
	sum := sha256.Sum256(payload)
	return Digest(sum[:len(Digest{})])
}

// Digest returns the digest of the entry's value.
func (e *Entry) Digest() Digest {
	if known := e.digest.Load(); known != nil {
		return *known
	}
	digest := DigestOf([]byte(e.Payload))
	e.digest.Store(&digest)
	return digest
}

// Weigh sets the entry's weight, given the bytes that its key and value hold.
func (e *Entry) Weigh(bytes int) {
	const perNode = 112 // otter's node, and its share of the table and the sketch
	e.Weight = uint32(min(bytes+bytes/16+int(unsafe.Sizeof(*e))+perNode, math.MaxUint32))
}

// Tier is the in-process cache, keyed by the hash of an entry's name.
type Tier struct {
	Stamps
	// Absences have a share of their own, so a flood of them evicts no row.
	rows, absences *otter.Cache[uint64, *Entry]
}

// NewTier returns a tier that holds about so many bytes.
func NewTier(bytes int64) *Tier {
	part := func(bytes int64) *otter.Cache[uint64, *Entry] {
		return otter.Must(&otter.Options[uint64, *Entry]{
			MaximumWeight: uint64(max(bytes, 1)),
			Weigher:       func(_ uint64, e *Entry) uint32 { return e.Weight },
		})
	}
	return &Tier{rows: part(bytes - bytes/16), absences: part(bytes / 16)}
}

// Get returns the entry that no invalidation has touched, expired or not.
func (t *Tier) Get(hash uint64, key string) *Entry {
	e, ok := t.rows.GetIfPresent(hash)
	if !ok {
		if e, ok = t.absences.GetIfPresent(hash); !ok {
			return nil
		}
	}
	if e.Key != key || e.Deps.Latest() >= e.Since {
		return nil
	}
	return e
}

// Put admits an entry unless its key was invalidated while it was being read.
func (t *Tier) Put(hash uint64, e *Entry) {
	home, other := t.rows, t.absences
	if e.Kind == Absence {
		home, other = other, home
	}
	// Drop stamps first and removes second, so either this sees the stamp or the removal sees this.
	home.Compute(hash, func(old *Entry, found bool) (*Entry, otter.ComputeOp) {
		if t.Key(hash).Load() >= e.Since || found && old.Since > e.Since {
			return nil, otter.CancelOp
		}
		return e, otter.WriteOp
	})
	if _, found := other.GetEntryQuietly(hash); found {
		other.Invalidate(hash)
	}
}

// Drop invalidates a key, for the reads in flight too.
func (t *Tier) Drop(hash uint64) {
	t.Key(hash).Raise(clock.Now())
	t.Remove(hash)
}

// Remove forgets a key's entry.
func (t *Tier) Remove(hash uint64) {
	// Compute always takes the lock that Put holds.
	remove := func(*Entry, bool) (*Entry, otter.ComputeOp) { return nil, otter.InvalidateOp }
	t.rows.Compute(hash, remove)
	t.absences.Compute(hash, remove)
}

// Size returns the number of entries and their weight.
func (t *Tier) Size() (entries int, bytes uint64) {
	return t.rows.EstimatedSize() + t.absences.EstimatedSize(), t.rows.WeightedSize() + t.absences.WeightedSize()
}

// Close frees the entries.
func (t *Tier) Close() {
	for _, part := range []*otter.Cache[uint64, *Entry]{t.rows, t.absences} {
		part.InvalidateAll()
		part.StopAllGoroutines()
	}
}
