package wire

import "maps"

// A deep copy starts as an assignment. These helpers then replace, in place, what it still shares.

// CopyPointer points *p at a shallow copy, and reports whether *p is not nil.
func CopyPointer[P ~*T, T any](p *P) bool {
	if *p == nil {
		return false
	}
	v := new(T)
	*v = **p
	*p = v
	return true
}

// CopySlice replaces *s with a shallow copy, and returns it.
func CopySlice[S ~[]E, E any](s *S) S {
	from := *s
	if from == nil {
		return nil
	}
	to := make(S, len(from))
	copy(to, from)
	*s = to
	return to
}

// CopyPointers replaces *s with a slice of pointers to shallow copies, and returns it. The copies are
// allocated in blocks, which are small so that a caller who keeps one row does not keep a whole list.
func CopyPointers[S ~[]*T, T any](s *S) S {
	const blockRows = 16
	var block []T
	to := CopySlice(s)
	for i, from := range to {
		if from == nil {
			continue
		}
		if len(block) == 0 {
			block = make([]T, min(len(to)-i, blockRows))
		}
		block[0] = *from
		to[i], block = &block[0], block[1:]
	}
	return to
}

// CopyMap replaces *m with a shallow copy.
func CopyMap[M ~map[K]V, K comparable, V any](m *M) { *m = maps.Clone(*m) }

// RenewMap replaces *m with an empty map and returns the old one, whose entries the caller then copies.
// Updating a clone instead would duplicate entries whose key is NaN.
func RenewMap[M ~map[K]V, K comparable, V any](m *M) M {
	old := *m
	if old != nil {
		*m = make(M, len(old))
	}
	return old
}
