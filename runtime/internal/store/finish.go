package store

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

const bytesPerTrip = 2 << 20

var (
	finishScript = link.NewScript(entriesLua, finishLua)
	largeScript  = link.NewScript(`
if call('PTTL', KEYS[1]) < ARGV[1] + 0 then pcall_('SET', KEYS[1], '1', 'PX', ARGV[1]) end
return {}`)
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

	written chan struct{} // closed when a socket has taken the step's trip, if it is not nil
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

// Post is Finish for a caller that needs no answer. It returns once the steps no longer depend on this process.
func (s *Store) Post(steps []*Step) {
	const few, small = 128, 32 << 10
	bytes, weight := 0, 0
	for _, step := range steps {
		bytes += len(step.Value)
		weight += step.weight()
	}
	// A caller that did not wait for more could fill faster than Redis stores.
	if len(steps) > few || bytes > small {
		_ = s.Finish(steps) // or else they lapse
		return
	}
	steps[0].written = make(chan struct{})
	select {
	case <-s.finishes.Start(steps, weight).Done():
	case <-steps[0].written:
	}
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
		calls = append(calls, finishCall(piece))
	}
	if slices.ContainsFunc(steps, func(step *Step) bool { return step.written != nil }) {
		tellWhenWritten(steps, calls)
	}
	// Only the link's own sockets say what they have taken. The queue's few trips leave most of them to invalidations.
	return s.link.Run(link.Reserved, s.link.Timeout(), calls...)
}

func finishCall(steps []*Step) *link.Call {
	call := finishScript.CallFor(len(steps), 3+2*len(steps))
	for len(steps) > 0 {
		first, run := steps[0], 1
		for run < len(steps) && steps[run].Lease == first.Lease && steps[run].Action == first.Action {
			run++
		}
		call.Arg(&first.Lease, (*string)(&first.Action), run)
		for _, step := range steps[:run] {
			call.KeyAt(&step.Key).Arg(link.Millis(step.Life), &step.Value)
		}
		steps = steps[run:]
	}
	return call
}

func tellWhenWritten(steps []*Step, calls []*link.Call) {
	var written atomic.Int32
	count := func() {
		if int(written.Add(1)) != len(calls) {
			return
		}
		for _, step := range steps {
			if step.written != nil {
				close(step.written)
			}
		}
	}
	for _, call := range calls {
		call.OnWritten(count)
	}
}
