package filter

import (
	"context"
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// errSuperseded ends a build or a download whose version was dropped, evicted or replaced.
var errSuperseded = errors.New("the filter's version was dropped or replaced")

// record is what the records say of a filter.
type record struct {
	current, next *version // each is nil if there is none, or if it has been voided
	intact        bool     // all of current's blocks exist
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
	// announce creates the next version, which writes feed from then on.
	announce(*version) error
	// keep makes a version last at least so long, or returns errSuperseded.
	keep(*version, time.Duration) error
	// download adds to a replica what its version held before it began to follow the log.
	download(context.Context, *replica) error
	// promote adds the replica's bits to the next version, and makes that the current one.
	promote(r *replica, keys uint64) error
}

// ownRecords serves a cache without Redis, where the replicas are all there is.
type ownRecords struct {
	*Filter
	rested clock.Atomic
}

func (s *ownRecords) read() (rec record, _ error) {
	if r := s.live(); r != nil {
		rec = record{current: r.version, intact: true, keys: r.keys.Load(), deleted: r.deleted.Load()}
	}
	if r := s.incoming.Load(); s.valid(r) {
		rec.next = r.version
	}
	return rec, nil
}

func (s *ownRecords) lock(urgent bool) (bool, error) {
	return urgent || clock.Now() >= s.rested.Load(), nil
}

func (s *ownRecords) announce(v *version) error {
	v.label = v.id
	s.follow(v, true)
	return nil
}

func (s *ownRecords) rest(d time.Duration)                   { s.rested.Store(clock.Now().Add(d)) }
func (*ownRecords) keep(*version, time.Duration) error       { return nil }
func (*ownRecords) download(context.Context, *replica) error { return nil }
func (*ownRecords) promote(*replica, uint64) error           { return nil }
