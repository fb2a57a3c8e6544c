package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/meter"
)

// RepositoryOption configures one generated wrapper.
type RepositoryOption func(*Repository)

// WithName gives a wrapper its own name in keys, modes and metrics. Two wrappers of
// one interface on one [Cache], such as two shards, need different names.
func WithName(name string) RepositoryOption { return func(r *Repository) { r.name = name } }

// WithLimiter bounds the wrapper's loads by l in place of [Options.Limit].
// Give one limiter to all the repositories on one database.
func WithLimiter(l *Limiter) RepositoryOption { return func(r *Repository) { r.limiter = l } }

// Repository holds the reads and writes of one generated wrapper.
type Repository struct {
	name, declared string
	shape          uint64
	limiter        *Limiter
	reads          []*read

	cache *Cache
	// The repository's tag has a field for each shape. Every write drops the other
	// fields, because it cannot name the entries of a release with other annotations.
	tag    tag
	field  string
	always []item // what every write does

	mu     sync.Mutex
	meters map[string]*meter.Method
	readOf map[string]*read // for reads and batches
}

// NewRepository starts a wrapper. The shape is a digest of its annotations.
func NewRepository(name, shape string, options []RepositoryOption) *Repository {
	r := &Repository{
		name: name, declared: name, shape: xxhash.Sum64String(shape) | 1,
		meters: map[string]*meter.Method{}, readOf: map[string]*read{},
	}
	for _, option := range options {
		option(r)
	}
	return r
}

func (r *Repository) meter(method string) *meter.Method {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meters[method] == nil {
		r.meters[method] = &meter.Method{Repository: r.name, Name: method}
	}
	return r.meters[method]
}

// Open attaches the wrapper, with all its reads and writes, to a cache.
func (r *Repository) Open(c *Cache) error {
	if c == nil {
		return fmt.Errorf("cachewright: %s: the cache is nil; make one with runtime.New", r.name)
	}
	if err := r.attach(c); err != nil {
		return fmt.Errorf("cachewright: %w", err)
	}
	for _, read := range r.reads {
		if read.filter != nil {
			c.filters.Store(read.filterHash, read.filter)
			c.spawn(read.filter.Run)
		}
	}
	return nil
}

func (r *Repository) attach(c *Cache) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := r.check(c); err != nil {
		return err
	}
	r.cache, r.tag, r.field = c, c.newTag("repo:"+r.name), strconv.FormatUint(r.shape, 36)
	if r.limiter == nil {
		r.limiter = NewLimiter(c.options.Limit)
	}
	otherShapes := r.tag.drop()
	otherShapes.op.Detail, otherShapes.spared = r.shape, r.field
	r.always = []item{otherShapes, c.writtenTag(r.declared).drop()}
	for _, read := range r.reads {
		if err := read.attach(); err != nil {
			return fmt.Errorf("%s: %w", read.fullName(), err)
		}
	}
	c.repositories[r.name] = r
	c.configure(r)
	return nil
}

func (r *Repository) check(c *Cache) error {
	if c.closed.Load() {
		return errors.New("the cache is closed")
	}
	if c.repositories[r.name] != nil {
		return fmt.Errorf("this cache already has a repository named %s: name one of them apart with runtime.WithName", r.name)
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(c.modes)), maps.Keys(c.auditRates)) {
		method, ours := strings.CutPrefix(name, r.name+".")
		if ours && !slices.ContainsFunc(r.reads, func(read *read) bool { return read.Name == method }) {
			return fmt.Errorf("the options name %s, but %s has no such get method", name, r.name)
		}
	}
	return checkName("the repository's name", r.name, "{}:")
}

// writtenTag is dropped by every write through the named interface, for reads that are "on" it.
func (c *Cache) writtenTag(declared string) tag { return c.newTag("written:" + declared) }

// InvalidateAll drops every entry of the repository, and suspends its filters until they are rebuilt.
func (r *Repository) InvalidateAll(ctx context.Context) error {
	return r.invalidate(ctx, []item{r.tag.drop(), r.cache.writtenTag(r.declared).drop()})
}

// invalidate serves the Invalidate methods: now, and again when a transaction ends.
func (r *Repository) invalidate(ctx context.Context, items []item) error {
	Scope{}.around(ctx).adopt(r.cache, items)
	return r.cache.invalidate(items, r.cache.options.RedisTimeout)
}

// Refuse returns the error for a call that breaks a rule. The cause may be nil.
func (r *Repository) Refuse(method, rule string, cause error) error {
	return r.RefuseWith(method, &refusal{r.name + "." + method, rule, cause})
}

// RefuseWith counts a refused call, and returns err.
func (r *Repository) RefuseWith(method string, err error) error {
	r.meter(method).Refusals.Add(1)
	return err
}

func (r *Repository) report(s *Stats) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range slices.SortedFunc(maps.Values(r.meters), func(a, b *meter.Method) int { return cmp.Compare(a.Name, b.Name) }) {
		method := m.Snapshot()
		read := r.readOf[m.Name]
		if read != nil {
			method.Mode = read.currentMode().String()
		}
		s.Methods = append(s.Methods, method)
		if read != nil && read.meter == m && read.filter != nil {
			f := read.filter.Snapshot()
			f.Repository, f.Name = r.name, m.Name
			s.Filters = append(s.Filters, f)
		}
	}
}
