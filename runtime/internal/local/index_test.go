package local

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// indexed is a tier with the entries of one read.
type indexed struct {
	*Tier
	index Index
}

func newIndexed(t *testing.T, bytes int64) *indexed {
	x := &indexed{Tier: NewTier(bytes), index: Index{Memory: time.Hour}}
	t.Cleanup(x.Close)
	return x
}

// tick returns a time that nothing before or after the call shares, however coarse the clock is.
func tick() clock.Time {
	next := func() clock.Time {
		for before := clock.Now(); ; {
			if now := clock.Now(); now > before {
				return now
			}
		}
	}
	defer next()
	return next()
}

func (x *indexed) put(hash uint64, since clock.Time, labels ...Label) {
	e := &Entry{Kind: Row, Since: since, Index: &x.index}
	e.SetLabels(labels)
	e.Weigh(100)
	x.Put(hash, e)
}

func (x *indexed) drop(labels ...Label) { x.DropLabelled(&x.index, labels, new("Save")) }

func (x *indexed) has(hash uint64) bool { return x.Get(hash, "", clock.Now()) != nil }

// links counts those that the index can reach.
func (x *indexed) links() (n int) {
	for _, l := range x.index.first {
		for ; l != nil; l = l.next {
			n++
		}
	}
	return n
}

func TestADropTakesExactlyTheEntriesWithAllItsLabels(t *testing.T) {
	entries := [][]Label{{1, 2}, {1, 3}, {1, 2, 3}, {4}, {}, {Unlisted}}
	for _, test := range []struct {
		drop []Label
		left []int
	}{
		{[]Label{1}, []int{3, 4}},
		{[]Label{2}, []int{1, 3, 4}},
		{[]Label{3, 1}, []int{0, 3, 4}},
		{[]Label{2, 3}, []int{0, 1, 3, 4}},
		{[]Label{1, 4}, []int{0, 1, 2, 3, 4}},
		{[]Label{9}, []int{0, 1, 2, 3, 4}},
	} {
		for _, inFlight := range []bool{false, true} {
			t.Run(fmt.Sprint(test.drop, " inFlight=", inFlight), func(t *testing.T) {
				x, since := newIndexed(t, 1<<20), tick()
				if inFlight {
					x.drop(test.drop...)
				}
				for i, labels := range entries {
					x.put(uint64(i), since, labels...)
				}
				if !inFlight {
					x.drop(test.drop...)
					if got, want := x.index.Losses()["Save"], len(entries)-len(test.left); got != uint64(want) {
						t.Errorf("%d losses, want %d", got, want)
					}
				}
				links := 0
				for i, labels := range entries {
					if want := slices.Contains(test.left, i); x.has(uint64(i)) != want {
						t.Errorf("the entry with %v is kept: %v, want %v", labels, !want, want)
					} else if want {
						links += len(labels)
					}
				}
				if x.links() != links {
					t.Errorf("%d links, want %d", x.links(), links)
				}
				if x.put(0, tick(), entries[0]...); !x.has(0) {
					t.Error("an entry that was read after the drop is refused")
				}
			})
		}
	}
}

func TestTheIndexKeepsNothingOfAnEntryThatHasGone(t *testing.T) {
	const entries = 2000
	for name, after := range map[string]func(x *indexed, hash uint64){
		"evicted":  func(*indexed, uint64) {},
		"replaced": func(x *indexed, hash uint64) { x.put(hash, tick(), 2, 3) },
		"outdated": func(x *indexed, hash uint64) { x.put(hash, 1, 2, 3) },
		"removed":  func(x *indexed, hash uint64) { x.Remove(hash) },
		"refused":  func(x *indexed, hash uint64) { since := tick(); x.Drop(hash, nil); x.put(hash, since, 2, 3) },
	} {
		x := newIndexed(t, 64<<10)
		for hash := range uint64(entries) {
			x.put(hash, tick(), 1, Label(10+hash))
			after(x, hash)
		}
		if kept, _ := x.Size(); kept > entries/2 || x.links() != 2*kept {
			t.Errorf("%s: %d links for %d entries", name, x.links(), kept)
		}
		if x.Close(); len(x.index.first) != 0 {
			t.Errorf("%s: %d labels outlast the entries", name, len(x.index.first))
		}
	}
}

func TestRecentDropsAreBoundedAndForgettingOnlyRefuses(t *testing.T) {
	x, early := newIndexed(t, 1<<20), tick()
	x.put(1, early, 1)
	x.drop(2)
	var late clock.Time
	for i := range Label(5 * maxRecent) {
		if i == 4*maxRecent {
			late = tick()
		}
		x.drop(10 + i)
	}
	if n := len(x.index.recent) + len(x.index.older); n > 2*maxRecent {
		t.Errorf("%d drops are remembered", n)
	}
	x.put(2, early, 2)
	x.put(3, late, 3)
	if got := fmt.Sprint(x.has(1), x.has(2), x.has(3)); got != "true false true" {
		t.Errorf("kept an untouched entry, one whose drop is forgotten, and a recent one: %s", got)
	}
}

func TestLossesAreCountedForFewWrites(t *testing.T) {
	var x Index
	for i := range maxWriters + 10 {
		x.lose(new(fmt.Sprint(i)))
	}
	x.lose(new("0"))
	if got := x.Losses(); len(got) != maxWriters+1 || got[""] != 10 || got["0"] != 2 {
		t.Errorf("got %v", got)
	}
}
