package runtime

import (
	"context"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// single is a call for one key, with its arguments and the origin's result.
type single[A, V any] struct {
	call
	want  want
	wants [1]*want
	entry local.Entry

	typed *Read[A, V]
	args  A
	v     V
	err   error // the origin's, which may be an absence
	fault error // what ended the call
}

func (r *Read[A, V]) newSingle(ctx context.Context, args A, began clock.Time) *single[A, V] {
	s, reused := r.calls.Get().(*single[A, V])
	if !reused {
		s = new(single[A, V])
	}
	s.typed, s.args = r, args
	s.call, s.wants[0] = r.newCall(ctx, r.meter, s, began), &s.want
	return s
}

// free keeps the call for reuse, unless it left early: Redis's reply may still be on its way into it.
func (s *single[A, V]) free() {
	if r := s.typed; s.fault == nil {
		*s = single[A, V]{}
		r.calls.Put(s)
	}
}

func (s *single[A, V]) run(cacheable bool) { s.fault = s.call.run(s.wants[:], cacheable) }

func (s *single[A, V]) result() (V, error) {
	switch {
	case s.fault != nil:
		return s.v, s.fault
	case s.want.loaded:
		return s.v, s.err
	}
	return s.typed.answer(s.want.entry, s.args, s.want.private)
}

func (s *single[A, V]) load(ctx context.Context, wants []*want) error {
	spec := &s.typed.spec
	s.v, s.err = spec.Load(ctx, s.args)
	wants[0].absent = spec.Absent != nil && spec.Absent(s.args, s.v, s.err)
	if wants[0].absent {
		return nil
	}
	return s.err
}

func (s *single[A, V]) encode(_ *want, dst []byte) ([]byte, clock.Time, error) {
	return s.typed.encode(dst, s.args, s.v)
}

func (s *single[A, V]) detach([]*want) source {
	args, ok := s.typed.detach(s.args)
	if !ok {
		return nil
	}
	return &single[A, V]{typed: s.typed, args: args}
}

// encode appends what an entry holds for a row, and returns when it must stop being served.
func (r *Read[A, V]) encode(dst []byte, args A, v V) (body []byte, until clock.Time, err error) {
	until = clock.Never
	err = guard(func() (err error) {
		if r.spec.Until != nil {
			// Redis keeps milliseconds.
			until = clock.Of(r.spec.Until(args, v)).Add(-time.Millisecond)
		}
		body, err = r.marshal(dst, args, v, r.cache.options.MaxValueBytes)
		return err
	})
	return body, until, err
}
