package suite

import (
	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/runtime"
)

// place is where a read is answered.
type place struct {
	name  string
	path  path
	local int // the size of the local tiers
	cold  bool
}

var (
	localHit = place{"local hit", localHits, withLocal, false}
	places   = []place{localHit, {"Redis hit", redisHits, noLocal, false}, {"miss", misses, withLocal, true}}
)

func (p place) race(r race) race {
	r.path, r.cold = p.path, p.cold
	return r
}

func (p place) products() wrapper[catalog.Products] {
	if p.local == noLocal {
		return redisProducts
	}
	return plainProducts
}

func (p place) shapes(origin *catalog.Memory, cache *runtime.Cache) (catalog.Shapes, error) {
	if p.local == noLocal {
		return catalog.NewCachedRedisShapes(origin, cache)
	}
	return catalog.NewCachedShapes(origin, cache)
}

func (p place) pick(local, remote []peers.Kind) []peers.Kind {
	if p.name == localHit.name {
		return local
	}
	return remote
}
