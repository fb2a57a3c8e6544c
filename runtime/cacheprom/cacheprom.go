// Package cacheprom exports a cache's statistics to Prometheus.
//
//	prometheus.MustRegister(cacheprom.NewCollector(cache))
//
// Labels hold the names of repositories, methods and instances, never a key. The numbers are
// read at each scrape, so the collector adds nothing to a call.
package cacheprom

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cachewright/cachewright/runtime/internal/metrics"
	"github.com/cachewright/cachewright/runtime/stats"
)

// NewCollector returns a collector of cache's metrics, each labelled cache="<namespace>".
// Caches with different namespaces can share a registry; tell others apart with
// [prometheus.WrapRegistererWith].
func NewCollector(cache stats.Source) prometheus.Collector {
	c := &collector{cache: cache}
	labels := prometheus.Labels{metrics.CacheLabel: cache.Stats().Namespace}
	for _, metric := range metrics.All {
		c.descs = append(c.descs, prometheus.NewDesc(name(metric), metric.Help, metric.Labels, labels))
	}
	return c
}

var unitSuffixes = map[string]string{metrics.Seconds: "_seconds", metrics.Bytes: "_bytes", metrics.Ratio: "_ratio"}

func name(metric metrics.Metric) string {
	name := strings.ReplaceAll(metric.Name, ".", "_") + unitSuffixes[metric.Unit]
	if metric.Kind == metrics.Counter {
		name += "_total"
	}
	return name
}

type collector struct {
	cache stats.Source
	descs []*prometheus.Desc // one for each of metrics.All
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	snapshot := c.cache.Stats()
	for i, metric := range metrics.All {
		for _, sample := range metric.Samples(&snapshot) {
			series, err := convert(c.descs[i], metric.Kind, sample)
			if err != nil {
				series = prometheus.NewInvalidMetric(c.descs[i], err)
			}
			out <- series
		}
	}
}

func convert(desc *prometheus.Desc, kind metrics.Kind, sample metrics.Sample) (prometheus.Metric, error) {
	switch kind {
	case metrics.Counter:
		return prometheus.NewConstMetric(desc, prometheus.CounterValue, sample.Value, sample.Labels...)
	case metrics.Gauge:
		return prometheus.NewConstMetric(desc, prometheus.GaugeValue, sample.Value, sample.Labels...)
	}
	h := sample.Durations
	cumulative := map[float64]uint64{}
	var upTo uint64
	for i, bound := range metrics.Bounds() {
		upTo += h.Buckets[i]
		cumulative[bound] = upTo
	}
	return prometheus.NewConstHistogram(desc, h.Count, h.Sum.Seconds(), cumulative, sample.Labels...)
}
