package runtime

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/stats"
)

// call is one read past the short way: of one key, or of a batch.
type call struct {
	*read
	ctx    context.Context
	asked  *intent
	meter  *meter.Method // the read's, or its batch's
	source source
	began  clock.Time
	stripe uint32 // of the counters
	// room saves allocating an entry that only this call will see.
	room *local.Entry
	step

	sampled    bool // verify its hits
	spare      bool // nobody depends on its loads, so they are shed first
	refreshing bool // an entry that is due for a refresh will not do
}

// step places a call among those that one via read makes.
type step struct {
	entered clock.Time // when the first of them began
	refused string     // the payload of a pointer that has led to the wrong row
}

// source holds a call's typed arguments and results.
type source interface {
	// load calls the origin once, keeps the rows, and marks the wants that are absent.
	load(ctx context.Context, wants []*want) error
	// encode appends a loaded row, and returns when it must stop being served.
	encode(w *want, dst []byte) ([]byte, clock.Time, error)
	// detach returns a source that may outlive the call, or nil.
	detach(wants []*want) source
}

// want is one key of a call.
type want struct {
	store.Slot
	identity
	progress
}

// identity names an entry in this process.
type identity struct {
	index int    // among the source's arguments
	key   string // the end of Slot.Key
	hash  uint64
	item  filter.Item
	deps  local.Deps
}

// progress is what a call has learned of a key.
type progress struct {
	entry *local.Entry // the answer, unless loaded
	since clock.Time   // a moment before the latest look at Redis or the origin
	route route
	turns uint8 // leases and useless entries that it has seen come and go

	private    bool // nobody else has the entry
	stale      bool
	passed     bool // the filter let it through
	audit      bool // the filter rejected it, but the origin is asked anyway
	unleased   bool // it waits for no lease
	localLease bool

	loaded   bool // the source has the origin's answer
	absent   bool
	unsure   bool // a batch's answer may not be what the get would give
	unstored bool // the origin's answer must not be kept
}

// route is where a read ended.
type route uint8

const (
	missed route = iota
	localHit
	redisHit
	rejected
	bypassed
)

// rejection is the answer for a key that the filter rejects.
var rejection = &local.Entry{Kind: local.Absence, Life: local.Life{Refresh: clock.Never, Expires: clock.Never, Ends: clock.Never}}

func (r *read) newCall(ctx context.Context, m *meter.Method, s source, began clock.Time) call {
	return call{read: r, ctx: ctx, asked: intentOf(ctx), meter: m, source: s, began: began, step: step{entered: began}}
}

// describe makes w stand for the key in the buffer.
func (r *read) describe(w *want, k *keyBuffer) {
	key := shorten(k.Bytes())
	w.Key, w.Tags = r.prefix+string(key), &r.tags
	w.key, w.hash, w.deps = w.Key[len(r.prefix):], r.hashOf(key), r.deps
	if r.filter != nil {
		w.item = k.item()
	}
	for _, parts := range r.prefixes {
		t := r.prefixTag(firstParts(k.Bytes(), parts))
		w.deps = append(w.deps, r.cache.tier.Tag(t.hash))
		w.OwnTags = append(w.OwnTags, store.Tag{Key: t.key, Field: store.PlainField, Life: r.tagLife()})
	}
}

// tagLife outlasts any entry that is loaded now.
func (r *read) tagLife() time.Duration {
	return max(r.TTL, r.Null) + r.Stale + r.cache.options.LoadTimeout
}

func (w *want) answered() bool { return w.entry != nil || w.loaded }

// touched returns the last time that the key was invalidated, as far as this process knows.
func (id *identity) touched(c *Cache) clock.Time {
	return max(id.deps.Latest(), c.tier.Key(id.hash).Load())
}

// usesRedis reports whether the call may ask Redis anything. Once any call has
// failed in its lifetime it may not, so it waits for one timeout at most.
func (c *call) usesRedis() bool {
	return c.cache.health.usable.Load() && c.cache.link.Failed() < c.entered
}

