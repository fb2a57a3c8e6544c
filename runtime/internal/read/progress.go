package read

import (
	"slices"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// key is one key of a call, and what the steps have learned of it.
type key struct {
	store.Slot
	identity
	stage stage
	route route
	turns uint8      // leases, flights and useless entries that it has seen come and go
	since clock.Time // a moment before the latest look at Redis or the origin

	entry    *local.Entry // the cache's answer, or what was made of the origin's
	row      any          // the origin's
	err      error        // how the origin said "absent"
	flight   *flight      // that the call leads or follows
	awaited  string       // the lease that it found before its latest claim
	lastStep *store.Step  // of its lease, while the call holds that

	originLacks bool // the origin has no such row
	passed      bool // the filter let it through
	stale       bool // its entry is served past expiry, or in an outage
}

// stage is how far a key has come.
type stage uint8

const (
	pending     stage = iota
	cached            // its entry answers it, and others have that too
	cachedAlone       // nobody else has the entry
	loaded            // the origin's answer may be stored
	loadedAlone       // the origin's answer is for this caller only
)

// route is where a key's read ended.
type route uint8

const (
	missed route = iota
	localHit
	redisHit
	rejected
	audited // the filter rejected it, but the origin is asked anyway
	bypassed
)

// anew returns the same key with nothing learned of it.
func (k *key) anew() key {
	return key{Slot: store.Slot{Key: k.Key, Tags: k.Tags, OwnTags: k.OwnTags}, identity: k.identity}
}

func (k *key) isPending() bool  { return k.stage == pending }
func (k *key) fromOrigin() bool { return k.stage >= loaded }
func (k *key) hit() bool        { return k.route == localHit || k.route == redisHit }

func (k *key) absent() bool {
	if k.fromOrigin() {
		return k.originLacks
	}
	return k.entry != nil && k.entry.Kind == local.Absence
}

// found records that the cache has answered. A key that has waited for someone's load stays a miss.
func (k *key) found(s stage, where route) {
	k.stage = s
	if k.turns == 0 {
		k.route = where
	}
}

func (k *key) answer() Answer {
	switch k.stage {
	case cached:
		return answerIn(k.entry, Common)
	case cachedAlone:
		return answerIn(k.entry, Own)
	}
	return Answer{Row: k.row, Err: k.err}
}

func pendingOf(keys []*key) []*key { return those(keys, (*key).isPending) }

// those returns the keys that pass a test, with no allocation if that is all or none.
func those(keys []*key, keep func(*key) bool) []*key {
	for i, k := range keys {
		if keep(k) {
			continue
		}
		kept := slices.Clip(keys[:i])
		for _, k := range keys[i+1:] {
			if keep(k) {
				kept = append(kept, k)
			}
		}
		return kept
	}
	return keys
}
