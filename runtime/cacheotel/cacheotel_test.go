package cacheotel_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cacheotel"
	"github.com/cachewright/cachewright/runtime/internal/metrics"
	"github.com/cachewright/cachewright/runtime/internal/metrics/metricstest"
	"github.com/cachewright/cachewright/runtime/stats"
)

func TestMetrics(t *testing.T) {
	reader := metric.NewManualReader(metric.WithProducer(cacheotel.NewProducer(metricstest.Shop())))
	metric.NewMeterProvider(metric.WithReader(reader))
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	all := collected.ScopeMetrics[0].Metrics
	if len(all) != len(metrics.All) {
		t.Errorf("%d metrics, want %d", len(all), len(metrics.All))
	}
	var got []string
	for _, m := range all {
		add := func(attributes attribute.Set, value ...any) {
			labels := attributes.Encoded(attribute.DefaultEncoder())
			got = append(got, fmt.Sprintf("%s[%s] %s %v", m.Name, m.Unit, labels, value))
		}
		switch data := m.Data.(type) {
		case metricdata.Sum[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, data.Temporality, data.IsMonotonic, p.Value)
			}
		case metricdata.Gauge[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Value)
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Count, p.Sum, p.Bounds[3], p.BucketCounts)
			}
		}
	}
	const byID = "cache=shop,method=ByID,repository=Products"
	for _, want := range []string{
		"cachewright.reads[] " + byID + ",result=redis [CumulativeTemporality true 3]",
		"cachewright.lost_entries[] " + byID + ",write=Products.Save [CumulativeTemporality true 3]",
		"cachewright.drops[] cache=shop,method=Save,repository=Products,scope=rows [CumulativeTemporality true 11]",
		"cachewright.load.duration[s] " + byID + " [6 7.5 0.001 [2 0 0 3 0 0 0 0 0 0 0 0 1]]",
		"cachewright.filter.fill[1] " + byID + " [0.25]",
		"cachewright.breaker.state[] cache=shop,state=open [1]",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no point %s in\n%s", want, strings.Join(got, "\n"))
		}
	}
}

func TestSpansKeepErrorTextsOut(t *testing.T) {
	const secret = "ann@example.com"
	_, parseError := strconv.Atoi(secret)
	for wantType, err := range map[string]error{
		"":                    nil,
		"*errors.errorString": fmt.Errorf("row %s: %w", secret, parseError),
		"canceled":            fmt.Errorf("row %s: %w", secret, context.Canceled),
		"timeout":             context.DeadlineExceeded,
	} {
		exporter := tracetest.NewInMemoryExporter()
		tracer := cacheotel.NewTracer(trace.NewTracerProvider(trace.WithSyncer(exporter)))
		_, end := tracer.Start(t.Context(), stats.OpLoad, "Users", "ByEmail")
		end(err)

		span := exporter.GetSpans()[0]
		attributes := attribute.NewSet(span.Attributes...)
		gotType, _ := attributes.Value("error.type")
		failed := span.Status.Code == codes.Error
		if span.Name != "load Users.ByEmail" || gotType.AsString() != wantType || failed != (err != nil) {
			t.Errorf("%v: span %q, error.type %q, status %v", err, span.Name, gotType.AsString(), span.Status)
		}
		if dump := fmt.Sprintf("%+v", span); strings.Contains(dump, secret) {
			t.Errorf("the span quotes the error: %s", dump)
		}
	}
}

func TestSpansOfARealCache(t *testing.T) {
	exporter := tracetest.NewInMemoryExporter()
	provider := trace.NewTracerProvider(trace.WithSyncer(exporter))
	products := metricstest.NewProducts(t, runtime.Options{
		Redis: testenv.Client(t, testenv.AnyRedis(t)), Tracer: cacheotel.NewTracer(provider),
	})
	ctx, request := provider.Tracer("test").Start(t.Context(), "request")
	products.Stock(ctx, metricstest.Rows) // absent, which is not an error
	products.Save(ctx, 1)

	var names []string
	for _, span := range exporter.GetSpans() {
		names = append(names, span.Name)
		if !span.Parent.Equal(request.SpanContext()) || span.Status.Code == codes.Error {
			t.Errorf("%s: parent %v, status %v", span.Name, span.Parent, span.Status)
		}
	}
	want := []string{"lookup Products.Stock", "load Products.Stock", "write Products.Save"}
	if !slices.Equal(slices.Compact(names), want) {
		t.Errorf("spans = %q, want %q", names, want)
	}
}
