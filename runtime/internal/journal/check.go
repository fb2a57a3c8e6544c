package journal

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// Attachment is more work for the check's script, so that an idle instance sends one command and not two.
type Attachment struct {
	// Script is from [NewCheckScript].
	Script *link.Script
	// AddTo adds the work's keys and arguments, and returns what takes its part of the reply.
	AddTo func(*link.Call) (take func(*link.Reply))
}

// checker is what the last check found. The journal's mutex guards it.
type checker struct {
	nodes   string
	checked clock.Time
	// A server that has given no run ID is asked again only now and then, since it may log each denial.
	nextInfo    clock.Time
	forgettings atomic.Int32 // checks in a row that the server has forgotten a name by
}

const (
	infoEvery = time.Minute
	// A server that forgets so often keeps no scripts, and would otherwise start an epoch every second.
	maxForgettings = 5
)

// checking is one check under way.
type checking struct {
	*Journal
	lane    link.Lane
	timeout time.Duration

	sent       clock.Time
	onRecord   string // the name that Redis has for its primaries
	identified bool   // they gave their run IDs
}

// Check says that the member is alive. It starts a new epoch if a primary has restarted or been replaced, since
// that may have lost writes. It reports whether the primaries gave their run IDs. If not, it can tell only by
// their forgetting a script.
func (j *Journal) Check(lane link.Lane, timeout time.Duration) (identified bool, err error) {
	c := &checking{Journal: j, lane: lane, timeout: timeout}
	// With one shard down, an operator's word should still arrive.
	ids, unnamed := j.link.RunIDs(lane, timeout)
	j.mu.Lock()
	askInfo := unnamed == nil && clock.Now() >= j.nextInfo
	j.mu.Unlock()
	if err := cmp.Or(c.exchange(ids, askInfo), unnamed); err != nil {
		return false, err
	}
	identified = c.identified
	if !identified {
		if err := c.checkMemory(); err != nil {
			return false, err
		}
	}

	j.mu.Lock()
	if !identified && askInfo {
		j.nextInfo = clock.Now().Add(infoEvery)
	}
	before, since := j.nodes, j.checked
	j.nodes, j.checked = c.onRecord, c.sent
	j.mu.Unlock()
	if before != c.onRecord && before != "" {
		j.link.Redial()
		// A former primary may go on accepting appends after another instance has started the new epoch.
		if j.appended.Load() >= since {
			j.Misdirected()
		}
	}
	if before != c.onRecord && identified {
		// An instance that may not call INFO would otherwise see a restart.
		_ = j.link.Teach(lane, timeout, j.keys.head, c.onRecord)
	}
	return identified, nil
}

func (c *checking) exchange(nodes string, askInfo bool) error {
	script, takeAttached := checkScript, func(*link.Reply) {}
	if c.Attachment != nil {
		script = c.Attachment.Script
	}
	x := c.start(c.newCall(script), "check", "")
	c.addMember(x.Arg(nodes, askInfo), c.Self())
	if c.Attachment != nil {
		takeAttached = c.Attachment.AddTo(x.Call)
	}
	c.sent = x.sent
	_, err := x.run(c.lane, c.timeout, func(reply *link.Reply) {
		c.onRecord, c.identified = reply.Text(), reply.Int() == 1
		takeAttached(reply)
	})
	return err
}

// checkMemory asks whether the primaries remember the name that is on record, and gives them a new one if not.
func (c *checking) checkMemory() error {
	known, err := c.link.Knows(c.lane, c.timeout, c.keys.head, c.onRecord)
	switch {
	case err != nil:
		return err
	case known:
		c.forgettings.Store(0)
		return nil
	case c.onRecord != "" && c.forgettings.Add(1) > maxForgettings:
		return nil
	}
	name := link.Nonce()
	if err := c.link.Teach(c.lane, c.timeout, c.keys.head, name); err != nil {
		return err
	}
	return c.exchange(name, false)
}
