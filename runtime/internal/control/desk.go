package control

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

var (
	//go:embed survey.lua
	surveyLua string

	surveyScript = link.NewScript(surveyLua)
	storeScript  = link.NewScript(journal.DeleteFirst, modesLua, "return {modes}")
)

// Desk is the operator's side.
type Desk struct {
	link     link.Link
	prefix   string
	catalogs map[string]*Catalog // by digest
}

// NewDesk returns a desk whose keys start with prefix.
func NewDesk(l link.Link, prefix string) *Desk { return &Desk{l, prefix, map[string]*Catalog{}} }

// Survey is a namespace at one moment.
type Survey struct {
	Now       time.Time // on Redis's clock
	Overrides Overrides
	Members   []Member // sorted by name

	stored string // the digest of Overrides in Redis
}

// Member is a live instance.
type Member struct {
	Report
	Heard    time.Time
	Wrappers *Catalog // nil until Redis has it; the same for all members that have the same
}

// Survey reads the modes, the roster and the catalogs. It writes nothing.
func (d *Desk) Survey() (Survey, error) {
	call := surveyScript.Call().Key(d.prefix + modesKey).Key(d.prefix + rosterKey).Arg(link.Millis(lapse))
	if err := d.link.Run(link.Shared, d.link.Timeout(), call); err != nil {
		return Survey{}, err
	}
	if len(call.Reply) < 2 {
		return Survey{}, fmt.Errorf("the roster's reply has %d parts", len(call.Reply))
	}
	s := Survey{Now: time.UnixMicro(link.Int(call.Reply[0])), stored: digestOf(call.Reply[1])}
	s.Members = members(call.Reply[2:])
	s.Overrides, _ = decode[Overrides](call.Reply[1])

	asked := map[string]bool{}
	for i, m := range s.Members {
		if d.catalogs[m.Catalog] == nil && !asked[m.Catalog] {
			asked[m.Catalog] = true
			values, err := d.link.Get(d.link.Timeout(), []*string{new(d.prefix + catalogKey + m.Catalog)}, true)
			if err != nil {
				return Survey{}, err
			}
			if catalog, ok := decode[Catalog](values[0]); ok {
				d.catalogs[m.Catalog] = &catalog
			}
		}
		s.Members[i].Wrappers = d.catalogs[m.Catalog]
	}
	return s, nil
}

// members returns the last report of each instance that has not left, given pairs of an entry's ID and its text.
func members(entries []string) []Member {
	latest := map[string]Member{}
	for entry := range slices.Chunk(entries, 2) {
		millis, _, _ := strings.Cut(entry[0], "-")
		m := Member{Heard: time.UnixMilli(link.Int(millis))}
		// A check that was under way may arrive after the instance has left.
		if json.Unmarshal([]byte(entry[len(entry)-1]), &m.Report) == nil && !latest[m.ID].Closed {
			latest[m.ID] = m
		}
	}
	maps.DeleteFunc(latest, func(_ string, m Member) bool { return m.Closed })
	return slices.SortedFunc(maps.Values(latest), func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.ID, b.ID))
	})
}

// Next returns a word that is later than all that Redis and the members know, even if Redis's clock has gone back.
func (s Survey) Next(mode string) Override {
	latest := s.Overrides.Latest()
	for _, m := range s.Members {
		latest = max(latest, m.Modes)
	}
	return Override{mode, max(s.Now.UnixMicro(), latest+1)}
}

// Store adds words to the modes. It reports false if they have changed since the survey.
func (d *Desk) Store(s Survey, words Overrides) (stored bool, err error) {
	modes := withDigest(s.Overrides.Merged(words))
	call := storeScript.Call().Key(d.prefix+scratchKey).Key(d.prefix+modesKey).Arg(s.stored, modes)
	err = d.link.Run(link.Shared, d.link.Timeout(), call)
	return slices.Equal(call.Reply, []string{modes}), err
}
