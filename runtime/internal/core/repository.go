package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/control"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/internal/write"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Repository holds the methods of one generated wrapper.
type Repository struct {
	read.Repository
	tables []string // that its writes change

	mu      sync.Mutex
	methods map[string]*method
}

type method struct {
	meter meter.Method
	read  *read.Method // of a get or a batch
}

// NewRepository starts a wrapper. The shape is a digest of its annotations.
func NewRepository(name, shape string) *Repository {
	return &Repository{
		Repository: read.Repository{
			Name: name, Declared: name, Shape: xxhash.Sum64String(shape) | 1,
			Schema: map[string]rows.Definition{}, Spared: map[string][]*read.Method{},
		},
		methods: map[string]*method{},
	}
}

func (r *Repository) method(name string) *method {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.methods[name] == nil {
		r.methods[name] = &method{meter: meter.Method{Repository: r.Name, Name: name}}
	}
	return r.methods[name]
}

// Meter returns a method's counters.
func (r *Repository) Meter(name string) *meter.Method { return &r.method(name).meter }

// AddRead adds a get method.
func (r *Repository) AddRead(policy read.Policy, typed read.Typed) *read.Method {
	m := r.method(policy.Name)
	m.read = r.Add(policy, typed, &m.meter)
	return m.read
}

// AddBatch adds a batch method of a read.
func (r *Repository) AddBatch(of *read.Method, name string, load read.Loader) *read.Batch {
	m := r.method(name)
	m.read = of
	return of.AddBatch(load, &m.meter)
}

// AddWrite adds a write, update or delete method.
func (r *Repository) AddWrite(spec write.Spec) *write.Method {
	r.tables = append(r.tables, rows.TablesChanged(spec.Changes)...)
	return write.New(&r.Repository, spec, r.Meter(spec.Name))
}

// Everything returns the items that drop every entry, and the entries of others that read the same tables.
func (r *Repository) Everything() []fleet.Item { return r.DropAll(r.allTables()) }

func (r *Repository) allTables() []string {
	tables := slices.Clone(r.tables)
	for _, m := range r.Reads {
		tables = append(tables, m.Tables()...)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// Open attaches a wrapper, with all its methods, to the cache.
func (c *Cache) Open(r *Repository) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit(r); err != nil {
		return err
	}
	if r.Limiter == nil {
		r.Limiter = c.newLimiter()
	}
	if err := r.Attach(c.env); err != nil {
		return err
	}
	r.Register()
	c.env.Opened()
	c.repositories[r.Name] = r
	c.configure(r)
	for _, m := range r.Reads {
		m.Start()
	}
	return nil
}

func (c *Cache) admit(r *Repository) error {
	if c.env.Closed() {
		return errors.New("the cache is closed")
	}
	if c.repositories[r.Name] != nil {
		return fmt.Errorf("this cache already has a repository named %s. "+
			"If the two hold the same rows, as a primary and its replica do, "+
			"wrap one origin that uses both, so that writes drop what either has read. "+
			"If they hold different rows, name them apart: two interfaces with //cache:repository name=, "+
			"and shards with runtime.WithName", r.Name)
	}
	for _, name := range c.named() {
		method, ours := strings.CutPrefix(name, r.Name+".")
		if ours && !slices.ContainsFunc(r.Reads, func(m *read.Method) bool { return m.Name == method }) {
			return fmt.Errorf("the options name %s, but %s has no such get method", name, r.Name)
		}
	}
	return CheckName("the repository's name", r.Name, "{}:")
}

// CheckName refuses a name that would change the structure or the slot of a key.
func CheckName(what, name, reserved string) error {
	const maxBytes = 200
	unfit := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(reserved, r)
	}
	if name == "" || len(name) > maxBytes || strings.ContainsFunc(name, unfit) {
		return fmt.Errorf("%s %.40q must have 1 to %d bytes, with no space, control character or any of %q",
			what, name, maxBytes, reserved)
	}
	return nil
}

func (r *Repository) report(s *stats.Snapshot, overrides control.Overrides) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.methods)) {
		m := r.methods[name]
		counts := m.meter.Snapshot()
		if m.read != nil {
			counts.Mode = m.read.Mode().String()
			_, counts.Overridden = overrides.Of(r.Name, m.read.Name)
		}
		isGet := m.read != nil && m.read.Name == counts.Name
		if isGet {
			counts.Lost = m.read.Losses()
		}
		s.Methods = append(s.Methods, counts)
		if isGet && m.read.Bloom() != nil {
			f := m.read.Bloom().Snapshot()
			f.Repository, f.Name = r.Name, counts.Name
			s.Filters = append(s.Filters, f)
		}
	}
}
