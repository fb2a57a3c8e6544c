// Package mistakes holds annotations that are wrong on purpose. The generator
// cannot know that; the tests show cachetest finding out. Do not copy them.
//
//cache:on none
package mistakes

import (
	"context"

	"github.com/cachewright/cachewright/example/catalog"
)

//go:generate go tool cachewright

// WrongKeep claims that an update cannot change a list, though the list shows prices.
//
//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type WrongKeep interface {
	//cache:get
	List(ctx context.Context, category string, page catalog.Page) (rows []*catalog.Product, total int, err error)

	//cache:update
	//cache:keep List
	Update(ctx context.Context, p *catalog.Product) error
}

// UndeclaredTenant claims that its origin reads nothing from the context.
//
//cache:repository
//cache:notfound nil
//cache:context none
type UndeclaredTenant interface {
	//cache:get
	Settings(ctx context.Context) (*Settings, error)

	//cache:write
	Save(ctx context.Context, s *Settings) error

	//cache:write
	//cache:keep Settings
	CountVisit(ctx context.Context) error
}

// Settings differ from tenant to tenant.
type Settings struct{ Currency string }
