package read

import (
	"context"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// call is one read past the short way: of one key, or of a batch.
type call struct {
	*Method
	ctx    context.Context
	asked  *intent.Intent
	meter  *meter.Method // the read's, or its batch's
	loader Loader        // nil for the read's own origin method
	began  clock.Time
	stripe uint32 // of the counters

	purpose    purpose
	background bool
	direct     bool // it goes straight to the origin
	sampled    bool // its hits are verified
	// redisFailed keeps the call from sitting through a second timeout.
	redisFailed bool
	// refused is the payload of a pointer that has led to the wrong row.
	refused string
	strays  []stray // rows of a batch that answer no key exactly
}

// purpose says why a call is made.
type purpose uint8

const (
	forCaller      purpose = iota
	forTransaction         // it is not limited
	toWarm                 // from here on, a call is shed first under overload
	toVerify
	toRefresh // an entry that is due for a refresh will not do
)

// key is one key of a call.
type key struct {
	store.Slot
	identity
	stage stage
	route route
	turns uint8      // leases, flights and useless entries that it has seen come and go
	since clock.Time // a moment before the latest look at Redis or the origin

	entry  *local.Entry // the cache's answer, or what was made of the origin's
	row    any          // the origin's
	err    error        // how the origin said "absent"
	flight *flight      // that the call leads or follows

	passed bool // the filter let it through
	stale  bool // its entry is served past expiry, or in an outage
}

// identity names an entry in this process.
type identity struct {
	args any
	text string // its key, shortened
	hash uint64
	item filter.Item
	deps local.Deps
}

// stage is how far a key has come.
type stage uint8

const (
	pending      stage = iota
	cached             // its entry answers it, and others have that too
	cachedAlone        // nobody else has the entry
	loaded             // the origin's answer may be stored
	loadedAbsent       // likewise
	doubtful           // the origin's answer is for this caller only
	doubtfulAbsent
)

// anew returns the same key with nothing learned of it.
func (k *key) anew() key {
	return key{Slot: store.Slot{Key: k.Key, Tags: k.Tags, OwnTags: k.OwnTags}, identity: k.identity}
}

func (k *key) isPending() bool  { return k.stage == pending }
func (k *key) fromOrigin() bool { return k.stage >= loaded }

func (k *key) absent() bool {
	return k.stage == loadedAbsent || k.stage == doubtfulAbsent || !k.fromOrigin() && k.entry != nil && k.entry.Kind == local.Absence
}

// doubt keeps the origin's answer from being stored or shared.
func (k *key) doubt() {
	if k.stage == loaded || k.stage == loadedAbsent {
		k.stage += doubtful - loaded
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

func (m *Method) newCall(ctx context.Context, b *Batch) call {
	c := call{Method: m, ctx: ctx, asked: intent.Of(ctx), meter: m.Meter, began: clock.Now()}
	c.direct = c.asked.Direct() || m.Mode() == WritesOnly || m.uncachable.Load()
	if b != nil {
		c.meter, c.loader = b.meter, b.load
	}
	return c
}

// describe makes k stand for the key in the buffer.
func (m *Method) describe(k *key, buffer *KeyBuffer) {
	short := shorten(buffer.Bytes())
	k.Key, k.Tags, k.hash, k.deps = m.nameOf(short), &m.deps.tags, m.hashOf(short), m.deps.stamps
	if k.text = k.Key[len(m.prefix):]; m.Text {
		k.text = string(short)
	}
	if m.filter != nil {
		k.item = buffer.item()
	}
	for _, parts := range m.prefixes {
		t := m.prefixTag(firstParts(buffer.Bytes(), parts))
		k.deps = append(k.deps, m.env.Tier.Tag(t.Hash))
		// The tag outlasts any entry that is loaded now.
		k.OwnTags = append(k.OwnTags, store.Tag{Key: t.Key, Field: store.PlainField, Life: max(m.TTL, m.Null) + m.Stale + m.env.LoadTimeout})
	}
}

// run answers every key, or fails.
func (c *call) run(keys []*key) error {
	if c.direct {
		for _, k := range keys {
			k.route = bypassed
		}
		return c.askOrigin(keys)
	}
	if err := c.answer(keys); err != nil {
		return err
	}
	c.refresh(keys)
	return c.verify(keys)
}

// answer is the read path. Each step leaves fewer keys pending.
func (c *call) answer(keys []*key) error {
	if c.usesRedis() {
		c.redisFailed = c.env.KeepUp(c.ctx, c.began) != nil
	}
	for now := c.began; ; now = clock.Now() {
		// The local tier and the filter.
		if c.lookInMemory(keys, now, true) {
			now = clock.Now() // or what a sync has just stamped would keep Redis's answer out of the local tier
		}
		// Redis.
		if err := c.lookInRedis(those(keys, (*key).isPending), now); err != nil {
			return err
		}
		if keys = those(keys, (*key).isPending); len(keys) == 0 {
			return nil
		}
		if c.heldBack() || keys[0].turns > 0 && c.overdue() {
			return limit.ErrOverloaded
		}
		// One caller in this process leads each key's flight: it takes the lease for the fleet, and loads.
		led, followed := c.board(keys)
		if err := c.lead(led); err != nil {
			return err
		}
		// The others take its result, unless it began too early for them. Then they look again.
		if err := c.follow(followed); err != nil {
			return err
		}
		if keys = those(followed, (*key).isPending); len(keys) == 0 {
			return nil
		}
	}
}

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

// touched returns the last time that the key was invalidated, as far as this process knows.
func (id *identity) touched(env *Env) clock.Time {
	return max(id.deps.Latest(), env.Tier.Key(id.hash).Load())
}

// usesRedis reports whether the call may ask Redis anything.
func (c *call) usesRedis() bool { return !c.redisFailed && c.env.Usable() }

// heldBack reports whether the call gets no load, however idle the origin is.
func (c *call) heldBack() bool {
	env := c.env
	return c.Optional && !env.Alone() && !c.usesRedis() && !env.Closed() ||
		c.asked.Caller != "" && env.Throttle != nil && env.Throttle.Blocked(c.asked.Caller, clock.Now())
}

// overdue bounds the callers that pile up behind loads that never return.
func (c *call) overdue() bool { return clock.Now().Sub(c.began) > 2*c.env.LoadTimeout }

// hasEnded also sees a deadline that a driver has noticed before the context has.
func hasEnded(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && time.Until(deadline) <= 0
}
