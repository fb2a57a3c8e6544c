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

// rivals returns the lanes of the peers that a row in this place is run against.
func (p place) rivals(st *stage, local, remote []peers.Kind, open func(peers.Kind) *lane) (lanes []*lane) {
	if p.name == localHit.name {
		remote = local
	}
	for _, kind := range remote {
		lanes = append(lanes, open(kind).aim(wideTarget(st.name, kind)))
	}
	return lanes
}
