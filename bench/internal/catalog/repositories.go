//cache:on none

package catalog

import (
	"context"
	"database/sql"
	"iter"
)

//go:generate go tool cachewright

// ErrNotFound is how every origin and cache here says "no such row".
var ErrNotFound = sql.ErrNoRows

// Products is the repository of the headline rows, the probes and the workload.
//
//cache:repository
//cache:notfound ErrNotFound
//cache:context none
type Products interface {
	//cache:get
	ByID(ctx context.Context, id int64) (*Product, error)
	//cache:batch ByID(each(result).ID)
	ByIDs(ctx context.Context, ids []int64) ([]*Product, error)
	//cache:write ByID(p.ID)
	Save(ctx context.Context, p *Product) error
	//cache:update ByID(each(ids))
	Touch(ctx context.Context, ids []int64) error
}

// SharedProducts hands out its results without a copy.
//
//cache:repository shared
//cache:notfound ErrNotFound
//cache:context none
type SharedProducts interface{ Products }

// RedisProducts has no local tier.
//
//cache:repository tier=redis
//cache:notfound ErrNotFound
//cache:context none
type RedisProducts interface{ Products }

// Shapes has a read for each shape of key and value.
//
//cache:repository
//cache:notfound ErrNotFound
//cache:context none
type Shapes interface {
	//cache:get
	ByID(ctx context.Context, id int64) (*Product, error)
	//cache:get
	//cache:via ByID(result.ID)
	ViaSKU(ctx context.Context, sku string) (*Product, error)
	//cache:get
	BySKU(ctx context.Context, sku string) (*Product, error)
	//cache:get
	InShop(ctx context.Context, shop int64, sku string) (*Product, error)
	//cache:get
	Find(ctx context.Context, query Query) (*Product, error)
	//cache:get
	//cache:context tenant=Tenant tx=none
	OfTenant(ctx context.Context, id int64) (*Product, error)
	//cache:get
	List(ctx context.Context, from int64, rows int) (*Page, error)
	//cache:get
	Blob(ctx context.Context, id int64, size int) (*Blob, error)
	//cache:get
	Account(ctx context.Context, id int64) (*Account, error)
	//cache:write ByID(p.ID)
	Save(ctx context.Context, p *Product) error
}

// RedisShapes has no local tier.
//
//cache:repository tier=redis
//cache:notfound ErrNotFound
//cache:context none
type RedisShapes interface{ Shapes }

// SmallFilter guards 100,000 rows.
//
//cache:repository
//cache:notfound ErrNotFound
//cache:context none
type SmallFilter interface {
	//cache:get
	//cache:bloom n=100_000
	ByID(ctx context.Context, id int64) (*Product, error)
	//cache:write ByID(p.ID)
	Save(ctx context.Context, p *Product) error
	//cache:scan ByID(each(result))
	AllIDs(ctx context.Context) iter.Seq2[int64, error]
}

// LargeFilter guards 10 million rows.
//
//cache:repository
//cache:notfound ErrNotFound
//cache:context none
type LargeFilter interface {
	//cache:get
	//cache:bloom n=10_000_000
	ByID(ctx context.Context, id int64) (*Product, error)
	//cache:write ByID(p.ID)
	Save(ctx context.Context, p *Product) error
	//cache:scan ByID(each(result))
	AllIDs(ctx context.Context) iter.Seq2[int64, error]
}

// HugeFilter guards 100 million rows.
//
//cache:repository
//cache:notfound ErrNotFound
//cache:context none
type HugeFilter interface {
	//cache:get
	//cache:bloom n=100_000_000
	ByID(ctx context.Context, id int64) (*Product, error)
	//cache:write ByID(p.ID)
	Save(ctx context.Context, p *Product) error
	//cache:scan ByID(each(result))
	AllIDs(ctx context.Context) iter.Seq2[int64, error]
}

type tenantKey struct{}

// WithTenant puts a tenant in the context.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// Tenant returns the context's tenant.
func Tenant(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}
