// Package local holds what one process remembers: entries, and when each key
// and tag was last invalidated.
//
// The monotonic clock orders the two. An invalidation is stamped here after it
// has reached Redis, so whatever was read from a moment later than every stamp
// that touches it is current.
package local

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Keys, and tags that hold a tenant or a prefix, are countless, so they share
// stamps. Sharing can only cost a miss.
const stripes = 1 << 16

// A Stamp says when something was last invalidated.
type Stamp struct {
	clock.Atomic
	by atomic.Pointer[string]
}

// Set stamps it now. The write is nil if it is not known.
func (s *Stamp) Set(write *string) {
	s.by.Store(write)
	s.Raise(clock.Now())
}

// Stamps says when each key and tag, named by its hash, was last invalidated.
type Stamps struct {
	// All is stamped when the process may have missed an invalidation.
	All Stamp

	keys [stripes]clock.Atomic
	tags [stripes]Stamp

	mu     sync.RWMutex
	fixed  map[uint64][]*fixedTag
	digest uint64 // of fixed
}

type fixedTag struct {
	stamp Stamp
	field uint64
	// precise says that it is for reads that go by facts.
	precise bool
}

// A TagDrop is one drop of a tag.
type TagDrop struct {
	Hash uint64
	// Spared is a field that survives, or zero.
	Spared uint64
	// Covered says that a fact comes with it, so that the reads which go by facts pass over it.
	Covered bool
}

// Key returns the stamp of a key.
func (s *Stamps) Key(hash uint64) *clock.Atomic { return &s.keys[hash%stripes] }

// Tag returns the stamp of a tag that holds a tenant or a prefix.
func (s *Stamps) Tag(hash uint64) *Stamp { return &s.tags[hash%stripes] }

// FixedTag gives one field of a tag a stamp of its own, which drops that spare the field leave alone.
func (s *Stamps) FixedTag(hash, field uint64, precise bool) *Stamp {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tag := range s.fixed[hash] {
		if tag.field == field && tag.precise == precise {
			return &tag.stamp
		}
	}
	if s.fixed == nil {
		s.fixed = map[uint64][]*fixedTag{}
	}
	interest := hash ^ bits.RotateLeft64(field, 32)
	if precise {
		interest = ^interest
	}
	s.digest += interest * (hash | 1)
	tag := &fixedTag{field: field, precise: precise}
	tag.stamp.Store(s.Tag(hash).Load())
	s.fixed[hash] = append(s.fixed[hash], tag)
	return &tag.stamp
}

// Interests returns a digest of the fields that have a stamp of their own, whatever their order.
func (s *Stamps) Interests() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.digest
}

// Interested reports whether DropTag would stamp such a field.
func (s *Stamps) Interested(d TagDrop) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.fixed[d.Hash], d.takes)
}

func (d TagDrop) takes(t *fixedTag) bool {
	return (d.Spared == 0 || d.Spared != t.field) && (!d.Covered || !t.precise)
}

// DropTag stamps a tag.
func (s *Stamps) DropTag(d TagDrop, write *string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	fields := s.fixed[d.Hash]
	if fields == nil && !d.Covered {
		s.Tag(d.Hash).Set(write)
	}
	for _, tag := range fields {
		if d.takes(tag) {
			tag.stamp.Set(write)
		}
	}
}

// Deps are the stamps of the tags that something depends on.
type Deps []*Stamp

// Latest returns the last time that any of the tags was invalidated.
func (d Deps) Latest() (latest clock.Time) {
	for _, stamp := range d {
		latest = max(latest, stamp.Load())
	}
	return latest
}

// blame returns the write that has invalidated one of the tags since a time. found is false if none was invalidated.
func (d Deps) blame(since clock.Time) (write *string, found bool) {
	for _, stamp := range d {
		if stamp.Load() >= since {
			return stamp.by.Load(), true
		}
	}
	return nil, false
}
