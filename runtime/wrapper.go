package runtime

import "github.com/cachewright/cachewright/runtime/internal/core"

// RepositoryOption configures one generated wrapper.
type RepositoryOption func(*core.Repository)

// WithName gives a wrapper its own name in keys, modes and metrics, and so its own entries. Two wrappers of
// one interface on one [Cache] need different names, and must hold different rows, as two shards do.
func WithName(name string) RepositoryOption { return func(r *core.Repository) { r.Name = name } }

// WithLimiter bounds the wrapper's loads by l in place of [Options.Limit].
// Give one limiter to all the repositories on one database.
func WithLimiter(l *Limiter) RepositoryOption {
	return func(r *core.Repository) {
		if l != nil {
			r.Limiter = l.limiter
		}
	}
}

// Warm says which entries a generated Warm method fills. A is the read's arguments.
type Warm[A any] struct {
	Keys []A
	// All adds every key that the read's scan method lists. They are held in memory meanwhile.
	All bool
	// Progress, if set, is told how many keys are done. Calls to it do not overlap.
	Progress func(done int)
}
