// Package ent is the client that ent generates from ./schema.
package ent

//go:generate go tool ent generate ./schema
