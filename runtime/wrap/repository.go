// Package wrap is what generated wrappers call. Programs have no need of it, and it changes with the generator.
//
// Go compiles generic code again for each shape of its type arguments, and a generic type's methods in every
// importer too. So no generic type here has methods, and the generic functions only box and Unbox.
package wrap

import (
	"context"
	"fmt"
	"reflect"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/internal/core"
	"github.com/cachewright/cachewright/runtime/internal/write"
)

// Version3 is named by each output. A release that cannot run such output replaces it
// by a declaration whose compile error says to regenerate.
const Version3 = true

// Version2 is what the last release's output names, as a constant. The compiler prints this type in its error.
var Version2 struct{ OutOfDateRunGoGenerate bool }

// Repository holds the reads and writes of one generated wrapper.
type Repository struct{ core *core.Repository }

// NewRepository starts a wrapper. The shape is a digest of its annotations.
func NewRepository(name, shape string, options []runtime.RepositoryOption) *Repository {
	r := core.NewRepository(name, shape)
	for _, option := range options {
		option(r)
	}
	return &Repository{r}
}

// Open attaches the wrapper, with all its reads and writes, to a cache.
func (r *Repository) Open(cache *runtime.Cache) error {
	if cache == nil {
		return fmt.Errorf("cachewright: %s: the cache is nil; make one with runtime.New", r.core.Name)
	}
	if err := (*core.Cache)(cache).Open(r.core); err != nil {
		return fmt.Errorf("cachewright: %w", err)
	}
	return nil
}

// InvalidateAll drops every entry of the repository, and suspends its filters until they are rebuilt.
func (r *Repository) InvalidateAll(ctx context.Context, scope Scope) error {
	return write.Invalidate(ctx, scope, &r.core.Repository, r.core.Everything())
}

// On is [Scope.On] for a call that is in no other transaction.
func On(connection any, declared ...reflect.Type) Scope { return Scope{}.On(connection, declared...) }

// Begin starts the transaction of a method that takes a callback, or that returns it.
func (r *Repository) Begin(ctx context.Context, scope Scope) Scope {
	return scope.Begin(ctx, &r.core.Repository)
}

// Ends follows a method that may have committed a transaction, or only rolled it back.
func (r *Repository) Ends(ctx context.Context, scope Scope, commits bool) {
	scope.Ends(ctx, &r.core.Repository, commits)
}

// Refuse returns the error for a call that breaks a rule. The cause may be nil.
func (r *Repository) Refuse(method, rule string, cause error) error {
	return r.RefuseWith(method, &refusal{r.core.Name + "." + method, rule, cause})
}

// RefuseWith counts a refused call, and returns err.
func (r *Repository) RefuseWith(method string, err error) error {
	r.core.Meter(method).Refusals.Add(1)
	return err
}

// refusal leaves its cause out of the message, where it could show the value.
type refusal struct {
	method, rule string
	cause        error
}

func (r *refusal) Error() string {
	return fmt.Sprintf("%v: %s requires %s", runtime.ErrInvalidArgument, r.method, r.rule)
}

func (r *refusal) Is(target error) bool { return target == runtime.ErrInvalidArgument }

func (r *refusal) Unwrap() error { return r.cause }
