package read

import (
	"errors"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
)

// countHit counts a key that took the short way.
func (m *Method) countHit(to *meter.Method, stripe uint32, asked *intent.Intent, e *local.Entry, now clock.Time) {
	switch {
	case e == rejection:
		to.Rejections.Add(stripe, 1)
		m.memory.filter.CountRejected(stripe)
	case e.Kind == local.Absence:
		to.Absences.Add(1)
		fallthrough
	default:
		to.LocalHits.Add(stripe, 1)
	}
	if asked.Caller != "" && m.env.Throttle != nil {
		m.env.Throttle.Note(asked.Caller, e.Kind == local.Absence, now)
	}
}

// count counts how the call ended.
func count(c *call, keys []*key, err error) {
	for _, k := range keys {
		countKey(c, k)
		if err == nil && c.asked.Caller != "" && c.env.Throttle != nil {
			c.env.Throttle.Note(c.asked.Caller, k.absent(), c.began)
		}
	}
	if err != nil && errors.Is(err, limit.ErrOverloaded) {
		c.meter.Shed.Add(1)
	}
}

func countKey(c *call, k *key) {
	m := c.meter
	switch k.route {
	case missed, audited:
		m.Misses.Add(1)
	case localHit:
		m.LocalHits.Add(c.stripe, 1)
	case redisHit:
		m.RedisHits.Add(c.stripe, 1)
	case rejected:
		m.Rejections.Add(c.stripe, 1)
		c.memory.filter.CountRejected(c.stripe)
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
		c.memory.filter.CountLetThrough()
	}
}
