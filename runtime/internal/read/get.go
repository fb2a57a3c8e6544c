package read

import (
	"cmp"
	"context"
	"sync"
	"unsafe"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Answer is the result of a read.
type Answer struct {
	Row  any
	Err  error
	Kind AnswerKind
}

// AnswerKind says what the caller is to do with an Answer.
type AnswerKind uint8

// The kinds of answer.
const (
	Own     AnswerKind = iota // return Row and Err as they are
	Common                    // others have the same Row, so return a copy
	Missing                   // say "no such row" as the origin does
)

func answerIn(e *local.Entry, kind AnswerKind) Answer {
	if e.Kind == local.Absence {
		kind = Missing
	}
	return Answer{Row: e.Value, Kind: kind}
}

// Hit is the short way through a read: a fresh local entry, or a flood's key, under trust.
// If it has no answer, pass k on to Get. Returning an [Answer] would cost a tenth of a hit's time in copies.
func (m *Method) Hit(ctx context.Context, k *KeyBuffer) (row any, kind AnswerKind, ok bool) {
	asked, now := intent.Of(ctx), clock.Now()
	k.sampled = m.env.verifier.sample()
	if k.sampled || asked.Direct() || !m.mayHit(k, now) {
		return nil, 0, false
	}
	e := m.fresh(k, now)
	switch {
	case e == nil && m.memory.rejectsFlood(k, now):
		e = rejection
	case e != nil && e.Kind == local.Pointer:
		e = m.via.fresh(ctx, e, now)
	}
	if e == nil {
		return nil, 0, false
	}
	m.env.Relied()
	m.countHit(m.Meter, k.stripe, asked, e, now)
	k.free()
	if e.Kind == local.Absence {
		return nil, Missing, true
	}
	return e.Value, Common, true
}

// mayHit reports whether the short way is open to a key.
func (m *Method) mayHit(k *KeyBuffer, now clock.Time) bool {
	return m.Mode() == On && k.usable() && m.env.Trusts(now)
}

// fresh returns the local entry of a key that may hit, if it can be served with nothing more to do.
func (m *Method) fresh(k *KeyBuffer, now clock.Time) *local.Entry {
	if m.memory.tier == nil {
		return nil
	}
	short := shorten(k.Bytes())
	e := m.memory.tier.Get(m.hashOf(short), unsafe.String(unsafe.SliceData(short), len(short)), now)
	if e == nil || now >= e.Refresh {
		return nil
	}
	return e
}

// Get returns the result for the arguments, whose key is in k, from wherever it is nearest.
func (m *Method) Get(ctx context.Context, k *KeyBuffer, args any) Answer {
	defer k.free()
	s := m.newSingle(ctx, k, args)
	if m.via != nil {
		return m.via.get(s)
	}
	return s.finish(s.run(s.keys[:]))
}

// Bypass reads the origin, within its limit.
func (m *Method) Bypass(ctx context.Context, args any) Answer {
	s := m.newSingle(ctx, nil, args)
	return s.finish(s.run(s.keys[:]))
}

// single is a call for one key, which is a batch of one that needs no allocation.
type single struct {
	call
	key  key
	keys [1]*key
}

var singles = sync.Pool{New: func() any { return new(single) }}

// newSingle bypasses the cache if k is nil.
func (m *Method) newSingle(ctx context.Context, k *KeyBuffer, args any) *single {
	s := singles.Get().(*single)
	s.call, s.key.args, s.keys[0] = m.newCall(ctx, nil), args, &s.key
	s.direct = s.direct || k == nil || !m.keyed(k)
	if !s.direct {
		s.sampled, s.stripe = k.sampled, k.stripe
		m.describe(&s.key, k)
	}
	return s
}

// keyed reports whether k holds a key, and says once why not.
func (m *Method) keyed(k *KeyBuffer) bool {
	if !k.usable() {
		m.warn("a read went to the origin because it has no key", cmp.Or(k.problem, k.Err()))
	}
	return k.usable()
}

// finish counts the call and returns its answer.
func (s *single) finish(err error) Answer {
	count(&s.call, s.keys[:], err)
	if err != nil {
		// The call is not reused: Redis's reply may still be on its way into it.
		return Answer{Row: s.key.row, Err: err}
	}
	watch(&s.call, s.keys[:])
	answer := s.key.answer()
	*s = single{}
	singles.Put(s)
	return answer
}
