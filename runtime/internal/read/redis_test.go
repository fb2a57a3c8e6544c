package read

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
)

func TestRedisAnswersWithAnotherInstancesRow(t *testing.T) {
	a := start(t)
	a.store("ann")
	a.store("absent")
	for in, kind := range map[*instance]AnswerKind{a.peer(): Common, a.peer(onlyInRedis): Own} {
		c, keys := in.begin(t.Context(), "ann", "absent", "bob")
		must(t, in.redis.look(c, keys, c.began))
		equal(t, "the row", keys[0].answer(), Answer{Row: "ANN", Kind: kind})
		equal(t, "the absence", keys[1].answer(), Answer{Kind: Missing})
		equal(t, "the third is pending", keys[2].isPending(), true)
		equal(t, "memory has the row", in.env.Tier.Get(keys[0].hash, keys[0].text, clock.Now()) != nil, kind == Common)
	}
}

func TestRedisAnswersWithNothingThatIsNotTheKeysOwn(t *testing.T) {
	a := start(t)
	must(t, a.server.Set(t.Context(), a.store("bob").Key, a.inRedis(a.store("ann")), 0).Err())
	a.store("absent")
	for name, in := range map[string]*instance{
		"bob":    a.peer(),
		"ann":    a.peer(func(p *Policy, _ *Typed) { p.Code = "another release" }),
		"absent": a.peer(func(p *Policy, _ *Typed) { p.Null = 0 }),
	} {
		c, keys := in.begin(t.Context(), name)
		must(t, in.redis.look(c, keys, c.began))
		equal(t, name+" has a body", keys[0].Body != "", true)
		equal(t, name+" is pending", keys[0].isPending(), true)
	}
}

func TestAColdReadSkipsTheLookupUntilItHits(t *testing.T) {
	in := start(t, onlyInRedis)
	expectsMiss := func() bool { return in.redis.expectsMiss(in.begin(t.Context(), "new")) }
	in.store("ann")
	equal(t, "after one miss", expectsMiss(), false)
	in.store("bob")
	equal(t, "after two", expectsMiss(), true)
	equal(t, "the route of a row that the claim finds", in.store("ann").route, redisHit)
	equal(t, "after that hit", expectsMiss(), false)
}

func TestAFailedLookupIsNotRepeatedInOneCall(t *testing.T) {
	in := start(t)
	c, keys := in.begin(t.Context(), "ann")
	var asked atomic.Int64
	in.tap.Set(func(cmd testenv.Command, send func() error) error {
		if slices.Contains(cmd, keys[0].Key) {
			asked.Add(1)
			return errBroke
		}
		return send()
	})
	must(t, c.answer(keys))
	equal(t, "the answer", keys[0].answer(), Answer{Row: "ANN"})
	equal(t, "commands about the key", asked.Load(), 1)
}
