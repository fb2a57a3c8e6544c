package limit

import (
	"math"

	"golang.org/x/time/rate"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Budget allows something at a steady rate, and saves up for a burst.
type Budget struct {
	limiter *rate.Limiter
	saves   float64
}

// NewBudget returns a full budget that saves up so many seconds' worth.
func NewBudget(perSecond, seconds float64) *Budget {
	b := &Budget{saves: seconds}
	b.limiter = rate.NewLimiter(b.terms(perSecond))
	return b
}

// terms reads an infinite rate as "always", and one of zero or less as "never".
func (b *Budget) terms(perSecond float64) (rate.Limit, int) {
	if !(perSecond > 0) {
		return 0, 0
	}
	return min(rate.Limit(perSecond), rate.Inf), int(min(math.Ceil(perSecond*b.saves), math.MaxInt32))
}

// SetRate changes the rate.
func (b *Budget) SetRate(perSecond float64) {
	limit, burst := b.terms(perSecond)
	b.limiter.SetLimit(limit)
	b.limiter.SetBurst(burst)
}

// Spend takes one from the budget, if it can.
func (b *Budget) Spend(now clock.Time) bool { return b.limiter.AllowN(now.Std(), 1) }
