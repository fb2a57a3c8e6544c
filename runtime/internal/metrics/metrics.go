// Package metrics names the numbers of a [stats.Snapshot], once for every exporter.
package metrics

import (
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/stats"
)

// CacheLabel is on every metric and holds the cache's namespace. Kubernetes has
// taken the name "namespace".
const CacheLabel = "cache"

// Kind says how a metric's samples behave.
type Kind uint8

// The kinds of metric. A Histogram's unit is Seconds.
const (
	Counter Kind = iota
	Gauge
	Histogram
)

// The units, as OpenTelemetry writes them. A plain count has none.
const (
	Seconds = "s"
	Bytes   = "By"
	Ratio   = "1"
)

// Metric is one family of series.
type Metric struct {
	Name, Unit, Help string
	Kind             Kind
	Labels           []string // besides CacheLabel
	Samples          func(*stats.Snapshot) []Sample
}

// Sample is the value of one series.
type Sample struct {
	Labels    []string // the values of the metric's Labels
	Value     float64
	Durations stats.Histogram // in place of Value, for a Histogram
}

func (s Sample) isZero() bool { return s.Value == 0 && s.Durations.Count == 0 }

// Bounds returns the upper bounds of a Histogram's buckets, in seconds.
func Bounds() []float64 {
	var seconds []float64
	for _, bound := range stats.Bounds() {
		seconds = append(seconds, bound.Seconds())
	}
	return seconds
}

// A measure reads the samples of one cache, method or filter.
type measure[T any] struct {
	kind   Kind
	labels []string
	read   func(*T) []Sample
}

func count[T any](read func(*T) uint64) measure[T] {
	return measure[T]{kind: Counter, read: func(v *T) []Sample { return []Sample{{Value: float64(read(v))}} }}
}

func level[T any, N int | uint64 | float64](read func(*T) N) measure[T] {
	return measure[T]{kind: Gauge, read: func(v *T) []Sample { return []Sample{{Value: float64(read(v))}} }}
}

func flag[T any](read func(*T) bool) measure[T] {
	return level(func(v *T) int {
		if read(v) {
			return 1
		}
		return 0
	})
}

func age[T any](read func(*T) time.Duration) measure[T] {
	return level(func(v *T) float64 { return read(v).Seconds() })
}

func durations[T any](read func(*T) stats.Histogram) measure[T] {
	return measure[T]{kind: Histogram, read: func(v *T) []Sample { return []Sample{{Durations: read(v)}} }}
}

// countBy has a counter for each value of label.
func countBy[T any](label string, read func(*T) map[string]uint64) measure[T] {
	return measure[T]{Counter, []string{label}, func(v *T) (samples []Sample) {
		for name, n := range read(v) {
			samples = append(samples, Sample{Labels: []string{name}, Value: float64(n)})
		}
		return samples
	}}
}

// byHolder has a counter for each of the few instances in Delays. Prometheus has taken the name "instance".
func byHolder(read func(stats.Delay) float64) measure[stats.Snapshot] {
	return measure[stats.Snapshot]{Counter, []string{"holder"}, func(s *stats.Snapshot) (samples []Sample) {
		for _, delay := range s.Delays {
			holder := strings.ToValidUTF8(delay.Instance, "?")
			samples = append(samples, Sample{Labels: []string{holder}, Value: read(delay)})
		}
		return samples
	}}
}

// oneOf has a gauge for each state, and the current one is 1.
func oneOf[T any, S ~string](label string, read func(*T) S, states ...S) measure[T] {
	return measure[T]{Gauge, []string{label}, func(v *T) []Sample {
		samples := make([]Sample, len(states))
		for i, state := range states {
			samples[i].Labels = []string{string(state)}
			if state == read(v) {
				samples[i].Value = 1
			}
		}
		return samples
	}}
}

func ofCache(name, unit, help string, m measure[stats.Snapshot]) Metric {
	return Metric{"cachewright." + name, unit, help, m.kind, m.labels, m.read}
}

// ofEach repeats m for each item. Zeros are left out where they are not expected
// to change, so that a write does not carry the series of a read.
func ofEach[T any](
	name, unit, help string, m measure[T],
	items func(*stats.Snapshot) []T, describe func(*T) (repository, method string, expected bool),
) Metric {
	labels := append([]string{"repository", "method"}, m.labels...)
	return Metric{"cachewright." + name, unit, help, m.kind, labels, func(s *stats.Snapshot) (samples []Sample) {
		all := items(s)
		for i := range all {
			repository, method, expected := describe(&all[i])
			for _, sample := range m.read(&all[i]) {
				if expected || !sample.isZero() {
					sample.Labels = append([]string{repository, method}, sample.Labels...)
					samples = append(samples, sample)
				}
			}
		}
		return samples
	}}
}

func ofMethods(expected func(*stats.Method) bool) func(name, unit, help string, m measure[stats.Method]) Metric {
	return func(name, unit, help string, m measure[stats.Method]) Metric {
		return ofEach(name, unit, help, m,
			func(s *stats.Snapshot) []stats.Method { return s.Methods },
			func(m *stats.Method) (string, string, bool) { return m.Repository, m.Name, expected(m) })
	}
}

var (
	ofMethod = ofMethods(func(*stats.Method) bool { return true })
	ofRead   = ofMethods(func(m *stats.Method) bool { return m.Mode != "" })
	ofWrite  = ofMethods(func(m *stats.Method) bool { return m.Mode == "" })
)

func ofFilter(name, unit, help string, m measure[stats.Filter]) Metric {
	return ofEach("filter."+name, unit, help, m,
		func(s *stats.Snapshot) []stats.Filter { return s.Filters },
		func(f *stats.Filter) (string, string, bool) { return f.Repository, f.Name, true })
}
