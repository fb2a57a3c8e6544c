package read

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

func TestWhatALoadStores(t *testing.T) {
	until := func(limit func() time.Time) func(*Policy, *Typed) {
		return func(_ *Policy, typed *Typed) { typed.Until = func(_, _ any) time.Time { return limit() } }
	}
	unfit := func(_ *Policy, typed *Typed) {
		typed.Encode = func([]byte, any, int) ([]byte, error) { return nil, errBroke }
	}
	for what, c := range map[string]struct {
		name           string
		change         func(*Policy, *Typed)
		fails, cancels bool
		stored         bool
	}{
		"a row":                      {stored: true},
		"an absence":                 {name: "absent", stored: true},
		"a row with no end":          {change: until(func() time.Time { return time.Time{} }), stored: true},
		"no absence with null=off":   {name: "absent", change: func(p *Policy, _ *Typed) { p.Null = 0 }},
		"no row past its end":        {change: until(func() time.Time { return time.Unix(1, 0) })},
		"no row of unknown end":      {change: until(func() time.Time { panic("boom") })},
		"no row that has no payload": {change: unfit},
		"no error":                   {fails: true},
		"no row after a cancel":      {cancels: true},
	} {
		t.Run(what, func(t *testing.T) {
			if c.change == nil {
				c.change = func(*Policy, *Typed) {}
			}
			in := start(t, c.change)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			in.onLoad = func(context.Context) error {
				if c.cancels {
					cancel()
				}
				if c.fails {
					return errBroke
				}
				return nil
			}
			call, keys := in.claimed(ctx, cmp.Or(c.name, "ann"))
			call.purpose = toWarm // it waits for Redis's reply
			equal(t, "it fails", load(call, keys) != nil, c.fails)
			k := keys[0]
			equal(t, "memory has it", in.env.Tier.Get(k.hash, k.text, clock.Now()) != nil, c.stored)
			equal(t, "Redis has an entry or a lease", in.inRedis(k) != "", c.stored)
			equal(t, "the lease is left", strings.Contains(in.inRedis(k), k.Lease), false)
		})
	}
}

func TestALoadWithoutALeaseIsKeptBrieflyAndOnlyInMemory(t *testing.T) {
	in := start(t)
	c, keys := in.begin(t.Context(), "ann")
	keys[0].since = c.began
	must(t, load(c, keys))
	equal(t, "the entry ends within Settle", keys[0].entry.Ends <= clock.Now().Add(in.env.Settle), true)
	equal(t, "what Redis has", in.inRedis(keys[0]), "")
}

func TestWhichAnswersOfABatchMayBeStored(t *testing.T) {
	for name, c := range map[string]struct {
		rows     []string // for the keys "ann" and "bob"
		loose    bool
		ann, bob stage
		strays   int
	}{
		"a row and an absence":       {rows: []string{"ann"}, ann: loaded, bob: loaded},
		"no loose absence and a row": {rows: []string{"ann"}, loose: true, ann: loaded, bob: loadedAlone},
		"loose absences alone":       {loose: true, ann: loaded, bob: loaded},
		"none beside a respelling":   {rows: []string{"ann", "BOB"}, ann: loadedAlone, bob: loadedAlone, strays: 1},
		"none beside a second row":   {rows: []string{"ann", "ann"}, ann: loadedAlone, bob: loadedAlone, strays: 1},
	} {
		t.Run(name, func(t *testing.T) {
			in := start(t, func(p *Policy, _ *Typed) { p.Loose = c.loose })
			call, keys := in.begin(t.Context(), "ann", "bob")
			call.loader = func(_ context.Context, _ []any, found func(args, row any)) error {
				for _, row := range c.rows {
					found(&row, row)
				}
				return nil
			}
			must(t, in.origin.ask(call, keys))
			equal(t, "the stages", [2]stage{keys[0].stage, keys[1].stage}, [2]stage{c.ann, c.bob})
			equal(t, "stray rows", len(call.strays), c.strays)
		})
	}
}
