package mix

import "math/rand/v2"

// Skew is the exponent of the Zipf law by which keys are chosen.
const Skew = 1.1

// Dice make all of a run's choices, from one seed.
type Dice struct{ *rand.Rand }

// Skewed returns an ID from 1 to n. The lowest are the most likely.
func (d *Dice) Skewed(n int64) int64 {
	return 1 + int64(rand.NewZipf(d.Rand, Skew, 1, uint64(n-1)).Uint64())
}

// OneOf returns any of the choices, with equal chance.
func OneOf[T any](d *Dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// weighted returns an index, with a chance in proportion to its weight.
func (d *Dice) weighted(n int, weight func(int) int) int {
	total := 0
	for i := range n {
		total += weight(i)
	}
	i := 0
	for roll := d.IntN(total); roll >= weight(i); i++ {
		roll -= weight(i)
	}
	return i
}

// Rows follows a table whose IDs count up from 1, and whose newest rows get the most attention.
type Rows struct {
	Last    int64
	deleted map[int64]bool
}

// Recent returns an ID to read. Its row may be gone, since links outlive what they point to.
func (r *Rows) Recent(d *Dice) int64 { return r.Last + 1 - d.Skewed(r.Last) }

// Live returns the ID of a recent row that still exists.
func (r *Rows) Live(d *Dice) int64 {
	for {
		if id := r.Recent(d); !r.deleted[id] {
			return id
		}
	}
}

// Delete returns the ID of a live row, and counts it as gone.
func (r *Rows) Delete(d *Dice) int64 {
	if r.deleted == nil {
		r.deleted = map[int64]bool{}
	}
	id := r.Live(d)
	r.deleted[id] = true
	return id
}
