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

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Keys, and tags that hold a tenant or a prefix, are countless, so they share
// stamps. Sharing can only cost a miss.
const stripes = 1 << 16

// Stamps says when each key and tag, named by its hash, was last invalidated.
type Stamps struct {
	// All is stamped when the process may have missed an invalidation.
	All clock.Atomic

	keys, tags [stripes]clock.Atomic

	mu     sync.RWMutex
	fixed  map[uint64][]*fixedTag
	digest uint64 // of fixed
}

type fixedTag struct {
	stamp clock.Atomic
	field uint64
}

// Key returns the stamp of a key.
func (s *Stamps) Key(hash uint64) *clock.Atomic { return &s.keys[hash%stripes] }

// Tag returns the stamp of a tag that holds a tenant or a prefix.
func (s *Stamps) Tag(hash uint64) *clock.Atomic { return &s.tags[hash%stripes] }

// FixedTag gives one field of a tag a stamp of its own, which drops that spare the field leave alone.
func (s *Stamps) FixedTag(hash, field uint64) *clock.Atomic {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tag := range s.fixed[hash] {
		if tag.field == field {
			return &tag.stamp
		}
	}
	if s.fixed == nil {
		s.fixed = map[uint64][]*fixedTag{}
	}
	s.digest += (hash ^ bits.RotateLeft64(field, 32)) * (hash | 1)
	tag := &fixedTag{field: field}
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
func (s *Stamps) Interested(hash, spared uint64) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.fixed[hash], func(tag *fixedTag) bool { return !tag.survives(spared) })
}

func (t *fixedTag) survives(spared uint64) bool { return spared != 0 && spared == t.field }

// DropTag stamps a tag, but for the spared field if that is not zero.
func (s *Stamps) DropTag(hash, spared uint64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	fields, now := s.fixed[hash], clock.Now()
	if fields == nil {
		s.Tag(hash).Raise(now)
	}
	for _, tag := range fields {
		if !tag.survives(spared) {
			tag.stamp.Raise(now)
		}
	}
}

// Deps are the stamps of the tags that something depends on.
type Deps []*clock.Atomic

// Latest returns the last time that any of the tags was invalidated.
func (d Deps) Latest() (latest clock.Time) {
	for _, stamp := range d {
		latest = max(latest, stamp.Load())
	}
	return latest
}
