package control

import (
	"context"
	_ "embed"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

var (
	//go:embed modes.lua
	modesLua string
	//go:embed report.lua
	reportLua string

	exchangeScript = link.NewScript(journal.DeleteFirst, modesLua, reportLua)
	carryingScript = journal.NewCarrier(modesLua + reportLua)
)

const (
	// overdue is a little more than the time between two checks, and less than the second in which a mode must arrive.
	overdue = 960 * time.Millisecond
	startUp = 500 * time.Millisecond
)

// Host is a cache, as its agent sees it.
type Host interface {
	// Describe returns the instance's report, without what the agent knows better, and its encoded catalog.
	Describe() (report Report, catalog string)
	Override(Overrides)
}

// Agent keeps one instance in touch with operators. Its exchange rides on the check of Redis, and goes alone
// only with news, or when checks do not get through: they need the user's pool and every shard, and it needs neither.
type Agent struct {
	host    Host
	link    link.Link
	prefix  string
	id      string
	started clock.Time
	news    clock.Bell

	mu        sync.Mutex
	exchanged clock.Time // when the last exchange left that was answered, or that went alone
	closed    bool
	overrides Overrides
	stored    string // the digest of the modes that Redis had
	restore   bool   // those lacked something
	upload    bool   // Redis lacked the catalog

	entry    string // the ID of the last report
	told     Standing
	reported clock.Time
}

// NewAgent returns an agent whose keys start with prefix.
func NewAgent(host Host, l link.Link, prefix string) *Agent {
	return &Agent{host: host, link: l, prefix: prefix, id: link.Nonce(), started: clock.Now(), news: clock.NewBell()}
}

// Rider returns the agent's part in a check.
func (a *Agent) Rider() *journal.Rider {
	return &journal.Rider{Carrier: carryingScript, Board: a.board}
}

// Run makes the exchanges that no check carries, until the context ends.
func (a *Agent) Run(ctx context.Context) {
	for {
		if pause := a.untilOverdue(); pause > 0 {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				continue
			case <-a.news:
			}
		}
		if ctx.Err() != nil {
			return
		}
		a.exchange()
	}
}

func (a *Agent) untilOverdue() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.exchanged.Add(overdue).Sub(clock.Now())
}

// Leave takes the instance off the roster, which otherwise takes a few seconds.
func (a *Agent) Leave() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.exchange()
}

func (a *Agent) exchange() {
	a.mu.Lock()
	a.exchanged = clock.Now()
	a.mu.Unlock()
	call := exchangeScript.Call().Key(a.prefix + scratchKey)
	alight := a.board(call)
	if a.link.Run(link.Quiet, min(a.link.Timeout(), time.Second), call) == nil { // or else the next makes up for it
		alight(call.Reply)
	}
}

// board adds the keys and arguments of an exchange to a call, and returns what takes the reply.
func (a *Agent) board(call *link.Call) (alight func(reply []string)) {
	report, catalog := a.host.Describe()
	a.mu.Lock()
	defer a.mu.Unlock()
	now := clock.Now()
	report.ID, report.Instance, report.Uptime = a.id, journal.Instance(), now.Sub(a.started)
	report.Catalog, report.Modes, report.Starting, report.Closed = digestOf(catalog), a.overrides.Latest(), report.Uptime < startUp, a.closed
	text, _ := json.Marshal(report) // it has no way to fail

	modes, entry, uploads := "", a.entry, a.upload
	if a.restore {
		modes = withDigest(a.overrides)
	}
	if report.Standing != a.told || now.Sub(a.reported) >= reportEvery-overdue/2 {
		entry = ""
	}
	if !uploads {
		catalog = ""
	}
	call.Key(a.prefix+modesKey).Arg(a.stored, modes)
	call.Key(a.prefix+rosterKey).Key(a.prefix+catalogKey+report.Catalog).Arg(entry, string(text), catalog, link.Millis(lapse))

	return func(reply []string) {
		if len(reply) != 3 {
			return
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.exchanged = max(a.exchanged, now); reply[1] != entry {
			a.entry, a.told, a.reported = reply[1], report.Standing, now
		}
		// A catalog that is gone as soon as it is sent waits for the next check. So does one that is still growing.
		a.upload = reply[2] != "" && !report.Starting
		if learned := reply[0] != "=" && a.learn(reply[0]); learned || a.upload && !uploads {
			a.news.Ring()
		}
	}
}

// learn takes the modes that Redis has, and reports whether there is something to restore or to confirm. It needs a.mu.
func (a *Agent) learn(stored string) bool {
	theirs, _ := decode[Overrides](stored)
	merged := a.overrides.Merged(theirs)
	a.stored, a.restore = digestOf(stored), !maps.Equal(merged, theirs)
	if maps.Equal(merged, a.overrides) {
		return a.restore
	}
	a.overrides = merged
	a.host.Override(merged)
	return true
}
