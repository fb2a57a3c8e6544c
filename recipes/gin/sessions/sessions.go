// Package sessions passes gorm's one type, which is the pool, a query and a transaction, in the usual ways.
package sessions

import (
	"context"

	"gorm.io/gorm"
)

//go:generate go tool cachewright

// Options carries a session beside data.
type Options struct {
	DB    *gorm.DB
	Limit int
}

// Conn adds nothing to gorm's methods.
type Conn struct{ *gorm.DB }

// Notes is given its session by each caller.
//
//cache:repository
//cache:notfound nil
//cache:context none
//cache:on none
type Notes interface {
	//cache:get
	Count(ctx context.Context, options *Options) (int, error)
	//cache:get
	Total(ctx context.Context, db ...*gorm.DB) (int, error)
	//cache:write
	Save(ctx context.Context, db *gorm.DB) error
	//cache:write
	Purge(ctx context.Context, conn Conn) error
	//cache:write
	//cache:context none ignore=scopes
	Archive(ctx context.Context, options Options, scopes ...func(*gorm.DB) *gorm.DB) error
	//cache:write
	//cache:context tx=(func(*gorm.DB) *gorm.DB)
	Restore(ctx context.Context, inTx ...func(*gorm.DB) *gorm.DB) error
}
