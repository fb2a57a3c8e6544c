package journal

import (
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// Reads that are further apart than this cost Redis less than a lease's renewals would.
	longestGap = 250 * time.Millisecond
	// A new process must keep reading for leastDemand. One that has been late needs twice as long each time.
	leastDemand = 500 * time.Millisecond
	mostDemand  = time.Minute
	// A lease that has lasted so long shows that the process is neither short-lived nor often frozen.
	provenAfter = 10 * time.Second
	// idleAfter is how long after its last read from memory an instance gives its lease up.
	idleAfter = 2 * time.Second
)

// demand decides when reads are steady enough to pay for a lease. Every writer waits for a holder,
// and for a whole window if it exits or is frozen. So a process that reads in bursts gets none.
type demand struct {
	since, last clock.Time    // the first and the latest of a run of reads
	needed      time.Duration // how long a run must be
	penalized   bool          // its last lease ended badly
}

// note counts a read from memory.
func (d *demand) note(now clock.Time) {
	if now.Sub(d.last) > longestGap {
		d.since = now
	}
	d.last = max(d.last, now)
}

// earnsLease is told whether Redis is slow to answer just now. A late holder would then be late again.
func (d *demand) earnsLease(slow bool) bool {
	run := d.last.Sub(d.since)
	return run > d.needed && (!slow || !d.penalized || run > mostDemand)
}

func (d *demand) idle(now clock.Time) bool { return now.Sub(d.last) > idleAfter }

// leaseEnded notes how a lease has ended, after so long.
func (d *demand) leaseEnded(held time.Duration, late bool, now clock.Time) {
	if !late || held > provenAfter {
		d.needed = 0
	}
	d.penalized = late
	if late {
		d.since, d.needed = now, min(max(2*d.needed, leastDemand), mostDemand)
	}
}
