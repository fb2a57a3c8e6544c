// Package notes caches a gorm repository that finds its tenant and its transaction in the context.
//
//cache:on none
package notes

import (
	"context"

	"gorm.io/gorm"
)

//go:generate go tool cachewright

// Note belongs to one tenant.
type Note struct {
	gorm.Model
	Tenant string `gorm:"index"`
	Text   string
}

// Notes stores the notes of the context's tenant.
//
//cache:repository
//cache:schema gorm
//cache:get *
//cache:notfound gorm.ErrRecordNotFound
//cache:context tenant=Tenant tx=inTransaction
type Notes interface {
	ByID(ctx context.Context, id uint) (*Note, error)
	Latest(ctx context.Context, limit int) ([]Note, error)
	Create(ctx context.Context, note *Note) error
	SetText(ctx context.Context, id uint, text string) error
	Delete(ctx context.Context, id uint) error

	//cache:tx
	Transaction(ctx context.Context, fn func(ctx context.Context) error) error
}

type (
	tenantKey struct{}
	txKey     struct{}
)

// WithTenant returns a context whose calls see only that tenant's notes.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// Tenant returns the context's tenant, or "".
func Tenant(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}

func inTransaction(ctx context.Context) bool { return ctx.Value(txKey{}) != nil }
