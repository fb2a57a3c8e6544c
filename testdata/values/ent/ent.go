// Package ent has the structure of what ent generates, and none of its queries.
package ent

import (
	"entgo.io/ent/dialect"
)

type config struct {
	driver dialect.Driver
	debug  bool
	log    func(...any)
}

type Client struct{ config }

func NewClient(driver dialect.Driver) *Client {
	return &Client{config{driver: driver, log: func(...any) {}}}
}

type User struct {
	config       `json:"-"`
	ID           int
	Edges        UserEdges
	group_users  *int
	selectValues map[string]any
}

type UserEdges struct {
	Friends     []*User
	loadedTypes [1]bool
}

func (c *Client) User(id int, friends ...*User) *User {
	return &User{c.config, id, UserEdges{friends, [1]bool{len(friends) > 0}}, &id, map[string]any{"rank": int64(id)}}
}

func (u *User) Dialect() string { return u.driver.Dialect() }

func (u *User) Group() *int { return u.group_users }

func (u *User) Value(name string) any { return u.selectValues[name] }

func (e UserEdges) Loaded() bool { return e.loadedTypes[0] }
