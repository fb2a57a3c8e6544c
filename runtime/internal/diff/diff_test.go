package diff

import (
	"fmt"
	"math"
	"reflect"
	"sync"
	"testing"
	"time"
)

type line struct {
	Price  float64
	At     time.Time
	hidden map[string]any
}

type order struct {
	Lines  []*line
	Done   func()
	source fmt.Stringer
}

type guarded struct {
	mu    sync.Mutex
	cache int
}

type ring struct{ Next *ring }

func TestCompare(t *testing.T) {
	const same = "same"
	now, lines := time.Now(), func(l line) order { return order{Lines: []*line{{}, &l}} }
	holding := func(v any) order { return lines(line{hidden: map[string]any{"k": v}}) }
	locked := new(guarded)
	locked.mu.Lock()
	for name, c := range map[string]struct {
		a, b        any
		exact, data string
	}{
		"a nested field":  {lines(line{Price: 1}), lines(line{Price: 2}), ".Lines[].Price", ".Lines[].Price"},
		"a skipped field": {lines(line{At: now}), lines(line{}), ".Lines[].At", same},
		"NaN":             {math.NaN(), math.NaN(), same, same},
		"signed zeros":    {0.0, math.Copysign(0, -1), "", ""},
		"a clock reading": {now, now.Round(0), same, same},
		"held privately": {
			holding(line{Price: 1}), holding(line{}), ".Lines[].hidden[].Price", ".Lines[].hidden[].Price",
		},
		"another type":       {holding(1), holding("1"), ".Lines[].hidden[]", ".Lines[].hidden[]"},
		"nil and empty":      {order{}, order{Lines: []*line{}}, ".Lines", same},
		"a function":         {order{Done: func() {}}, order{}, ".Done", same},
		"a hidden interface": {order{source: time.Second}, order{}, ".source", same},
		"a lock":             {locked, new(guarded), same, same},
		"beside a lock":      {&guarded{cache: 1}, new(guarded), ".cache", same},
	} {
		check := func(rules Rules, want string) {
			got, differ := rules.Compare(reflect.ValueOf(c.a), reflect.ValueOf(c.b))
			if !differ {
				got = same
			}
			if got != want {
				t.Errorf("%s, by %+v: got %q, want %q", name, rules, got, want)
			}
		}
		check(Rules{}, c.exact)
		check(Rules{DataOnly: true, Skipped: []string{"line.At"}}, c.data)
	}
}

func TestCyclesCountAsDifferent(t *testing.T) {
	a, b := new(ring), new(ring)
	a.Next, b.Next = a, b
	if _, differ := (Rules{}).Compare(reflect.ValueOf(a), reflect.ValueOf(b)); !differ {
		t.Error("two cycles were taken for the same")
	}
}
