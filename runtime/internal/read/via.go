package read

import (
	"context"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Via serves a second unique key through the entries of the first. An entry holds a pointer, which
// is followed only if the target's row is the very row that this key gave. So a renamed or deleted
// row never answers to its old key, with no help from writes.
type Via struct {
	Target      *Method
	Fingerprint string
	// Encode appends the target's arguments for a row, and Decode reads them.
	Encode func(dst []byte, args, row any, limit int) ([]byte, error)
	Decode func(payload string) (args any, heap int, err error)
	// Complete adds to the target's arguments what they take from the via read's own.
	Complete func(args, target any)

	from *Method
}

// pointer is the target's arguments, and which row they gave.
type pointer struct {
	digest local.Digest
	args   any
}

// PointTo makes the method a via read.
func (m *Method) PointTo(v *Via) {
	v.from, m.via, m.codec.kind = m, v, local.Pointer
	m.codec.fingerprint ^= xxhash.Sum64String("via " + v.Fingerprint)
}

// IsVia reports whether the method's entries point to another's.
func (m *Method) IsVia() bool { return m.via != nil }

func (v *Via) encode(dst []byte, k *key) (encoded []byte, err error) {
	limit := v.from.env.MaxValueBytes
	encoded, err = v.Target.typed.Encode(dst, k.row, limit)
	if err != nil {
		return nil, err
	}
	digest := local.DigestOf(encoded[len(dst):])
	defer func() {
		if recover() != nil {
			encoded, err = nil, errors.New("its via expression panicked")
		}
	}()
	return v.Encode(slices.Concat(dst, digest[:]), k.args, k.row, limit)
}

func (v *Via) decode(payload string) (_ any, heap int, err error) {
	p := new(pointer)
	if copy(p.digest[:], payload) < len(p.digest) {
		return nil, 0, errors.New("a pointer is cut short")
	}
	p.args, heap, err = v.Decode(payload[len(p.digest):])
	return p, heap + 2*len(p.digest), err
}

// targetKey returns a buffer with the key that a pointer leads to. Both reads have the same tenant.
func (v *Via) targetKey(ctx context.Context, args any) *KeyBuffer {
	target := v.Target.StartKey(ctx)
	target.rebuild(v.Target.typed.Key, args)
	return target
}

// fresh returns the row of a pointer's entry, if the short way leads there.
func (v *Via) fresh(ctx context.Context, e *local.Entry, now clock.Time) *local.Entry {
	p := e.Value.(*pointer)
	target := v.targetKey(ctx, p.args)
	defer target.free()
	if !v.Target.mayHit(target, now) {
		return nil
	}
	row := v.Target.fresh(target, now)
	if row == nil || row.Kind != local.Row || row.Digest() != p.digest {
		return nil
	}
	v.Target.Meter.LocalHits.Add(target.stripe, 1)
	return row
}

// get finds a pointer and then its row. If that has changed, it looks for a newer pointer, and at last asks the origin.
func (v *Via) get(s *single) Answer {
	for range 2 {
		err := s.run(s.keys[:])
		if err != nil || s.key.fromOrigin() || s.key.absent() {
			return s.finish(err)
		}
		answer, same := v.row(s)
		if same && s.Mode() == On {
			count(&s.call, s.keys[:], nil)
			return answer
		}
		if same {
			return s.finish(s.origin.ask(&s.call, s.keys[:]))
		}
		s.refused = s.key.entry.Payload
		s.key = s.key.anew()
		s.key.turns = 1 // it counts as a miss, wherever the next pointer is found
	}
	return s.finish(s.origin.ask(&s.call, s.keys[:]))
}

// arguments returns the target's for a pointer's entry. They are a copy, since the origin may change them.
func (v *Via) arguments(e *local.Entry, own any) (any, error) {
	args, _, err := v.Decode(e.Payload[len(local.Digest{}):])
	if err == nil {
		v.Complete(own, args)
	}
	return args, err
}

// row reads the target of the call's pointer.
func (v *Via) row(s *single) (_ Answer, same bool) {
	e := s.key.entry
	args, err := v.arguments(e, s.key.args)
	if err != nil {
		return Answer{}, false
	}
	buffer := v.targetKey(s.ctx, args)
	buffer.sampled = s.sampled
	defer buffer.free()
	target := v.Target.newSingle(s.ctx, buffer, args)
	target.redisFailed = s.redisFailed
	err = target.run(target.keys[:])
	s.redisFailed = target.redisFailed
	same = err == nil && v.leadsTo(e, &target.key)
	return target.finish(err), same
}

// leadsTo reports whether the target's answer is the very row that a pointer was made for.
func (v *Via) leadsTo(e *local.Entry, target *key) bool {
	digest := e.Value.(*pointer).digest
	switch {
	case target.absent():
		return false
	case !target.fromOrigin():
		return target.entry.Digest() == digest
	}
	encoded, err := v.Target.codec.encode(nil, target)
	return err == nil && local.DigestOf(encoded) == digest
}
