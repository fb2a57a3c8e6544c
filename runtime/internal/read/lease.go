package read

import (
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

const renewEvery = store.LeaseLife / 3

// leases are those that one load holds. They are renewed until they are ended.
type leases struct {
	env *Env
	// steps has the last step of each lease, which gives it up unless it is made a fill.
	steps []*store.Step
	// exclusiveUntil is the load's timeout. After it others may share the leases.
	exclusiveUntil clock.Time

	mu    sync.Mutex
	timer *time.Timer // nil once they have ended
}

// holdLeases takes charge of the leases that the keys have won. It returns nil if there are none.
func holdLeases(env *Env, keys []*key) *leases {
	keys = those(keys, func(k *key) bool { return k.Won })
	if len(keys) == 0 {
		return nil
	}
	l := &leases{env: env, steps: make([]*store.Step, len(keys)), exclusiveUntil: clock.Now().Add(env.LoadTimeout)}
	steps := make([]store.Step, len(keys))
	for i, k := range keys {
		steps[i] = store.Step{Key: k.Key, Lease: k.Lease, Action: store.Release}
		l.steps[i], k.lastStep = &steps[i], &steps[i]
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(renewEvery, l.renew)
	return l
}

func (l *leases) renew() {
	action, life := store.Renew, min(store.LeaseLife, l.exclusiveUntil.Sub(clock.Now()))
	if life < store.LeaseLife/2 {
		action, life = store.Linger, store.LeaseLife
	}
	renewals := make([]*store.Step, len(l.steps))
	for i, step := range l.steps {
		renewals[i] = &store.Step{Key: step.Key, Lease: step.Lease, Action: action, Life: life}
	}
	if l.env.Usable() {
		_ = l.env.Store.Finish(renewals) // a lapse only costs another load
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil && !l.env.Closed() {
		l.timer.Reset(renewEvery)
	}
}

// end takes the last steps. When it returns they no longer depend on this process, which may exit or be frozen.
// If memory has every answer, and so the caller will not look in Redis again, it need not wait for the reply.
func (l *leases) end(inMemory bool) {
	l.mu.Lock()
	l.timer.Stop()
	l.timer = nil
	l.mu.Unlock()

	switch {
	case l.env.Down() || l.env.Link.Failing():
	case inMemory && !slices.ContainsFunc(l.steps, func(step *store.Step) bool { return step.Value == "" }):
		l.env.Store.Post(l.steps)
	default:
		_ = l.env.Store.Finish(l.steps) // or else they lapse
	}
}
