// Package quickstart is the smallest annotated interface. The rollout guide quotes its tests.
//
//cache:on none
package quickstart

import "context"

// User is a row.
type User struct {
	ID   int64
	Name string
}

//go:generate go tool cachewright

// Users is the interface that your store already implements.
//
//cache:repository ttl=30m
//cache:notfound sql.ErrNoRows
//cache:context none
type Users interface {
	//cache:get
	ByID(ctx context.Context, id int64) (*User, error)

	//cache:write ByID(u.ID)
	Save(ctx context.Context, u *User) error
}
