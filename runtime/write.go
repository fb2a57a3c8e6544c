package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Verb says what a write can do to the set of keys that exist.
type Verb uint8

// The verbs write, update and delete.
const (
	VerbWrite Verb = iota
	VerbUpdate
	VerbDelete
)

// Reader is any [Read].
type Reader interface{ core() *read }

func (r *read) core() *read { return r }

// Except returns reads without those in left.
func Except(reads []Reader, left ...Reader) []Reader {
	return slices.DeleteFunc(slices.Clone(reads), func(r Reader) bool { return slices.Contains(left, r) })
}

// Target is a read whose keys a write names.
type Target struct {
	Read Reader
	// Prefix is set if the write names only the first Parts parts, not counting the tenant.
	Prefix bool
	Parts  int
	// FromResults is set if the keys are known only once the write has succeeded.
	FromResults bool
}

// WriteSpec describes a write, update or delete method.
type WriteSpec struct {
	Name    string
	Verb    Verb
	Tenant  *Tenant
	Targets []Target
	// Drops has one read of each class that the write drops whole.
	Drops []Reader
}

// Write is a write, update or delete method of a generated wrapper.
type Write struct {
	spec  WriteSpec
	repo  *Repository
	meter *meter.Method
}

// NewWrite adds a write to a repository.
func NewWrite(repo *Repository, spec WriteSpec) *Write {
	for _, t := range spec.Targets {
		if t.Prefix {
			t.Read.core().watchPrefix(t.Parts)
		}
	}
	return &Write{spec, repo, repo.meter(spec.Name)}
}

// Do invalidates, runs call, and invalidates again, however call ends. There is one
// function in keys for each target; if it fails or panics, the read is dropped whole.
func (w *Write) Do(ctx context.Context, scope Scope, call func() error, keys ...func(*Keys) error) (err error) {
	c, around := w.repo.cache, scope.around(ctx)
	if scope.inside && !around.open() {
		return w.repo.RefuseWith(w.spec.Name, fmt.Errorf("%w: %s.%s. Add these two lines before the transaction begins, and pass it that ctx:\n"+
			"\tctx, end := runtime.Transaction(ctx)\n\tdefer end()", ErrOpenTransaction, w.repo.name, w.spec.Name))
	}
	_, endSpan := c.trace(ctx, stats.OpWrite, w.meter)
	defer func() { endSpan(err) }()

	before := w.itemsBefore(ctx, keys)
	missed := c.announce(before)
	if missed != nil && c.options.StrictWrites {
		return w.repo.RefuseWith(w.spec.Name, missed)
	}
	p := c.newPending(before)
	p.failed = missed != nil

	err = errPanic
	defer func() {
		learned := p.add(w.itemsAfter(ctx, keys, err == nil))
		items := p.snapshot()
		w.count(items)
		if !around.adopt(c, items) {
			p.finish()
			return
		}
		if p.stop(); len(learned) > 0 && !p.failed {
			_ = c.announce(learned) // the transaction repeats it
		}
	}()
	return call()
}

func (w *Write) itemsBefore(ctx context.Context, keys []func(*Keys) error) []item {
	k := w.newKeys(ctx)
	k.items = append(make([]item, 0, len(w.repo.always)+len(w.spec.Drops)+3*len(keys)), w.repo.always...)
	for _, r := range w.spec.Drops {
		k.dropWhole(r.core())
	}
	for i, t := range w.spec.Targets {
		if !t.FromResults {
			k.collect(t, keys[i])
		}
	}
	return k.items
}

// itemsAfter reads the keys again, since the origin may have assigned them.
func (w *Write) itemsAfter(ctx context.Context, keys []func(*Keys) error, succeeded bool) []item {
	k := w.newKeys(ctx)
	k.after = true
	for i, t := range w.spec.Targets {
		if t.FromResults && !succeeded {
			k.unknown(t.Read.core())
		} else {
			k.collect(t, keys[i])
		}
	}
	return k.items
}

func (w *Write) count(items []item) {
	var keys, wholes uint64
	for _, it := range items[len(w.repo.always):] {
		switch it.op.Action {
		case journal.DropKey:
			keys++
		case journal.DropTag:
			wholes++
		}
	}
	w.meter.Writes.Add(1)
	w.meter.KeyDrops.Add(keys)
	w.meter.WholeDrops.Add(wholes)
}

// suspends reports whether the write could make a key of the read exist.
// An update creates no row, but it can give one a new second key.
func (w *Write) suspends(r *read) bool {
	return r.filter != nil && (w.spec.Verb == VerbWrite || w.spec.Verb == VerbUpdate && r.kind == local.Pointer)
}
