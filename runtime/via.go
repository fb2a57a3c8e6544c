package runtime

import (
	"context"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// pointer is what a via read stores: the target's arguments, and which row they gave.
type pointer[T any] struct {
	digest local.Digest
	args   T
}

// via serves a second unique key through the entries of the first.
type via[A, V, T any] struct {
	*Read[A, V]
	target *Read[T, V]
	codec  *wire.Codec[T]
	to     func(A, V) T
}

// NewVia adds a get method that finds its rows in target's entries. The function
// to gives target's arguments for a row, and codec carries them.
func NewVia[A, V, T any](repo *Repository, spec ReadSpec[A, V], target *Read[T, V], codec *wire.Codec[T], to func(args A, row V) T) *Read[A, V] {
	r := NewRead(repo, spec)
	v := &via[A, V, T]{r, target, codec, to}
	r.kind, r.marshal, r.unmarshal, r.follow = local.Pointer, v.point, v.parse, v.resolve
	r.fingerprint ^= xxhash.Sum64String("via " + codec.Fingerprint)
	return r
}

func (v *via[A, V, T]) point(dst []byte, args A, row V, limit int) ([]byte, error) {
	encoded, err := wire.Marshal(v.target.spec.Codec, dst, row, limit)
	if err != nil {
		return nil, err
	}
	rowEnds := len(encoded)
	if encoded, err = wire.Marshal(v.codec, encoded, v.to(args, row), limit); err != nil {
		return nil, err
	}
	k := newKeyBuffer()
	defer k.free()
	if !v.appendKey(k, args) || !anchored(k.Bytes(), encoded[len(dst):]) {
		return nil, errors.New("the key is not in the row")
	}
	digest := local.DigestOf(encoded[len(dst):rowEnds])
	return slices.Replace(encoded, len(dst), rowEnds, digest[:]...), nil
}

func (v *via[A, V, T]) parse(payload string) (any, int, error) {
	p := new(pointer[T])
	if copy(p.digest[:], payload) < len(p.digest) {
		return nil, 0, errors.New("a pointer is cut short")
	}
	args, heap, err := wire.Unmarshal(v.codec, payload[len(p.digest):])
	p.args = args
	return p, heap + 2*len(p.digest), err
}

// resolve serves the target's row only if it is the very row that this key gave.
// So a renamed or deleted row never answers to its old key, with no help from writes.
func (v *via[A, V, T]) resolve(ctx context.Context, args A) (V, error) {
	var of step
	for range 2 {
		e, slow := v.get(ctx, args, of)
		if slow != nil {
			of.entered = slow.entered
			if e = slow.want.entry; slow.fault != nil || slow.want.loaded {
				return slow.result()
			}
		}
		p, ok := e.Value.(*pointer[T])
		if !ok {
			return v.spec.NotFound(args)
		}
		if row, ok := v.rowOf(ctx, p, &of); !ok {
			of.refused = e.Payload
		} else if v.currentMode() == On {
			return row, nil
		} else {
			break
		}
	}
	return v.Bypass(ctx, args)
}

func (v *via[A, V, T]) rowOf(ctx context.Context, p *pointer[T], of *step) (row V, same bool) {
	args := p.args
	if v.codec.Copy != nil {
		args = v.codec.Copy(args)
	}
	e, slow := v.target.get(ctx, args, step{entered: of.entered})
	if slow != nil {
		of.entered = slow.entered
	}
	switch {
	case slow == nil:
	case slow.fault != nil || slow.want.loaded && slow.want.absent:
		return row, false
	case slow.want.loaded:
		encoded, _, err := slow.encode(nil, nil)
		return slow.v, err == nil && local.DigestOf(encoded) == p.digest
	default:
		e = slow.want.entry
	}
	if e.Kind != local.Row || e.Digest() != p.digest {
		return row, false
	}
	return v.rowIn(e, slow != nil && slow.want.private || v.Shared), true
}
