package db

//go:generate go tool cachewright

// Store is what the cache wraps of [Queries].
//
//cache:repository
//cache:notfound pgx.ErrNoRows
//cache:context none
//cache:origin *Queries
//cache:schema postgres ../schema.sql
//cache:get *
type Store interface {
	Querier
}
