package local

import (
	"cmp"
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
	Loaded  clock.Time // a moment before the origin was asked, on whichever instance
	Refresh clock.Time // from here on, a hit starts a refresh
	Expires clock.Time
	Ends    clock.Time // served stale between Expires and here
}

// Entry is one cached answer. It does not change once others can see it.
type Entry struct {
	// A hit reads the fields down to Life.
	Value   any // the read's own type; the tier holds those of all reads under one bound
	Deps    Deps
	Since   clock.Time // a moment before the answer was read
	hash    uint64
	removed atomic.Bool
	Kind    Kind
	Key     string
	Life

	Payload string // the encoded value, which its strings point into
	Weight  uint32
	digest  atomic.Pointer[Digest]

	// Index is that of its read. Its lock guards listed, and where the links lead.
	Index  *Index
	links  []link
	listed bool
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
	const perNode = 112                              // otter's node, and its share of the table and the sketch
	const perLabel = int(unsafe.Sizeof(link{})) + 24 // and its share of the index's map
	bytes += perLabel * len(e.links)
	e.Weight = uint32(min(bytes+bytes/16+int(unsafe.Sizeof(*e))+perNode, math.MaxUint32))
}

// Tier is the in-process cache, keyed by the hash of an entry's name.
type Tier struct {
	Stamps
	Cutoff
	// Absences have a share of their own, so a flood of them evicts no row.
	rows, absences table
	// hot points at entries that are hit often, and answers in a third of otter's time.
	hot [1 << 14]atomic.Pointer[Entry]
}

// table is an otter.Cache. Naming that generic type in a field would make every
// package that imports the runtime compile otter again, at seconds each.
type table interface {
	GetIfPresent(uint64) (*Entry, bool)
	GetEntryQuietly(uint64) (otter.Entry[uint64, *Entry], bool)
	Compute(uint64, func(*Entry, bool) (*Entry, otter.ComputeOp)) (*Entry, bool)
	Invalidate(uint64) (*Entry, bool)
	InvalidateAll()
	EstimatedSize() int
	WeightedSize() uint64
	StopAllGoroutines() bool
}

// NewTier returns a tier that holds about so many bytes.
//
//go:noinline
func NewTier(bytes int64) *Tier {
	t := new(Tier)
	part := func(bytes int64) *otter.Cache[uint64, *Entry] {
		return otter.Must(&otter.Options[uint64, *Entry]{
			MaximumWeight: uint64(max(bytes, 1)),
			Weigher:       func(_ uint64, e *Entry) uint32 { return e.Weight },
			// Upkeep is brief, and waking a goroutine for it costs more.
			Executor: func(upkeep func()) { upkeep() },
			OnAtomicDeletion: func(event otter.DeletionEvent[uint64, *Entry]) {
				event.Value.removed.Store(true)
				t.hotSlot(event.Key).CompareAndSwap(event.Value, nil)
				event.Value.Index.unlist(event.Value)
			},
		})
	}
	t.rows, t.absences = part(bytes-bytes/16), part(bytes/16)
	return t
}

func (t *Tier) hotSlot(hash uint64) *atomic.Pointer[Entry] { return &t.hot[hash%uint64(len(t.hot))] }

// Get returns the entry that no invalidation has touched, expired or not.
func (t *Tier) Get(hash uint64, key string, now clock.Time) *Entry {
	// One lookup in sixteen goes to otter anyway, so that it knows what to keep.
	sampled := uint64(now)*0x9e3779b97f4a7c15>>60 == 0
	e := t.hotSlot(hash).Load()
	if sampled || e == nil || e.hash != hash || e.removed.Load() {
		e = t.find(hash, sampled)
	}
	if e == nil || e.Key != key || e.Deps.Latest() >= e.Since || t.Refuses(hash, e.Loaded, now) {
		return nil
	}
	return e
}

func (t *Tier) find(hash uint64, promote bool) *Entry {
	e, ok := t.rows.GetIfPresent(hash)
	if !ok {
		e, ok = t.absences.GetIfPresent(hash)
	}
	if slot := t.hotSlot(hash); ok && slot.Load() != e && (promote || slot.Load() == nil) {
		slot.Store(e)
		if e.removed.Load() {
			slot.CompareAndSwap(e, nil)
		}
	}
	return e
}

// Put admits an entry unless its key or its labels were dropped while it was being read.
func (t *Tier) Put(hash uint64, e *Entry) {
	e.hash = hash
	if !e.Index.list(e) {
		return
	}
	home, other := t.rows, t.absences
	if e.Kind == Absence {
		home, other = other, home
	}
	// Drop stamps first and removes second, so either this sees the stamp or the removal sees this.
	home.Compute(hash, func(old *Entry, found bool) (*Entry, otter.ComputeOp) {
		if t.Key(hash).Load() >= e.Since || found && old.Since > e.Since {
			e.Index.unlist(e)
			return nil, otter.CancelOp
		}
		// An entry that a tag has ended stays until it is replaced, and is counted then.
		if found {
			if write, ended := old.Deps.blame(old.Since); ended {
				old.Index.lose(write)
			}
		}
		return e, otter.WriteOp
	})
	if _, found := other.GetEntryQuietly(hash); found {
		other.Invalidate(hash)
	}
}

// Drop invalidates a key, for the reads in flight too. The write is nil if it is not known.
func (t *Tier) Drop(hash uint64, write *string) {
	t.Key(hash).Raise(clock.Now())
	if e := t.Remove(hash); e != nil {
		if earlier, ended := e.Deps.blame(e.Since); ended {
			write = earlier
		}
		e.Index.lose(write)
	}
}

// DropLabelled invalidates the entries of an index that have all the labels, for the reads in flight too.
func (t *Tier) DropLabelled(x *Index, labels []Label, write *string) {
	for _, hash := range x.drop(labels) {
		t.Drop(hash, write)
	}
}

// Remove forgets a key's entry, and returns it.
func (t *Tier) Remove(hash uint64) (removed *Entry) {
	// Compute always takes the lock that Put holds.
	remove := func(old *Entry, _ bool) (*Entry, otter.ComputeOp) {
		removed = cmp.Or(removed, old)
		return nil, otter.InvalidateOp
	}
	t.rows.Compute(hash, remove)
	t.absences.Compute(hash, remove)
	return removed
}

// Size returns the number of entries and their weight.
func (t *Tier) Size() (entries int, bytes uint64) {
	return t.rows.EstimatedSize() + t.absences.EstimatedSize(), t.rows.WeightedSize() + t.absences.WeightedSize()
}

// Close frees the entries.
func (t *Tier) Close() {
	for _, part := range []table{t.rows, t.absences} {
		part.InvalidateAll()
		part.StopAllGoroutines()
	}
}
