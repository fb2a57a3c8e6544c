package read

import (
	"context"
	"slices"
	"testing"
)

func TestABatchLeadsSomeFlightsAndFollowsOthers(t *testing.T) {
	in := start(t)
	in.env.flights.join(in.begin(t.Context(), "ann", "bob"))
	c, keys := in.begin(t.Context(), "ann", "bob", "cy")
	in.env.Tier.Drop(keys[1].hash, nil) // a write overtakes the flight
	led, followed := in.env.flights.join(c, keys)
	equal(t, "it leads the overtaken key and the new one", slices.Equal(led, keys[1:]), true)
	equal(t, "it follows the other", slices.Equal(followed, keys[:1]), true)
}

func TestWhatAFollowerTakesFromAFlight(t *testing.T) {
	loads := func(c *call, keys []*key) { _ = lead(c, keys) }
	fails := func(c *call, keys []*key) { c.env.flights.end(c, keys, errBroke) }
	for name, c := range map[string]struct {
		ends               func(*call, []*key)
		leads              []string
		latecomer, cancels bool

		stage stage
		err   error
	}{
		"its row":                        {ends: loads, stage: cached},
		"its error":                      {ends: fails, err: errBroke},
		"no row from before its call":    {ends: loads, latecomer: true, stage: pending},
		"no error from before its call":  {ends: fails, latecomer: true, stage: pending},
		"no error of a cancelled leader": {ends: fails, cancels: true, stage: pending},
		"no error of a batch":            {ends: fails, leads: []string{"bob"}, stage: loaded},
	} {
		t.Run(name, func(t *testing.T) {
			in := start(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			follower, keys := in.begin(t.Context(), "ann")
			leader, led := in.begin(ctx, append(c.leads, "ann")...)
			in.env.flights.join(leader, led)
			if c.latecomer {
				follower.began = led[0].flight.began + 1
			}
			in.env.flights.join(follower, keys)
			if c.cancels {
				cancel()
			}
			c.ends(leader, led)
			equal(t, "the error", follow(follower, keys), c.err)
			equal(t, "the stage", keys[0].stage, c.stage)
			equal(t, "flights under way", len(in.env.flights.byName), 0)
		})
	}
}
