// Package write turns a write's keys into invalidations, and follows transactions to their ends.
package write

import (
	"context"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/internal/read"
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

// Target is a read whose keys a write names.
type Target struct {
	Read *read.Method
	// Prefix is set if the write names only the first Parts parts, not counting the tenant.
	Prefix bool
	Parts  int
	// FromResults is set if the keys are known only once the write has succeeded.
	FromResults bool
}

// Spec describes a write, update or delete method.
type Spec struct {
	Name    string
	Verb    Verb
	Tenant  *read.Tenant
	Targets []Target
	// Drops has one read of each class that the write drops whole.
	Drops []*read.Method
	// AllTenants holds the reads that it drops whole for every tenant, although it has theirs.
	AllTenants []*read.Method
	// Refused recognises the errors after which nothing has been written. It may be nil.
	Refused func(error) bool
	// Tables are those that it changes, and Inserts those that it may add keys to, for other repositories' reads.
	Tables, Inserts []string
	// Groups is for cachetest's advice.
	Groups []string
}

// Method is a write, update or delete method of a generated wrapper.
type Method struct {
	spec    Spec
	repo    *read.Repository
	meter   *meter.Method
	always  func() []fleet.Item // what each call does, whatever its arguments
	unknown sync.Once
}

// New adds a write to a repository.
func New(repo *read.Repository, spec Spec, counters *meter.Method) *Method {
	for _, t := range spec.Targets {
		if t.Prefix {
			t.Read.WatchPrefix(t.Parts)
		}
	}
	always := sync.OnceValue(func() []fleet.Item { return repo.DropOthers(spec.Tables, spec.Inserts) })
	return &Method{spec: spec, repo: repo, meter: counters, always: always}
}

// Do invalidates, runs call, and invalidates again, however call ends.
// Reads with the context that call gets go to the origin.
// There is one function in keys for each target; if it fails or panics, the read is dropped whole.
func (w *Method) Do(ctx context.Context, scope Scope, call func(context.Context) error,
	keys ...func(*Keys) error) (err error) {
	env, around := w.repo.Env, scope.around(ctx, w.repo)
	if around.unseen {
		w.meter.Refusals.Add(1)
		return refuseUnseen(w.repo.Name + "." + w.spec.Name)
	}
	_, endSpan := env.Trace(ctx, stats.OpWrite, w.meter)
	defer func() { endSpan(err) }()

	named := w.newNaming(ctx, keys)
	open, operation := newPending(env.Fleet, named.before()), &intent.Operation{Kind: intent.Write}
	awaitAnswer := func() {}
	if !env.StrictWrites {
		awaitAnswer = env.AnnounceBriefly(ctx, open.snapshot())
	} else if missed := env.Announce(open.snapshot()); missed != nil {
		open.stop()
		w.meter.Refusals.Add(1)
		return missed
	}
	// The answer drops the keys here once more, which should not come after the caller's next read.
	defer awaitAnswer()
	if env.Watcher != nil {
		w.show(env.Watcher, around)
		defer env.Watcher.Written(ctx)
	}
	err = read.ErrPanic
	defer func() {
		defer operation.End()
		named.settle(err)
		learned := open.add(named.after())
		items := open.snapshot()
		w.count(items)
		if !around.adopt(env.Fleet, items, named) || !around.inside {
			open.finish()
			return
		}
		open.stop()
		if len(learned) > 0 {
			env.AnnounceBriefly(ctx, learned)() // the transaction repeats it
		}
	}()
	// The origin may keep the context of a view's write, for a hook at the commit.
	for _, t := range scope.begun {
		ctx = t.operation.Enter(ctx)
	}
	return call(operation.Enter(ctx))
}

func (w *Method) count(items []fleet.Item) {
	var drops [fleet.Whole + 1]uint64
	for _, it := range items {
		drops[it.Extent]++
	}
	w.meter.Writes.Add(1)
	w.meter.KeyDrops.Add(drops[fleet.OneKey])
	w.meter.PrefixDrops.Add(drops[fleet.Prefix])
	w.meter.WholeDrops.Add(drops[fleet.Whole])
}

// Invalidate serves the Invalidate methods: it drops the items now, and again when a transaction ends.
func Invalidate(ctx context.Context, scope Scope, repo *read.Repository, items []fleet.Item) error {
	around := scope.around(ctx, repo)
	around.adopt(repo.Fleet, slices.Clip(items), nil)
	if err := repo.Invalidate(items); err != nil || !around.unseen {
		return err
	}
	return refuseUnseen("an invalidation of " + repo.Name)
}
