package control

import (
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

	checkScript = journal.NewCheckScript(modesLua + reportLua)
)

// startUp is how long a program is given to make its wrappers.
const startUp = 500 * time.Millisecond

// Host is a cache, as its agent sees it.
type Host interface {
	// Describe returns the instance's report, without what the agent knows better, and its encoded catalog.
	Describe() (report Report, catalog string)
	Override(Overrides)
	// Wake has the next check made now.
	Wake()
}

// Agent keeps one instance in touch with operators, in its checks of Redis.
type Agent struct {
	host    Host
	prefix  string
	id      string
	started clock.Time

	mu        sync.Mutex
	overrides Overrides
	stored    string // the digest of the modes that Redis had
	restore   bool   // those lacked something
	upload    bool   // Redis lacked the catalog

	entry    string // the ID of the last report
	told     Standing
	reported clock.Time
}

// NewAgent returns an agent whose keys start with prefix.
func NewAgent(host Host, prefix string) *Agent {
	return &Agent{host: host, prefix: prefix, id: link.Nonce(), started: clock.Now()}
}

// Attachment returns the agent's part in a check.
func (a *Agent) Attachment() *journal.Attachment {
	return &journal.Attachment{Script: checkScript, AddTo: a.addTo}
}

func (a *Agent) addTo(call *link.Call) (take func(*link.Reply)) {
	report, catalog := a.host.Describe()
	a.mu.Lock()
	defer a.mu.Unlock()
	now := clock.Now()
	report.ID, report.Instance, report.Uptime = a.id, journal.Instance(), now.Sub(a.started)
	report.Catalog, report.Modes, report.Starting = digestOf(catalog), a.overrides.Latest(), report.Uptime < startUp
	text, _ := json.Marshal(report) // it has no way to fail

	modes, entry, uploads := "", a.entry, a.upload
	if a.restore {
		modes = withDigest(a.overrides)
	}
	if report.Standing != a.told || now.Sub(a.reported) >= reportEvery {
		entry = ""
	}
	if !uploads {
		catalog = ""
	}
	call.Key(a.prefix+modesKey).Arg(a.stored, modes)
	call.Key(a.prefix + rosterKey).Key(a.prefix + catalogKey + report.Catalog)
	call.Arg(entry, string(text), catalog, link.Millis(lapse))

	return func(reply *link.Reply) {
		stored, newEntry, lacksCatalog := reply.Text(), reply.Text(), reply.Text() != ""
		a.mu.Lock()
		defer a.mu.Unlock()
		if newEntry != entry {
			a.entry, a.told, a.reported = newEntry, report.Standing, now
		}
		// A catalog that is gone as soon as it is sent waits for the next check. So does one that is still growing.
		a.upload = lacksCatalog && !report.Starting
		if learned := stored != "=" && a.learn(stored); learned || a.upload && !uploads {
			a.host.Wake()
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