// run answers every want, or fails.
func (c *call) run(wants []*want, cacheable bool) (err error) {
	if cacheable {
		err = c.answer(wants)
	} else {
		for _, w := range wants {
			w.route = bypassed
		}
		err = c.askOrigin(wants)
	}
	c.tally(wants, err)
	return err
}

// answer is the read path: the local tier and the filter, Redis, and then a lease and the origin.
func (c *call) answer(wants []*want) error {
	if err := c.look(wants, c.began); err != nil {
		return err
	}
	if missing := unanswered(wants); len(missing) > 0 {
		c.room = nil // other callers may share what a lease finds
		resolve := c.resolve
		if len(wants) == 1 {
			resolve = c.share
		}
		if err := resolve(missing); err != nil {
			return err
		}
	}
	c.refresh(wants)
	return c.verify(wants)
}

// those returns the wants that pass a test, with no allocation if that is all or none.
func those(wants []*want, keep func(*want) bool) []*want {
	for i, w := range wants {
		if keep(w) {
			continue
		}
		kept := slices.Clip(wants[:i])
		for _, w := range wants[i+1:] {
			if keep(w) {
				kept = append(kept, w)
			}
		}
		return kept
	}
	return wants
}

func unanswered(wants []*want) []*want {
	return those(wants, func(w *want) bool { return !w.answered() })
}

// askOrigin loads the wants in one call to the origin, if the limits allow.
func (c *call) askOrigin(wants []*want) (err error) {
	// A transaction holds its connection already, and shedding it would save the origin nothing.
	if !c.asked.tx.open() {
		if err := c.admit(); err != nil {
			return err
		}
		defer c.repo.limiter.limiter.Release()
	}
	ctx, end := c.cache.trace(c.ctx, stats.OpLoad, c.meter)
	began := clock.Now()
	err = errPanic
	defer func() {
		c.meter.Loads.Observe(clock.Now().Sub(began))
		if end(err); err != nil {
			c.meter.LoadErrors.Add(1)
		}
	}()
	if err = c.source.load(ctx, wants); err != nil {
		return err
	}
	for _, w := range wants {
		if w.loaded = true; w.absent {
			c.meter.AbsentLoads.Add(1)
		}
	}
	return nil
}

var errPanic = errors.New("the origin panicked")

// admit takes a place at the origin.
func (c *call) admit() error {
	if c.heldBack() {
		return ErrOverloaded
	}
	return c.repo.limiter.limiter.Acquire(c.ctx, c.spare || c.Optional)
}

// heldBack reports whether the call gets no load, however idle the origin is.
func (c *call) heldBack() bool {
	cache := c.cache
	return c.Optional && cache.link != nil && !c.usesRedis() && !cache.closed.Load() ||
		c.asked.caller != "" && cache.throttle != nil && cache.throttle.Blocked(c.asked.caller, clock.Now())
}

// tally counts how the call ended.
func (c *call) tally(wants []*want, err error) {
	m := c.meter
	for _, w := range wants {
		absent := w.loaded && w.absent || !w.loaded && w.entry != nil && w.entry.Kind == local.Absence
		switch w.route {
		case missed:
			m.Misses.Add(1)
		case localHit:
			m.LocalHits.Add(c.stripe, 1)
		case redisHit:
			m.RedisHits.Add(c.stripe, 1)
		case rejected:
			m.Rejections.Add(1)
		case bypassed:
			m.Bypasses.Add(1)
		}
		if absent && (w.route == localHit || w.route == redisHit) {
			m.Absences.Add(1)
		}
		if w.stale && !w.loaded {
			m.StaleAnswers.Add(1)
		}
		if absent && (w.route == rejected || w.passed && w.loaded) {
			c.filter.CountAbsent(w.route == rejected)
		}
		if err == nil && c.asked.caller != "" && c.cache.throttle != nil {
			c.cache.throttle.Note(c.asked.caller, absent, c.began)
		}
	}
	if err != nil && errors.Is(err, ErrOverloaded) {
		m.Shed.Add(1)
	}
}
