package fleet

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/stats"
)

// maxDelays bounds the instances that are named in the counters.
const maxDelays = 16

// waits counts how long writes waited for other instances, and for which.
type waits struct {
	durations meter.Histogram

	mu     sync.Mutex
	delays []stats.Delay // the most recent last
}

func (w *waits) blame(instance string, waited time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delay := stats.Delay{Instance: instance}
	if i := slices.IndexFunc(w.delays, func(d stats.Delay) bool { return d.Instance == instance }); i >= 0 {
		delay = w.delays[i]
		w.delays = slices.Delete(w.delays, i, i+1)
	} else if len(w.delays) == maxDelays {
		// The worst half stays, or a large fleet's routine waits would push out the one that matters.
		median := slices.SortedFunc(slices.Values(w.delays), longestFirst)[maxDelays/2].Sum
		i := slices.IndexFunc(w.delays, func(d stats.Delay) bool { return d.Sum <= median })
		w.delays = slices.Delete(w.delays, i, i+1)
	}
	delay.Writes, delay.Sum = delay.Writes+1, delay.Sum+waited
	w.delays = append(w.delays, delay)
}

func longestFirst(a, b stats.Delay) int { return cmp.Compare(b.Sum, a.Sum) }

func (w *waits) report(s *stats.Snapshot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.WriterWaits, s.Delays = w.durations.Snapshot(), slices.SortedFunc(slices.Values(w.delays), longestFirst)
}
