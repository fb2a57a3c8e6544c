package filter

import (
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// errSuperseded ends a build or a download whose version was dropped, evicted or replaced.
var errSuperseded = errors.New("the filter's version was dropped or replaced")

// record is what the records say of a filter.
type record struct {
	current       *version // nil if there is none that writes feed
	label         string
	intact        bool // all of current's blocks exist
	keys, deleted uint64
	tokens        uint64 // of the filter's tags, now
}

// records is where the versions of one filter are kept.
type records interface {
	read() (record, error)
	// lock takes or extends the right to build. An urgent caller ends a rest.
	lock(urgent bool) (bool, error)
	// rest gives the lock up, and keeps everyone from building for a while.
	rest(time.Duration)
	// announce creates a version, which writes feed from then on, and returns its label.
	announce(*version) (string, error)
	// keep extends an announced version's life, or returns errSuperseded.
	keep(*replica) error
	filler(*replica) filler
	// promote makes an announced version the current one.
	promote(*replica) error
}

// ownRecords serves a cache without Redis, where the replica is all there is.
type ownRecords struct {
	*Filter
	rested clock.Atomic
}

func (s *ownRecords) read() (record, error) {
	r := s.live()
	if r == nil {
		return record{}, nil
	}
	return record{current: r.version, label: r.label, intact: true, keys: r.keys.Load(), deleted: r.deleted.Load()}, nil
}

func (s *ownRecords) lock(urgent bool) (bool, error) {
	return urgent || clock.Now() >= s.rested.Load(), nil
}
func (s *ownRecords) rest(d time.Duration)              { s.rested.Store(clock.Now().Add(d)) }
func (*ownRecords) announce(v *version) (string, error) { return v.id, nil }
func (*ownRecords) keep(*replica) error                 { return nil }
func (*ownRecords) filler(r *replica) filler            { return memoryFiller{r} }
func (*ownRecords) promote(*replica) error              { return nil }
