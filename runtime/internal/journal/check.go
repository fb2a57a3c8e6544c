package journal

import (
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// checker is what the last check found. The journal's mutex guards it.
type checker struct {
	nodes   string
	checked clock.Time
	// A server that has given no run ID is asked again only now and then, since it may log each denial.
	checksToInfo int
	forgettings  atomic.Int32 // checks in a row that the server has forgotten a name by
}

const (
	checksBetweenInfos = 60
	// A server that forgets so often keeps no scripts, and would otherwise start an epoch every second.
	maxForgettings = 5
)

// Check starts a new epoch if a primary has restarted or been replaced, since it may have lost writes.
// It reports whether the primaries gave their run IDs. If not, it can tell only by their forgetting a script.
func (j *Journal) Check(timeout time.Duration) (identified bool, err error) {
	ids, err := j.link.RunIDs(timeout)
	if err != nil {
		return false, err
	}
	check := request{action: "check", message: ids}
	j.mu.Lock()
	if j.checksToInfo--; j.checksToInfo < 0 {
		check.span = 1
	}
	j.mu.Unlock()

	r, err := j.carry(timeout, check)
	identified = r.nodesNamed
	if err == nil && !identified {
		r, err = j.checkMemory(timeout, r)
	}
	if err != nil {
		return false, err
	}

	j.mu.Lock()
	if !identified && check.span == 1 {
		j.checksToInfo = checksBetweenInfos
	}
	before, since := j.nodes, j.checked
	j.nodes, j.checked = r.nodes, r.sent
	j.mu.Unlock()
	if before != r.nodes && before != "" {
		// A former primary may go on accepting appends for a while, after another instance has started the new epoch.
		if j.link.Redial(); j.appended.Load() >= since && j.Misdirected != nil {
			j.Misdirected()
		}
	}
	if before != r.nodes && identified {
		_ = j.link.Teach(timeout, j.keys.Head, r.nodes) // or an instance that may not call INFO would see a restart
	}
	return identified, nil
}

// checkMemory has the primaries remember the name that is on record for them, and gives them a new one if they do not.
func (j *Journal) checkMemory(timeout time.Duration, r reply) (reply, error) {
	known, err := j.link.Knows(timeout, j.keys.Head, r.nodes)
	switch {
	case err != nil:
		return r, err
	case known:
		j.forgettings.Store(0)
		return r, nil
	case r.nodes != "" && j.forgettings.Add(1) > maxForgettings:
		return r, nil
	}
	name := link.Nonce()
	if err := j.link.Teach(timeout, j.keys.Head, name); err != nil {
		return r, err
	}
	return j.sync(link.Shared, timeout, request{action: "check", message: name})
}
