package operator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/control"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Status is what the live instances of a namespace say. Each list is sorted by name, but Delays by the mean wait.
type Status struct {
	Namespace    string
	Instances    []Instance
	Repositories []*Repository
	Overrides    []Override
	// Delays adds up the three slowest holders that each instance's writes have waited for since it started.
	Delays []stats.Delay
}

// Instance is one live cache.
type Instance struct {
	Name             string // its host name and process ID
	Program, Release string // the versions of its main module, and of cachewright
	Uptime, Silence  time.Duration
	Breaker          stats.Breaker
	Trust            stats.Trust
}

// Tally counts the instances that say each thing.
type Tally map[string]int

// Repository is the wrappers of one name. Releases with different annotations have different shapes.
type Repository struct {
	Name   string
	Shapes Tally
	Reads  []*Read
}

// Read is one get method.
type Read struct {
	Name       string
	Modes      Tally
	Overridden int   // instances on which the mode is an operator's
	Filter     Tally `json:",omitempty"` // by state
}

// Override is an operator's mode that is in force.
type Override struct {
	Name, Mode string
	Since      time.Time
}

// Status writes nothing to Redis.
func (n *Namespace) Status() (Status, error) {
	s, err := n.await(settled)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Namespace: n.name, Instances: []Instance{},
		Repositories: tally(s.Members), Overrides: inForce(s.Overrides), Delays: delays(s.Members),
	}
	for _, m := range s.Members {
		catalog, silence := cmp.Or(m.Wrappers, &control.Catalog{}), max(s.Now.Sub(m.Heard), 0)
		status.Instances = append(status.Instances, Instance{
			m.Instance, catalog.Program, catalog.Release, m.Uptime + silence, silence, m.Breaker, m.Trust,
		})
	}
	return status, nil
}

func tally(members []control.Member) []*Repository {
	states := map[byte]string{}
	for state, letter := range control.FilterLetters {
		states[letter] = string(state)
	}
	all, repositories, reads := []*Repository{}, map[string]*Repository{}, map[[2]string]*Read{}
	for _, member := range members {
		letters := member.Filters
		for _, r := range cmp.Or(member.Wrappers, &control.Catalog{}).Repositories {
			repository := repositories[r.Name]
			if repository == nil {
				repository = &Repository{Name: r.Name, Shapes: Tally{}, Reads: []*Read{}}
				repositories[r.Name], all = repository, append(all, repository)
			}
			repository.Shapes[strconv.FormatUint(r.Shape, 36)]++
			for _, m := range r.Reads {
				read := reads[[2]string{r.Name, m.Name}]
				if read == nil {
					read = &Read{Name: m.Name, Modes: Tally{}, Filter: Tally{}}
					reads[[2]string{r.Name, m.Name}], repository.Reads = read, append(repository.Reads, read)
				}
				read.Modes[m.Mode]++
				if m.Overridden {
					read.Overridden++
				}
				if m.Filter && letters != "" {
					read.Filter[cmp.Or(states[letters[0]], "unknown")]++
					letters = letters[1:]
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b *Repository) int { return cmp.Compare(a.Name, b.Name) })
	for _, r := range all {
		slices.SortFunc(r.Reads, func(a, b *Read) int { return cmp.Compare(a.Name, b.Name) })
	}
	return all
}

// inForce leaves out a word that a later, wider one has replaced, and a reset that makes no exception to anything.
func inForce(words control.Overrides) []Override {
	all := []Override{}
	for _, name := range slices.Sorted(maps.Keys(words)) {
		var wider control.Override
		for _, other := range []string{control.Everything, name[:max(strings.LastIndex(name, "."), 0)]} {
			if other != name && words[other].At > wider.At {
				wider = words[other]
			}
		}
		word, widerInForce := words[name], wider.At != 0 && wider.Mode != control.Reset
		if word.At >= wider.At && (word.Mode != control.Reset || widerInForce) {
			all = append(all, Override{name, word.Mode, time.UnixMicro(word.At).UTC().Truncate(time.Second)})
		}
	}
	return all
}

func delays(members []control.Member) []stats.Delay {
	sums := map[string]stats.Delay{}
	for _, m := range members {
		for _, d := range m.Delays {
			sum := sums[d.Instance]
			sums[d.Instance] = stats.Delay{Instance: d.Instance, Writes: sum.Writes + d.Writes, Sum: sum.Sum + d.Sum}
		}
	}
	all := slices.AppendSeq([]stats.Delay{}, maps.Values(sums))
	slices.SortFunc(all, func(a, b stats.Delay) int {
		return cmp.Or(cmp.Compare(b.Mean(), a.Mean()), cmp.Compare(a.Instance, b.Instance))
	})
	return all
}
