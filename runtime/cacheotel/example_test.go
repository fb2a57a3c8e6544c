package cacheotel_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cacheotel"
)

func Example() {
	cache, err := runtime.New(runtime.Options{Tracer: cacheotel.NewTracer(otel.GetTracerProvider())})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	// A service would use metric.NewPeriodicReader, which takes the same option.
	reader := metric.NewManualReader(metric.WithProducer(cacheotel.NewProducer(cache)))
	metric.NewMeterProvider(metric.WithReader(reader))

	var collected metricdata.ResourceMetrics
	err = reader.Collect(context.Background(), &collected)
	fmt.Println(collected.ScopeMetrics[0].Metrics[0].Name, err)
	// Output: cachewright.breaker.state <nil>
}
