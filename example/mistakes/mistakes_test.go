package mistakes

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/example/internal/embedded"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime/cachetest"
)

func TestWrongKeepIsCaught(t *testing.T) {
	ctx, victim := t.Context(), &recorder{TB: t}
	db, err := embedded.SQLite()
	check.OK(t, err)
	defer db.Close()
	store, err := catalog.NewStore(ctx, db, catalog.SQLite)
	check.OK(t, err)
	saw := &catalog.Product{SKU: "SAW-1", Name: "Saw", Category: "tools", Cents: 1500}
	check.OK(t, store.Create(ctx, saw))
	products, err := NewCachedWrongKeep(store, cachetest.New(victim))
	check.OK(t, err)

	// The test never reads again, and would pass with any other cache.
	_, _, err = products.List(ctx, "tools", catalog.Page{Limit: 10})
	check.OK(t, err)
	saw.Cents = 900
	check.OK(t, products.Update(ctx, saw))
	victim.expect("after WrongKeep.Update", "WrongKeep.List: the cache and the origin differ in result.Rows[].Cents",
		`remove its "//cache:keep List"`)
}

func TestUndeclaredTenantIsCaught(t *testing.T) {
	victim := &recorder{TB: t}
	origin := settingsByTenant{"acme": {Currency: "USD"}}
	settings, err := NewCachedUndeclaredTenant(origin, cachetest.New(victim))
	check.OK(t, err)

	// One tenant is enough: after the write, the entry is loaded again without it.
	ctx := context.WithValue(t.Context(), tenantKey{}, "acme")
	_, err = settings.Settings(ctx)
	check.OK(t, err)
	check.OK(t, settings.CountVisit(ctx))
	victim.expect("UndeclaredTenant.Settings: the cache and the origin differ", "mistakes.tenantKey", "add tenant=")
}

type (
	tenantKey        struct{}
	settingsByTenant map[string]*Settings
)

func (s settingsByTenant) Settings(ctx context.Context) (*Settings, error) {
	return s[ctx.Value(tenantKey{}).(string)], nil
}

func (s settingsByTenant) Save(ctx context.Context, settings *Settings) error {
	s[ctx.Value(tenantKey{}).(string)] = settings
	return nil
}

func (settingsByTenant) CountVisit(context.Context) error { return nil }

// recorder keeps the failures that would fail a user's test.
type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) expect(parts ...string) {
	r.Helper()
	for _, want := range parts {
		if len(r.failures) != 1 || !strings.Contains(r.failures[0], want) {
			r.Fatalf("failures: %q; want one with %q", r.failures, want)
		}
	}
}
