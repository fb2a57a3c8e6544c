package read

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// Tier says where a read's entries are kept.
type Tier uint8

// The values of the option tier.
const (
	TierBoth Tier = iota
	TierRedis
	TierLocal
)

// Tenant is one list of tenant functions. Reads and writes that have the same list share the pointer.
type Tenant struct {
	Parts int
	// Digest stands for how the parts are spelt.
	Digest string
	// Key appends the parts, and returns false if any is zero.
	Key func(ctx context.Context, k *wire.Key) bool
}

// Name is the same for tenants that are spelt alike in keys, and empty for a nil.
func (t *Tenant) Name() string {
	if t == nil {
		return ""
	}
	return "tenant " + t.Digest
}

// Filter holds the options of a bloom directive. Zero means the default.
type Filter struct {
	N uint64
	P float64
	// AnyUpdate says that the read tests more than a key, so that any update may make a key exist.
	AnyUpdate bool
}

// Policy holds the options of one read.
type Policy struct {
	Name string
	// Tag names the class of reads that writes drop together. Empty means Name.
	Tag string
	// Code stands for the code that loads an entry. What other code has loaded counts as a miss.
	Code string

	TTL, Null, Stale, Lag time.Duration
	Jitter                float64

	Tier             Tier
	Shared, Optional bool
	Tenant           *Tenant
	Filter           *Filter
	// Depends says which changes can reach the read. Nil means that every write of its repository can.
	Depends []rows.Dependency
	// KeyParts counts the parts of the key, without the tenant, if a dependency names any.
	KeyParts int
	// Text says that the key may hold a secret, so Redis sees only its hash.
	Text bool
	// Loose says that the origin may take different strings in a key for the same.
	Loose bool

	// Only cachetest reads these two. Listed holds the functions of tx= and ignore=, or
	// context.Context.Value if a rule may look at any value.
	Listed []any
	// Claimed says that a directive gives its tables.
	Claimed bool
}

// circumstances are what decide the life of an entry, besides the policy.
type circumstances struct {
	absent   bool
	began    clock.Time
	marked   clock.Time // a write may commit unannounced until then
	until    clock.Time
	unleased bool // Redis could not say whether there is a mark
}

// life returns the timetable of an entry that has just been loaded.
func (p *Policy) life(l circumstances, settle time.Duration) local.Life {
	now, ttl := clock.Now(), p.TTL
	if l.absent {
		ttl = p.Null
	}
	if l.unleased {
		ttl = min(ttl, settle)
	}
	if p.Lag > 0 {
		ttl = min(ttl, l.began.Add(p.Lag).Sub(now))
	}
	// Jitter only shortens, so the TTL stays a bound on staleness.
	ttl -= time.Duration(rand.Float64() * p.Jitter * float64(ttl))
	lead := min(ttl/2, max(min(ttl/4, 10*time.Second), 4*now.Sub(l.began)))
	expires := now.Add(ttl)
	life := local.Life{Loaded: l.began, Refresh: expires.Add(-lead), Expires: expires, Ends: expires.Add(p.Stale)}

	if l.marked > l.began {
		// The jitter spreads the entries under one mark, and leaves a key in use time to be refreshed.
		ends := l.marked.Add(time.Duration((0.02 + 0.08*rand.Float64()) * float64(settle)))
		if ends < life.Expires {
			life.Refresh, life.Expires = l.marked.Add(settle/100), ends
		}
		life.Ends = life.Expires
	}
	if l.until < life.Expires {
		life.Refresh, life.Expires = l.until, l.until
	}
	life.Ends = min(life.Ends, l.until)
	return life
}
