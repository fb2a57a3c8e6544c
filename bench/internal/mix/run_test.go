package mix

import (
	"context"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/runtime"
)

// counter is a store of one number.
type counter struct {
	get func() int
	add func(int)
}

// counterService gives each instance a memory, which it keeps for as long as keep says so.
func counterService(step int, keep func(remembered, current int) bool) Service[counter] {
	n := 0
	get := func(c counter, _ context.Context, _ int) (int, error) { return c.get(), nil }
	return Service[counter]{
		Bare: counter{func() int { return n }, func(step int) { n += step }},
		Count: func(c counter, loaded func(string)) counter {
			return counter{func() int { loaded("Get"); return c.get() }, c.add}
		},
		Wrap: func(origin counter, _ *runtime.Cache) (counter, error) {
			remembered := -1
			return counter{func() int {
				if remembered < 0 || !keep(remembered, n) {
					remembered = origin.get()
				}
				return remembered
			}, origin.add}, nil
		},
		Reads: []Read[counter]{Get("Get", 1, get, func(*Dice) int { return 0 })},
		Writes: []Write[counter]{
			Do("Add", 1, func(_ context.Context, c counter, _ *Dice) error { c.add(step); return nil }),
		},
	}
}

func runTwo(t *testing.T, service Service[counter]) (Result, error) {
	return Run(t.Context(), service, Plan{Reads: 5000, Seed: 1}, nil, nil)
}

func never(int, int) bool { return false }

func TestPerfectCacheLoadsTheIdeal(t *testing.T) {
	result, err := runTwo(t, counterService(1, func(remembered, current int) bool { return remembered == current }))
	total := result.Total()
	if err != nil || total.Loads != total.Ideal || total.Ideal <= result.Writes || total.Ideal > 2+2*result.Writes {
		t.Errorf("got %+v, %v", result, err)
	}
	if result.Writes < 170 || result.Writes > 250 {
		t.Errorf("%d writes beside 5,000 reads are not %d%%", result.Writes, WritePercent)
	}
}

func TestWriteThatChangesNothingAddsNothingToTheIdeal(t *testing.T) {
	result, err := runTwo(t, counterService(0, never))
	if want := (Tally{Reads: 5000, Loads: 5000, Ideal: 2}); err != nil || result.Total() != want {
		t.Errorf("got %+v, %v, want %+v", result, err, want)
	}
}

func TestStaleReadFails(t *testing.T) {
	_, err := runTwo(t, counterService(1, func(int, int) bool { return true }))
	if err == nil || !strings.Contains(err.Error(), "Get(0) is stale") {
		t.Errorf("got %v", err)
	}
}

func TestUncountedReadFails(t *testing.T) {
	service := counterService(1, never)
	service.Count = func(c counter, _ func(string)) counter { return c }
	if _, err := runTwo(t, service); err == nil || !strings.Contains(err.Error(), "never loaded") {
		t.Errorf("got %v", err)
	}
}
