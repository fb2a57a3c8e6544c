package suite

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cacheotel"
	"github.com/cachewright/cachewright/runtime/cacheprom"
)

func metricsRows(s *suite) {
	for _, p := range places {
		s.row("metrics on, "+p.name, func(st *stage) {
			scraped := ours(st, p.products(), readOne)
			scraped.name += ", scraped 10 times a second"
			registry := prometheus.NewRegistry()
			check(registry.Register(cacheprom.NewCollector(scraped.cache)))
			scraped.during = repeatedly(100*time.Millisecond, func() error {
				_, err := registry.Gather()
				return err
			})

			provider := trace.NewTracerProvider(trace.WithBatcher(tracetest.NewNoopExporter()))
			st.Cleanup(func() { _ = provider.Shutdown(ctx) })
			withTracer := func(o *runtime.Options) { o.Tracer = cacheotel.NewTracer(provider) }
			traced := ours(st, p.products(), readOne, withTracer)
			traced.name += ", every span sampled"

			st.race(p.race(race{}), scraped, ours(st, p.products(), readOne), traced)
		})
	}
}
