// Package mysql is the tracker's store, written for database/sql on MySQL or MariaDB.
package mysql

import (
	"context"
	"database/sql"
	_ "embed"

	_ "github.com/go-sql-driver/mysql" // registers the driver

	"github.com/cachewright/cachewright/bench/internal/mix"
	"github.com/cachewright/cachewright/bench/internal/tracker"
)

//go:generate go tool cachewright

// Store is the tracker's, with the directives for this origin.
//
//cache:repository
//cache:notfound sql.ErrNoRows
//cache:context none
//cache:origin Origin
//cache:schema mysql schema.sql
//cache:get *
//cache:on none
type Store interface{ tracker.Store }

// Origin is the store in MySQL.
type Origin struct{ db *sql.DB }

var (
	//go:embed schema.sql
	schema string
	//go:embed seed.sql
	seed string
)

// Open fills the empty server at addr, and returns the service on it.
func Open(ctx context.Context, addr string) (mix.Service[tracker.Store], error) {
	db, err := Fill(ctx, addr)
	if err != nil {
		return mix.Service[tracker.Store]{}, err
	}
	return tracker.Service[Store](Origin{db}, NewCachedStore, sql.ErrNoRows, func() { db.Close() }), nil
}

// Fill makes the tracker's database on the empty server at addr, and connects to it.
func Fill(ctx context.Context, addr string) (*sql.DB, error) {
	server := "root@tcp(" + addr + ")/"
	admin, err := sql.Open("mysql", server+"?multiStatements=true")
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	const create = "CREATE DATABASE tracker CHARACTER SET utf8mb4; USE tracker;"
	if _, err := admin.ExecContext(ctx, create+schema+seed); err != nil {
		return nil, err
	}
	return sql.Open("mysql", server+"tracker?parseTime=true")
}
