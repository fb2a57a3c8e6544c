package sizing

import (
	"math"
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for _, c := range []struct {
		n      uint64
		p      float64
		bits   uint64
		hashes int
	}{
		{10_000_000, 0.01, 95_850_584, 7},
		{10_000_000, 0.001, 143_775_876, 10},
		{100_000_000, 0.0001, 1_917_011_676, 14},
		{1, 0.5, 2, 2},
	} {
		if bits, hashes, err := Of(c.n, c.p); bits != c.bits || hashes != c.hashes || err != nil {
			t.Errorf("Of(%d, %v) = %d, %d, %v; want %d, %d", c.n, c.p, bits, hashes, err, c.bits, c.hashes)
		}
	}
}

func TestOfRefuses(t *testing.T) {
	for _, c := range []struct {
		n    uint64
		p    float64
		want string
	}{
		{0, 0.01, "n must"},
		{10, 0, "p is 0"},
		{10, 1, "p is 1"},
		{10, -0.1, "p is -0.1"},
		{10, math.NaN(), "p is NaN"},
		{1e9, 0.0001, "limit of 512 MiB"},
		{math.MaxUint64, 0.999999, "limit of 512 MiB"},
	} {
		if _, _, err := Of(c.n, c.p); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Of(%d, %v): %v; want %q", c.n, c.p, err, c.want)
		}
	}
}
