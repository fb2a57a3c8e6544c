package store

import (
	"context"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

const bytesPerTrip = 2 << 20

var (
	finishScript = link.NewScript(entriesLua, finishLua)
	largeScript  = link.NewScript("if call('PTTL', KEYS[1]) < ARGV[1] + 0 then pcall_('SET', KEYS[1], '1', 'PX', ARGV[1]) end return {}")
)

// Action is what a holder does with its lease.
type Action string

// The actions.
const (
	Fill    Action = "fill"    // store Value; an empty one leaves no entry
	Release Action = "release" // leave the entry as it was
	Renew   Action = "renew"
	Linger  Action = "linger" // let others share the lease, but keep it good for a fill
)

// Step is one action on one lease.
type Step struct {
	Key, Lease string
	Action     Action
	Life       time.Duration
	Value      string // from Seal
}

// weight makes a trip full at so many bytes, or at so many entries.
func (s *Step) weight() int { return max(len(s.Value), bytesPerTrip/entriesPerScript) }

// Finish takes the steps. It changes no entry whose lease has been lost.
func (s *Store) Finish(steps []*Step) error {
	for len(steps) > 0 {
		n, weight := 0, 0
		for ; n < len(steps) && weight < bytesPerTrip; n++ {
			weight += steps[n].weight()
		}
		if err := s.finishes.Do(context.Background(), steps[:n], weight); err != nil {
			return err
		}
		steps = steps[n:]
	}
	return nil
}

func (s *Store) finish(steps []*Step) error {
	var calls []*link.Call
	var largeFor time.Duration
	for _, step := range steps {
		if len(step.Value) > largeValue {
			largeFor = max(largeFor, step.Life)
		}
	}
	if largeFor > 0 {
		s.holdsLarge.Store(true)
		calls = append(calls, largeScript.Call().Key(s.largeKey).Arg(link.Millis(largeFor)))
	}
	perCall := len(steps)
	if s.link.Sharded() {
		perCall = 1
	}
	for piece := range slices.Chunk(steps, perCall) {
		call := finishScript.CallFor(len(piece), 4*len(piece))
		for _, step := range piece {
			call.KeyAt(&step.Key).Arg(&step.Lease, (*string)(&step.Action), link.Millis(step.Life), &step.Value)
		}
		calls = append(calls, call)
	}
	return s.link.Run(link.Shared, s.link.Timeout(), calls...)
}
