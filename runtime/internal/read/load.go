package read

import (
	"errors"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

var valueBuffers = sync.Pool{New: func() any { return new([]byte) }}

// loading is a call that has the origin's answers, and stores them.
type loading struct {
	*call
	buffer *[]byte // for one value at a time
}

// load asks the origin, stores its answers, and ends the leases however that goes.
func load(c *call, keys []*key) error {
	if len(keys) == 0 {
		return nil
	}
	l := loading{call: c, buffer: valueBuffers.Get().(*[]byte)}
	defer valueBuffers.Put(l.buffer)
	kept, err := l.fill(keys)
	// Redis is at work on the fills meanwhile. If a write has ended a lease,
	// its message in the log removes the entry, or has stamped it as too old.
	for _, k := range kept {
		c.memory.keep(k)
	}
	return err
}

// fill returns the keys whose entries are worth keeping, having sent them to Redis.
func (l loading) fill(keys []*key) (kept []*key, err error) {
	if held := holdLeases(l.env, keys); held != nil {
		defer held.end(l.purpose == forCaller && l.Tier != TierRedis)
	}
	if err := l.origin.ask(l.call, keys); err != nil || hasEnded(l.ctx) {
		return nil, err
	}
	return those(keys, l.store), nil
}

// store makes a key's entry and the fill of its lease, and reports whether they are worth keeping.
func (l loading) store(k *key) bool {
	if k.route == audited {
		l.memory.reportAudit(k)
	}
	var value string
	if k.stage == loaded {
		var err error
		value, err = l.makeEntry(k)
		if err != nil {
			l.meter.Unfit.Add(1)
			l.warn("a result was returned uncached", err)
		}
	}
	if value == "" || !l.worthKeeping(k) {
		if l.purpose == toRefresh {
			l.env.Tier.Remove(k.hash) // the old entry is known to be out of date
		}
		if k.Won {
			k.lastStep.Action = store.Fill
		}
		return false
	}
	if k.Won {
		k.lastStep.Action, k.lastStep.Value = store.Fill, value
	}
	return true
}

// makeEntry makes the entry of a loaded key, and returns its value for Redis.
func (l loading) makeEntry(k *key) (value string, err error) {
	how := circumstances{
		absent: k.absent(), began: k.since, marked: k.Marked, until: clock.Never, unleased: l.redis.used && !k.Won,
	}
	kind, data := local.Absence, append((*l.buffer)[:0], make([]byte, store.Overhead)...)
	if !how.absent {
		kind = l.codec.kind
		how.until, err = l.until(k)
		if err != nil {
			return "", err
		}
		data, err = l.codec.encode(data, k)
		if err != nil {
			return "", err
		}
	}
	if kind == local.Pointer {
		how.marked = 0 // it is checked against its row at every use
	}
	*l.buffer = data

	life := l.life(how, l.env.Settle)
	if k.Won {
		l.codec.seal(data, k, kind, life)
		// The entry in memory may be given a longer life than this body has.
		k.lastStep.Life = max(life.Ends.Sub(clock.Now()), time.Millisecond)
	}
	// Decoding again gives the entry a compact value that shares nothing with the caller's.
	value = string(data)
	if err := l.codec.decode(k, content{kind, life, value[store.Overhead:]}, false); err != nil {
		return "", err
	}
	if marked := l.markInMemory(k); marked != how.marked && kind != local.Pointer {
		how.marked = marked
		k.entry.Life = l.life(how, l.env.Settle)
	}
	return value, nil
}

// markInMemory returns until when a write may change a loaded entry unannounced.
func (l loading) markInMemory(k *key) clock.Time {
	if k.Won && (k.Marked == 0 || l.labeller == nil) {
		return k.Marked
	}
	known := l.touched(k, k.entry).Add(l.env.Settle)
	if k.Won {
		return min(k.Marked, known) // frequent writes to other rows keep a tag marked
	}
	return max(k.Marked, known)
}

// worthKeeping reports whether a key's entry is for more than the callers that wait for it.
func (l loading) worthKeeping(k *key) bool {
	now := clock.Now()
	if k.route == audited || k.entry.Ends <= now || l.origin.writesUnkeyed.Load() {
		return false
	}
	return !k.absent() || l.storesAbsences() && l.absences.Spend(now)
}

// until returns when the key's row must stop being served. A zero time means never.
func (l loading) until(k *key) (clock.Time, error) {
	if l.typed.Until == nil {
		return clock.Never, nil
	}
	var t time.Time
	if Guard(func() error { t = l.typed.Until(k.args, k.row); return nil }) != nil {
		return 0, errors.New("its until expression panicked")
	}
	if t.IsZero() {
		return clock.Never, nil
	}
	return clock.Of(t).Add(-time.Millisecond), nil // Redis keeps milliseconds
}
