package tracker

import (
	"github.com/cachewright/cachewright/bench/internal/mix"
	"github.com/cachewright/cachewright/runtime"
)

// Service returns the tracker's calls on a store that has the rows of a seed.sql.
// S is an interface that only embeds [Store], and wrap is the constructor that is generated for it.
func Service[S, Cached Store](
	bare S, wrap func(S, *runtime.Cache, ...runtime.RepositoryOption) (Cached, error), notFound error, end func(),
) mix.Service[Store] {
	c := newCallers(notFound)
	return mix.Service[Store]{
		Bare: bare, NotFound: notFound, Count: count, Close: end, Reads: c.reads(), Writes: c.writes(),
		Wrap: func(origin Store, cache *runtime.Cache) (Store, error) { return wrap(origin.(S), cache) },
	}
}
