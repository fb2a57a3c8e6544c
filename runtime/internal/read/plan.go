package read

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
)

// maxPlans bounds the plans that are kept, since releases come and go.
const maxPlans = 1 << 13

// An Effect is what a write drops of one read.
type Effect struct {
	Read  *Method
	Drops []rows.Drop
}

// A Plan is what one write, of any instance, does to the reads of this one.
type Plan struct {
	write        *rows.Write
	name         string
	repositories []*Repository
	// obeysTags says that the write is one of this instance's too, but was made for another schema.
	// The keys that it names are then exact, where its facts would drop whole reads.
	obeysTags bool

	effects [rows.Stages]func() []Effect
	others  func() []fleet.Item
}

// Effects returns the write's effects at a stage. Those of reads that share a tag are together.
func (p *Plan) Effects(stage rows.Stage) []Effect { return p.effects[stage]() }

// Others returns what the write, which is this instance's, does to the entries that it cannot name.
func (p *Plan) Others() []fleet.Item { return p.others() }

// Planner matches writes against the repositories that are open.
type Planner struct {
	mu           sync.RWMutex
	repositories []*Repository
	plans        map[string]*Plan // by encoded write
	lastFact     clock.Atomic
}

// Register has facts reach a repository whose reads are attached.
func (r *Repository) Register() {
	p := &r.Planner
	p.mu.Lock()
	p.repositories, p.plans = append(slices.Clip(p.repositories), r), nil
	p.mu.Unlock()
	// A write whose fact has passed unmatched may yet commit.
	for _, m := range r.Reads {
		m.classStamp.Raise(p.lastFact.Load())
	}
	// This completes the digest of interests, so it comes after the plans are right.
	if slices.ContainsFunc(r.Reads, (*Method).Precise) {
		r.Tier.FixedTag(r.schemaDigest(), uint64(plain), true)
	}
}

// WatchPrefixes has entries depend on the tags of the prefixes that one of the repository's own writes can name.
func (r *Repository) WatchPrefixes(write *rows.Write) {
	for _, effect := range newPlan(write, nil).effectsOn(r, write.Changes, rows.Done) {
		for _, drop := range effect.Drops {
			if drop.Parts < effect.Read.KeyParts {
				effect.Read.WatchPrefix(drop.Parts)
			}
		}
	}
}

// PlanOf returns the plan of an encoded write, or nil if that cannot be read.
func (p *Planner) PlanOf(encoded string) *Plan {
	p.mu.RLock()
	plan := p.plans[encoded]
	p.mu.RUnlock()
	if plan != nil {
		return plan
	}
	write, ok := rows.DecodeWrite(encoded)
	if !ok {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.plans == nil || len(p.plans) >= maxPlans {
		p.plans = map[string]*Plan{}
	}
	plan = newPlan(write, p.repositories)
	p.plans[strings.Clone(encoded)] = plan // it may be a part of a large reply
	return plan
}

// newPlan works out each part of a plan when it is first needed.
func newPlan(write *rows.Write, repositories []*Repository) *Plan {
	p := &Plan{write: write, name: write.Repository + "." + write.Name, repositories: repositories}
	for stage := range rows.Stages {
		p.effects[stage] = sync.OnceValue(func() []Effect { return p.effectsAt(stage) })
	}
	if i := slices.IndexFunc(repositories, func(r *Repository) bool { return r.owns(write) }); i >= 0 {
		owner := repositories[i]
		doubted, doubtsAll := owner.doubts(write)
		p.obeysTags = len(doubted) > 0 || doubtsAll
		p.others = sync.OnceValue(func() []fleet.Item { return owner.dropOthers(write.Changes, repositories) })
	}
	return p
}

// Match implements [fleet.Matcher].
func (p *Planner) Match(write, encoded string) (name *string, understood, ok bool) {
	if encoded != "" {
		p.lastFact.Raise(clock.Now())
	}
	plan := p.PlanOf(write)
	if plan == nil {
		return nil, false, true
	} else if encoded == "" || plan.obeysTags {
		return &plan.name, !plan.obeysTags, true
	}
	fact, ok := rows.DecodeFact(encoded)
	if !ok {
		return nil, false, false
	}
	for _, effect := range plan.Effects(fact.Stage) {
		for i := 0; effect.Read.labeller != nil && i < len(effect.Drops); i++ {
			effect.Read.apply(&effect.Drops[i], fact, &plan.name)
		}
	}
	return &plan.name, true, true
}

// Matters implements [fleet.Matcher].
func (p *Planner) Matters(write string) bool {
	plan := p.PlanOf(write)
	return plan == nil || slices.ContainsFunc(plan.Effects(rows.Blind), func(e Effect) bool { return e.Read.Lag == 0 })
}

func (p *Plan) effectsAt(stage rows.Stage) (effects []Effect) {
	changes := rows.At(stage, p.write.Changes)
	for _, r := range p.repositories {
		effects = append(effects, p.effectsOn(r, changes, stage)...)
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(a.Read.class.Key, b.Read.class.Key) })
	// A write costs as much for a hundred reads that are dropped whole together as for one.
	return slices.CompactFunc(effects, func(a, b Effect) bool {
		return a.Read.class == b.Read.class && a.isWhole() && b.isWhole() &&
			a.Drops[0].OwnTenant == b.Drops[0].OwnTenant
	})
}

