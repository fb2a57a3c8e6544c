package local

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

func TestASweepRefusesEveryKeyOnceAndFewAtATime(t *testing.T) {
	const keys, steps, period = 10_000, 10, 10 * time.Second
	var c Cutoff
	from := clock.Now()
	c.StartSweep(Sweep{From: from, Until: from.Add(period), Period: period})
	random, loaded := rand.New(rand.NewPCG(1, 2)), map[uint64]clock.Time{}
	for range keys {
		loaded[random.Uint64()] = from - 1
	}

	reloads := 0
	for step := range 3 * steps {
		now, before := from.Add(time.Duration(step)*period/steps), reloads
		for hash, at := range loaded {
			if c.Refuses(hash, at, now) {
				loaded[hash] = now
				reloads++
			}
		}
		if reloads-before > keys/steps*12/10 {
			t.Errorf("step %d reloads %d keys", step, reloads-before)
		}
		if step >= steps && reloads != keys {
			t.Fatalf("%d keys were reloaded by step %d", reloads, step)
		}
	}
}

func TestAnEarlierSweepStaysInForce(t *testing.T) {
	var c Cutoff
	now := clock.Now()
	c.StartSweep(Sweep{Done: now - 10, From: now.Add(time.Hour), Until: now.Add(2 * time.Hour), Period: time.Hour})
	if c.StartSweep(Sweep{From: now - 20, Until: now - 10, Period: 10}) {
		t.Error("older news replaced the sweep")
	}
	if !c.Refuses(1, now-11, now) || c.Refuses(1, now-10, now) {
		t.Error("it does not refuse exactly what was loaded before the earlier sweep")
	}
}
