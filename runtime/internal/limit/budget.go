package limit

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// Budget allows something at a steady rate, and saves up for a burst.
type Budget struct {
	limiter *rate.Limiter
	saves   float64
	spentTo clock.Atomic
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
	b.spentTo.Store(0)
}

// Spend takes one from the budget, if it can.
func (b *Budget) Spend(now clock.Time) bool {
	allowed := b.limiter.AllowN(now.Std(), 1)
	if !allowed {
		b.spentTo.Store(now.Add(time.Millisecond))
	}
	return allowed
}

// Spent reports whether Spend has only just failed. It takes no lock.
func (b *Budget) Spent(now clock.Time) bool { return now < b.spentTo.Load() }