// isWhole reports whether the read's tag is all that the effect comes to.
func (e Effect) isWhole() bool {
	m := e.Read
	return !m.precise && m.Filter == nil && m.Lag == 0 && len(e.Drops) == 1 &&
		len(e.Drops[0].Pairs)+len(e.Drops[0].Constants) == 0
}

func (p *Plan) effectsOn(r *Repository, changes []rows.Change, stage rows.Stage) (effects []Effect) {
	own := r.owns(p.write)
	if !own && !rows.Complete(changes) {
		return nil // it has no facts, so its tags stand
	} else if !own {
		isUnshared := func(c rows.Change) bool { return c.Table.Scope != rows.Shared }
		changes = slices.DeleteFunc(slices.Clone(changes), isUnshared)
	}
	doubted, doubtsAll := r.doubts(p.write)
	isDoubted := func(d rows.Dependency) bool {
		return d.Table.Scope == rows.Shared && (doubtsAll || slices.Contains(doubted, d.Table.Name))
	}
	for _, m := range r.Reads {
		if own && slices.Contains(r.Spared[p.write.Name], m) {
			continue
		}
		drops := rows.Drops(changes, m.Depends)
		if i := slices.IndexFunc(m.Depends, isDoubted); i >= 0 {
			drops = []rows.Drop{{Adds: true, Dependency: &m.Depends[i]}}
		}
		if m.via != nil {
			drops = rows.Arrivals(drops)
		}
		drops = slices.DeleteFunc(drops, func(d rows.Drop) bool {
			// A filter that missed a row would not mend with time, so it waits only for a key.
			return stage == rows.Pending && d.Waits && (m.Filter == nil || len(d.Pairs) > 0)
		})
		for i, d := range drops {
			drops[i].OwnTenant = d.OwnTenant && p.sharesTenant(m, d)
		}
		if len(drops) > 0 {
			effects = append(effects, Effect{m, drops})
		}
	}
	return effects
}

// sharesTenant reports whether the write's tenant is spelt as the read's. A directive speaks only for its repository.
func (p *Plan) sharesTenant(m *Method, d rows.Drop) bool {
	isClaimed := d.Change.Tenancy.Claimed || d.Dependency.Tenancy.Claimed
	return m.Tenant != nil && m.Tenant.Name() == p.write.Tenant && (!isClaimed || m.repo.Name == p.write.Repository)
}

// owns reports whether a write is one of the repository's, in this release or in one of the same shape.
func (r *Repository) owns(w *rows.Write) bool { return r.Name == w.Repository && r.Shape == w.Shape }

// doubts returns the tables that a write may change in other ways than it says, since its schema is not this one's.
func (r *Repository) doubts(w *rows.Write) (tables []string, all bool) {
	for i, c := range w.Changes {
		if definition := r.Schema[c.Table.Name]; c.Table.Scope == rows.Shared && definition.Digest != w.Digests[i] {
			tables, all = append(append(tables, c.Table.Name), definition.Reaches...), all || definition.ReachesAny
		}
	}
	return tables, all
}
