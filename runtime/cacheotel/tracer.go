package cacheotel

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/cachewright/cachewright/runtime/stats"
)

// NewTracer returns a tracer for runtime.Options.Tracer. Its spans have names such as
// "load Products.ByID". A failed one carries the error's type and not its text, which
// may quote a key or a value.
func NewTracer(provider trace.TracerProvider) stats.Tracer {
	return tracer{provider.Tracer(scope)}
}

type tracer struct{ spans trace.Tracer }

func (t tracer) Start(
	ctx context.Context, op stats.Operation, repository, method string,
) (context.Context, func(error)) {
	ctx, span := t.spans.Start(ctx, string(op)+" "+repository+"."+method, trace.WithAttributes(
		attribute.String("cachewright.operation", string(op)),
		attribute.String("cachewright.repository", repository),
		attribute.String("cachewright.method", method),
	))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, "")
			span.SetAttributes(attribute.String("error.type", errorType(err)))
		}
		span.End()
	}
}

// errorType looks under wrapping, whose own type says nothing.
func errorType(err error) string {
	switch {
	case errors.Is(err, context.Canceled):
		return "canceled"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	return fmt.Sprintf("%T", err)
}
