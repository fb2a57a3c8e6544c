// Package gorm is the tracker's store, written for gorm. Its models are its schema, and it runs on PostgreSQL.
package gorm

import (
	"context"

	driver "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/cachewright/cachewright/bench/internal/mix"
	"github.com/cachewright/cachewright/bench/internal/tracker"
	"github.com/cachewright/cachewright/bench/internal/tracker/postgres"
)

//go:generate go tool cachewright

// Store is the tracker's, with the directives for this origin.
//
//cache:repository
//cache:notfound gorm.ErrRecordNotFound
//cache:context none
//cache:origin Origin
//cache:schema gorm
//cache:get *
//cache:on none
type Store interface{ tracker.Store }

// Origin is the store in gorm.
type Origin struct{ db *gorm.DB }

// Open fills the empty database at url, and returns the service on it.
func Open(ctx context.Context, url string) (service mix.Service[tracker.Store], _ error) {
	db, err := gorm.Open(driver.Open(url), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return service, err
	}
	pool, err := db.DB()
	if err != nil {
		return service, err
	}
	err = db.AutoMigrate(&User{}, &Project{}, &Member{}, &Issue{}, &Comment{}, &Label{}, &Job{}, &Event{})
	if err != nil {
		return service, err
	}
	_, err = pool.ExecContext(ctx, postgres.Seed)
	return tracker.Service[Store](Origin{db}, NewCachedStore, gorm.ErrRecordNotFound, func() { pool.Close() }), err
}
