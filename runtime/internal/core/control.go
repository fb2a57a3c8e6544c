package core

import (
	"cmp"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/control"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/stats"
)

// reportedDelays is how many of the instances that have kept writes waiting a report names.
const reportedDelays = 3

// Connect joins the other instances. If Redis answers, the cache has the operator's modes when it returns.
func (c *Cache) Connect(l link.Link) error {
	return c.env.Connect(l, control.NewAgent(host{c}, c.env.ControlKey("")).Attachment())
}

// Close leaves the fleet.
func (c *Cache) Close() error { return c.env.Close(c.env.LoadTimeout) }

// description is what an operator is told of the wrappers. It is made again after each change to them.
type description struct {
	catalog string
	filters []*filter.Filter
}

// host is a cache as its agent sees it.
type host struct{ *Cache }

func (h host) Wake() { h.env.Wake() }

func (h host) Override(overrides control.Overrides) {
	h.mu.Lock()
	before := h.overrides
	h.overrides = overrides
	h.configureAll()
	h.mu.Unlock()
	for name, word := range overrides {
		if word != before[name] && (word.Mode != control.Reset || before != nil) {
			h.env.Logger.Info("cachewright: an operator has set a mode", "name", name, "mode", word.Mode)
		}
	}
}

func (h host) Describe() (control.Report, string) {
	var s stats.Snapshot
	h.env.Report(&s)
	slices.SortFunc(s.Delays, func(a, b stats.Delay) int { return cmp.Compare(b.Mean(), a.Mean()) })

	described := h.describe()
	letters := make([]byte, len(described.filters))
	for i, f := range described.filters {
		letters[i] = control.FilterLetters[f.Snapshot().State]
	}
	return control.Report{
		Window: h.env.Window, Settle: h.env.Settle, Trust: s.Trust,
		Delays:   s.Delays[:min(len(s.Delays), reportedDelays)],
		Standing: control.Standing{Breaker: s.Breaker, Filters: string(letters), Closed: h.env.Closed()},
	}, described.catalog
}

func (c *Cache) describe() *description {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.described != nil {
		return c.described
	}
	c.described = new(description)
	var catalog control.Catalog
	catalog.Program, catalog.Release = versions()
	for _, r := range c.byName() {
		repository := control.Repository{
			Name: r.Name, Declared: r.Declared, Shape: r.Shape, Tables: r.allTables(), Fields: r.Fields,
		}
		for _, m := range r.Reads {
			_, overridden := c.overrides.Of(r.Name, m.Name)
			repository.Reads = append(repository.Reads, control.Read{
				Name: m.Name, Mode: m.Mode().String(), Overridden: overridden, Filter: m.Bloom() != nil,
				Tags: m.Tags(), Tables: m.Tables(),
			})
			if m.Bloom() != nil {
				c.described.filters = append(c.described.filters, m.Bloom())
			}
		}
		catalog.Repositories = append(catalog.Repositories, repository)
	}
	c.described.catalog = catalog.Encode()
	return c.described
}

// versions names the program's release and cachewright's, as the go command recorded them.
var versions = sync.OnceValues(func() (program, release string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "", ""
	}
	own := strings.TrimSuffix(reflect.TypeFor[Cache]().PkgPath(), "/runtime/internal/core")
	for _, module := range append(slices.Clip(info.Deps), &info.Main) {
		if module.Path == own {
			release = cmp.Or(module.Replace, module).Version
		}
	}
	return info.Path + "@" + info.Main.Version, release
})
