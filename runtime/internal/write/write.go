// Package write turns a write's keys into invalidations, and follows transactions to their ends.
package write

import (
	"context"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/internal/rows"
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

// Target is a read whose keys a directive names.
type Target struct {
	Read *read.Method
	// Prefix is set if the write names only the first Parts parts, not counting the tenant.
	Prefix bool
	Parts  int
	// FromResults is set if the keys are known only once the write has succeeded.
	FromResults bool
	// AllTenants is set if it drops the read whole for every tenant, although it has theirs.
	AllTenants bool
}

// Spec describes a write, update or delete method.
type Spec struct {
	Name   string
	Verb   Verb
	Tenant *read.Tenant
	// Changes says what it can do to rows. Nil means anything, to every read of its repository.
	Changes []rows.Change
	// Claimed says that a directive gives some of those.
	Claimed bool
	// The reads in Targets and Keeps are not matched against those.
	Targets []Target
	Keeps   []*read.Method
	// Refused recognises the errors after which nothing has been written. It may be nil.
	Refused func(error) bool
	// Unmatched is the error that says it has matched no row, if it has one.
	Unmatched error
}

// Method is a write, update or delete method of a generated wrapper.
type Method struct {
	spec    Spec
	repo    *read.Repository
	meter   *meter.Method
	encoded string // its description for the log
	// hasFacts says that they go in the log, and waits that they may differ once the call has succeeded.
	hasFacts, waits bool
	unknown         sync.Once
}

// New adds a write to a repository that has all its reads.
func New(repo *read.Repository, spec Spec, counters *meter.Method) *Method {
	if spec.Changes == nil {
		spec.Changes = []rows.Change{rows.Unseen(rows.NoGroup)}
	}
	w := &Method{spec: spec, repo: repo, meter: counters, hasFacts: rows.Complete(spec.Changes)}
	description := &rows.Write{
		Repository: repo.Name, Name: spec.Name, Shape: repo.Shape, Tenant: spec.Tenant.Name(), Changes: spec.Changes,
	}
	for _, c := range spec.Changes {
		description.Digests = append(description.Digests, repo.Schema[c.Table.Name].Digest)
		w.waits = w.waits || c.Lone || slices.ContainsFunc(c.Known, func(k rows.Known) bool { return k.Late })
	}
	w.encoded = description.Encode()

	spared := slices.Clone(spec.Keeps)
	for _, t := range spec.Targets {
		spared = append(spared, t.Read)
		if t.Prefix {
			t.Read.WatchPrefix(t.Parts)
		}
	}
	repo.Spared[spec.Name] = spared
	repo.WatchPrefixes(description)
	return w
}

// Do is Run for a write whose changes name no values.
func (w *Method) Do(ctx context.Context, scope Scope, call func(context.Context) error,
	keys ...func(*Keys) error) error {
	return w.Run(ctx, scope, call, nil, keys...)
}

// Run invalidates, runs call, and invalidates again, however call ends.
// Reads with the context that call gets go to the origin.
// There is one function in keys for each target; if it fails or panics, the read is dropped whole.
func (w *Method) Run(ctx context.Context, scope Scope, call func(context.Context) error,
	values func(*rows.Values), keys ...func(*Keys) error) (err error) {
	env, around := w.repo.Env, scope.around(ctx, w.repo)
	if around.unseen {
		w.meter.Refusals.Add(1)
		return refuseUnseen(w.repo.Name + "." + w.spec.Name)
	}
	_, endSpan := env.Trace(ctx, stats.OpWrite, w.meter)
	defer func() { endSpan(err) }()

	named := w.newNaming(ctx, values, keys)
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
	w.meter.RowDrops.Add(drops[fleet.Rows])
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
