package journal

import (
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// reads makes so many, a gap apart, and reports whether any of them has earned a lease.
func reads(d *demand, now *clock.Time, n int, gap time.Duration) (earned bool) {
	for range n {
		*now = now.Add(gap)
		d.note(*now)
		earned = earned || d.earnsLease(false)
	}
	return earned
}

func TestOnlySteadyReadsEarnALease(t *testing.T) {
	for name, c := range map[string]struct {
		n      int
		gap    time.Duration
		earned bool
	}{
		"a command that reads twice":           {2, time.Millisecond, false},
		"a command that reads a lot":           {4000, 100 * time.Microsecond, false},
		"a function that is called seldom":     {1000, 2400 * time.Millisecond, false},
		"a service with twenty reads a second": {20, 50 * time.Millisecond, true},
	} {
		now := clock.Now()
		equal(t, name, reads(&demand{needed: leastDemand}, &now, c.n, c.gap), c.earned)
	}
}

func TestALateHolderWaitsLongerEachTime(t *testing.T) {
	d, now := &demand{needed: leastDemand}, clock.Now()
	for _, seconds := range []int{1, 2, 4, 8, 16, 32, 60, 60} {
		d.leaseEnded(time.Second, true, now)
		d.last = now
		equal(t, "earned early", reads(d, &now, 10*seconds, 100*time.Millisecond), false)
		equal(t, "earned in the end", reads(d, &now, 1, 100*time.Millisecond), true)
	}
	d.leaseEnded(time.Hour, true, now)
	equal(t, "what a long lease's one fault costs", d.needed, leastDemand)
}

func TestAHolderThatLeftInGoodOrderComesBackAtOnce(t *testing.T) {
	d, now := &demand{needed: leastDemand}, clock.Now()
	d.leaseEnded(3*time.Second, false, now)
	equal(t, "earned by seldom reads", reads(d, &now, 10, time.Second), false)
	equal(t, "earned by one soon after", reads(d, &now, 1, time.Millisecond), true)
}

func TestALateHolderWaitsForRedisToBePrompt(t *testing.T) {
	d, now := &demand{needed: leastDemand}, clock.Now()
	reads(d, &now, 10, 100*time.Millisecond)
	equal(t, "a first lease from far away", d.earnsLease(true), true)
	d.leaseEnded(time.Second, true, now)
	reads(d, &now, 100, 100*time.Millisecond)
	equal(t, "another from far away", d.earnsLease(true), false)
	equal(t, "another from near by", d.earnsLease(false), true)
}
