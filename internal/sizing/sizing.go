// Package sizing computes the size of a Bloom filter. The generator and the
// runtime share it, so both refuse the same filters.
package sizing

import (
	"errors"
	"fmt"
	"math"

	"github.com/bits-and-blooms/bloom/v3"
)

const (
	// DefaultP is the false-positive rate of a filter that states none.
	DefaultP = 0.001
	// MinP is the lowest false-positive rate, which takes 30 hashes.
	MinP = 1e-9
	// MaxBits is the size of the largest filter: 512 MiB.
	MaxBits = 1 << 32
)

// Of returns the size of a filter that holds n keys at false-positive rate p.
func Of(n uint64, p float64) (bits uint64, hashes int, err error) {
	if n == 0 {
		return 0, 0, errors.New("n must be at least 1")
	}
	if math.IsNaN(p) || p < MinP || p >= 1 {
		return 0, 0, fmt.Errorf("p is %v: it must be at least %v and below 1, such as 0.001", p, MinP)
	}
	if most := MaxKeys(p); n > most {
		return 0, 0, fmt.Errorf("%d keys at p=%v need more than the limit of 512 MiB, which holds %d: "+
			"raise p or lower n", n, p, most)
	}
	m, k := bloom.EstimateParameters(uint(n), p)
	return uint64(m), int(k), nil
}

// MaxKeys returns how many keys the largest filter holds at rate p.
func MaxKeys(p float64) uint64 {
	return uint64(min(MaxBits*math.Ln2*math.Ln2/-math.Log(p), 1<<62))
}
