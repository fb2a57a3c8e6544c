package suite

import (
	"cmp"
	"fmt"
	goruntime "runtime"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
)

const (
	firstID = 10_000 // IDs have five digits, like those of a small table
	hotIDs  = 1024
)

// path fails unless a turn's calls were answered where the row says. Each call concerns so many keys.
type path func(t turn, keys int64) error

func expect(ok bool, what string, t turn) error {
	if ok {
		return nil
	}
	return fmt.Errorf("not %s: %d calls made %d loads, %d writes, %d Redis hits and %d round trips, and waited %v",
		what, t.ops, t.loads, t.writes, t.redisHits, t.trips, t.busy)
}

func localHits(t turn, _ int64) error {
	return expect(t.loads == 0 && t.redisHits == 0, "local hits", t)
}

func redisHits(t turn, keys int64) error {
	return expect(t.loads == 0 && t.redisHits >= t.ops*keys, "Redis hits", t)
}

func misses(t turn, keys int64) error {
	return expect(t.loads == t.ops*keys && t.trips >= t.ops, "misses", t)
}

func writes(t turn, keys int64) error {
	return expect(t.writes == t.ops*keys && t.trips >= t.ops, "writes", t)
}

func loneWrites(t turn, keys int64) error {
	return cmp.Or(writes(t, keys), expect(t.busy == 0, "a lone instance", t))
}

// race is a row of timings.
type race struct {
	callers int   // default 1
	ids     int64 // the working set, a power of two and no fewer than the callers; default hotIDs
	cold    bool  // no ID is used twice
	keys    int64 // for each call; default 1
	path    path  // nil where nothing is cached
	// subprocess is set if the work is another program's, whose allocations cannot be seen.
	subprocess bool
}

func (s *suite) raceTable(section string, turn time.Duration, about string) {
	s.turn = turn
	about += fmt.Sprintf(" Each turn lasts %v, or one call if that is longer; Time is its length over its calls. "+
		"Speed-up is the contender's time over cachewright's: below 1, cachewright is slower. "+
		"Round trips are counted by Redis, and overstated where request and reply are both large.", turn)
	s.table(section, about, "Work", "Contender", "Time", "Calls", "Allocations", "Round trips", "Speed-up", "Target")
}

// race measures the lanes in turns, and prints them. The first is cachewright's.
func (st *stage) race(r race, lanes ...*lane) {
	r.callers, r.ids, r.keys = cmp.Or(r.callers, 1), cmp.Or(r.ids, hotIDs), cmp.Or(r.keys, 1)
	if r.path == nil {
		r.path = func(turn, int64) error { return nil }
	}
	for _, l := range lanes {
		r.warm(l)
		l.awaitLease()
	}
	inTurns(st, lanes, func(l *lane, round int) { r.measure(l, round, st.turn) })
	st.report(r, lanes)
}

// warm goes over the working set until a whole pass takes the row's path. Some peers fill in the background.
func (r race) warm(l *lane) {
	for pass := int64(0); ; pass++ {
		from, ids := int64(firstID), r.ids
		if r.cold {
			ids = min(ids, 16)
			from += pass * ids
		}
		stop := l.begin()
		err := r.path(l.observe(func() int64 {
			defer stop()
			for id := range ids {
				l.check(l.do(from+id, true))
			}
			return ids
		}), r.keys)
		if err == nil || pass == 10 {
			l.check(err)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// awaitLease lets a lane that answers from memory become a holder, which takes half a second of reads.
func (l *lane) awaitLease() {
	if l.cache == nil || !fromMemory(l.cache) {
		return
	}
	awaitLeases([]*runtime.Cache{l.cache}, func(int) { l.check(l.do(firstID, true)) })
}

func fromMemory(cache *runtime.Cache) bool {
	s := cache.Stats()
	return len(s.Filters) > 0 || slices.ContainsFunc(s.Methods, func(m stats.Method) bool { return m.LocalHits > 0 })
}

func (l *lane) begin() (stop func()) {
	if l.during == nil {
		return func() {}
	}
	return l.during()
}

func (r race) measure(l *lane, round int, d time.Duration) {
	from, mask := int64(firstID), r.ids-1
	if r.cold {
		from, mask = int64(round+1)<<32, -1
	}
	defer l.begin()()
	t := l.observe(func() int64 {
		ops, err := drive(r.callers, d, func(_ int, n int64) error { return l.do(from+n&mask, false) })
		l.check(err)
		return ops
	})
	l.check(r.path(t, r.keys))
	ops := float64(t.ops)
	l.ops += t.ops
	l.nanos = append(l.nanos, float64(t.took)/ops)
	l.allocs = append(l.allocs, float64(t.allocs)/ops)
	l.trips = append(l.trips, float64(t.trips)/ops)
}

func (st *stage) report(r race, lanes []*lane) {
	for i, l := range lanes {
		var trips string
		if l.redis != nil {
			trips = digits(l.trips.median())
		}
		nanos, allocations := l.nanos.median(), only(!r.subprocess, digits(l.allocs.median()))
		st.print(only(i == 0, st.name), l.name, duration(nanos), rate(1e9/nanos), allocations, trips,
			only(i > 0, l.nanos.over(lanes[0].nanos).spread()), l.targetBeside(lanes[0]))
	}
}

// inTurns gives each contender a turn in each round, and profiles the first, which is cachewright.
func inTurns[C comparable](st *stage, contenders []C, turn func(contender C, round int)) {
	for round := range st.Rounds {
		for i := range contenders {
			// The order rotates, so that nobody always follows the same contender.
			c := contenders[(i+round)%len(contenders)]
			goruntime.GC()
			if c == contenders[0] {
				st.profiled(func() { turn(c, round) })
			} else {
				turn(c, round)
			}
		}
	}
}
