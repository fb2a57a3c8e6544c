package metrics

import (
	"reflect"
	"testing"

	"github.com/cachewright/cachewright/runtime/stats"
)

func nonzero(s *stats.Snapshot) (n int) {
	for _, metric := range All {
		for _, sample := range metric.Samples(s) {
			if !sample.isZero() {
				n++
			}
		}
	}
	return n
}

// A number that is added to package stats fails here until it has a metric.
func TestEveryNumberIsExportedOnce(t *testing.T) {
	s := &stats.Snapshot{
		Methods: make([]stats.Method, 1), Filters: make([]stats.Filter, 1), Delays: make([]stats.Delay, 1),
	}
	for _, owner := range []any{s, &s.Methods[0], &s.Filters[0], &s.Delays[0]} {
		for field, value := range reflect.ValueOf(owner).Elem().Fields() {
			switch {
			case field.Type == reflect.TypeFor[[]string]():
				value.Set(reflect.ValueOf([]string{"name"}))
			case value.Kind() == reflect.Map:
				value.Set(reflect.ValueOf(map[string]uint64{"name": 1}))
			case value.Kind() == reflect.Bool:
				value.SetBool(true)
			case value.Kind() == reflect.String, value.Kind() == reflect.Slice:
				continue
			case value.Kind() == reflect.Struct:
				value.Set(reflect.ValueOf(stats.Histogram{Count: 1}))
			default:
				value.Set(reflect.ValueOf(1).Convert(field.Type))
			}
			if n := nonzero(s); n != 1 {
				t.Errorf("%T.%s shows in %d series, want 1", owner, field.Name, n)
			}
			value.SetZero()
		}
	}
}
