// Package cacheotel exports a cache's statistics and spans to OpenTelemetry.
//
//	cache, err := runtime.New(runtime.Options{Tracer: cacheotel.NewTracer(tracerProvider)})
//	reader := metric.NewPeriodicReader(exporter, metric.WithProducer(cacheotel.NewProducer(cache)))
//
// Attributes hold the names of repositories, methods and instances, never a key, a value or
// an error's text.
package cacheotel

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/cachewright/cachewright/runtime/internal/metrics"
	"github.com/cachewright/cachewright/runtime/stats"
)

const scope = "github.com/cachewright/cachewright/runtime/cacheotel"

// NewProducer returns cache's metrics, for [metric.WithProducer]. Call it right after
// runtime.New: sums and histograms are cumulative, and that moment is given as their start.
//
// It is a producer because the cache keeps its own histograms, and OpenTelemetry has no
// instrument that observes one. A provider's views do not apply to it.
func NewProducer(cache stats.Source) metric.Producer {
	return &producer{cache: cache, start: time.Now()}
}

type producer struct {
	cache stats.Source
	start time.Time
}

func (p *producer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	c := collection{snapshot: p.cache.Stats(), start: p.start, now: time.Now()}
	var all []metricdata.Metrics
	for _, m := range metrics.All {
		if samples := m.Samples(&c.snapshot); len(samples) > 0 {
			data := c.aggregate(m, samples)
			all = append(all, metricdata.Metrics{Name: m.Name, Description: m.Help, Unit: m.Unit, Data: data})
		}
	}
	return []metricdata.ScopeMetrics{{Scope: instrumentation.Scope{Name: scope}, Metrics: all}}, nil
}

type collection struct {
	snapshot   stats.Snapshot
	start, now time.Time
}

func (c *collection) aggregate(m metrics.Metric, samples []metrics.Sample) metricdata.Aggregation {
	const cumulative = metricdata.CumulativeTemporality
	switch m.Kind {
	case metrics.Counter:
		return metricdata.Sum[float64]{DataPoints: c.numbers(m, samples), Temporality: cumulative, IsMonotonic: true}
	case metrics.Gauge:
		return metricdata.Gauge[float64]{DataPoints: c.numbers(m, samples)}
	}
	return metricdata.Histogram[float64]{DataPoints: c.histograms(m, samples), Temporality: cumulative}
}

func (c *collection) numbers(m metrics.Metric, samples []metrics.Sample) (points []metricdata.DataPoint[float64]) {
	for _, sample := range samples {
		points = append(points, metricdata.DataPoint[float64]{
			Attributes: c.attributes(m, sample), StartTime: c.start, Time: c.now, Value: sample.Value,
		})
	}
	return points
}

func (c *collection) histograms(m metrics.Metric, samples []metrics.Sample) []metricdata.HistogramDataPoint[float64] {
	var points []metricdata.HistogramDataPoint[float64]
	for _, sample := range samples {
		h := sample.Durations
		longer := h.Count
		for _, n := range h.Buckets {
			longer -= n
		}
		points = append(points, metricdata.HistogramDataPoint[float64]{
			Attributes: c.attributes(m, sample), StartTime: c.start, Time: c.now,
			Count: h.Count, Sum: h.Sum.Seconds(), Bounds: metrics.Bounds(), BucketCounts: append(h.Buckets[:], longer),
		})
	}
	return points
}

func (c *collection) attributes(m metrics.Metric, sample metrics.Sample) attribute.Set {
	pairs := []attribute.KeyValue{attribute.String(metrics.CacheLabel, c.snapshot.Namespace)}
	for i, label := range m.Labels {
		pairs = append(pairs, attribute.String(label, sample.Labels[i]))
	}
	return attribute.NewSet(pairs...)
}
