package read

import (
	"errors"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
)

// route is where a key's read ended.
type route uint8

const (
	missed route = iota
	localHit
	redisHit
	rejected
	audited // the filter rejected it, but the origin is asked anyway
	bypassed
)

func (k *key) hit() bool { return k.route == localHit || k.route == redisHit }

// countHit counts a key that took the short way.
func (m *Method) countHit(counters *meter.Method, stripe uint32, asked *intent.Intent, e *local.Entry, now clock.Time) {
	switch {
	case e == rejection:
		counters.Rejections.Add(stripe, 1)
		m.filter.CountRejected(stripe)
	case e.Kind == local.Absence:
		counters.Absences.Add(1)
		fallthrough
	default:
		counters.LocalHits.Add(stripe, 1)
	}
	if asked.Caller != "" && m.env.Throttle != nil {
		m.env.Throttle.Note(asked.Caller, e.Kind == local.Absence, now)
	}
}

// count counts how the call ended.
func (c *call) count(keys []*key, err error) {
	m := c.meter
	for _, k := range keys {
		switch k.route {
		case missed, audited:
			m.Misses.Add(1)
		case localHit:
			m.LocalHits.Add(c.stripe, 1)
		case redisHit:
			m.RedisHits.Add(c.stripe, 1)
		case rejected:
			m.Rejections.Add(c.stripe, 1)
			c.filter.CountRejected(c.stripe)
		case bypassed:
			m.Bypasses.Add(1)
		}
		absent := k.absent()
		if absent && k.hit() {
			m.Absences.Add(1)
		}
		if k.stale && !k.fromOrigin() {
			m.StaleAnswers.Add(1)
		}
		if absent && k.passed && k.fromOrigin() {
			c.filter.CountLetThrough()
		}
		if err == nil && c.asked.Caller != "" && c.env.Throttle != nil {
			c.env.Throttle.Note(c.asked.Caller, absent, c.began)
		}
	}
	if err != nil && errors.Is(err, limit.ErrOverloaded) {
		m.Shed.Add(1)
	}
}
