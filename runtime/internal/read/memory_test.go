package read

import (
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

func TestMemoryAnswersWhatItHolds(t *testing.T) {
	in := start(t)
	in.store("ann")
	c, keys := in.begin(t.Context(), "ann", "bob")
	equal(t, "memory has something to say", in.memory.look(c, keys, c.began, withFilter), true)
	equal(t, "the answer", keys[0].answer(), Answer{Row: "ANN", Kind: Common})
	equal(t, "its route", keys[0].route, localHit)
	equal(t, "the other key is pending", keys[1].isPending(), true)
}

func TestMemoryAsksForNoTrustWithoutAnAnswer(t *testing.T) {
	in := start(t)
	c, keys := in.begin(t.Context(), "ann")
	equal(t, "memory has something to say", in.memory.look(c, keys, c.began, withFilter), false)
	equal(t, "the instance is trusted", in.env.Trusts(clock.Now()), false)
}

func TestMemoryIsNotBelievedWithoutTheLog(t *testing.T) {
	for stale, want := range map[time.Duration]stage{0: pending, time.Hour: cached} {
		t.Run(stale.String(), func(t *testing.T) {
			in := start(t, func(p *Policy, _ *Typed) { p.Stale = stale })
			in.store("ann")
			c, keys := in.begin(t.Context(), "ann")
			c.redisFailed = true
			in.memory.look(c, keys, c.began, withFilter)
			equal(t, "the stage", keys[0].stage, want)
			equal(t, "the answer counts as stale", keys[0].stale, want == cached)
		})
	}
}

func TestMemoryKeepsNothingThatWasDroppedWhileItWasRead(t *testing.T) {
	in := start(t)
	k := in.store("ann")
	in.env.Tier.Drop(k.hash, nil)
	in.memory.keep(k)
	equal(t, "the entry", in.env.Tier.Get(k.hash, k.text, clock.Now()), nil)
}
