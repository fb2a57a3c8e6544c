// Package store keeps entries, leases and tags in Redis.
//
// An entry's key holds its lease too, so an invalidation that overwrites the key
// also refuses the fill of a load that began before it. A tag is a token, and an
// entry counts only while the tokens that were read before its load are current.
package store

import (
	"context"
	_ "embed"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/merge"
)

var (
	//go:embed tags.lua
	tagsLua string
	//go:embed entries.lua
	entriesLua string
	//go:embed claim.lua
	claimLua string
	//go:embed finish.lua
	finishLua string
)

// Store is one namespace's view of Redis.
type Store struct {
	link            link.Link
	fetches, claims merge.Queue[*Slot]
	finishes        merge.Queue[*Step]

	largeKey   string
	holdsLarge atomic.Bool
	sizeNews   clock.Atomic // when largeKey was last read
}

// New returns a store on the link. The key largeKey exists while some entry may be large.
func New(l link.Link, largeKey string) *Store {
	s := &Store{link: l, largeKey: largeKey}
	s.fetches.Send, s.fetches.Capacity = s.fetch, slotsPerTrip
	s.claims.Send, s.claims.Capacity = s.claim, entriesPerScript
	s.finishes.Send, s.finishes.Capacity = s.finish, bytesPerTrip
	return s
}

// Tag names one field of a tag. All tags of a namespace share a slot.
type Tag struct {
	Key   string
	Field string        // small letters and digits
	Life  time.Duration // from its last use; zero for a tag that stays
}

// PlainField is the field of a tag that has only one.
const PlainField = "0"

// Tags are those that every entry of a read depends on.
type Tags []Tag

// BaseTags is how many of a read's first tags, the namespace's and the
// repository's, also void entries that writes leave alone.
const BaseTags = 2

// Tokens digests the tokens of an entry's tags. Zero means that a tag is missing.
type Tokens struct{ Base, All uint64 }

// add folds in the token of the tag at the given position.
func (t *Tokens) add(position int, token string) {
	if token == "" || position > 0 && t.All == 0 {
		t.All = 0
		return
	}
	t.All = (t.All*0x9e3779b97f4a7c15 ^ xxhash.Sum64String(token)) | 1
	if position == BaseTags-1 {
		t.Base = t.All
	}
}

// tokenOf finds a field's token in the value of a tag.
func tokenOf(tag, field string) string {
	for _, fields, more := strings.Cut(tag, ","); more; {
		var pair string
		pair, fields, more = strings.Cut(fields, ",")
		if name, token, _ := strings.Cut(pair, "="); name == field {
			return token
		}
	}
	return ""
}

// markOf finds the mark that applies to a field in the value of a tag.
func markOf(tag, field string) string {
	own, tag, _ := strings.Cut(strings.TrimPrefix(tag, "1"), "|")
	others, tag, _ := strings.Cut(tag, "|")
	spared, _, _ := strings.Cut(tag, "|")
	for writers := range strings.SplitSeq(spared, Between) {
		if writers == field {
			return own
		}
	}
	return others
}

// Slot is one entry's key, and what Redis last said of it.
type Slot struct {
	Key     string
	Tags    *Tags
	OwnTags []Tag // those that hold the entry's tenant or prefix

	Tokens Tokens
	// Body is what the entry holds. Left in place, it tells Claim that it is of no use.
	Body   string
	Lease  string     // the lease's token, after Claim
	Won    bool       // the lease is ours
	Marked clock.Time // a write may commit unannounced until then, if Won

	terms Terms
}

// bare is the header of an entry with no mark and no lease.
const bare = "1||||"

// NearDeadline returns the context's deadline, if that may well pass during an exchange.
func (s *Store) NearDeadline(ctx context.Context) (_ time.Time, near bool) {
	deadline, ok := ctx.Deadline()
	return deadline, ok && time.Until(deadline) < 2*s.link.Timeout()
}

// splitEntry returns the parts of an entry's value that the client needs.
func splitEntry(value string) (mark, lease, body string) {
	if body, ok := strings.CutPrefix(value, bare); ok {
		return "", "", body
	}
	if !strings.HasPrefix(value, "1") {
		return "", "", ""
	}
	mark, value, _ = strings.Cut(value[1:], "|")
	_, value, _ = strings.Cut(value, "|")
	lease, value, _ = strings.Cut(value, "|")
	_, body, _ = strings.Cut(value, "|")
	return mark, lease, body
}
